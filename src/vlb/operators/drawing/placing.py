"""Where in an image an added object can stand."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from vlb.language.coco_words import ALOFT, SURFACES
from vlb.models.editors.cutouts import Cutout, surroundings
from vlb.operators.core.objects import protected_pixels
from vlb.operators.core.tasks import Context, Task
from vlb.operators.drawing.contrast import colour_distances
from vlb.records import Box, Scene, Size
from vlb.store.masks import box_slices, decode_mask, grow, mask_area, union
from vlb.store.pixels import Bitmap, Pixels

_SIZES = (0.3, 0.45)
_SHRINKING = (1, 0.75, 0.55, 0.4)
_SMALLEST_SIDE, _GROUND = 0.07, 0.75
_PLACES_TRIED = 16
_LAB_WEIGHTS, _MISPLACEMENT_COST, _HIDING_COST = (0.5, 1.5, 1.5), 160, 80
_THUMBNAIL = (24, 24)
_LEAST_CONTRAST = 22


class Placer:
    """Finds where a cut-out can stand, and be seen, without touching the protected pixels."""

    def __init__(self, scene: Scene, protected: Bitmap, context: Context) -> None:
        self._scene, self._protected, self._context = scene, protected, context
        self._pixels = context.pixels(scene.sha256)

    @cached_property
    def _blocked(self) -> Pixels:
        return np.asarray(cv2.integral(grow(self._protected, 2).astype(np.uint8)))

    @cached_property
    def _occupied(self) -> Bitmap:
        things = (r for r in self._scene.regions if r.label and r.label not in SURFACES)
        return union(things, self._pixels.shape)

    def place(
        self, cutouts: Sequence[Cutout], random: np.random.Generator, least_area: float = 0
    ) -> tuple[Cutout, Box] | None:
        """The one that fits best, at the largest size at which any does.

        The object itself covers at least `least_area`, a share of the image.
        """
        for shrink in _SHRINKING:
            places = [
                (self._cost(cutout, box), box, cutout)
                for cutout in cutouts
                for box in self._free_boxes(self._size(cutout, shrink, least_area), random)
            ]
            for _, box, cutout in sorted(places, key=lambda place: place[:2]):
                if self.stands_out(cutout, box):
                    return cutout, box
        return None

    def stands_out(self, cutout: Cutout, box: Box) -> bool:
        """Whether most of the object differs plainly from what it would cover."""
        colours, body = self._context.lasting((Placer, cutout.id), lambda: self._thumbnails(cutout))
        distances = colour_distances(colours, _thumbnail(self._pixels[box_slices(box)]))
        return bool(np.median(distances[body]) >= _LEAST_CONTRAST)

    def _thumbnails(self, cutout: Cutout) -> tuple[Pixels, Bitmap]:
        coverage = _thumbnail(255 * decode_mask(cutout.mask).astype(np.uint8))
        return _thumbnail(self._context.pixels(cutout.sha256)), coverage >= coverage.max() / 2

    def _size(self, cutout: Cutout, shrink: float, least_area: float) -> Size:
        height, width = self._pixels.shape[:2]
        share = max(_SMALLEST_SIDE, shrink * float(np.clip(cutout.size, *_SIZES)))
        scale = share * min(height, width) / max(cutout.mask.size)
        if least_area:
            scale = max(scale, np.sqrt(least_area * height * width / mask_area(cutout.mask)))
        tall, wide = (max(4, round(scale * length)) for length in cutout.mask.size)
        return wide, tall

    def _free_boxes(self, size: Size, random: np.random.Generator) -> list[Box]:
        """Returns a few random boxes of this size that touch no protected pixel."""
        (height, width), (wide, tall) = self._pixels.shape[:2], size
        stride, sums = max(1, min(height, width) // 80), self._blocked
        tops = np.arange(0, height - tall + 1, stride)[:, None]
        lefts = np.arange(0, width - wide + 1, stride)
        covered = (
            sums[tops + tall, lefts + wide]
            - sums[tops, lefts + wide]
            - sums[tops + tall, lefts]
            + sums[tops, lefts]
        )
        free = np.argwhere(covered == 0) * stride
        drawn = free[random.permutation(len(free))[:_PLACES_TRIED]].tolist()
        return [(left, top, wide, tall) for top, left in drawn]

    def _cost(self, cutout: Cutout, box: Box) -> float:
        """Low where the surroundings and the height in the frame are like the cut-out's own."""
        strangeness = np.subtract(surroundings(self._pixels, box), cutout.backdrop) * _LAB_WEIGHTS
        base = cutout.base if cutout.label in ALOFT else max(cutout.base, _GROUND)
        misplacement = abs((box[1] + box[3]) / len(self._pixels) - base)
        hidden = np.count_nonzero(self._occupied[box_slices(box)]) / (box[2] * box[3])
        return float(
            np.linalg.norm(strangeness) + _MISPLACEMENT_COST * misplacement + _HIDING_COST * hidden
        )


def placer_for(task: Task, context: Context) -> Placer:
    """Returns the task's placer. Only the latest is kept, as one can take much memory."""
    latest: dict[tuple[str, ...], Placer] = context.remember((Placer, "of", task.image), dict)
    if task.units not in latest:
        latest.clear()
        scene = task.cluster.scenes[task.image]
        latest[task.units] = Placer(scene, protected_pixels(task, context), context)
    return latest[task.units]


def _thumbnail(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.resize(pixels, _THUMBNAIL, interpolation=cv2.INTER_AREA))
