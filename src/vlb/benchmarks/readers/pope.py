"""POPE's own files: JSON Lines, one file per split."""

import re
from pathlib import Path

from vlb.benchmarks.readers.reading import Reading, asked_object, required_yes_or_no, sample_at
from vlb.config.benchmarks import Imported
from vlb.errors import VlbError
from vlb.records import ImagePart, TextPart
from vlb.store.tables import read_table


def read_pope(path: Path, settings: Imported) -> Reading:
    files = sorted(path.glob("*pope*.json*")) if path.is_dir() else [path]
    if not files:
        raise VlbError(f"{path}: it holds no file named like coco_pope_random.json")
    samples = []
    for file in files:
        named = re.search(r"random|popular|adversarial|balanced", file.stem)
        rows = read_table(
            file, ["question_id"], ["image"], ["text", "question"], ["label", "answer"]
        )
        for row in rows:
            split = row.text("category") or (named[0] if named else file.stem)
            number, image, question = (
                row.required("question_id"),
                row.required("image"),
                row.required("text", "question"),
            )
            samples.append(
                sample_at(
                    row.where,
                    id=f"{split}/{number}",
                    kind="yes_no",
                    subset=split,
                    cluster=image,
                    parts=[ImagePart(image=image), TextPart(text=question)],
                    answers=[required_yes_or_no(row.text("label", "answer"), row.where)],
                    meta={"source_id": number, **asked_object(question)},
                )
            )
    return Reading("pope", samples, files[0].parent / "images")
