"""Commands for before and after a run."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vlb.errors import VlbError, did_you_mean, some_of

if TYPE_CHECKING:
    from vlb.workflow.estimate import Estimate

app = typer.Typer()
ConfigFile = Annotated[Path, typer.Argument(metavar="[CONFIG]")]
DEFAULT_CONFIG = Path("config.yaml")


def known_benchmark(name: str, known: Collection[str]) -> str:
    if name not in known:
        raise VlbError(f"unknown benchmark '{name}'; {did_you_mean(name, known)}")
    return name


@app.command(context_settings={"ignore_unknown_options": True})
def doctor(
    config_file: ConfigFile = DEFAULT_CONFIG,
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[-- SNAKEMAKE ARGS]")] = None,
) -> None:
    """Check the set-up, and try each model, editor and gate once.

    With arguments such as `-- --profile slurm --sdm conda`, it does so in small jobs that run
    where the study's will.
    """
    from vlb.bootstrap.requirements import as_installed
    from vlb.config.loading import load_config
    from vlb.workflow.doctor.examination import examine_here, examine_setup
    from vlb.workflow.doctor.findings import table_of
    from vlb.workflow.doctor.rehearsal import rehearse
    from vlb.workflow.needs import Needs

    if str(config_file).startswith("-"):
        config_file, arguments = DEFAULT_CONFIG, [str(config_file), *(arguments or ())]
    config, findings = load_config(config_file), []
    if not arguments:
        config = config.model_copy(update={"bootstrap": as_installed(config.bootstrap)})
    for finding in (examine_setup if arguments else examine_here)(Needs(config)):
        typer.echo(finding.line)
        findings.append(finding)
    if arguments:
        findings += rehearse(config_file, arguments)
    typer.echo(table_of(findings))
    if failed := [
        f"{each.job} {each.subject}".strip() for each in findings if each.status == "FAILED"
    ]:
        raise VlbError(f"these checks failed: {some_of(failed)}")


@app.command()
def estimate(config_file: ConfigFile = DEFAULT_CONFIG) -> None:
    """Forecast what each recipe applies to, and count and price a run's work, uncached."""
    from vlb.cli.console.running import count_jobs
    from vlb.config.loading import load_config
    from vlb.report.terminal import plain_table
    from vlb.workflow import estimate as estimation

    config = load_config(config_file)
    estimates = list(estimation.estimate(config))
    _print_forecast(estimates)
    rows, totals = [], [0.0, 0.0]
    for work in (work for each in estimates for work in each.work):
        each = work.cost_each(config)
        costs = [(each or 0) * calls for calls in (work.fewest, work.most)]
        totals = [total + cost for total, cost in zip(totals, costs, strict=True)]
        priced = "" if each is None else "{:,.2f} to {:,.2f}".format(*costs)
        rows.append(
            (work.benchmark, work.what, work.model, f"{work.fewest:,}", f"{work.most:,}", priced)
        )
    title = "Ranges run from all first attempts passing to none. Skipped samples cost less."
    typer.echo(plain_table(title, ("benchmark", "work", "by"), ("fewest", "most", "cost"), rows))
    if any(totals):
        typer.echo("Cost, with replies at their token limit: {:,.2f} to {:,.2f}".format(*totals))
    typer.echo(f"Jobs: {count_jobs(config_file)}")


def _print_forecast(estimates: Sequence["Estimate"]) -> None:
    from vlb.report.terminal import plain_table
    from vlb.workflow.forecast import TRIAL_IMAGES

    rows = [
        (
            each.benchmark,
            reach.recipe,
            f"{'at most ' * reach.is_upper_bound}{reach.share:.0%}",
            (reach.main_reason or "").removeprefix(f"{reach.recipe}: "),
        )
        for each in estimates
        for reach in each.reaches
    ]
    if rows:
        title = f"The samples that each recipe applies to, tried on up to {TRIAL_IMAGES} images."
        columns = ("benchmark", "recipe", "applies to", "main reason against")
        typer.echo(plain_table(title, columns, (), rows) + "\n")
    for each in estimates:
        if each.why_no_forecast:
            typer.echo(f"No forecast for '{each.benchmark}': {each.why_no_forecast}\n")


@app.command()
def freeze(
    benchmark: str,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The bundle to write.")],
    config_file: Annotated[
        Path, typer.Option("--config", metavar="FILE", help="The run's config.")
    ] = DEFAULT_CONFIG,
    seal: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Bundle a random half, and write the other half here."),
    ] = None,
) -> None:
    """Bundle a benchmark of ./results with its variants."""
    from vlb.config.loading import load_config
    from vlb.workflow import freezing

    config = load_config(config_file)
    name = known_benchmark(benchmark, config.benchmarks)
    if seal is None:
        typer.echo(f"Wrote {out}, sha256 {freezing.freeze(config, name, out)}")
        return
    sealed = freezing.seal(config, name, public=out, private=seal)
    typer.echo(
        f"Wrote {out}, sha256 {sealed.public_hash}: {sealed.public_samples:,} samples to publish"
    )
    typer.echo(
        f"Wrote {seal}, sha256 {sealed.private_hash}: {sealed.private_samples:,} to keep secret"
    )
    for warning in sealed.warnings:
        typer.echo(f"warning: {warning}", err=True)


@app.command()
def verify(results: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("results")) -> None:
    """Check a results folder's files and images against its manifest."""
    from vlb.workflow import verification

    count, problems = verification.verify(results)
    if problems:
        raise VlbError(f"{results} does not match its manifest: {some_of(problems, 10)}")
    typer.echo(f"All {count:,} files match {results / 'manifest.json'}")


@app.command()
def cache(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("cache"),
    prune: Annotated[
        float | None,
        typer.Option(min=0, metavar="DAYS", help="Delete what was written more than DAYS ago."),
    ] = None,
    kind: Annotated[
        str | None, typer.Option(metavar="NAME", help="Prune only this kind of entry.")
    ] = None,
) -> None:
    """Show the size of a cache, or prune it. Results keep their own images."""
    from vlb.report.terminal import plain_table
    from vlb.store.cache import Cache

    store = Cache(folder)
    if not store.root.is_dir():
        raise VlbError(f"{folder} is not a vlb cache")
    if kind and kind not in store.kinds():
        raise VlbError(f"unknown kind '{kind}'; {did_you_mean(kind, store.kinds())}")
    if prune is not None:
        removed = sum(store.prune(name, prune) for name in ([kind] if kind else store.kinds()))
        typer.echo(f"Deleted {removed:,} files")
    sizes = {name: store.usage(name) for name in store.kinds()}
    rows = [(name, f"{files:,}", f"{size / 1e6:,.1f}") for name, (files, size) in sizes.items()]
    typer.echo(plain_table(str(folder), ("kind",), ("files", "MB"), rows))
