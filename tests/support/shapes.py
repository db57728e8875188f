"""A small COCO-format data set of coloured squares on noisy ground."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from vlb.language.coco_words import SUPERCATEGORIES

LABELS = [
    "dog",
    "cat",
    "horse",
    "elephant",
    "apple",
    "banana",
    "pizza",
    "clock",
    "kite",
    "umbrella",
    "car",
    "airplane",
    "laptop",
    "zebra",
    "vase",
    "boat",
]
WIDTH, HEIGHT, SIDE = 160, 120, 20
CORNERS = [(10, 10), (120, 12), (12, 84), (122, 86)]


@dataclass
class Shapes:
    folder: Path

    def __post_init__(self):
        self.instances = self.folder / "instances.json"
        self.captions = self.folder / "captions.json"
        self.images = self.folder / "images"

    def settings(self, **more):
        paths = {key: str(getattr(self, key)) for key in ("instances", "captions", "images")}
        return {"build": "pope", **paths, **more}

    def change(self, edit, name="instances"):
        path = getattr(self, name)
        content = json.loads(path.read_text())
        edit(content)
        path.write_text(json.dumps(content))


def write_shapes(folder, count=8, first=0):
    shapes = Shapes(folder)
    shapes.images.mkdir(parents=True)
    images, annotations, captions = [], [], []
    for number in range(first, first + count):
        random = np.random.default_rng(number)
        pixels = random.integers(90, 120, (HEIGHT, WIDTH, 3), dtype=np.uint8)
        shown = [(number * 2 + step) % len(LABELS) for step in (0, 1, 3, 6)]
        for category, (x, y) in zip(shown, CORNERS, strict=True):
            pixels[y : y + SIDE, x : x + SIDE] = (250, category * 15, 0)
            outline = [x, y, x + SIDE, y, x + SIDE, y + SIDE, x, y + SIDE]
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": category,
                    "bbox": [x, y, SIDE, SIDE],
                    "area": SIDE**2,
                    "iscrowd": 0,
                    "whole": True,
                    "segmentation": [outline],
                }
            )
        Image.fromarray(pixels).save(shapes.images / f"{number:04d}.png")
        images.append(
            {
                "id": number,
                "file_name": f"{number:04d}.png",
                "width": WIDTH,
                "height": HEIGHT,
                "license": 1,
            }
        )
        captions.append(
            {
                "id": number,
                "image_id": number,
                "caption": f"The {LABELS[shown[0]]} is near the {LABELS[shown[1]]} in a field.",
            }
        )
    family = {label: name for name, labels in SUPERCATEGORIES.items() for label in labels}
    categories = [{"id": i, "name": x, "supercategory": family[x]} for i, x in enumerate(LABELS)]
    licences = [{"id": 1, "name": "Attribution-NoDerivs License"}]
    content = {
        "images": images,
        "annotations": annotations,
        "categories": categories,
        "licenses": licences,
    }
    shapes.instances.write_text(json.dumps(content))
    shapes.captions.write_text(json.dumps({"annotations": captions}))
    return shapes
