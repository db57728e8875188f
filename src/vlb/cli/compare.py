"""The command that compares files of replies, without the workflow."""

from pathlib import Path
from typing import Annotated

import typer

from vlb.cli.score import ParserName
from vlb.cli.scripting import AnswersFile, AsJson, check_answers_file, print_json
from vlb.errors import VlbError

app = typer.Typer()


@app.command()
def compare(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    against: Annotated[
        str | None,
        typer.Option(
            metavar="READING",
            help="Compare one FILE with its official parser's reading, or with its saved marks.",
        ),
    ] = None,
    fail_if_worse: Annotated[
        bool,
        typer.Option(
            "--fail-if-worse", help="Exit with 3 if a FILE is significantly worse than the first."
        ),
    ] = False,
    parser: ParserName = "careful",
    partial: Annotated[
        bool, typer.Option("--partial", help="Compare the samples that all files answer.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="CSV", help="The result, as in comparisons.csv.")
    ] = None,
    answers_file: AnswersFile = None,
    report: Annotated[
        Path | None, typer.Option(metavar="HTML", help="The report, as one page.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say why two files of replies score differently, or rank three or more.

    Of two files, the first is called old and the second new.
    """
    from vlb.benchmarks.answers.comparison import compare_runs, runs_of
    from vlb.report import gate
    from vlb.report.comparison import comparison_lines, results_of
    from vlb.scoring.answers import write_answers
    from vlb.scoring.comparisons import Comparison
    from vlb.store.benchmark import Benchmark
    from vlb.store.files import write_lines
    from vlb.store.spreadsheets import write_rows

    check_answers_file(answers_file, files)
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise VlbError(f"--report writes a page, so its name must end in .html: {report}")
    benchmark, runs = Benchmark(folder), runs_of(files, parser, against)
    baseline = runs[0].name if len(runs) == 2 or fail_if_worse else None
    compared = compare_runs(benchmark, runs, baseline, partial)
    results = results_of(compared, benchmark.info())
    if out:
        write_rows(out, Comparison, compared.comparisons)
    if answers_file:
        write_answers(answers_file, results.name, compared.outcomes)
    if report:
        from vlb.report.comparison_page import comparison_page

        write_lines(report, [comparison_page(benchmark, compared, results)])
    if as_json:
        print_json(
            benchmark=results.name,
            runs=runs,
            metrics=compared.rows,
            comparisons=compared.comparisons,
            ranks=compared.ranks,
            doubted_labels=compared.doubts,
            explanation=compared.explanation,
            setups=compared.setups,
            notes=compared.notes,
        )
    else:
        typer.echo("\n".join(comparison_lines(compared, results)).rstrip())
    for note in compared.notes:
        typer.echo(note, err=True)
    if fail_if_worse:
        raise typer.Exit(gate.status(compared.comparisons))
