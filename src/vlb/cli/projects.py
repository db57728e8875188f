"""Commands that start and run a study."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vlb.errors import VlbError

if TYPE_CHECKING:
    from vlb.config.root import Config

app = typer.Typer()
_SETS_PARALLELISM = ("--cores", "-c", "--jobs", "-j", "--profile", "--executor")
# Otherwise it would judge an earlier run's scores.
_NEEDS_REAL_RUN = "--fail-if-worse needs a real run of every job"


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Write a commented starting config, DIR/config.yaml."""
    from vlb.store.files import write_bytes
    from vlb.workflow.layout import workflow_root

    if (folder / "config.yaml").exists():
        raise VlbError(f"{folder / 'config.yaml'} already exists")
    for name in ("config.yaml", "config.schema.json"):
        write_bytes(folder / name, (workflow_root() / "config" / name).read_bytes())
    typer.echo(f"Wrote {folder / 'config.yaml'}. To run it, go to that folder and type: vlb run")


@app.command(context_settings={"ignore_unknown_options": True})
def run(
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[CONFIG] [-- SNAKEMAKE ARGS]")
    ] = None,
    fail_if_worse: Annotated[
        bool,
        typer.Option(
            "--fail-if-worse",
            help="Exit with 3 if a model is significantly worse than `baseline`, or the latest "
            "checkpoint of a `series` is worse than the best earlier one.",
        ),
    ] = False,
    show_snakemake: Annotated[
        bool,
        typer.Option("--show-snakemake", help="Print Snakemake's own output instead of progress."),
    ] = False,
) -> None:
    """Run the workflow in the current folder. CONFIG is config.yaml by default."""
    from vlb.cli.console.options import Options
    from vlb.cli.console.running import run_snakemake, workflow_arguments
    from vlb.config.loading import load_config
    from vlb.workflow.layout import workflow_root

    rest = list(arguments or [])
    after_dashes = len(sys.argv) - sys.argv.index("--") - 1 if "--" in sys.argv else 0
    names_config = len(rest) > after_dashes and not rest[0].startswith("-")
    config = Path(rest.pop(0) if names_config else "config.yaml")
    options = Options(rest)
    # Snakemake would ignore another config, as ours comes last.
    if any(other.resolve() != config.resolve() for other in options.config_files):
        raise VlbError("name the config before any '--', as in: vlb run study.yaml")
    if not names_config and not config.exists():
        raise VlbError("there is no config.yaml here; name a config, or make one with: vlb init .")
    study = load_config(config)
    if fail_if_worse and not (study.baseline or study.superseded):
        raise VlbError(
            f"--fail-if-worse needs a 'baseline', or a 'series' with two steps, in {config}"
        )
    if fail_if_worse:
        rest.insert(0, "all")
    if not any(argument.startswith(_SETS_PARALLELISM) for argument in rest):
        rest += ["--cores", "all"]
    if not any(Path("slurm").glob("*.yaml")):
        bundled = str(workflow_root() / "profiles" / "slurm")
        rest = [
            bundled
            if (before, word) == ("--profile", "slurm")
            else word.replace("--profile=slurm", f"--profile={bundled}")
            for before, word in zip(["", *rest], rest, strict=False)
        ]
    if fail_if_worse and options.skips_jobs:
        raise VlbError(_NEEDS_REAL_RUN)
    status, scored_in = run_snakemake([*rest, *workflow_arguments(config)], config, show_snakemake)
    if fail_if_worse and not status:
        if scored_in is None:
            raise VlbError(_NEEDS_REAL_RUN)
        status = _gate(scored_in, study)
    raise typer.Exit(status)


def _gate(folder: Path, study: "Config") -> int:
    from vlb.report import gate
    from vlb.scoring.comparisons import Comparison
    from vlb.store.spreadsheets import read_rows
    from vlb.workflow.layout import CHECKPOINTS, COMPARISONS

    comparisons = read_rows(folder / COMPARISONS, Comparison)
    rows = gate.judged(study, comparisons, read_rows(folder / CHECKPOINTS, Comparison))
    if not rows:
        raise VlbError("no model was compared with the baseline or with an earlier checkpoint")
    typer.echo("\n".join(dict.fromkeys(map(gate.verdict, rows))))
    return gate.status(rows)
