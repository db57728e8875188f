"""The planted leak's benchmarks: two halves of the COCO images, and a further unseen set."""

import json

from common import SMOLVLM, coco, data, work

from vlb.hashing import seeded_order

FOLDER = work("leak")
ADAPTER = FOLDER / "adapter"
RECIPES = ["V1", "V2", "V3", "L1", "L2", "L3", "L4", "V1+V3+L4"]
POPE = {
    "splits": ["adversarial"],
    "min_objects": 1,
    "positives": 2,
    "prompt": {"method": "options"},
}


def half(name):
    """Writes the annotations of one seeded half, and returns its settings."""
    whole = json.loads((data("coco") / "instances.json").read_text())
    order = seeded_order(whole["images"], "halves", name=lambda image: image["id"])
    images = order[name == "unseen" :: 2]
    ids = {image["id"] for image in images}
    annotations = [a for a in whole["annotations"] if a["image_id"] in ids]
    path, text = (
        FOLDER / f"{name}.json",
        json.dumps(whole | {"images": images, "annotations": annotations}),
    )
    if not path.exists():
        path.write_text(text)
    return coco(instances=str(path), **POPE)


def config(tuned):
    cutouts = {key: coco()[key] for key in ("instances", "images")}
    return {
        "benchmarks": {
            **{
                name: half(name) | {"variants": [*RECIPES, "erase", "add"]}
                for name in ("seen", "unseen")
            },
            "extra": coco("coco_extra", **POPE),
        },
        "variants": ["erase", "add"],
        "leak_tests": {"seen": "unseen", "extra": "unseen"},
        "models": {"untouched": SMOLVLM}
        | ({"tuned": SMOLVLM | {"adapter": str(ADAPTER)}} if tuned else {}),
        "bootstrap": {"editor": {"backend": "composite", "cutouts": cutouts}},
        "cache": str(FOLDER / "cache"),
    }
