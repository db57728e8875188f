"""Metrics of a set of read replies, by the kind of their samples."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vlb.records import Prediction, Sample, group_by
from vlb.scoring.estimates import Estimate, Replicates, ratio

Metrics = dict[str, Estimate]
FAILURES = {"refused": "refused", "errors": "error", "cut_off": "truncated"}


@dataclass(frozen=True, slots=True)
class Outcome:
    sample: Sample
    prediction: Prediction
    reading: str | None
    """The reply as the parser read it; None if it is unreadable or was refused."""

    @property
    def correct(self) -> bool:
        answers = (answer.casefold() for answer in self.sample.answers)
        return self.reading is not None and self.reading.casefold() in answers


class Tally:
    """Sums over outcomes, each as a vector of jackknife replicates."""

    def __init__(self, outcomes: Sequence[Outcome], clusters: Mapping[str, int]) -> None:
        self.outcomes = outcomes
        self._numbers = clusters
        self._cluster = np.array([clusters[o.sample.cluster] for o in outcomes], dtype=np.intp)
        self._present = np.bincount(self._cluster, minlength=len(clusters)) > 0

    def __bool__(self) -> bool:
        return bool(self.outcomes)

    def where(self, keep: Callable[[Outcome], object]) -> "Tally":
        kept = [outcome for outcome in self.outcomes if keep(outcome)]
        return self if len(kept) == len(self.outcomes) else Tally(kept, self._numbers)

    def split(self, key: Callable[[Outcome], str]) -> dict[str, "Tally"]:
        groups = group_by(self.outcomes, key)
        return {name: Tally(own, self._numbers) for name, own in groups.items()}

    def sum(self, values: Iterable[float]) -> Replicates:
        weights = np.fromiter(values, dtype=np.float64, count=len(self.outcomes))
        by_cluster = np.bincount(self._cluster, weights, minlength=len(self._numbers))
        return np.concatenate([[by_cluster.sum()], by_cluster.sum() - by_cluster])

    def estimate(self, replicates: Replicates, is_share: bool = True) -> Estimate:
        return Estimate(replicates, self._present, len(self.outcomes), is_share)

    def mean(self, values: Iterable[float], is_share: bool = True) -> Estimate:
        return self.estimate(ratio(self.sum(values), self.sum([1] * len(self.outcomes))), is_share)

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
    present = np.array(["yes" in outcome.sample.answers for outcome in tally.outcomes])
    correct = np.array([outcome.correct for outcome in tally.outcomes])
    hits, misses = tally.sum(present & correct), tally.sum(present & ~correct)
    false_alarms = tally.sum(~present & ~correct)
    return {
        "precision": tally.estimate(ratio(hits, hits + false_alarms)),
        "recall": tally.estimate(ratio(hits, hits + misses)),
        "f1": tally.estimate(ratio(2 * hits, 2 * hits + false_alarms + misses)),
        "yes_ratio": tally.mean(outcome.reading == "yes" for outcome in tally.outcomes),
    }


def common_metrics(tally: Tally) -> Metrics:
    metrics: Metrics = {}
    if closed := tally.where(lambda o: o.sample.answers and o.sample.kind != "open"):
        metrics["accuracy"] = closed.mean(outcome.correct for outcome in closed.outcomes)
    if yes_no := closed.where(lambda outcome: outcome.sample.kind == "yes_no"):
        metrics |= _yes_no(yes_no)
    choices = closed.where(lambda outcome: outcome.sample.kind == "choice")
    if any(outcome.sample.meta.get("rotation") for outcome in choices.outcomes):
        metrics["circular_accuracy"] = choices.all_right_per_unit()
    metrics["unreadable"] = tally.mean(outcome.reading is None for outcome in tally.outcomes)
    # These are parts of the unreadable share, and appear only where they occur.
    for name, status in FAILURES.items():
        flags = [o.reading is None and o.prediction.status == status for o in tally.outcomes]
        if any(flags):
            metrics[name] = tally.mean(flags)
    return metrics
