"""A COCO file for photographs that have none: from a detector, or from a table of objects."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from vlb.benchmarks.core.draft import folder_source
from vlb.config.benchmarks import Labeller
from vlb.errors import VlbError, located, some_of
from vlb.language.coco_words import SUPERCATEGORIES
from vlb.models.detector import Detector
from vlb.models.segmenter import Segmenter
from vlb.progress import log, track
from vlb.records import Region
from vlb.store.files import files_under, inside
from vlb.store.originals import stored_form
from vlb.store.pixels import IMAGE_SUFFIXES
from vlb.store.tables import read_table
from vlb.store.workspace import Workspace

_FAMILY = {label: family for family, labels in SUPERCATEGORIES.items() for label in labels}
_SAME_OBJECT = 0.6
_OTHER_PHOTOGRAPHS = (".heic", ".heif", ".jxl", ".dng", ".cr2", ".cr3", ".nef", ".arw")


def _coco_file(
    info: dict[str, Any], images: list[dict[str, Any]], annotations: list[dict[str, Any]]
) -> dict[str, Any]:
    """Annotations come with a `label`, which becomes a category."""
    numbers = {label: n for n, label in enumerate(sorted({a["label"] for a in annotations}), 1)}
    for number, annotation in enumerate(annotations, 1):
        annotation |= {"id": number, "category_id": numbers[annotation.pop("label")], "iscrowd": 0}
    categories = [
        {"id": n, "name": x, "supercategory": _FAMILY.get(x, x)} for x, n in numbers.items()
    ]
    return {"info": info, "images": images, "categories": categories, "annotations": annotations}


def label_photographs(
    folder: Path,
    settings: Labeller,
    categories: Sequence[str],
    workspace: Workspace,
    skipping: Iterable[Path] = (),
) -> dict[str, Any]:
    """Unsure detections are kept and flagged, so that they bar an object from being a negative."""
    files = {
        f.relative_to(folder).as_posix(): f.suffix.lower() for f in files_under(folder, skipping)
    }
    names = [name for name, suffix in files.items() if suffix in IMAGE_SUFFIXES]
    if unread := [name for name, suffix in files.items() if suffix in _OTHER_PHOTOGRAPHS]:
        log.warning("%s: convert these to JPEG, or they are left out: %s", folder, some_of(unread))
    if not names:
        raise VlbError(f"{folder}: it holds no images")
    detector = Detector(settings.detector(bool(categories)), workspace, categories)
    model, sure, unsure = (
        detector.settings.model,
        detector.settings.sure,
        detector.settings.threshold,
    )
    segmenter = Segmenter(settings.masks, workspace)
    images, annotations = [], []
    for number, file in zip(
        track(range(1, len(names) + 1), "label"), folder_source(folder)(names), strict=True
    ):
        with located(file.where):
            stored = stored_form(file.data, workspace)
        sha = workspace.cache.images.put(stored.data)
        images.append(
            {
                "id": number,
                "file_name": file.name,
                "width": stored.size[0],
                "height": stored.size[1],
            }
        )
        found = _distinct(
            [region for region in detector.detect(sha) if (region.score or 0) >= unsure]
        )
        certain = [region for region in found if (region.score or 0) >= sure]
        masks = (
            segmenter.from_boxes(sha, [r.box for r in certain])
            if settings.masks.backend != "boxes"
            else []
        )
        for position, region in enumerate(found):
            annotations.append(
                {
                    "image_id": number,
                    "label": region.label,
                    "bbox": region.box,
                    "area": region.box[2] * region.box[3],
                    "score": region.score,
                    "unsure": position >= len(certain),
                    "segmentation": masks[position].model_dump() if position < len(masks) else [],
                }
            )
    info = {
        "labelled_by": "model",
        "description": f"Model-labelled by {model}.",
        "sure": sure,
        "unsure": unsure,
    }
    return _coco_file(info, images, annotations)


def _distinct(regions: list[Region]) -> list[Region]:
    """Of boxes with one label that mostly overlap, the surest."""
    kept: list[Region] = []
    for region in regions:
        if all(
            other.label != region.label or _overlap(region, other) < _SAME_OBJECT for other in kept
        ):
            kept.append(region)
    return kept


def _overlap(first: Region, second: Region) -> float:
    (x, y, width, height), (ox, oy, other_width, other_height) = first.box, second.box
    across = max(0, min(x + width, ox + other_width) - max(x, ox))
    down = max(0, min(y + height, oy + other_height) - max(y, oy))
    return across * down / (width * height + other_width * other_height - across * down)


def tabulated_objects(table: Path, folder: Path) -> dict[str, Any]:
    """Columns: image, objects and optionally group. An image may have several rows."""
    images: dict[str, dict[str, Any]] = {}
    annotations = []
    for row in read_table(table, ["image", "file_name"], ["objects", "object"]):
        name, group = row.required("image", "file_name"), row.text("group") or None
        if name not in images:
            with located(row.where):
                if not inside(folder, name).is_file():
                    raise VlbError(f"{folder / name} does not exist")
            # No size is needed, as no object has a place.
            images[name] = {
                "id": len(images) + 1,
                "file_name": name,
                "width": 1,
                "height": 1,
                "group": group,
            }
        if group != images[name]["group"]:
            raise row.error(f"an earlier row puts {name} in another group")
        listed = row.listed("objects", "object") or re.split(
            r"[;,|\n]", row.text("objects", "object")
        )
        labels = filter(None, (" ".join(str(label).lower().split()) for label in listed))
        annotations += [
            {"image_id": images[name]["id"], "label": x, "bbox": [0, 0, 1, 1]} for x in labels
        ]
    return _coco_file({"located": False}, list(images.values()), annotations)
