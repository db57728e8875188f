"""Edits that reverse whether an object is there, and their shams. Labels come from annotations."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from vlb.hashing import derive_seed
from vlb.language.questions import question_of
from vlb.operators.core.cluster import Unit
from vlb.operators.core.images import EditS
from vlb.operators.core.objects import ObjectEdit
from vlb.operators.core.tasks import Context, Impossible, Proposal, Task
from vlb.operators.guards.dependence import object_asked
from vlb.operators.guards.graphics import GRAPHIC
from vlb.recipes import Counterfactual, Paired
from vlb.records import Region, Sample, Scene, Step
from vlb.scoring.items import Item

Pair = tuple[Step, Step] | Impossible
"""An edit and its sham."""


def instances_of(label: str | None, scene: Scene) -> list[Region]:
    return [region for region in scene.regions if region.label == label]


class Reversal(Paired, ObjectEdit[EditS]):
    """A counterfactual and its sham share a subclass, and each takes its half of one plan."""

    old_answer: str

    def why_not(self, label: str, scene: Scene, context: Context) -> str | None:
        raise NotImplementedError

    def plan_pair(
        self, task: Task, label: str, question: str, random: np.random.Generator, context: Context
    ) -> Pair:
        raise NotImplementedError

    def could_apply(self, sample: Sample | Item) -> bool:
        return sample.kind == "yes_no" and [*sample.answers] == [self.old_answer]

    def _target(self, unit: Unit) -> tuple[Sample, str] | None:
        """Returns the sample whose answer is to change, and the object that it asks about."""
        for sample in filter(self.could_apply, unit.samples):
            if label := object_asked(sample, unit.lexicon):
                return sample, label
        return None

    def declines(self, unit: Unit, context: Context) -> str | None:
        if not all(object_asked(sample, unit.lexicon) for sample in unit.samples):
            return "the question is not simply whether an object is there"
        if (target := self._target(unit)) is None:
            return f"the answer is not {self.old_answer}"
        scene = unit.scene(unit.images[0])
        if scene is None or not scene.annotated or len(unit.images) > 1:
            return "the image has no annotations"
        if not scene.lists_every(target[1]):
            return "the annotations may miss some of these objects"
        if context.is_graphic(scene.sha256):
            return GRAPHIC
        return self.why_not(target[1], scene, context)

    def tasks(self, task: Task, units_on: Callable[[str], tuple[str, ...]]) -> list[Task]:
        return [replace(task, image=task.unit.images[0])]

    def plan(self, task: Task, context: Context) -> Proposal:
        target = self._target(task.unit)
        assert target
        sample, label = target
        # Tied to the object, so that the splits which ask the same question share the pictures.
        random = np.random.default_rng(derive_seed(task.seed, task.image, label, task.attempt))
        question = question_of(sample)
        asked = (task.cluster.name, task.image, label, question, task.unit.dependence)
        pair = context.remember(
            (self.task, asked, task.seed, task.attempt),
            lambda: self.plan_pair(task, label, question, random, context),
        )
        if isinstance(pair, Impossible):
            return pair
        edit, sham = pair
        return edit if isinstance(self, Counterfactual) else sham
