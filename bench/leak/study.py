"""The two planted leaks' studies."""

import json

from common import SMOLVLM, coco, data, work
from leak.planting import Planted, light_bootstrap, write_part

from vlb.hashing import seeded_order

POPE = {
    "splits": ["adversarial"],
    "min_objects": 1,
    "positives": 2,
    "prompt": {"method": "options"},
}
VQA = {
    "build": "vqa",
    "levels": [1, 2, 3],
    "balanced": False,
    "min_area": 0.003,
    "prompt": {"method": "options", "template": "{question}\n{options}\nGive the letter."},
}
# A quarter of the pixels, and of the time that a picture takes.
SMALL_PICTURES = {
    "do_image_splitting": False,
    "size": {"longest_edge": 256},
    "max_image_size": {"longest_edge": 256},
    "image_seq_len": 16,
}
RECIPES = ["V1", "V2", "V3", "L1", "L2", "L3", "L4", "reframe", "beside", "printed"]
PAIRED = ["permute", "none_right", "mirror"]


def in_seeded_order(annotations):
    return seeded_order(annotations["images"], "halves", name=lambda image: image["id"])


def yes_no_study():
    """POPE questions on two halves of the COCO images."""
    annotations = json.loads((data("coco") / "instances.json").read_text())
    images, benchmarks = in_seeded_order(annotations), {}
    for start, name in enumerate(("seen", "unseen")):
        instances = write_part(work("leak") / f"{name}.json", annotations, images[start::2])
        benchmarks[name] = coco(instances=instances, **POPE)
    return Planted(
        "leak",
        SMOLVLM,
        benchmarks=benchmarks,
        variants=["erase", "add"],
        leak_tests={"seen": "unseen"},
        bootstrap=light_bootstrap(),
    )


def all_photographs(folder):
    """The three sets of COCO images as one, linked into `folder`."""
    folder.mkdir(exist_ok=True)
    images, annotations = {}, []
    for name in ("coco", "coco_extra", "coco_fresh"):
        part = json.loads((data(name) / "instances.json").read_text())
        new_images = {image["id"]: image for image in part["images"] if image["id"] not in images}
        images |= new_images
        annotations += [each for each in part["annotations"] if each["image_id"] in new_images]
        for file_name in (image["file_name"] for image in new_images.values()):
            if not (folder / file_name).exists():
                (folder / file_name).symlink_to(data(name) / "images" / file_name)
    return part | {"images": list(images.values()), "annotations": annotations}


def choice_study():
    """Built multiple-choice questions on three thirds. The last only adds unseen questions."""
    folder = work("leak-choice")
    annotations = all_photographs(folder / "photographs")
    images, benchmarks = in_seeded_order(annotations), {}
    for start, name in enumerate(("seen", "unseen", "spare")):
        benchmarks[name] = VQA | {
            "instances": write_part(folder / f"{name}.json", annotations, images[start::3]),
            "images": str(folder / "photographs"),
            "variants": [] if name == "spare" else [*RECIPES, *PAIRED],
        }
    return Planted(
        "leak-choice",
        SMOLVLM | {"processor": SMALL_PICTURES},
        benchmarks=benchmarks,
        bootstrap=light_bootstrap(),
    )
