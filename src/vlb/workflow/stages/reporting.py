"""The stage that writes the report, the terminal summary and the manifest."""

import platform
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from vlb import __version__, credentials, plugins
from vlb.config.models import prompt_for
from vlb.hashing import file_digest
from vlb.inference.styles import style_for
from vlb.memory import without_cycle_collection
from vlb.models.pictures import ShrinkingLog
from vlb.records import Kind
from vlb.report.advice import Caveat, failed_requests, lost_verdicts
from vlb.report.cards import Album
from vlb.report.caveats import study_caveats, vote_caveats
from vlb.report.examples import SIDE, Examples
from vlb.report.overview import overview
from vlb.report.page import Chapter, Report
from vlb.report.summary import summary_lines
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
    written, provenance = _write_page(job, job.path, has_audits=True)
    folders = job.path(layout.FIGURES), job.path(layout.TABLES)
    for folder in folders:
        folder.mkdir(exist_ok=True)
    written.write_exports(*folders)
    artifacts = Needs.of(job.spec).artifacts()
    hashes = {path.removeprefix("results/"): file_digest(job.path(path)) for path in artifacts}
    manifest = {"version": 1, **provenance, "shrunk_images": _shrunk_images(job)}
    write_json(job.path(layout.MANIFEST), manifest | {"artifacts": hashes})
    write_lines(job.path(layout.SUMMARY), summary_lines(written))


def partial_report(job: Job) -> None:
    def path_of(pattern: str) -> Path:
        return job.path(layout.partial(pattern))

    write_scores(job, path_of)
    _write_page(job, path_of, job.spec.has_audits)


@without_cycle_collection()
def _write_page(
    job: Job, path_of: Callable[[str], Path], has_audits: bool
) -> tuple[Report, dict[str, Any]]:
    needs, album = Needs.of(job.spec), Album(job.workspace.images, SIDE)
    examples = Examples(needs.config.baseline)
    chapters, kinds = [], {}
    for name in filter(needs.models_on, needs.reported()):
        gatherer = Gatherer(job, name, path_of)
        gatherer.add_samples(examples, album)
        pairs = gatherer.add_audits(album) if has_audits else {}
        chapters.append(Chapter.of(needs.config, gatherer.results, pairs))
        kinds[name] = gatherer.kinds
    benchmarks, unfinished = [chapter.results for chapter in chapters], job.spec.unfinished
    texts = study_caveats(needs.config, benchmarks, unfinished)
    caveats = list(map(Caveat, [*texts, *vote_caveats(needs.config, needs.votes)]))
    for results in benchmarks:
        caveats += [*failed_requests(needs.config, results), *lost_verdicts(results)]
    written = Report(overview(benchmarks, unfinished), chapters, caveats, bool(unfinished))
    provenance = _provenance(job, kinds)
    shown = {
        key: yaml.safe_dump(value, sort_keys=False, allow_unicode=True)
        for key, value in provenance.items()
    }
    write_lines(path_of(layout.REPORT), [written.page(examples, album, shown)])
    return written, provenance


def _provenance(job: Job, kinds: Mapping[str, Sequence[Kind]]) -> dict[str, Any]:
    needs, hub = Needs.of(job.spec), job.workspace.hub
    pinned = (c for c in all_checkpoints(needs) if hub.pin_path(c).exists())
    return {
        "prompts": {name: _prompts(job, name, own) for name, own in kinds.items()},
        "weights": {
            c.source + (f"@{c.revision}" if c.revision else ""): hub.revision(c) for c in pinned
        },
        "cpu_dtype": job.workspace.cpu_dtype,
        "versions": {
            "vlb": __version__,
            "python": platform.python_version(),
            **_installed(),
            **plugins.versions(),
        },
        "config": credentials.masked(needs.config.model_dump(mode="json", exclude_none=True)),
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
