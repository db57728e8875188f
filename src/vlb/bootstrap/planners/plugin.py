"""Operators from other packages, which bring their own way of rewording or repainting."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from vlb import plugins
from vlb.bootstrap.cluster import Cluster
from vlb.bootstrap.planning import Impossible, Proposal, Task
from vlb.models.plugin import same_frame
from vlb.records import Operator, Step
from vlb.store.pixels import Pixels

_PLANNER = "plug-in"


@cache
def _instance(operator: Operator) -> Any:
    return plugins.create("operators", operator, {})


def description(operator: Operator) -> str:
    """What the judge is told."""
    return str(getattr(_instance(operator), "description", operator))


def transformed(operator: Operator, pixels: Pixels, seed: int) -> Pixels:
    return same_frame(_instance(operator).transform(pixels.copy(), seed), pixels, operator)


class PluginPlanner:
    def declines(self, operator: Operator, cluster: Cluster, unit: str) -> str | None:
        return None

    def propose(self, tasks: Sequence[Task]) -> list[Proposal]:
        return [_proposal(task) for task in tasks]


def _proposal(task: Task) -> Proposal:
    if task.image:
        return Step(operator=task.operator, planner=_PLANNER, image=task.image)
    text = _instance(task.operator).rewrite(task.question, task.random_seed)
    if text is None:
        return Impossible("the operator does not apply")
    return Step(operator=task.operator, planner=_PLANNER, question=task.question, text=text)
