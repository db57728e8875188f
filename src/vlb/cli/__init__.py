"""The `vlb` command. Each command imports what it needs when it runs, so --help is instant."""

import logging
import sys
from typing import Annotated

import typer

from vlb import __version__
from vlb.cli import audits, benchmarks, compare, evaluate, projects, score, upkeep
from vlb.errors import VlbError, explain
from vlb.progress import log

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (evaluate, projects, benchmarks, score, compare, audits, upkeep):
    app.add_typer(group.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"vlb {__version__}")
        raise typer.Exit


@app.callback()
def _vlb(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Score vision-language models, compare them, and test them for memorised benchmarks."""


def main() -> None:
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app()
    except (VlbError, OSError) as error:
        sys.exit(f"error: {explain(error)}")
