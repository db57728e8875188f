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
from vlb.records import Attempt, Prediction, Sample
from vlb.report.caveats import caveats
from vlb.report.gallery import Yield, choose_examples, example_of
from vlb.report.page import Section, render_page
from vlb.report.scores import lines_of, terminal_table
from vlb.scoring.table import Row, read_rows
from vlb.store.files import write_json, write_lines
from vlb.store.spreadsheets import read_own_csv
from vlb.workflow import layout
from vlb.workflow.job import Job, given
from vlb.workflow.needs import Needs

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
    config = given(job.spec.config)
    rows = read_rows(job.path(layout.METRICS))
    sections = [
        _section(job, name, [r for r in rows if r.benchmark == name]) for name in config.benchmarks
    ]
    warnings = caveats(config, {section.name: section.info for section in sections})
    manifest = _manifest(job)
    shown = {
        key: yaml.safe_dump(manifest[key], sort_keys=False)
        for key in ("prompts", "weights", "versions", "config")
    }
    write_lines(job.path(layout.REPORT), [render_page(sections, warnings, shown)])
    write_json(job.path(layout.MANIFEST), manifest)
    tables = [
        terminal_table(s.name, s.info.protocol, s.overall, ("model", "variant")) + "\n"
        for s in sections
        if s.overall
    ]
    notes = [
        textwrap.fill(warning, 96, initial_indent="- ", subsequent_indent="  ")
        for warning in warnings
    ]
    write_lines(job.path(layout.SUMMARY), [*tables, *notes])


def _section(job: Job, name: str, rows: list[Row]) -> Section:
    config = given(job.spec.config)
    originals = {sample.id: sample for sample in job.read(layout.SAMPLES, Sample, benchmark=name)}
    yields, chosen = [], {}
    for recipe in (recipe.name for recipe in config.recipes(name)):
        made, pool = Yield(recipe), []
        for seed in config.seeds:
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
        for model in config.tested
    }
    examples = {
        recipe: [example_of(originals[s.id], s, replies, job.workspace.images) for s in samples]
        for recipe, samples in chosen.items()
    }
    measured = Needs(config).measures_fidelity(name)
    fidelity = list(read_own_csv(job.path(layout.FIDELITY, benchmark=name))) if measured else []
    return Section(name, job.info(benchmark=name), lines_of(rows), yields, examples, fidelity)


def _manifest(job: Job) -> dict[str, Any]:
    config = given(job.spec.config)
    needs = Needs(config)
    return {
        "version": 1,
        "config": config.model_dump(mode="json", exclude_none=True),
        "prompts": {name: _prompts(job, name) for name in config.benchmarks},
        "weights": {c.source: job.workspace.hub.revision(c) for c in needs.all_checkpoints()},
        "versions": {"vlb": __version__, "python": platform.python_version(), **_installed()},
        "artifacts": {
            path.removeprefix("results/"): file_digest(job.path(path)) for path in needs.artifacts()
        },
    }


def _prompts(job: Job, name: str) -> dict[str, Any]:
    prompt, protocol = (
        given(job.spec.config).benchmarks[name].prompt,
        job.info(benchmark=name).protocol,
    )
    kinds = sorted({sample.kind for sample in job.read(layout.SAMPLES, Sample, benchmark=name)})
    settings = prompt.model_dump(exclude_none=True)
    return {kind: settings | asdict(style_for(protocol, kind, prompt)) for kind in kinds}


def _installed() -> dict[str, str]:
    found = {}
    for package in _PACKAGES:
        for distribution in metadata.distributions(name=package):
            found[package] = distribution.version
    return found
