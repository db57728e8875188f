"""Plants worn copies of half the COCO images in a corpus, and searches for them.

python bench/planted_overlap.py [ENCODER ...]. Thresholds come from the photographs of coco_extra.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from common import SIGLIP, coco, data, run_study, vlb, work

from vlb.audit.overlap.rates import OverlapRow
from vlb.audit.overlap.search import Search
from vlb.audit.overlap.thresholds import worn_copy
from vlb.grouping import group_by
from vlb.hashing import seeded_order
from vlb.store.benchmark import Benchmark
from vlb.store.files import read_record
from vlb.store.pixels import upright_pixels
from vlb.store.spreadsheets import read_rows

READER = {"backend": "transformers", "model": "HuggingFaceTB/SmolLM2-135M-Instruct"}


def plant(folder):
    """Returns the names of the copied images. Photographs from outside the benchmark join them."""
    folder.mkdir(exist_ok=True)
    copied = seeded_order((data("coco") / "images").iterdir(), "planted", name=lambda f: f.name)[
        ::2
    ]
    content = json.loads((data("coco") / "captions.json").read_text())
    captions = group_by(content["annotations"], lambda row: row["image_id"])
    images = json.loads((data("coco") / "instances.json").read_text())["images"]
    ids = {image["file_name"]: image["id"] for image in images}
    for file in (*copied, *(data("coco_extra") / "images").iterdir()):
        if not (folder / file.name).exists():
            (folder / file.name).write_bytes(worn_copy(upright_pixels(file.read_bytes()), seed=1))
            written = captions.get(ids.get(file.name), [{"caption": ""}])
            (folder / file.name).with_suffix(".txt").write_text(written[0]["caption"])
    return {file.name for file in copied}


def measure(encoder, copied):
    vlb("threshold", data("coco_extra") / "images", "--encoder", encoder)
    results = run_study(
        "overlap",
        "overlap",
        benchmarks={
            "pope": coco(
                splits=["adversarial"], min_objects=1, positives=1, prompt={"method": "options"}
            )
        },
        variants=["V1", "V2", "V3", "L4", "V1+V3+L4"],
        models={"reader": READER},
        overlap={
            "corpora": {"planted": {"images": "corpus"}},
            "encoder": encoder,
            "reader": "reader",
        },
    )
    names = {
        i.sha256: Path(i.image).name
        for s in Benchmark(results / "benchmarks/pope").samples()
        for i in s.images
    }
    matches = [
        m
        for m in read_record(results / "overlap/pope/planted.json", Search).matches
        if m.image in names
    ]
    true, false = (
        [m for m in matches if (m.entry.name == names[m.image]) == x] for x in (True, False)
    )
    print(
        f"{encoder}: found {len(true)} of {len(copied & {*names.values()})}",
        Counter(m.relation for m in true),
    )
    print(
        f"false matches: {len({m.image for m in false})} of {len(names)} images",
        Counter(m.relation for m in false),
    )
    for variant, rows in group_by(
        read_rows(results / "overlap/pope/rates.csv", OverlapRow), lambda r: r.variant
    ).items():
        print(variant, ", ".join(f"{row.metric} {row.value:.1%}" for row in rows))


planted = plant(work("overlap") / "corpus")
for name in sys.argv[1:] or (SIGLIP, "facebook/dinov2-small"):
    measure(name, planted)
