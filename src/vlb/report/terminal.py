"""Tables for the terminal."""

import io
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from vlb.grouping import group_by
from vlb.recipes import is_paired
from vlb.report.meaningful import meaningful_rows
from vlb.report.numbers import UNCLEAR, count, lacks, level_format, number, span
from vlb.scoring.levels import LEVEL_50, LevelCurve
from vlb.scoring.metrics import FAILURES
from vlb.scoring.rules import Rules
from vlb.scoring.table import Row

if TYPE_CHECKING:
    from vlb.report.table import Table as ReportTable

_WIDTH = 96
_BESIDE_THE_HEADLINE = ("accuracy", "chance", "yes_ratio", "unreadable", *FAILURES, "extracted")


def score_table(title: str, rules: Rules, rows: Sequence[Row], labels: Sequence[str]) -> str:
    """Lays out the main metrics, with one line for each value of the fields in `labels`."""
    rows = meaningful_rows(rows, paired={row.variant for row in rows if is_paired(row.variant)})
    found = {row.metric for row in rows}
    shown = (rules.headline(found), *rules.headlines, *_BESIDE_THE_HEADLINE)
    headline, *others = [metric for metric in dict.fromkeys(shown) if metric and metric in found]
    lines, gaps = [], ["missing"] if any(row.missing for row in rows) else []
    for names, own in group_by(rows, lambda row: tuple(getattr(row, x) for x in labels)).items():
        by_metric = {row.metric: row for row in own}
        # The line's n is its first figure's. A figure that rests on other samples states its own.
        leading = next((by_metric[m] for m in (headline, *others) if m in by_metric), own[0])
        values = {
            metric: number(row.value, metric)
            + (f" ({_size(row)})" if (row.n, row.missing) != (leading.n, leading.missing) else "")
            for metric, row in by_metric.items()
        }
        bounds = span(leading) if headline in by_metric else ""
        figures = (values.get(metric, "") for metric in others)
        missing = count(leading.missing) + " (incomplete)" * leading.is_incomplete
        sizes = [count(leading.n), *(missing for _ in gaps)]
        lines.append([*names, values.get(headline, ""), bounds, *figures, *sizes])
    return plain_table(title, labels, (headline, "95% interval", *others, "n", *gaps), lines)


def level_tables(curves: Sequence[LevelCurve], labels: Sequence[str]) -> list[str]:
    """Lays out one line for each curve. Returns no table if there is no curve."""
    levels, lines = sorted({level for curve in curves for level in curve.points}), []
    for curve in curves:
        row, style = curve.level_50, level_format(curve)
        value = UNCLEAR if row.value is None and curve.points else style(row.value)
        shares = (number(curve.points[x].value if x in curve.points else None) for x in levels)
        names = (getattr(row, label) for label in labels)
        lines.append([*names, *shares, value, style.span(row.ci_low, row.ci_high)])
    title = "\nAccuracy at each level, and the level at which it falls to 50%"
    numbers = (*map(str, levels), LEVEL_50, "95% interval")
    return [plain_table(title, labels, numbers, lines)] if curves else []


def _size(row: Row) -> str:
    return "; ".join(filter(None, (f"n {count(row.n)}", lacks(row))))


def table_lines(table: "ReportTable") -> Iterator[str]:
    """Yields a table's lines. The cells' words become footnotes, to keep the lines short."""
    remarks = dict.fromkeys(cell.words for cell in table.cells.to_numpy().T.flat if cell.words)
    marks = {remark: f"[{place}]" for place, remark in enumerate(remarks, 1)}
    texts = table.cells.map(lambda c: f"{replace(c, words='')} {marks.get(c.words, '')}".strip())
    labels, numbers = texts.columns[: table.text_columns], texts.columns[table.text_columns :]
    yield plain_table(table.title, labels, numbers, texts.to_numpy())
    yield from (f" {mark} {remark}" for remark, mark in marks.items())
    yield from ("", wrapped(table.full_note))


def record_lines(table: "ReportTable") -> Iterator[str]:
    """Yields a table of long texts, with a line for each cell under each row's names."""
    headings, names = table.cells.columns, table.name_columns
    yield table.title
    for row in table.cells.to_numpy():
        yield " " + ": ".join(map(str, row[:names]))
        for heading, cell in zip(headings[names:], row[names:], strict=True):
            yield from [wrapped(f"{heading}: {cell}", " " * 3, " " * 5)] if cell.text else []
    yield from ("", wrapped(table.full_note))


def wrapped(text: str, first: str = "", others: str = "") -> str:
    return textwrap.fill(
        text, _WIDTH, initial_indent=first, subsequent_indent=others, break_on_hyphens=False
    )


def plain_table(
    title: str, labels: Sequence[str], numbers: Sequence[str], rows: Iterable[Sequence[str]]
) -> str:
    """Lays out columns of labels, aligned left, and then columns of numbers, aligned right."""
    table = Table(
        *labels,
        *(Column(name, justify="right") for name in numbers),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
    )
    for row in rows:
        table.add_row(*map(Text, row))
    buffer = io.StringIO()
    Console(file=buffer, width=200, color_system=None).print(table)
    return "\n".join([title, *(x.rstrip() for x in buffer.getvalue().splitlines() if x.strip())])
