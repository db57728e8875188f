"""MME's own layouts: a text file beside each image, or one file per task as its scorer takes."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from vlb.benchmarks.readers.reading import Reading, required_yes_or_no, sample_at
from vlb.config.benchmarks import Imported
from vlb.errors import VlbError
from vlb.records import ImagePart, Sample, TextPart, by_unit
from vlb.scoring.suites import MME_TASKS
from vlb.store.files import files_under, numbered_lines
from vlb.store.pixels import IMAGE_SUFFIXES


def read_mme(path: Path, settings: Imported) -> Reading:
    root = path if path.is_dir() else path.parent
    files = files_under(path)
    images = {f.with_suffix(""): f for f in files if f.suffix.lower() in IMAGE_SUFFIXES}
    samples: list[Sample] = []
    for file in (file for file in files if file.suffix.lower() == ".txt"):
        folder = file.parent.parent if file.parent.name == "questions_answers_YN" else file.parent
        if task := mme_task(file.stem):
            lines = [
                (n, f"{task}/{cells[0]}", cells[1], cells[2]) for n, cells in mme_lines(file, 3)
            ]
        elif task := mme_task(folder.absolute().name):
            image = images.get(folder / file.stem) or images.get(folder / "images" / file.stem)
            name = (image or folder / f"{file.stem}.jpg").relative_to(root).as_posix()
            lines = [(n, name, cells[0], cells[1]) for n, cells in mme_lines(file, 2)]
        else:
            continue
        samples += _pairs(file, task, lines)
    if not samples:
        raise VlbError(f"{path}: it holds no MME task, such as existence/ or existence.txt")
    return Reading("mme", samples, root)


def mme_task(name: str) -> str | None:
    return next((task for task in MME_TASKS if task.lower() == name.lower()), None)


def mme_lines(file: Path, width: int) -> Iterator[tuple[int, list[str]]]:
    for number, line in numbered_lines(file):
        cells = [_unquoted(cell.strip()) for cell in line.split("\t")]
        if len(cells) < width:
            raise VlbError(
                f"{file}, line {number}: expected {width} tab-separated cells, not {len(cells)}"
            )
        yield number, cells


def _unquoted(cell: str) -> str:
    """The format has no quoting, but a spreadsheet adds it to a cell that holds a quote."""
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*"', cell) else cell


def _pairs(file: Path, task: str, lines: list[tuple[int, str, str, str]]) -> list[Sample]:
    samples, seen = [], dict.fromkeys((line[1] for line in lines), 0)
    for number, image, question, answer in lines:
        where, unit = f"{file}, line {number}", f"{task}/{PurePosixPath(image).stem}"
        if not question:
            raise VlbError(f"{where}: the question is empty")
        seen[image] += 1
        samples.append(
            sample_at(
                where,
                id=f"{unit}/{seen[image]}",
                kind="yes_no",
                subset=task,
                cluster=unit,
                unit=unit,
                parts=[ImagePart(image=image), TextPart(text=question)],
                answers=[required_yes_or_no(answer, where)],
            )
        )
    check_pairs(samples, file)
    return samples


def check_pairs(samples: list[Sample], source: Path) -> None:
    for unit, own in by_unit(samples).items():
        if len(own) != 2:
            raise VlbError(f"{source}: MME has two questions per image, but {unit} has {len(own)}")
