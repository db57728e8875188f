"""POPE's and FOIL-COCO's own JSON, each with a folder of images."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from vlb.errors import VlbError
from vlb.grouping import group_by
from vlb.records import Sample
from vlb.store.benchmark import Benchmark
from vlb.store.files import write_bytes, write_json, write_lines


def _image_names(benchmark: Benchmark, samples: Iterable[Sample], folder: Path) -> dict[str, str]:
    """Copies each sample's image, named by content so no edit passes for its original."""
    if benchmark.info().images is None:
        return {sample.id: sample.images[0].image for sample in samples}
    store = benchmark.images()
    names: dict[str, str] = {}
    for sha, own in group_by(samples, lambda sample: sample.image_hashes[0]).items():
        name = f"{sha[:20]}{store.suffix(sha)}"
        write_bytes(folder / "images" / name, store.read(sha))
        names |= {sample.id: name for sample in own}
    return names


def write_pope(benchmark: Benchmark, folder: Path) -> None:
    samples = list(benchmark.samples())
    for sample in samples:
        if sample.kind != "yes_no" or len(sample.images) != 1 or not sample.answers:
            raise VlbError(
                f"POPE holds answered yes/no questions on one image, which '{sample.id}' is not"
            )
    names = _image_names(benchmark, samples, folder)
    for stem, own in group_by(samples, lambda s: re.sub(r"[^\w.-]", "_", s.subset)).items():
        rows = (
            {
                "question_id": n,
                "image": names[s.id],
                "text": s.text,
                "label": s.answers[0],
                "category": s.subset,
            }
            for n, s in enumerate(own, 1)
        )
        write_lines(
            folder / f"pope_{stem}.json", (json.dumps(row, ensure_ascii=False) for row in rows)
        )


def write_foil(benchmark: Benchmark, folder: Path) -> None:
    foils = [
        s
        for s in benchmark.samples()
        if "foil_word" in s.meta and s.answers == ["no"] and s.kind == "yes_no"
    ]
    if not foils:
        raise VlbError(f"{benchmark.folder} has no FOIL T1 samples")
    if any(not step.image for s in foils if s.variant for step in s.variant.steps):
        raise VlbError(
            "FOIL's format holds captions, not questions, so it would lose the text operators; "
            "use tsv or parquet"
        )
    names = _image_names(benchmark, foils, folder)
    for split, own in group_by(foils, lambda s: re.sub(r"[^\w.-]", "_", s.subset)).items():
        numbers = {name: n for n, name in enumerate(dict.fromkeys(names[s.id] for s in own), 1)}
        annotations = []
        for number, sample in enumerate(own, 1):
            shared = {"id": number, "image_id": numbers[names[sample.id]]}
            words = {key: sample.meta[key] for key in ("target_word", "foil_word")}
            annotations += [
                {
                    **shared,
                    "foil_id": 2 * number - 1,
                    "caption": sample.meta["caption"],
                    **dict.fromkeys(words, "ORIG"),
                    "foil": False,
                },
                {
                    **shared,
                    "foil_id": 2 * number,
                    "caption": sample.meta["foil_caption"],
                    **words,
                    "foil": True,
                },
            ]
        images = [{"id": number, "file_name": name} for name, number in numbers.items()]
        write_json(
            folder / f"foil_{split}.json",
            {"info": {}, "licenses": [], "images": images, "annotations": annotations},
        )
