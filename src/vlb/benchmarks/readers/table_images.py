"""The image cells of a table: file names, base64, parquet structs, or another row's index.

A table can be many gigabytes, so the first pass only names each embedded image by its hash, and
a second pass decodes those that are wanted.
"""

import base64
import binascii
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from vlb.benchmarks.core.draft import ImageFile, ImageSource
from vlb.benchmarks.readers.columns import IMAGE, IMAGE_PATH, MOST_NUMBERED_IMAGES
from vlb.hashing import sha256
from vlb.records import LETTERS, ImagePart, Part, TextPart
from vlb.store.pixels import IMAGE_SUFFIXES
from vlb.store.tables import TableRow, as_text, plain_id

_NUMBERED = re.compile(r"image_?(\d+)")
_MARK = re.compile(r"<image[ _](\d{1,3})>")
_LONGEST_INDEX = 64


@dataclass(frozen=True)
class ImageCell:
    name: str
    data: str | bytes | None = None
    is_reference: bool = False


def _numbered_columns(row: TableRow) -> dict[int, str]:
    return {int(column[1]): name for name in row.cells if (column := _NUMBERED.fullmatch(name))}


def has_image_column(row: TableRow) -> bool:
    return row.has(*IMAGE, *IMAGE_PATH) or 1 in _numbered_columns(row)


def without_image_data(row: TableRow) -> TableRow:
    heavy = {*IMAGE, *_numbered_columns(row).values()}
    cells = row.cells.items()
    return row.with_cells({name: x for name, x in cells if name not in heavy and not _is_data(x)})


def _is_data(value: Any) -> bool:
    return isinstance(value, bytes) or (isinstance(value, dict) and "bytes" in value)


def image_cells(row: TableRow) -> list[ImageCell]:
    """A numbered column that is empty keeps its place, as a cell without a name."""
    numbered = {n: row.value(name) for n, name in _numbered_columns(row).items()}
    last = max(
        (n for n, value in numbered.items() if value and n <= MOST_NUMBERED_IMAGES), default=0
    )
    is_one_of_several = row.value(*IMAGE) and not (row.listed(*IMAGE) or numbered.get(1))
    if last and (is_one_of_several or (numbered.get(0) and not row.value(*IMAGE))):
        raise row.error("number its image columns from image_1, or list them in 'columns.image'")
    if last and not row.value(*IMAGE):
        values = (numbered.get(number) for number in range(1, last + 1))
        return [_cell(value, is_path=False) if value else ImageCell("") for value in values]
    for columns in (IMAGE, IMAGE_PATH):
        listed = row.listed(*columns) or [row.value(*columns)]
        filled = [value for value in listed if value not in (None, [], "[]")]
        if filled:
            return [_cell(value, is_path=columns is IMAGE_PATH) for value in filled]
    return []


def image_names(
    row: TableRow, cells: Sequence[ImageCell], cells_by_id: Mapping[str, Sequence[ImageCell]]
) -> list[str]:
    names = []
    for cell in cells:
        meant = cells_by_id.get(cell.name, [cell]) if cell.is_reference else [cell]
        if any(other.is_reference for other in meant):
            raise row.error(
                f"the image '{cell.name}' is neither an image file's name nor the index of a row "
                f"that has an image"
            )
        names += [other.name for other in meant]
    return names


def placed_images(
    question: str, options: Sequence[str], images: Sequence[str]
) -> tuple[list[Part], bool]:
    """Each image at its `<image N>`, or else first. Options that hold one follow the question,
    and the second value says whether they do."""
    named = {str(number): name for number, name in enumerate(images, 1) if name}
    shows_options = any(n in named for option in options for n in _MARK.findall(option))
    texts: list[tuple[str, str | None]] = [(question, None)]
    if shows_options:
        texts += [(f"\n{x}. {option}", x) for x, option in zip(LETTERS, options, strict=False)]
    marked = {number for text, _ in texts for number in _MARK.findall(text)}
    parts: list[Part] = [ImagePart(image=name) for n, name in named.items() if n not in marked]
    for text, letter in texts:
        start = 0
        for mark in _MARK.finditer(text):
            if mark[1] in named:
                parts.append(TextPart(text=text[start : mark.start()]))
                parts.append(ImagePart(image=named[mark[1]], label=letter))
                start = mark.end()
        parts.append(TextPart(text=text[start:]))
    return [part for part in parts if part != TextPart(text="")], shows_options


def _cell(value: Any, is_path: bool) -> ImageCell:
    if isinstance(value, dict):
        is_path, value = not value.get("bytes"), value.get("bytes") or value.get("path")
    if isinstance(value, bytes):
        return ImageCell(sha256(value)[:20], value)
    text = as_text(value).strip()
    if is_path or text[-6:].lower().endswith(IMAGE_SUFFIXES):
        return ImageCell(text)
    if len(text) <= _LONGEST_INDEX:
        return ImageCell(plain_id(text), is_reference=True)
    return ImageCell(sha256(text.encode())[:20], text)


def embedded_source(rows: Callable[[], Iterable[TableRow]]) -> ImageSource:
    def read(names: Sequence[str]) -> Iterator[ImageFile]:
        wanted = set(names)
        for row in rows():
            for cell in image_cells(row):
                if cell.data and cell.name in wanted:
                    wanted.remove(cell.name)
                    yield ImageFile(cell.name, row.where, _decoded(cell.data))
            if not wanted:
                return

    return read


def _decoded(data: str | bytes) -> bytes:
    if isinstance(data, bytes):
        return data
    try:
        return base64.b64decode(data.rpartition("base64,")[2] + "==")
    except (binascii.Error, ValueError):
        return b""  # It is then reported with the other images that cannot be read.
