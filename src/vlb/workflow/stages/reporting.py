"""The stage that writes the report, the terminal summary and the manifest."""

import platform
import textwrap
from dataclasses import asdict
from importlib import metadata
from typing import Any

import yaml

from vlb import __version__
from vlb.hashing import file_digest
from vlb.inference.styles import style_for
from vlb.progress import log
from vlb.records import Attempt, Prediction, Sample
from vlb.report.caveats import caveats
from vlb.report.gallery import Yield, choose_examples, example_of
from vlb.report.page import Section, render_page
from vlb.report.scores import lines_of, terminal_table
from vlb.scoring.table import Row, read_rows, write_rows
from vlb.store.files import write_json, write_lines
from vlb.store.spreadsheets import read_own_csv
from vlb.workflow import layout
from vlb.workflow.job import Job, given
from vlb.workflow.needs import Needs
from vlb.workflow.stages.scores import all_rows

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
    sections, warnings = _write_page(job, read_rows(job.path(layout.METRICS)), layout.REPORT)
    artifacts = Needs(given(job.spec.config)).artifacts()
    hashes = {path.removeprefix("results/"): file_digest(job.path(path)) for path in artifacts}
    write_json(job.path(layout.MANIFEST), {"version": 1, **_provenance(job), "artifacts": hashes})
    tables = [
        terminal_table(s.name, s.info.protocol, s.overall, s.labels) + "\n"
        for s in sections
        if s.overall
    ]
    notes = [textwrap.fill(w, 96, initial_indent="- ", subsequent_indent="  ") for w in warnings]
    write_lines(job.path(layout.SUMMARY), [*tables, *notes])


def partial_report(job: Job) -> None:
    rows = list(all_rows(job))
    write_rows(job.path(layout.PARTIAL_METRICS), rows)
    _, warnings = _write_page(job, rows, layout.PARTIAL_REPORT)
    log.info(
        "%s", " ".join([*warnings[: bool(job.spec.unfinished)], f"See {layout.PARTIAL_REPORT}"])
    )


def _needs(job: Job) -> Needs:
    return Needs(given(job.spec.config), job.spec.unfinished)


def _write_page(job: Job, rows: list[Row], path: str) -> tuple[list[Section], list[str]]:
    sections = [
        _section(job, name, [r for r in rows if r.benchmark == name])
        for name in _needs(job).reported()
    ]
    infos = {section.name: section.info for section in sections}
    warnings = caveats(given(job.spec.config), infos, job.spec.unfinished)
    shown = {key: yaml.safe_dump(value, sort_keys=False) for key, value in _provenance(job).items()}
    write_lines(job.path(path), [render_page(sections, warnings, shown)])
    return sections, warnings


def _section(job: Job, name: str, rows: list[Row]) -> Section:
    config = given(job.spec.config)
    originals = {sample.id: sample for sample in job.read(layout.SAMPLES, Sample, benchmark=name)}
    yields, chosen = [], {}
    for recipe in (recipe.name for recipe in config.recipes(name)):
        made, pool = Yield(recipe), []
        for seed in config.seeds_of(name):
            where = {"benchmark": name, "recipe": recipe, "seed": seed}
            samples = list(job.read(layout.VARIANT_SAMPLES, Sample, **where))
            made.count(samples, job.read(layout.ATTEMPTS, Attempt, **where))
            pool += choose_examples(samples)
        yields.append(made)
        chosen[recipe] = choose_examples(pool)
    shown = {sample.id for samples in chosen.values() for sample in samples}
    replies = {
        model: {
            (p.variant, p.seed, p.id): p.reply or f"({p.status})"
            for p in job.read(layout.PREDICTIONS, Prediction, model=model, benchmark=name)
            if p.id in shown
        }
        for model, benchmark in _needs(job).pairs()
        if benchmark == name
    }
    examples = {
        recipe: [example_of(originals[s.id], s, replies, job.workspace.images) for s in samples]
        for recipe, samples in chosen.items()
    }
    measured = (
        _needs(job).measures_fidelity(name) and job.path(layout.FIDELITY, benchmark=name).exists()
    )
    fidelity = list(read_own_csv(job.path(layout.FIDELITY, benchmark=name))) if measured else []
    return Section(name, job.info(benchmark=name), lines_of(rows), yields, examples, fidelity)


def _provenance(job: Job) -> dict[str, Any]:
    needs, hub = _needs(job), job.workspace.hub
    pinned = (c for c in needs.all_checkpoints() if hub.pin_path(c).exists())
    return {
        "prompts": {name: _prompts(job, name) for name in needs.reported()},
        "weights": {
            c.source + (f"@{c.revision}" if c.revision else ""): hub.revision(c) for c in pinned
        },
        "versions": {"vlb": __version__, "python": platform.python_version(), **_installed()},
        "config": needs.config.model_dump(mode="json", exclude_none=True),
    }


def _prompts(job: Job, name: str) -> dict[str, Any]:
    prompt, info = given(job.spec.config).benchmarks[name].prompt, job.info(benchmark=name)
    kinds = sorted({sample.kind for sample in job.read(layout.SAMPLES, Sample, benchmark=name)})
    settings = prompt.model_dump(exclude_none=True)
    return {kind: settings | asdict(style_for(info, kind, prompt)) for kind in kinds}


def _installed() -> dict[str, str]:
    found = {}
    for package in _PACKAGES:
        for distribution in metadata.distributions(name=package):
            found[package] = distribution.version
    return found
