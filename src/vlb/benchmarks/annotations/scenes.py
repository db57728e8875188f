"""From a COCO image's annotations to regions that line up with the stored, upright pixels."""

from typing import Any, Literal

import numpy as np
from PIL import Image

from vlb.benchmarks.annotations.coco import Annotation, Coco, CocoImage
from vlb.errors import VlbError, located
from vlb.records import Mask, Region, Scene
from vlb.store.masks import (
    bounding_box,
    box_bitmap,
    clip_box,
    decode_mask,
    encode_mask,
    polygons_mask,
    runs_mask,
)
from vlb.store.originals import SWAPS_SIDES
from vlb.store.pixels import Bitmap, Normalised

Frame = Literal["upright", "stored"]


def box_region(annotation: Annotation, image: CocoImage) -> Region:
    x, y, width, height = annotation.bbox
    box = clip_box((x, y, x + width, y + height), image.width, image.height)
    return Region(id=annotation.id, label=annotation.label, box=box, crowd=annotation.crowd)


def scene_of(coco: Coco, image: CocoImage, sha: str, stored: Normalised, frame: Frame) -> Scene:
    """`frame` settles where annotations were drawn when an EXIF turn does not change the size."""
    with located(f"{coco.path}, image {image.id} ({image.name})"):
        turn = _turn_for_annotations(image, stored, frame)
    regions = []
    for annotation in image.annotations:
        with located(f"{coco.path}, annotation {annotation.id}"):
            mask = _mask_of(annotation.segmentation, image.height, image.width)
        update = {"mask": mask, "score": 0.5 if annotation.unsure else None}
        region = box_region(annotation, image).model_copy(update=update)
        regions.append(region if turn is None else _turned(region, image, turn))
    return Scene(
        sha256=sha,
        width=stored.size[0],
        height=stored.size[1],
        annotated=True,
        regions=regions,
        captions=[text for _, text in image.captions],
        licence=image.licence,
        complete_for=None if image.complete_for is None else sorted(image.complete_for),
    )


def _turn_for_annotations(
    image: CocoImage, stored: Normalised, frame: Frame
) -> Image.Transpose | None:
    declared = (image.width, image.height)
    on_disk = stored.size[::-1] if stored.turn in SWAPS_SIDES else stored.size
    if declared == on_disk and (declared != stored.size or frame == "stored"):
        return stored.turn
    if declared != stored.size:
        raise VlbError(
            f"it is annotated as {image.width}x{image.height} pixels, but the file is "
            f"{stored.size[0]}x{stored.size[1]}"
        )
    return None


def _turned(region: Region, image: CocoImage, turn: Image.Transpose) -> Region:
    def turned(bitmap: Bitmap) -> Bitmap:
        return np.asarray(Image.fromarray(bitmap).transpose(turn))

    box = bounding_box(turned(box_bitmap(region.box, (image.height, image.width))))
    mask = encode_mask(turned(decode_mask(region.mask))) if region.mask else None
    return region.model_copy(update={"box": box, "mask": mask})


def _mask_of(segmentation: Any, height: int, width: int) -> Mask | None:
    """pycocotools trusts its input and can crash on a bad one, so it is checked here."""
    if not segmentation:
        return None
    if isinstance(segmentation, dict):
        counts = segmentation.get("counts")
        runs = _runs_in(counts) if isinstance(counts, str) else counts
        fits = isinstance(runs, list) and all(type(run) is int and run >= 0 for run in runs)
        if not fits or not runs or sum(runs) != height * width:
            raise VlbError(f"its run-length mask does not cover a {width}x{height} image")
        return runs_mask(runs, height, width)
    try:
        polygons = [np.asarray(points, dtype=float).reshape(-1, 2) for points in segmentation]
        if not all(np.isfinite(polygon).all() for polygon in polygons):
            raise ValueError
    except (TypeError, ValueError):
        raise VlbError("its segmentation is not a list of polygons of x, y pairs") from None
    within = [np.clip(p, 0, (width, height)).ravel().tolist() for p in polygons if len(p) >= 3]
    return polygons_mask(within, height, width) if within else None


def _runs_in(compressed: str) -> list[int]:
    """COCO's string form: 5-bit groups per run, each a difference from the run two before."""
    runs: list[int] = []
    value = shift = 0
    for code in (ord(character) - 48 for character in compressed):
        value |= (code & 0x1F) << shift
        shift += 5
        if not code & 0x20:
            value -= (1 << shift) if code & 0x10 else 0
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs
