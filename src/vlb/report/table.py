"""One table, and its forms as CSV, Markdown and LaTeX."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from vlb.report import latex
from vlb.report.exports import Export
from vlb.report.names import in_words
from vlb.report.numbers import NONE
from vlb.store.spreadsheets import csv_text

_NUMBER = re.compile(r"[+-]?\d[\d,]*(\.\d+)?")
# In characters, where LaTeX's cells are wrapped.
_LABEL_WIDTH, _NUMBER_WIDTH = 30, 14


@dataclass(frozen=True)
class Entry:
    """A value with its interval, or a name, and what it means in words."""

    value: str
    interval: str = ""
    words: str = ""
    is_alarming: bool = False

    def __str__(self) -> str:
        aside = "; ".join(filter(None, (self.interval, self.words)))
        return f"{self.value} ({aside})" if aside else self.value


Cell = str | Entry


def recipe_cell(recipe: str) -> Cell:
    return Entry(recipe, words=in_words(recipe))


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    note: str
    labels: Sequence[str]
    """The leading columns, which hold text."""
    numbers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    naming: int | None = None
    """How many of the labels it takes to name a row, if not all."""
    benchmark: str = ""

    @property
    def header(self) -> list[str]:
        return [*self.labels, *self.numbers]

    @property
    def names(self) -> int:
        """How many columns name a row, and are repeated wherever the table is split."""
        return self.naming or len(self.labels)

    @property
    def stem(self) -> str:
        return f"{self.benchmark}-{self.name}" if self.benchmark else self.name

    @property
    def full_title(self) -> str:
        return f"{self.benchmark}: {self.title}" if self.benchmark else self.title

    @cached_property
    def columns(self) -> list[list[Entry]]:
        return [
            [cell if isinstance(cell, Entry) else Entry(cell) for cell in column]
            for column in zip(*self.rows, strict=True)
        ]

    @cached_property
    def filled(self) -> list[int]:
        """The columns that hold anything. Only the CSV has the others."""
        is_filled = (any(c.value not in ("", NONE) for c in column) for column in self.columns)
        return [place for place, keep in enumerate(is_filled) if keep]

    @cached_property
    def exports(self) -> list[Export]:
        return [
            Export(self.stem, "csv", self._csv().encode()),
            Export.of_lines(self.stem, "md", self._markdown()),
            Export.of_lines(self.stem, "tex", self._latex()),
        ]

    def _csv(self) -> str:
        """An interval becomes two columns. Words, title and note go last, after the figures."""
        figures: list[tuple[str, Sequence[object]]] = []
        words: list[tuple[str, Sequence[object]]] = []
        for place, (name, cells) in enumerate(zip(self.header, self.columns, strict=True)):
            read = str if place < len(self.labels) else _as_number
            figures.append((name, [read(cell.value) for cell in cells]))
            if any(cell.interval for cell in cells):
                bounds = [cell.interval.partition(" to ") for cell in cells]
                figures.append((f"{name} low", [_as_number(low) for low, _, _ in bounds]))
                figures.append((f"{name} high", [_as_number(high) for _, _, high in bounds]))
            if any(cell.words for cell in cells):
                words.append((f"{name} in words", [cell.words for cell in cells]))
        below = [""] * (len(self.rows) - 1)
        words += [("table title", [self.full_title, *below]), ("table note", [self.note, *below])]
        header, columns = zip(*figures, *words, strict=True)
        return csv_text(header, zip(*columns, strict=True))

    def _markdown(self) -> Iterator[str]:
        def line(cells: Sequence[Cell]) -> str:
            return f"| {' | '.join(_as_markdown(cells[place]) for place in self.filled)} |"

        yield from (f"**{_as_markdown(self.full_title)}**", "", line(self.header))
        yield "|" + "".join("---|" if p < len(self.labels) else "--:|" for p in self.filled)
        yield from map(line, self.rows)
        if self.note:
            yield from ("", _as_markdown(self.note))

    def _latex(self) -> Iterator[str]:
        def lines(cell: Entry, place: int) -> list[str]:
            width = _LABEL_WIDTH if place < len(self.labels) else _NUMBER_WIDTH
            interval = [f"({cell.interval})"] if cell.interval else []
            words = latex.wrapped(f"({cell.words})", _LABEL_WIDTH) if cell.words else []
            return [*latex.wrapped(cell.value, width), *interval, *words]

        columns = ([lines(cell, place) for cell in self.columns[place]] for place in self.filled)
        return latex.table(
            label=self.stem,
            title=self.full_title,
            note=self.note,
            alignment="".join("l" if place < len(self.labels) else "r" for place in self.filled),
            header=[lines(Entry(self.header[place]), place) for place in self.filled],
            rows=list(zip(*columns, strict=True)),
            names=sum(place < self.names for place in self.filled),
        )


def _as_number(text: str) -> float | str:
    return float(text.replace(",", "")) if _NUMBER.fullmatch(text) else text.strip(NONE)


def _as_markdown(cell: Cell) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", " ".join(str(cell).split()))
