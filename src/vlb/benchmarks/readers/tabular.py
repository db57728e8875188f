"""Any table of questions: VLMEvalKit's TSV, the hub's parquet, or a CSV, JSONL or workbook."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from vlb.benchmarks.readers.captions import CAPTION_REQUEST
from vlb.benchmarks.readers.circular import link_rotations, with_rotations
from vlb.benchmarks.readers.mme import check_pairs, mme_task
from vlb.benchmarks.readers.reading import (
    Reading,
    asked_object,
    required_yes_or_no,
    sample_at,
    yes_or_no,
)
from vlb.benchmarks.readers.table_images import (
    IMAGE_COLUMNS,
    PATH_COLUMNS,
    Cell,
    embedded_source,
    image_cells,
)
from vlb.config.benchmarks import Imported
from vlb.errors import VlbError
from vlb.records import LETTERS, ImagePart, Kind, Sample, TextPart
from vlb.store.files import files_under
from vlb.store.tables import Row, as_text, read_table

_ID, _QUESTION = ("index", "id", "question_id"), ("question", "text")
_ANSWER, _CATEGORY = ("answer", "answers", "label"), ("category", "subset", "question_type_id")
_POPE_SPLITS = {"random", "popular", "adversarial", "balanced"}


@dataclass(frozen=True)
class _Entry:
    """A row without its image data."""

    row: Row
    position: int
    images: list[Cell]

    @property
    def id(self) -> str:
        return self.row.identifier(*_ID) or str(self.position + 1)


def read_tabular(path: Path, settings: Imported) -> Reading:
    files = [f for f in files_under(path) if f == path or f.suffix == f".{settings.format}"]
    if not files:
        raise VlbError(f"{path}: it holds no .{settings.format} file")

    def rows() -> Iterator[Row]:
        return (row for file in files for row in read_table(file, (*_QUESTION, *_ANSWER)))

    entries, embedded, counts = _entries(rows())
    if not entries:
        raise VlbError(f"{path}: no row has an image")
    protocol = settings.protocol or _protocol_of([entry.row for entry in entries])
    repeats = Counter(entry.id for entry in entries)
    by_index = {entry.id: entry.images for entry in entries}
    seen: Counter[str] = Counter()
    samples: dict[str, Sample] = {}
    for entry in entries:
        seen[entry.id] += 1
        turn = seen[entry.id] if repeats[entry.id] > 1 else None
        for sample in _samples(entry, protocol, _image_names(entry, by_index), turn):
            if samples.setdefault(sample.id, sample) is not sample:
                raise entry.row.error(f"an earlier row also has the id '{entry.id}'")
    linked = link_rotations(list(samples.values()))
    if protocol == "mme":
        check_pairs(linked, path)
    if settings.circular and not any(sample.meta.get("rotation") for sample in linked):
        linked = list(with_rotations(linked))
    if not settings.protocol and any(sample.meta.get("rotation") for sample in linked):
        protocol = "mmbench"
    folder = path if path.is_dir() else path.parent
    return Reading(
        protocol, linked, folder, embedded_source(rows), frozenset(embedded), counts=counts
    )


def _entries(rows: Iterator[Row]) -> tuple[list[_Entry], set[str], dict[str, int]]:
    entries, embedded = [], set()
    counts: Counter[str] = Counter()
    for position, row in enumerate(rows):
        cells = image_cells(row)
        if row.text("data_type") == "video":
            counts["video rows skipped"] += 1
        elif not cells and row.has(*IMAGE_COLUMNS, *PATH_COLUMNS):
            if not row.has("index"):
                raise row.error("'image' is empty")
            counts["rows skipped for an empty image"] += 1
        else:
            embedded |= {cell.name for cell in cells if cell.data}
            light = {name: value for name, value in row.cells.items() if name not in IMAGE_COLUMNS}
            names = [Cell(cell.name, None, cell.is_reference) for cell in cells]
            entries.append(_Entry(Row(row.path, row.place, light), position, names))
    return entries, embedded, dict(counts)


def _image_names(entry: _Entry, by_index: dict[str, list[Cell]]) -> list[str]:
    names = []
    for cell in entry.images:
        found = by_index.get(cell.name, [cell]) if cell.is_reference else [cell]
        if any(other.is_reference for other in found):
            raise entry.row.error(
                f"the image '{cell.name}' is neither an image file's name nor the index of a row "
                f"that has an image"
            )
        names += [other.name for other in found]
    return names


def _protocol_of(rows: list[Row]) -> str:
    categories = {name.strip() for row in rows for name in row.text(*_CATEGORY).split(",")}
    first = rows[0]
    if first.has("choice_a"):
        return "seed"
    if first.has("a", "options", "choices"):
        return "mmbench" if first.has("l2_category") else "generic"
    if first.listed(*_ANSWER):
        is_file = first.text("question_id").lower().endswith(".jpg")
        return (
            "captions" if is_file or first.text(*_QUESTION) in ("", CAPTION_REQUEST) else "generic"
        )
    if {name.lower() for name in categories} <= _POPE_SPLITS:
        return "pope"
    # 'count' and 'color' are anyone's categories; MME is also known by its instruction.
    is_mme = all(map(mme_task, categories)) and "answer yes or no" in first.text(*_QUESTION)
    return "mme" if is_mme else "generic"


def _options(row: Row) -> list[str]:
    if (listed := row.listed("options", "choices")) is not None:
        return [as_text(option) for option in listed]
    cells = []
    for letter in LETTERS.lower():
        columns = (letter, f"choice_{letter}", f"option_{letter}")
        if not row.has(*columns):
            break
        cells.append(_text_or_nothing(row, *columns))
    while cells and not cells[-1]:
        cells.pop()
    if "" in cells:
        raise row.error(f"option {LETTERS[cells.index('')]} is empty, but a later one is not")
    return cells


def _text_or_nothing(row: Row, *columns: str) -> str:
    """The hub's parquet files spell a missing cell 'nan'."""
    text = row.text(*columns)
    return "" if text == "nan" and row.path.suffix == ".parquet" else text


def _kind_and_answers(row: Row, protocol: str, options: list[str]) -> tuple[Kind, list[str]]:
    listed = None if options and row.value(*_ANSWER) in options else row.listed(*_ANSWER)
    # '[1, 2, 3]' is one answer that happens to be a list.
    if (
        listed
        and isinstance(row.value(*_ANSWER), str)
        and not all(isinstance(a, str) for a in listed)
    ):
        listed = None
    answers = [as_text(a).strip() for a in listed] if listed is not None else [row.text(*_ANSWER)]
    answers = [answer for answer in answers if answer]
    if options:
        return "choice", [_letter(answer, options, row) for answer in answers]
    if protocol in ("pope", "mme"):
        return "yes_no", [required_yes_or_no(row.text(*_ANSWER), row.where)]
    if len(answers) == 1 and (word := yes_or_no(answers[0])):
        return "yes_no", [word]
    return "open", answers


def _letter(answer: str, options: list[str], row: Row) -> str:
    letter = answer.strip("().").upper()
    is_letter = len(letter) == 1 and letter in LETTERS[: len(options)]
    # Under lettered columns an answer is a letter. Beside a list it could be a position, or text.
    if row.has("options", "choices"):
        is_position = isinstance(row.value(*_ANSWER), int)
        if is_position or (
            is_letter and answer in options and LETTERS[options.index(answer)] != letter
        ):
            raise row.error(
                f"the answer {answer} can be read in two ways; put the options in columns A, B, "
                f"… and give the letter"
            )
    if is_letter:
        return letter
    if options.count(answer) == 1:
        return LETTERS[options.index(answer)]
    raise row.error(
        f"the answer '{answer}' is neither a letter from A to {LETTERS[len(options) - 1]} nor an "
        f"option"
    )


def _samples(entry: _Entry, protocol: str, images: list[str], turn: int | None) -> Iterator[Sample]:
    """`turn` counts the rows that share an id, as MME's pairs do on the hub."""
    row, options = entry.row, _options(entry.row)
    kind, answers = _kind_and_answers(row, protocol, options)
    question = CAPTION_REQUEST if protocol == "captions" else row.required(*_QUESTION)
    category = row.text(*_CATEGORY) or "all"
    meta: dict[str, object] = {"row": entry.position}
    sample_id, unit, subsets = entry.id, row.identifier("g_index"), [category]
    if protocol == "captions":
        meta["task"] = "caption"
    elif protocol == "pope":
        # VLMEvalKit lists a question once, with every split that it counts in.
        subsets = re.split(r"\s*,\s*", category.lower())
        meta |= {"source_id": entry.id, **asked_object(question)}
    elif protocol == "mme":
        subsets = [mme_task(category) or category]
        picture = row.text(*PATH_COLUMNS, "question_id") or next(iter(images), "")
        unit = f"{subsets[0]}/{PurePosixPath(picture).stem}"
        sample_id = f"{unit}/{turn}" if turn else sample_id
    elif turn and not row.has("index", "id"):
        # SEED-Bench gives a few different questions the same question_id.
        sample_id = f"{sample_id}/{turn}"
    for subset in subsets:
        own_id = f"{subset}/{sample_id}" if protocol == "pope" else sample_id
        yield sample_at(
            row.where,
            id=own_id,
            kind=kind,
            subset=subset,
            cluster=row.text("cluster", "group") or next(iter(images), unit or own_id),
            unit=unit or own_id,
            parts=[*(ImagePart(image=name) for name in images), TextPart(text=question)],
            options=options,
            answers=answers,
            hint=_text_or_nothing(row, "hint") or None,
            groups={"l2_category": row.text("l2_category")} if row.text("l2_category") else {},
            meta=meta,
        )
