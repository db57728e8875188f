"""What each operator's step does to a sample's pixels and to its question."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vlb.bootstrap.cluster import region_by_id, removal_mask
from vlb.bootstrap.guards.counterfactual import reverses
from vlb.bootstrap.questions import free_text, question_index, question_of
from vlb.language.grammar import replace_span
from vlb.models.editors.jobs import EditJob
from vlb.records import (
    LETTERS,
    Box,
    ImagePart,
    Part,
    Region,
    Sample,
    Scene,
    Step,
    TextPart,
)
from vlb.store.masks import box_bitmap, box_slices, decode_mask, union
from vlb.store.pixels import Bitmap, Pixels

_UNPAINTED = 127


def outpaint_box(shape: tuple[int, ...], ratio: float) -> Box:
    """Where the original lies, centred, in the larger canvas."""
    height, width = shape[:2]
    return (
        max(1, round(width * (ratio - 1) / 2)),
        max(1, round(height * (ratio - 1) / 2)),
        width,
        height,
    )


def step_mask(step: Step, shape: tuple[int, ...], scene: Scene | None) -> Bitmap:
    """The pixels of the original frame that the step repaints."""
    if step.mask:
        return decode_mask(step.mask)
    region = region_by_id(scene, step.region) if scene else None
    if step.operator == "V2" and scene and region:
        return removal_mask(scene, region)
    if step.operator != "V3" and step.box:
        return box_bitmap(step.box, shape)
    return np.zeros(shape[:2], dtype=bool)


def edit_job(
    step: Step, pixels: Pixels, scene: Scene | None, earlier: Sequence[Step], seed: int
) -> EditJob:
    """`pixels` already show the `earlier` steps, none of which moved the frame."""
    # A detector's regions count by their boxes, whether or not some other recipe had SAM run.
    labelled = [r for r in scene.regions if r.label] if scene else []
    outlines = (
        r if scene and scene.annotated else r.model_copy(update={"mask": None}) for r in labelled
    )
    objects = union(outlines, pixels.shape)
    for done in earlier:
        objects |= step_mask(done, pixels.shape, scene)
    if step.operator != "V3":
        mask = step_mask(step, pixels.shape, scene)
        if step.task == "add":
            return EditJob("add", pixels, mask, objects, seed, step.object, step.cutout)
        return EditJob("remove", pixels, mask, objects, seed, step.object)
    kept = outpaint_box(pixels.shape, step.ratio or 1)
    border = ((kept[1], kept[1]), (kept[0], kept[0]))
    canvas = np.pad(pixels, (*border, (0, 0)), constant_values=_UNPAINTED)
    mask = np.ones(canvas.shape[:2], dtype=bool)
    mask[box_slices(kept)] = False
    return EditJob("outpaint", canvas, mask, np.pad(objects, border), seed)


def substitute(text: str, substitutions: Mapping[str, str]) -> str:
    """Replace whole words in one pass, outside quotations and other fixed spans."""
    lowered = {
        old.lower(): new for old, new in substitutions.items() if old.strip() and new.strip()
    }
    if not lowered:
        return text
    longest_first = sorted(lowered, key=len, reverse=True)
    pattern = rf"(?<![\w-])(?:{'|'.join(map(re.escape, longest_first))})(?![\w-])"
    found = list(re.finditer(pattern, free_text(text), re.IGNORECASE | re.ASCII))
    # From the right, and an article that is mended lies left of every span still to come or in it.
    for match in reversed(found):
        if text[match.start() : match.end()] == match[0]:
            text = replace_span(text, match.start(), match.end(), lowered[match[0].lower()])
    return text


def reworded(sample: Sample, steps: Sequence[Step]) -> str:
    """L2 is planned on the original words, so L1's substitutions are made in its result."""
    question = text = question_of(sample)
    own = [step for step in steps if step.question == question]
    for step in own:
        text = step.text or text
    for step in own:
        text = substitute(text, step.substitutions)
    return text


def contexts(steps: Sequence[Step]) -> list[str]:
    return [step.text or "" for step in steps if step.operator in ("L3", "L4")]


def apply_steps(sample: Sample, steps: Sequence[Step], painted: Mapping[str, str]) -> Sample:
    """`painted` gives the edited image for each source image that has one."""
    parts: list[Part] = [
        part.model_copy(update={"sha256": painted[part.sha256 or ""]})
        if isinstance(part, ImagePart) and part.sha256 in painted
        else part
        for part in sample.parts
    ]
    if (index := question_index(sample)) is not None:
        parts[index] = TextPart(text=" ".join([*contexts(steps), reworded(sample, steps)]))
    update: dict[str, object] = {"parts": parts}
    for step in steps:
        update |= _new_answer(sample, step)
        if step.operator == "V3" and step.box and step.image in sample.image_hashes[:1]:
            left, top = step.box[:2]
            update["regions"] = [
                r.model_copy(update={"box": (r.box[0] + left, r.box[1] + top, *r.box[2:])})
                for r in sample.regions
            ]
    # V3 comes last and was planned without the object edit in view, so the first references stand.
    if writer := next((step for step in steps if step.captions), None):
        update["answers"] = writer.captions
        update["meta"] = sample.meta | {"references": "model-written", "written_by": writer.planner}
    return sample.model_copy(update=update)


def _new_answer(sample: Sample, step: Step) -> dict[str, object]:
    if step.operator == "permute":
        return {
            "options": [sample.options[origin] for origin in step.order],
            "answers": [LETTERS[step.order.index(LETTERS.index(x))] for x in sample.answers],
        }
    if not reverses(step, sample):
        return {}
    if step.task == "add" and step.box:
        return {
            "answers": ["yes"],
            "regions": [Region(id="added", label=step.object, box=step.box)],
        }
    return {"answers": ["no"], "regions": []}


@dataclass(frozen=True)
class ImageEdit:
    source: str
    result: str
    steps: Sequence[Step]

    @property
    def offset(self) -> tuple[int, int]:
        """How far outpainting moved the original frame."""
        return next((s.box[:2] for s in self.steps if s.operator == "V3" and s.box), (0, 0))

    def edited_box(self, step: Step) -> Box:
        x, y, width, height = step.box or (0, 0, 0, 0)
        return x + self.offset[0], y + self.offset[1], width, height
