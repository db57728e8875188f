"""The stage that writes the report, the terminal summary and the manifest."""

import platform
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from vlb import __version__, plugins
from vlb.config.models import prompt_for
from vlb.hashing import file_digest
from vlb.inference.styles import style_for
from vlb.memory import without_cycle_collection
from vlb.models.pictures import ShrinkingLog
from vlb.progress import log
from vlb.records import Kind
from vlb.report.advice import failed_requests, lost_verdicts
from vlb.report.cards import Album
from vlb.report.caveats import study_caveats, vote_caveats
from vlb.report.examples import SIDE, Examples
from vlb.report.page import Chapter, report_page
from vlb.report.terminal import score_table
from vlb.store.files import write_json, write_lines
from vlb.workflow import layout
from vlb.workflow.catalogue import all_checkpoints
from vlb.workflow.gathering import Gatherer
from vlb.workflow.job import Job, given
from vlb.workflow.needs import Needs
from vlb.workflow.stages.scores import write_scores

_PACKAGES = (
    "snakemake",
    "torch",
    "transformers",
    "diffusers",
    "numpy",
    "pillow",
    "opencv-python-headless",
)


def report(job: Job) -> None:
    chapters, caveats, provenance = _write_page(job, job.path, has_audits=True)
    folders = job.path(layout.FIGURES), job.path(layout.TABLES)
    for folder in folders:
        folder.mkdir(exist_ok=True)
    for chapter in chapters:
        chapter.write_files(*folders)
    artifacts = Needs.of(job.spec).artifacts()
    hashes = {path.removeprefix("results/"): file_digest(job.path(path)) for path in artifacts}
    manifest = {"version": 1, **provenance, "shrunk_images": _shrunk_images(job)}
    write_json(job.path(layout.MANIFEST), manifest | {"artifacts": hashes})
    write_lines(job.path(layout.SUMMARY), [*map(_summary, chapters), *map(_bullet, caveats)])


def partial_report(job: Job) -> None:
    def path_of(pattern: str) -> Path:
        return job.path(layout.partial(pattern))

    write_scores(job, path_of)
    _, caveats, _ = _write_page(job, path_of, job.spec.has_audits)
    log.info(
        "%s", " ".join([*caveats[: bool(job.spec.unfinished)], f"See {path_of(layout.REPORT)}"])
    )


@without_cycle_collection()
def _write_page(
    job: Job, path_of: Callable[[str], Path], has_audits: bool
) -> tuple[list[Chapter], list[str], dict[str, Any]]:
    needs, album, examples = Needs.of(job.spec), Album(job.workspace.images, SIDE), Examples()
    chapters, kinds = [], {}
    for name in filter(needs.models_on, needs.reported()):
        gatherer = Gatherer(job, name, path_of)
        gatherer.add_samples(examples)
        gatherer.add_failures()
        pairs = gatherer.add_audits(album) if has_audits else {}
        chapters.append(Chapter.of(needs.config, gatherer.results, pairs))
        kinds[name] = gatherer.kinds
    caveats = study_caveats(needs.config, [own.results for own in chapters], job.spec.unfinished)
    caveats += vote_caveats(needs.config, needs.votes)
    for chapter in chapters:
        caveats += [*failed_requests(chapter.results), *lost_verdicts(chapter.results)]
    provenance = _provenance(job, kinds)
    shown = {
        key: yaml.safe_dump(value, sort_keys=False, allow_unicode=True)
        for key, value in provenance.items()
    }
    write_lines(path_of(layout.REPORT), [report_page(chapters, caveats, examples, album, shown)])
    return chapters, caveats, provenance


def _bullet(text: str) -> str:
    """A command keeps a line of its own, so that it can be copied."""
    words, colon, command = text.partition(": vlb ")
    lines = textwrap.fill(words + colon[:1], 96, initial_indent="- ", subsequent_indent="  ")
    return f"{lines}\n    vlb {command}" if command else lines


def _summary(chapter: Chapter) -> str:
    own = chapter.results
    table = score_table(
        own.name, own.info.protocol, own.leading_rows or own.rows, own.leading_labels
    )
    return "\n".join([table, "", *(_bullet(finding.text) for finding in chapter.findings), ""])


def _provenance(job: Job, kinds: Mapping[str, Sequence[Kind]]) -> dict[str, Any]:
    needs, hub = Needs.of(job.spec), job.workspace.hub
    pinned = (c for c in all_checkpoints(needs) if hub.pin_path(c).exists())
    return {
        "prompts": {name: _prompts(job, name, own) for name, own in kinds.items()},
        "weights": {
            c.source + (f"@{c.revision}" if c.revision else ""): hub.revision(c) for c in pinned
        },
        "versions": {
            "vlb": __version__,
            "python": platform.python_version(),
            **_installed(),
            **plugins.versions(),
        },
        "config": needs.config.model_dump(mode="json", exclude_none=True),
    }


def _shrunk_images(job: Job) -> dict[str, list[dict[str, Any]]]:
    """By model, in any of its roles."""
    shrunk = {
        name: ShrinkingLog(job.path(layout.SHRINKINGS), name, model).read()
        for name, model in given(job.spec.config).models.items()
    }
    return {name: [s.model_dump() for s in listed] for name, listed in shrunk.items() if listed}


def _prompts(job: Job, name: str, kinds: Sequence[Kind]) -> dict[str, Any]:
    """By kind of sample, and again as `KIND, MODEL` where a model's own settings change it."""
    config, info = given(job.spec.config), job.info(benchmark=name)
    usual = config.benchmarks[name].prompt
    prompts = {"": usual} | {f", {m}": prompt_for(config.models[m], usual) for m in config.tested}
    return {
        kind + whose: prompt.model_dump(exclude_none=True) | asdict(style_for(info, kind, prompt))
        for whose, prompt in prompts.items()
        for kind in kinds
        if not whose or prompt != usual
    }


def _installed() -> dict[str, str]:
    found = {}
    for package in _PACKAGES:
        for distribution in metadata.distributions(name=package):
            found[package] = distribution.version
    return found
