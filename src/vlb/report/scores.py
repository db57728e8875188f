"""Metric rows arranged as one table per benchmark, for the page and the terminal."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from vlb.records import group_by
from vlb.scoring.metrics import FAILURES
from vlb.scoring.protocols import protocol_named
from vlb.scoring.table import Row

_IN_POINTS = ("score", "cider")
_IN_THE_TERMINAL = ("accuracy", "chance", "yes_ratio", "unreadable", *FAILURES)


@dataclass(frozen=True)
class Line:
    model: str
    variant: str
    scope: str
    subset: str
    cells: dict[str, Row]

    @property
    def n(self) -> str:
        return f"{max(row.n for row in self.cells.values()):,.10g}"


def number(value: float | None, metric: str) -> str:
    """Shares are shown in percent."""
    if value is None:
        return "–"
    return f"{value:.2f}" if metric in _IN_POINTS else f"{100 * value:.1f}"


def interval(row: Row) -> str:
    if row.ci_low is None:
        return ""
    return f"{number(row.ci_low, row.metric)} to {number(row.ci_high, row.metric)}"


def lines_of(rows: Iterable[Row]) -> list[Line]:
    grouped = group_by(rows, lambda row: (row.model, row.variant, row.scope, row.subset))
    return [Line(*key, {row.metric: row for row in own}) for key, own in grouped.items()]


def headline_of(protocol: str, lines: Sequence[Line]) -> str:
    found = {metric for line in lines for metric in line.cells}
    return next((m for m in protocol_named(protocol).headlines if m in found), "unreadable")


def terminal_table(title: str, protocol: str, lines: Sequence[Line], labels: Sequence[str]) -> str:
    """`labels` names the attributes of a line that tell it from the others."""
    headline = headline_of(protocol, lines)
    shown = (*protocol_named(protocol).headlines, *_IN_THE_TERMINAL)
    others = [m for m in dict.fromkeys(shown) if m != headline and any(m in x.cells for x in lines)]
    rows = []
    for line in lines:
        values = [
            number(line.cells[m].value, m) if m in line.cells else "" for m in (headline, *others)
        ]
        bounds = interval(line.cells[headline]) if headline in line.cells else ""
        rows.append(
            [*(getattr(line, label) for label in labels), values[0], bounds, *values[1:], line.n]
        )
    return plain_table(title, labels, (headline, "95% interval", *others, "n"), rows)


def plain_table(
    title: str, labels: Sequence[str], numbers: Sequence[str], rows: Iterable[Sequence[str]]
) -> str:
    """Columns of labels, then columns of numbers."""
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
