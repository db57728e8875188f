"""One table, and its forms as CSV, Markdown and LaTeX."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vlb.store.files import write_lines
from vlb.store.spreadsheets import write_csv

_NUMBER = re.compile(r"[+-]?\d[\d,]*(\.\d+)?")
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
}


@dataclass(frozen=True)
class Figures:
    """A value with its interval."""

    value: str
    interval: str = ""

    def __str__(self) -> str:
        return f"{self.value} ({self.interval})" if self.interval else self.value


Cell = str | Figures


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    note: str
    labels: Sequence[str]
    """The leading columns, which hold text."""
    numbers: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    @property
    def header(self) -> list[str]:
        return [*self.labels, *self.numbers]

    def write(self, folder: Path, prefix: str) -> None:
        stem = f"{prefix}-{self.name}"
        write_csv(folder / f"{stem}.csv", *self._flat())
        write_lines(folder / f"{stem}.md", self._markdown())
        write_lines(folder / f"{stem}.tex", self._latex())

    def _flat(self) -> tuple[list[str], list[list[object]]]:
        """An interval becomes two columns of numbers."""
        columns = range(len(self.header))
        split = [
            any(isinstance(r[c], Figures) and getattr(r[c], "interval", "") for r in self.rows)
            for c in columns
        ]
        header = [
            name + end
            for name, both in zip(self.header, split, strict=True)
            for end in ("", " low", " high")[: 1 + 2 * both]
        ]
        rows = []
        for row in self.rows:
            cells: list[object] = [*row[: len(self.labels)]]
            for cell, both in list(zip(row, split, strict=True))[len(self.labels) :]:
                own = cell if isinstance(cell, Figures) else Figures(cell)
                texts = (own.value, *own.interval.partition(" to ")[::2])[: 1 + 2 * both]
                cells += [
                    float(t.replace(",", "")) if _NUMBER.fullmatch(t) else t.strip("–")
                    for t in texts
                ]
            rows.append(cells)
        return header, rows

    def _markdown(self) -> list[str]:
        def line(cells: Sequence[Cell]) -> str:
            texts = (re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", _one_line(cell)) for cell in cells)
            return f"| {' | '.join(texts)} |"

        rule = "|" + "---|" * len(self.labels) + "--:|" * len(self.numbers)
        return [line(self.header), rule, *map(line, self.rows)]

    def _latex(self) -> list[str]:
        def line(cells: Sequence[Cell]) -> str:
            return (
                " & ".join("".join(_LATEX.get(c, c) for c in _one_line(cell)) for cell in cells)
                + r" \\"
            )

        return [
            r"% Needs \usepackage{booktabs}",
            rf"\begin{{tabular}}{{{'l' * len(self.labels)}{'r' * len(self.numbers)}}}",
            r"\toprule",
            line(self.header),
            r"\midrule",
            *map(line, self.rows),
            r"\bottomrule",
            r"\end{tabular}",
        ]


def _one_line(cell: Cell) -> str:
    return " ".join(str(cell).split())
