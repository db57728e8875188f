"""Adds the absent object that is asked about. Its sham adds another in the same place."""

from dataclasses import replace
from itertools import islice

import numpy as np

from vlb.config.bootstrap import RULES, Bootstrap
from vlb.language.questions import question_of
from vlb.models.editors.cutouts import Cutout
from vlb.operators.core.cluster import Unit
from vlb.operators.core.images import Need, changed_pixels
from vlb.operators.core.objects import Addition, ObjectAddition
from vlb.operators.core.operator import VERDICT
from vlb.operators.core.reversal import Pair, Reversal, instances_of
from vlb.operators.core.tasks import Context, Impossible, Task
from vlb.operators.drawing.contrast import colour_distances
from vlb.operators.drawing.placing import placer_for
from vlb.recipes import Counterfactual
from vlb.records import Region, Sample, Scene
from vlb.registry import OPERATORS
from vlb.store.masks import box_slices, decode_mask, window_around
from vlb.store.pixels import Pixels

_SHAM_SHORTLIST = 5
# Shares of the image: what the object is to cover, and what must plainly have changed.
_PLANNED_AREA, _LEAST_VISIBLE_AREA = 0.025, 0.01
_PLAIN_CHANGE, _LEAST_PAINTED = 15, 0.1


class AskedAddition(Addition):
    question: str | None = None
    """The one whose answer turns. A sham has none."""


class _AddOrSham(Reversal[AskedAddition], ObjectAddition[AskedAddition]):
    step_type = AskedAddition
    old_answer = "no"

    def needs(self, settings: Bootstrap) -> set[Need]:
        return {"cutouts"}

    def why_not(self, label: str, scene: Scene, context: Context) -> str | None:
        if context.settings.composite_editors and label not in context.pasteable:
            return "there is no cut-out of the object"
        return "the object is annotated" if instances_of(label, scene) else None

    def plan_pair(
        self, task: Task, label: str, question: str, random: np.random.Generator, context: Context
    ) -> Pair:
        # An editor that paints from a name needs only a box, which any cut-out can suggest.
        models = [cutout for cutout in context.cutouts if cutout.label == label] or context.cutouts
        placer = placer_for(task, context)
        # Seeds and attempts walk through the object's cut-outs, so that none stands for them all.
        # The walk is the edit's, whichever of the pair is planned first.
        model = replace(task, operator=Add.name).pick(models, label)
        place = placer.place([model], random, least_area=_PLANNED_AREA)
        if place is None:
            return Impossible("there is no place where the object would stand out")
        cutout, box = place
        harmless = [
            other for other in context.cutouts if self.is_harmless(other.label, task, context)
        ]
        harmless.sort(key=lambda other: _unlikeness(other, cutout, context))
        visible = (other for other in harmless if placer.stands_out(other, box))
        if not (shortlist := list(islice(visible, _SHAM_SHORTLIST))):
            return Impossible("there is nothing else to add in the same place")
        sham_cutout = shortlist[int(random.integers(len(shortlist)))]

        def addition(operator: str, name: str, source: Cutout) -> AskedAddition:
            is_pasted = source.label == name
            return AskedAddition(
                operator=operator,
                planner=RULES,
                image=task.image,
                box=box,
                object=name,
                cutout=source.id if is_pasted else None,
                licence=source.licence if is_pasted else None,
            )

        edit = addition(Add.name, label, cutout).model_copy(update={"question": question})
        return edit, addition(AddSham.name, sham_cutout.label, sham_cutout)

    def check_pixels(
        self, step: AskedAddition, before: Pixels, after: Pixels, unit: Unit
    ) -> str | None:
        if reason := super().check_pixels(step, before, after, unit):
            return reason
        visible = changed_pixels(before, after)
        near = window_around(visible)
        visible[near] = colour_distances(before[near], after[near]) >= _PLAIN_CHANGE
        if visible[box_slices(step.box)].mean() < _LEAST_PAINTED:
            return f"hardly any {step.object} was painted"
        if visible.mean() < _LEAST_VISIBLE_AREA:
            return f"the {step.object} is too small or too faint"
        return None


@OPERATORS.register
class Add(Counterfactual, _AddOrSham):
    name = "add"
    title = "object asked about added"
    twin = "add_sham"
    judge_prompt = (
        "This image was edited to add an object ({{ step.object }}). The edit failed if that "
        "object cannot be recognised."
    ) + VERDICT

    def reverses(self, step: AskedAddition, sample: Sample) -> bool:
        return step.question == question_of(sample)

    def apply(self, step: AskedAddition, sample: Sample, context: Context) -> Sample:
        added = Region(id="added", label=step.object, box=step.box)
        turned = {"answers": ["yes"], "regions": [added]}
        return sample.model_copy(update=turned) if self.reverses(step, sample) else sample


@OPERATORS.register
class AddSham(_AddOrSham):
    name = "add_sham"
    title = "another object added instead"
    twin = "add"
    judge_prompt = '{% include "judge_V1.j2" %}'


def _unlikeness(first: Cutout, second: Cutout, context: Context) -> float:
    """Cut-outs of like proportions, which fill their boxes alike, change as many pixels."""

    def form(cutout: Cutout) -> tuple[float, float]:
        height, width = cutout.mask.size
        filled = context.lasting((_unlikeness, cutout.id), lambda: decode_mask(cutout.mask).mean())
        return height / width, filled

    return float(np.abs(np.log(np.divide(form(first), form(second)))).sum())
