"""POPE's own files: JSON Lines, one file per split."""

import json
import re
from pathlib import Path

from vlb.benchmarks.readers.reading import Reading, required_yes_or_no, sample_at
from vlb.benchmarks.writers.native import copy_images
from vlb.config.benchmarks import Imported
from vlb.errors import VlbError
from vlb.grouping import group_by
from vlb.records import ImagePart, Sample, TextPart, presence_asked
from vlb.store.benchmark import Benchmark
from vlb.store.files import write_lines
from vlb.store.tables import read_table

SPLITS = ("random", "popular", "adversarial", "balanced")


def declared(sample: Sample, source_id: str) -> Sample:
    """An imported sample, with the object that its question names."""
    presence = presence_asked(sample.text)
    meta = (
        sample.meta | {"source_id": source_id} | ({"object": presence.object} if presence else {})
    )
    return sample.model_copy(update={"meta": meta, "rests_on": presence})


def read_pope(path: Path, settings: Imported) -> Reading:
    files = sorted(path.glob("*pope*.json*")) if path.is_dir() else [path]
    if not files:
        raise VlbError(f"{path}: it holds no file named like coco_pope_random.json")
    samples = []
    for file in files:
        named = re.search("|".join(SPLITS), file.stem)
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
            sample = sample_at(
                row.where,
                id=f"{split}/{number}",
                kind="yes_no",
                subset=split,
                cluster=image,
                parts=[ImagePart(image=image), TextPart(text=question)],
                answers=[required_yes_or_no(row.text("label", "answer"), row.where)],
            )
            samples.append(declared(sample, source_id=number))
    return Reading(settings.protocol or "pope", samples, files[0].parent / "images")


def write_pope(benchmark: Benchmark, folder: Path) -> None:
    samples = list(benchmark.samples())
    for sample in samples:
        if sample.kind != "yes_no" or len(sample.images) != 1 or not sample.answers:
            raise VlbError(
                f"POPE holds answered yes/no questions on one image, which '{sample.id}' is not"
            )
    names = copy_images(benchmark, samples, folder)
    for stem, own in group_by(samples, lambda s: re.sub(r"[^\w.-]", "_", s.subset)).items():
        rows = (
            {
                "question_id": n,
                "image": names[s.id],
                "text": "\n".join(filter(None, (s.hint, s.text))),
                "label": s.answers[0],
                "category": s.subset,
            }
            for n, s in enumerate(own, 1)
        )
        write_lines(
            folder / f"pope_{stem}.json", (json.dumps(row, ensure_ascii=False) for row in rows)
        )
