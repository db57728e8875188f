"""Commands that start and run a study."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from vlb.errors import VlbError

app = typer.Typer()
_SETS_PARALLELISM = ("--cores", "-c", "--jobs", "-j", "--profile", "--executor")
_SETS_DETAIL = ("--quiet", "-q", "--verbose", "--dry", "-n", "--profile")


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
) -> None:
    """Run the workflow in the current folder. CONFIG is config.yaml by default."""
    from vlb.config.loading import load_config
    from vlb.workflow.layout import workflow_root

    rest = list(arguments or [])
    after_dashes = len(sys.argv) - sys.argv.index("--") - 1 if "--" in sys.argv else 0
    names_config = len(rest) > after_dashes and not rest[0].startswith("-")
    config = Path(rest.pop(0) if names_config else "config.yaml")
    if not names_config and not config.exists():
        raise VlbError("there is no config.yaml here; name a config, or make one with: vlb init .")
    load_config(config)
    if not any(argument.startswith(_SETS_PARALLELISM) for argument in rest):
        rest += ["--cores", "all"]
    if not any(argument.startswith(_SETS_DETAIL) for argument in rest):
        rest += ["--quiet", "rules"]
    if not Path("slurm").exists():
        bundled = str(workflow_root() / "profiles" / "slurm")
        rest = [
            bundled
            if (before, word) == ("--profile", "slurm")
            else word.replace("--profile=slurm", f"--profile={bundled}")
            for before, word in zip(["", *rest], rest, strict=False)
        ]
    ours = ["--snakefile", str(workflow_root() / "Snakefile"), "--configfile", str(config)]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *rest, *ours])
