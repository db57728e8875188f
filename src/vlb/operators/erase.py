"""Erases every instance of the object asked about. Its sham repaints as much elsewhere."""

from dataclasses import replace

import cv2
import numpy as np

from vlb.config.bootstrap import RULES
from vlb.language.coco_words import SURFACES
from vlb.language.objects import with_look_alikes
from vlb.language.questions import question_of
from vlb.models.editors.jobs import EditJob
from vlb.operators.core.cluster import Unit
from vlb.operators.core.images import Canvas, EditStep, changed_pixels, known_objects
from vlb.operators.core.objects import protected_pixels
from vlb.operators.core.operator import VERDICT
from vlb.operators.core.reversal import Pair, Reversal, instances_of
from vlb.operators.core.tasks import Context, Impossible, Task
from vlb.operators.drawing.contrast import outline_contrast
from vlb.recipes import Counterfactual
from vlb.records import Mask, Sample, Scene
from vlb.registry import OPERATORS
from vlb.store.masks import (
    bounding_box,
    box_slices,
    decode_mask,
    encode_mask,
    grow,
    region_bitmap,
    union,
    window_around,
)
from vlb.store.pixels import Bitmap, Pixels

# Annotators miss some of a multitude, and one that is left would keep the answer at yes.
_MOST_INSTANCES = 6
_LARGEST_ERASURE, _LEAST_ERASED = 0.25, 0.9
_SHAM_PLACES_TRIED = 300
_MOST_ELONGATION = 2.5
# Colour distances across the rim of the fill, and across the object's old outline.
_MOST_SEAM, _MOST_SILHOUETTE = 10, 6


class Erasure(EditStep):
    mask: Mask
    question: str | None = None
    """The one whose answer turns. A sham has none."""


class _EraseOrSham(Reversal[Erasure]):
    step_type = Erasure
    task = "remove"
    old_answer = "yes"

    def why_not(self, label: str, scene: Scene, context: Context) -> str | None:
        instances = instances_of(label, scene)
        if not instances:
            return "the object is not located"
        if label in SURFACES:
            return "the object carries others"
        if len(instances) > _MOST_INSTANCES or any(region.crowd for region in instances):
            return "there are too many to be sure of erasing all"
        if any(region.label in with_look_alikes([label]) - {label} for region in scene.regions):
            return "a look-alike would remain"
        return None

    def plan_pair(
        self, task: Task, label: str, question: str, random: np.random.Generator, context: Context
    ) -> Pair:
        asked = protected_pixels(task, context)
        outline = union(instances_of(label, task.cluster.scenes[task.image]), asked.shape)
        # Outlines are drawn loosely, and a rim that is left would give the object away.
        margin = max(3, max(asked.shape) // 64)
        mask = _shapeless(outline, margin)
        if mask.mean() > _LARGEST_ERASURE:
            return Impossible("the object fills too much of the image")
        sham_mask = _moved(mask, forbidden=grow(asked, margin), random=random)
        if sham_mask is None:
            return Impossible("there is no room for a sham of the same size")

        def erasure(operator: str, bitmap: Bitmap) -> Erasure:
            box, mask = bounding_box(bitmap), encode_mask(bitmap)
            return Erasure(operator=operator, planner=RULES, image=task.image, box=box, mask=mask)

        edit = erasure(Erase.name, mask).model_copy(update={"object": label, "question": question})
        return edit, erasure(EraseSham.name, sham_mask)

    def mask(self, step: Erasure, shape: tuple[int, ...], scene: Scene | None) -> Bitmap:
        return decode_mask(step.mask)

    def job(self, step: Erasure, canvas: Canvas) -> EditJob:
        """What the region lies on may be copied, so that a shirt fills the place of its tie."""
        job = super().job(step, canvas)
        return replace(job, objects=known_objects(canvas, unless_touching=grow(job.mask, 1)))

    def check_pixels(self, step: Erasure, before: Pixels, after: Pixels, unit: Unit) -> str | None:
        if outline_contrast(after, decode_mask(step.mask)) > _MOST_SEAM:
            return "the fill does not belong to its surroundings"
        return super().check_pixels(step, before, after, unit)


@OPERATORS.register
class Erase(Counterfactual, _EraseOrSham):
    name = "erase"
    title = "object asked about erased"
    twin = "erase_sham"
    judge_prompt = (
        "This image was edited to remove every {{ step.object }}. The edit failed if one, or "
        "a recognisable part of one, can still be seen."
    ) + VERDICT

    def reverses(self, step: Erasure, sample: Sample) -> bool:
        return step.question == question_of(sample)

    def apply(self, step: Erasure, sample: Sample, context: Context) -> Sample:
        turned = {"answers": ["no"], "regions": []}
        return sample.model_copy(update=turned) if self.reverses(step, sample) else sample

    def check_pixels(self, step: Erasure, before: Pixels, after: Pixels, unit: Unit) -> str | None:
        changed = changed_pixels(before, after)
        for region in instances_of(step.object, unit.cluster.scenes[step.image]):
            body = region_bitmap(region, changed.shape)
            if changed.any() and body.any() and changed[body].mean() < _LEAST_ERASED:
                return f"part of the {step.object} is still there"
            if changed.any() and outline_contrast(after, body) > _MOST_SILHOUETTE:
                return f"the outline of the {step.object} still shows"
        return super().check_pixels(step, before, after, unit)


@OPERATORS.register
class EraseSham(_EraseOrSham):
    name = "erase_sham"
    title = "an equal area erased elsewhere"
    twin = "erase"
    judge_prompt = (
        "Part of this image was painted over. That breaks a question if the answer rested on "
        "that part."
    ) + VERDICT


def _shapeless(outline: Bitmap, margin: int) -> Bitmap:
    """A stout, rounded rectangle over each piece, so that no fill has the object's shape."""
    cover = np.zeros(outline.shape, dtype=np.uint8)
    pieces, _ = cv2.findContours(
        grow(outline, margin).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    for piece in pieces:
        centre, sides, angle = cv2.minAreaRect(piece)
        least = max(sides) / _MOST_ELONGATION
        width, height = (max(1, max(side, least) - 2 * margin) for side in sides)
        corners = cv2.boxPoints((centre, (width, height), angle))
        cv2.fillConvexPoly(cover, np.rint(corners).astype(np.int32), 1)
    return grow(cover.astype(bool) | outline, margin)


def _moved(mask: Bitmap, forbidden: Bitmap, random: np.random.Generator) -> Bitmap | None:
    """Returns the mask with each piece moved to a free place, or None if there is no room."""
    count, numbered = cv2.connectedComponents(mask[window_around(mask)].astype(np.uint8))
    moved = np.zeros_like(mask)
    for piece in sorted(
        (numbered == n for n in range(1, count)), key=lambda p: -np.count_nonzero(p)
    ):
        box = bounding_box(piece)
        outline, taken = piece[box_slices(box)], forbidden | moved
        room = np.subtract(mask.shape, outline.shape) + 1
        corners = random.integers(room, size=(_SHAM_PLACES_TRIED, 2)).tolist()
        places = (box_slices((left, top, *box[2:])) for top, left in corners)
        free = next((place for place in places if not (taken[place] & outline).any()), None)
        if free is None:
            return None
        moved[free] |= outline
    return moved
