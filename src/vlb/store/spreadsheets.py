"""CSV for people to open in a spreadsheet, in which no text can act as a formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TextIO, TypeVar, get_args, get_type_hints

from vlb.store.files import atomic_path

T = TypeVar("T")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{round(value, 9) + 0:.12g}"
    if isinstance(value, str) and value.lstrip("'").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        _write(file, header, rows)


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    _write(buffer := io.StringIO(), header, rows)
    return buffer.getvalue()


def _write(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(_cell, row) for row in rows)


def read_own_csv(path: Path) -> Iterator[list[str]]:
    """The rows of a file that `write_csv` wrote, with their text as it was."""
    with path.open(encoding="utf-8", newline="") as file:
        for row in list(csv.reader(file))[1:]:
            yield [
                cell[1:]
                if cell[:1] == "'" and cell.lstrip("'").startswith(_FORMULA_STARTS)
                else cell
                for cell in row
            ]


def write_rows(path: Path, kind: type[Any], rows: Iterable[Any]) -> None:
    """One line per instance of a dataclass, under the names of its fields."""
    names = [field.name for field in fields(kind)]
    write_csv(path, names, ([getattr(row, name) for name in names] for row in rows))


def read_rows(path: Path, kind: type[T]) -> list[T]:
    types = [get_args(hint) or (hint,) for hint in get_type_hints(kind).values()]

    def value(cell: str, own: tuple[type, ...]) -> object:
        return None if not cell and type(None) in own else own[0](cell)

    return [kind(*map(value, cells, types)) for cells in read_own_csv(path)]
