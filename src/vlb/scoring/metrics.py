"""Metrics of a set of read replies, by the kind of their samples."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from vlb.grouping import group_by
from vlb.records import ReplyStatus
from vlb.scoring.estimates import Estimate, Flags, Replicates, left_out_sums, ratio
from vlb.scoring.items import Item

Metrics = dict[str, Estimate]
FAILURES = {"refused": "refused", "errors": "error", "cut_off": "truncated"}


@dataclass(slots=True)
class Outcome:
    sample: Item
    status: ReplyStatus
    grade: str | None
    reading: str | None
    """The reply as the parser read it; None if it is unreadable or was refused."""
    correct: bool

    @property
    def is_closed(self) -> bool:
        """Whether it is simply right or wrong."""
        return bool(self.sample.answers) and self.sample.kind != "open"


class Tally:
    """Sums over outcomes, each as a vector of jackknife replicates."""

    def __init__(self, outcomes: Sequence[Outcome], cluster: NDArray[np.intp], count: int) -> None:
        """`cluster` numbers each outcome's source image, from 0 to below `count`."""
        self.outcomes, self._cluster, self._count = outcomes, cluster, count

    @classmethod
    def of(cls, outcomes: Sequence[Outcome], clusters: Mapping[str, int]) -> "Tally":
        numbers = np.array([clusters[o.sample.cluster] for o in outcomes], dtype=np.intp)
        return cls(outcomes, numbers, len(clusters))

    def __bool__(self) -> bool:
        return bool(self.outcomes)

    @cached_property
    def _sizes(self) -> Replicates:
        return self.sum(np.ones(len(self.outcomes)))

    def flags(self, test: Callable[[Outcome], object]) -> Flags:
        return np.fromiter(map(test, self.outcomes), dtype=bool, count=len(self.outcomes))

    def where(self, keep: Callable[[Outcome], object]) -> "Tally":
        kept = self.flags(keep)
        if kept.all():
            return self
        return Tally(list(compress(self.outcomes, kept.tolist())), self._cluster[kept], self._count)

    def split(self, key: Callable[[Outcome], str]) -> dict[str, "Tally"]:
        names = list(map(key, self.outcomes))
        return {
            name: Tally([self.outcomes[i] for i in own], self._cluster[own], self._count)
            for name, own in group_by(range(len(names)), names.__getitem__).items()
        }

    def sum(self, values: Iterable[float]) -> Replicates:
        if not isinstance(values, np.ndarray):
            values = np.fromiter(values, dtype=np.float64, count=len(self.outcomes))
        return left_out_sums(np.bincount(self._cluster, values, minlength=self._count))

    @cached_property
    def _present(self) -> Flags:
        return np.asarray(self._sizes[1:] < self._sizes[0])

    def estimate(self, replicates: Replicates, is_share: bool = True) -> Estimate:
        return Estimate(replicates, self._present, len(self.outcomes), is_share)

    def mean(self, values: Iterable[float], is_share: bool = True) -> Estimate:
        return self.estimate(ratio(self.sum(values), self._sizes), is_share)

    def all_right_per_unit(self) -> Estimate:
        units = group_by(self.outcomes, lambda outcome: outcome.sample.unit)
        right = {name: all(outcome.correct for outcome in own) for name, own in units.items()}
        heads = [units[o.sample.unit][0] is o for o in self.outcomes]
        passed = (
            head and right[o.sample.unit] for head, o in zip(heads, self.outcomes, strict=True)
        )
        return self.estimate(ratio(self.sum(passed), self.sum(heads)))


def _yes_no(tally: Tally) -> Metrics:
    """An unreadable reply is wrong: a miss if the answer is yes, a false alarm if it is no."""
    present = tally.flags(lambda outcome: "yes" in outcome.sample.answers)
    correct = tally.flags(lambda outcome: outcome.correct)
    hits, misses = tally.sum(present & correct), tally.sum(present & ~correct)
    false_alarms = tally.sum(~present & ~correct)
    return {
        "precision": tally.estimate(ratio(hits, hits + false_alarms)),
        "recall": tally.estimate(ratio(hits, hits + misses)),
        "f1": tally.estimate(ratio(2 * hits, 2 * hits + false_alarms + misses)),
        "yes_ratio": tally.mean(tally.flags(lambda outcome: outcome.reading == "yes")),
    }


def common_metrics(tally: Tally) -> Metrics:
    metrics: Metrics = {}
    if closed := tally.where(lambda outcome: outcome.is_closed):
        metrics["accuracy"] = closed.mean(closed.flags(lambda outcome: outcome.correct))
    if yes_no := closed.where(lambda outcome: outcome.sample.kind == "yes_no"):
        metrics |= _yes_no(yes_no)
    choices = closed.where(lambda outcome: outcome.sample.kind == "choice")
    if any(outcome.sample.meta.get("rotation") for outcome in choices.outcomes):
        metrics["circular_accuracy"] = choices.all_right_per_unit()
    unreadable = tally.flags(lambda outcome: outcome.reading is None)
    metrics["unreadable"] = tally.mean(unreadable)
    # These are parts of the unreadable share, and appear only where they occur.
    occurring = {outcome.status for outcome in compress(tally.outcomes, unreadable.tolist())}
    for name, status in FAILURES.items():
        if status in occurring:
            metrics[name] = tally.mean(unreadable & [o.status == status for o in tally.outcomes])
    return metrics
