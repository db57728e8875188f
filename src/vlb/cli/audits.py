"""Commands that measure how far the checks can be trusted."""

import tempfile
from pathlib import Path
from typing import Annotated, Literal

import typer

from vlb.cli.upkeep import DEFAULT_CONFIG, ConfigFile, known_benchmark
from vlb.errors import VlbError

app = typer.Typer()


@app.command()
def review(
    config_file: ConfigFile = DEFAULT_CONFIG,
    task: Annotated[
        Literal["variants", "labels", "grades"],
        typer.Option(help="Check variants, label the originals, or grade open replies."),
    ] = "variants",
    benchmark: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this one. Can be repeated.")
    ] = None,
    recipe: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this one. Can be repeated.")
    ] = None,
    size: Annotated[int, typer.Option(min=1, help="Samples per benchmark and recipe.")] = 100,
    seed: Annotated[int, typer.Option(help="Seeds the choice of samples.")] = 0,
    doubted: Annotated[
        bool, typer.Option("--doubted", help="With labels: take those most in doubt first.")
    ] = False,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The page to write.")] = Path(
        "review.html"
    ),
) -> None:
    """Write a page on which people check a random sample of ./results."""
    from vlb.config.loading import load_config
    from vlb.store.files import write_lines
    from vlb.workflow.reviewing import Draw

    config = load_config(config_file)
    names = [
        known_benchmark(name, config.benchmarks)
        for name in dict.fromkeys(benchmark or config.benchmarks)
    ]
    page, count = Draw(config, task, recipe or [], size, seed, doubted).page(names)
    write_lines(out, [page])
    typer.echo(f"Wrote {out} (items: {count:,}; {len(page) / 1e6:,.1f} MB)")
    if doubted:
        typer.echo(
            "This sample is not random, so its share of wrong labels is not the benchmark's."
        )


@app.command()
def threshold(
    photographs: Annotated[Path, typer.Argument(metavar="DIR")],
    encoder: Annotated[str, typer.Option(metavar="MODEL", help="A hub id or a folder.")],
    limit: Annotated[int, typer.Option(min=1, help="The most photographs to use.")] = 500,
) -> None:
    """Measure an encoder's overlap threshold on photographs."""
    from vlb.audit.overlap.thresholds import photographs_in, separation
    from vlb.config.base import validate
    from vlb.config.models import Encoder
    from vlb.models.embedder import Embedder
    from vlb.store.workspace import Workspace

    with Workspace.scratch() as workspace:
        embedder = Embedder(validate(Encoder, {"model": encoder}), workspace)
        found = separation(photographs_in(photographs, limit), embedder)
    kept, mistaken = ((own > found.threshold).mean() for own in (found.copies, found.strangers))
    typer.echo(
        f"threshold: {found.threshold}\nOf {len(found.copies)} photographs, {kept:.1%} match their "
        f"own copy, and {mistaken:.1%} another's."
    )


@app.command()
def calibrate(
    config_file: ConfigFile = DEFAULT_CONFIG,
    benchmark: Annotated[
        str | None,
        typer.Option(help="An annotated POPE benchmark of the config; by default the first."),
    ] = None,
    faults: Annotated[
        int, typer.Option(min=1, help="How many broken edits to plant; each kind gets an eighth.")
    ] = 200,
    hide_annotations: Annotated[
        bool,
        typer.Option("--hide-annotations", help="Make the guards rely on the detector and SAM."),
    ] = False,
    out: Annotated[Path | None, typer.Option(help="A CSV of every check on every edit.")] = None,
) -> None:
    """Measure the guards, gates and judge on planted edits."""
    from vlb.audit.calibration import rates
    from vlb.benchmarks.core.sources import Sources
    from vlb.config.frozen import Frozen
    from vlb.config.loading import load_config
    from vlb.report.terminal import plain_table
    from vlb.store.benchmark import Benchmark
    from vlb.store.downloads import Downloader
    from vlb.store.files import write_bytes
    from vlb.store.spreadsheets import csv_bytes
    from vlb.store.workspace import Workspace
    from vlb.workflow.layout import DATASETS, LABELS, PINS

    config = load_config(config_file)
    fitting = (
        name for name, each in config.benchmarks.items() if getattr(each, "build", "") == "pope"
    )
    if (name := benchmark or next(fitting, None)) is None:
        raise VlbError(
            f"{config_file} has no benchmark with 'build: pope'; name one with --benchmark"
        )
    settings = config.benchmarks[known_benchmark(name, config.benchmarks)]
    if isinstance(settings, Frozen):
        raise VlbError(f"'{name}' is frozen, and has no annotations to cut objects from")
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace.at(Path(scratch, "images"), config.cache_folder, Path(PINS))
        workspace = workspace.with_pinned_cpu_dtype()
        labels = Path(LABELS.format(benchmark=name)) if settings.needs_labels else None
        sources = Sources(
            settings, workspace, config.models, Path(DATASETS), Downloader(config.mirror), labels
        )
        sources.write(Path(scratch))
        built = Benchmark(Path(scratch))
        known = (list(built.samples()), list(built.scenes()), sources.cutouts(config.bootstrap))
        results = rates.calibrate(config, *known, workspace, faults, hide_annotations)
    rows = [
        (truth, kind, str(count), *(f"{100 * share:.1f}" for share in shares))
        for truth, kind, count, shares in rates.rejection_table(results)
    ]
    title = "Percent rejected. Harmless, paraphrased and sound edits should pass, and no others"
    typer.echo(plain_table(title, ("edit", "kind"), ("n", *rates.check_names(results)), rows))
    if out:
        header = ("edit", "kind", "unit", "check", "passed", "value", "reason")
        checks = (
            (r.truth, r.kind, r.unit, c.name, c.passed, c.value, c.reason)
            for r in results
            for c in r.checks
        )
        write_bytes(out, csv_bytes(header, checks))
