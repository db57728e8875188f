"""A table of values, and its exports as CSV, Markdown and LaTeX."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from vlb.report import latex
from vlb.report.exports import Export
from vlb.report.names import in_words
from vlb.report.numbers import NONE, Format, percent
from vlb.store.spreadsheets import csv_bytes

# In characters, where LaTeX's cells are wrapped.
_TEXT_WIDTH, _NAME_WIDTH, _NUMBER_WIDTH = 30, 15, 11


@dataclass(frozen=True)
class Cell:
    """Text, or a number with its interval. `words` say what either means.

    Each cell has its own format, because one column can hold scores in several metrics.
    """

    value: float | str | None
    style: Format = percent
    low: float | None = None
    high: float | None = None
    words: str = ""
    is_alarming: bool = False
    samples: Mapping[str, str] | None = None
    """The filters under which the page shows the samples that it counts."""

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else self.style(self.value)

    @property
    def rounded(self) -> float | str | None:
        return self.value if isinstance(self.value, str) else self.style.rounded(self.value)

    @property
    def interval(self) -> str:
        return self.style.span(self.low, self.high)

    def __str__(self) -> str:
        aside = "; ".join(filter(None, (self.interval, self.words)))
        return f"{self.text} ({aside})" if aside else self.text


def recipe_cell(recipe: str) -> Cell:
    return Cell(recipe, words=in_words(recipe))


@dataclass
class Table:
    name: str
    title: str
    note: str
    cells: pd.DataFrame
    """Text and gaps become cells too. Headings can repeat, as users name models and metrics."""
    text_columns: int = 1
    """How many of the leading columns hold text. The others hold numbers."""
    name_columns: int = 0
    """How many of those name a row, and are repeated where the table is split. By default all."""
    benchmark: str = ""
    key: str = ""
    """Explains its columns where it stands alone. The page has that among its terms."""

    def __post_init__(self) -> None:
        self.cells = self.cells.map(lambda cell: cell if isinstance(cell, Cell) else Cell(cell))
        self.name_columns = self.name_columns or self.text_columns

    @property
    def stem(self) -> str:
        return f"{self.benchmark}-{self.name}" if self.benchmark else self.name

    @property
    def full_title(self) -> str:
        return f"{self.benchmark}: {self.title}" if self.benchmark else self.title

    @property
    def full_note(self) -> str:
        return f"{self.note} {self.key}".strip()

    @cached_property
    def shown(self) -> "Table":
        """The table without its empty columns, which only the CSV keeps."""
        is_filled = self.cells.map(lambda cell: cell.text not in ("", NONE)).any().to_numpy()
        return replace(
            self,
            cells=self.cells.loc[:, is_filled],
            text_columns=int(is_filled[: self.text_columns].sum()),
            name_columns=int(is_filled[: self.name_columns].sum()),
        )

    @property
    def sides(self) -> list[str]:
        """The alignment of each column."""
        return ["left"] * self.text_columns + ["right"] * (self.cells.shape[1] - self.text_columns)

    @cached_property
    def exports(self) -> list[Export]:
        return [
            Export(self.stem, "csv", _csv(self)),
            Export.of_lines(self.stem, "md", _markdown(self.shown)),
            Export.of_lines(self.stem, "tex", _latex(self.shown)),
        ]


def _csv(table: Table) -> bytes:
    """An interval becomes two columns. Words, title and note go last, after the figures."""
    figures, words = [], []
    for name, cells in table.cells.items():
        figures.append((name, [cell.rounded for cell in cells]))
        if any(cell.low is not None for cell in cells):
            figures.append((f"{name} low", [cell.style.rounded(cell.low) for cell in cells]))
            figures.append((f"{name} high", [cell.style.rounded(cell.high) for cell in cells]))
        if any(cell.words for cell in cells):
            words.append((f"{name} in words", [cell.words for cell in cells]))
    below = [""] * (len(table.cells) - 1)
    words += [
        ("table title", [table.full_title, *below]),
        ("table note", [table.full_note, *below]),
    ]
    header, columns = zip(*figures, *words, strict=True)
    return csv_bytes(header, zip(*columns, strict=True))


def _markdown(table: Table) -> list[str]:
    def escaped(text: Cell | str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", " ".join(str(text).split()))

    texts = table.cells.map(escaped).rename(columns=escaped)
    body = texts.to_markdown(index=False, colalign=table.sides, disable_numparse=True)
    note = ["", escaped(table.full_note)] if table.full_note else []
    return [f"**{escaped(table.full_title)}**", "", body, *note]


def _latex(table: Table) -> Iterator[str]:
    def wrapped(cell: Cell, width: int) -> str:
        for_words = _TEXT_WIDTH if width == _NUMBER_WIDTH else width
        lines = textwrap.wrap(cell.text, width)
        lines += [f"({cell.interval})"] if cell.interval else []
        lines += textwrap.wrap(f"({cell.words})", for_words) if cell.words else []
        return "\n".join(lines)

    widths = [_TEXT_WIDTH if side == "left" else _NUMBER_WIDTH for side in table.sides]
    if table.name_columns > 1:
        widths[: table.name_columns] = [_NAME_WIDTH] * table.name_columns
    lines = [map(Cell, table.cells.columns), *table.cells.to_numpy()]
    header, *rows = (list(map(wrapped, line, widths)) for line in lines)
    return latex.table(
        pd.DataFrame(rows, columns=header),
        label=table.stem,
        title=table.full_title,
        note=table.full_note,
        alignment="".join(side[0] for side in table.sides),
        names=table.name_columns,
    )
