"""Planning: every attempt's steps for every unit, made on the original before any painting."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol, TypeVar

from vlb.bootstrap.cluster import Cluster
from vlb.bootstrap.guards.image import why_inapplicable
from vlb.bootstrap.questions import is_caption, question_of
from vlb.grouping import batches, group_by
from vlb.hashing import derive_seed, seeded_order, seeded_pick
from vlb.progress import track
from vlb.recipes import PAIRED, TWIN_OF, changes_pixels
from vlb.records import Operator, Record, Step, Stored

T = TypeVar("T")
_CLUSTERS_AT_ONCE = 16


@dataclass(frozen=True)
class Task:
    """One step to plan. An image step serves all the units on its image."""

    cluster: Cluster = field(compare=False)
    operator: Operator
    seed: int
    attempt: int
    units: tuple[str, ...]
    image: str | None = None
    question: str | None = None

    @property
    def subject(self) -> str:
        """What the task's randomness is tied to."""
        return self.image or self.units[0]

    @property
    def random_seed(self) -> int:
        return derive_seed(self.seed, self.subject, self.operator, self.attempt)


@dataclass(frozen=True)
class Malformed:
    """Costs one attempt."""

    reason: str


@dataclass(frozen=True)
class Impossible:
    """The operator does not apply, if all attempts say so."""

    reason: str


Proposal = Step | Malformed | Impossible


class Planner(Protocol):
    def declines(self, operator: Operator, cluster: Cluster, unit: str) -> str | None:
        """Why this planner cannot do the operator for the unit."""

    def propose(self, tasks: Sequence[Task]) -> list[Proposal]: ...


@dataclass(frozen=True)
class Planners:
    """Hands each operator to the planner that knows it."""

    planner_of: Callable[[Operator], Planner]

    def declines(self, operator: Operator, cluster: Cluster, unit: str) -> str | None:
        return self.planner_of(operator).declines(operator, cluster, unit)

    def propose(self, tasks: Sequence[Task]) -> list[Proposal]:
        proposals: dict[Task, Proposal] = {}
        for planner, own in group_by(tasks, lambda task: self.planner_of(task.operator)).items():
            proposals |= zip(own, planner.propose(own), strict=True)
        return [proposals[task] for task in tasks]


class Try(Record):
    steps: list[Step] = []
    problem: str | None = None


class Plan(Record):
    tries: list[Try] = []
    inapplicable: str | None = None


class ClusterPlan(Stored):
    cluster: str
    seed: int
    units: dict[str, dict[Operator, Plan]]


def plan_clusters(
    clusters: Sequence[Cluster],
    planner: Planner,
    operators: Sequence[Operator],
    seeds: Sequence[int],
    attempts: int,
) -> Iterator[ClusterPlan]:
    # Several clusters go together, so that a served model has requests to work on in parallel.
    for chunk in track([*batches(clusters, _CLUSTERS_AT_ONCE)], "plan"):
        agendas = [_Agenda(cluster, planner, operators, attempts) for cluster in chunk]
        tasks = list(dict.fromkeys(t for agenda in agendas for s in seeds for t in agenda.tasks(s)))
        proposals = dict(zip(tasks, planner.propose(tasks), strict=True))
        yield from (agenda.plan(seed, proposals) for agenda in agendas for seed in seeds)


class _Agenda:
    """Which tasks each of a cluster's units needs, and its plan once they are answered."""

    def __init__(
        self, cluster: Cluster, planner: Planner, operators: Sequence[Operator], attempts: int
    ) -> None:
        self._cluster = cluster
        self._operators = operators
        self._attempts = range(1, attempts + 1)
        self._declined = {
            (unit, operator): _why_never(operator, cluster, unit)
            or planner.declines(operator, cluster, unit)
            for unit in cluster.units
            for operator in operators
        }
        images = {sha for unit in cluster.units for sha in cluster.images_of(unit)}
        self._served = {
            (sha, operator): tuple(
                sorted(u for u in cluster.units_on(sha) if not self._declined[u, operator])
            )
            for sha in images
            for operator in operators
        }

    def _tasks_for(self, unit: str, operator: Operator, seed: int, attempt: int) -> list[Task]:
        cluster = self._cluster
        if operator in TWIN_OF:
            return [Task(cluster, operator, seed, attempt, (unit,), cluster.images_of(unit)[0])]
        if changes_pixels(operator):
            images = cluster.images_of(unit)
            if operator in ("V1", "V2"):
                images = [
                    seeded_pick(_editable(cluster, unit), seed, cluster.name, operator, attempt)
                ]
            return [
                Task(cluster, operator, seed, attempt, self._served[h, operator], h) for h in images
            ]
        if operator in ("L3", "L4", "permute"):
            return [Task(cluster, operator, seed, attempt, (unit,))]
        questions = dict.fromkeys(question_of(sample) for sample in cluster.units[unit])
        return [Task(cluster, operator, seed, attempt, (unit,), question=q) for q in questions]

    def tasks(self, seed: int) -> Iterator[Task]:
        for (unit, operator), declined in self._declined.items():
            for attempt in () if declined else self._attempts:
                yield from self._tasks_for(unit, operator, seed, attempt)

    def plan(self, seed: int, proposals: dict[Task, Proposal]) -> ClusterPlan:
        units = {
            unit: {op: self._unit_plan(unit, op, seed, proposals) for op in self._operators}
            for unit in self._cluster.units
        }
        return ClusterPlan(cluster=self._cluster.name, seed=seed, units=units)

    def _unit_plan(
        self, unit: str, operator: Operator, seed: int, proposals: dict[Task, Proposal]
    ) -> Plan:
        if declined := self._declined[unit, operator]:
            return Plan(inapplicable=declined)
        tries, impossible = [], []
        for attempt in self._attempts:
            own = [proposals[task] for task in self._tasks_for(unit, operator, seed, attempt)]
            failure = next((p for p in own if not isinstance(p, Step)), None)
            impossible.append(isinstance(failure, Impossible))
            steps = [proposal for proposal in own if isinstance(proposal, Step)]
            tries.append(Try(problem=failure.reason) if failure else Try(steps=steps))
        return Plan(inapplicable=tries[0].problem) if all(impossible) else Plan(tries=tries)


def _editable(cluster: Cluster, unit: str) -> list[str]:
    """Pictures that are options are never given or robbed of objects."""
    images = [image for sample in cluster.units[unit] for image in sample.images]
    options = {image.sha256 for image in images if image.label}
    return [sha for sha in cluster.images_of(unit) if sha not in options]


def _why_never(operator: Operator, cluster: Cluster, unit: str) -> str | None:
    samples = cluster.units[unit]
    if operator in PAIRED:
        return None
    if not changes_pixels(operator):
        if not all(question_of(sample).strip() for sample in samples):
            return "the sample has no question text"
        return "captioning takes visual operators only" if any(map(is_caption, samples)) else None
    images = _editable(cluster, unit) if operator in ("V1", "V2") else cluster.images_of(unit)
    if not images:
        return "the sample has no image to edit"
    return why_inapplicable(operator, cluster.needs[unit], cluster.scenes.get(images[0]))


@lru_cache(maxsize=1024)
def _shuffled(count: int, *key: object) -> list[int]:
    return seeded_order(range(count), *key)


def rotation(choices: Sequence[T], task: Task, purpose: str = "") -> T:
    """Walks one shuffled order per item, so neighbouring seeds and attempts never coincide."""
    stride = 11 if len(choices) % 7 == 0 else 7
    order = _shuffled(len(choices), task.subject, task.operator, purpose)
    return choices[order[(task.seed + stride * (task.attempt - 1)) % len(choices)]]
