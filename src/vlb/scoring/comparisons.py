"""The rows of comparisons.csv: a variant against its original, and a model against another."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vlb.grouping import group_by
from vlb.records import ORIGINAL
from vlb.scoring.estimates import FEW_IMAGES, Estimate, Flags, lacks_too_many, mean_over_seeds
from vlb.scoring.metrics import Outcome, lacking, missing_ids
from vlb.scoring.paired import difference, holm
from vlb.scoring.rules import ACCEPTED, ALL, Summary
from vlb.scoring.table import Scorer

Statistic = tuple[str, str]
"""A subset and a metric."""
OTHER_REFERENCES = "not like with like: the variant has model-written references"
INCOMPLETE = "incomplete: too many answers are missing"


@dataclass(frozen=True)
class Comparison:
    benchmark: str
    model: str
    variant: str
    against_model: str
    against_variant: str
    scope: str
    subset: str
    metric: str
    value: float
    against_value: float
    difference: float
    ci_low: float | None
    ci_high: float | None
    p: float | None
    p_adjusted: float | None
    detectable: float | None
    right_to_wrong: float | None
    wrong_to_right: float | None
    n: float
    images: int
    warning: str
    missing: float = 0
    """How many it leaves out, because a request failed on either side."""

    @property
    def is_incomplete(self) -> bool:
        """Whether either side lacks too many answers to be called better or worse."""
        return self.warning == INCOMPLETE

    @property
    def is_between_models(self) -> bool:
        return self.model != self.against_model


@dataclass(frozen=True)
class Scored:
    """One model on one seed's samples: the estimates that get compared, and what it got right."""

    scorer: Scorer
    outcomes: Sequence[Outcome]
    estimates: dict[Statistic, Estimate]
    right: dict[str, Flags]
    """By subset, in the order of its samples that are simply right or wrong."""

    @classmethod
    def of(
        cls,
        scorer: Scorer,
        outcomes: Sequence[Outcome],
        wanted: Sequence[Statistic],
        summary: Summary | None = None,
    ) -> "Scored":
        """`summary` is that of the outcomes, if it is at hand."""
        summary = summary or scorer.summary(outcomes)
        estimates = {(s, m): summary[s][m] for s, m in wanted if m in summary.get(s, {})}
        right = {subset: scorer.right_in(subset, outcomes) for subset, _ in wanted}
        return cls(scorer, outcomes, estimates, right)

    def shared_with(self, other: "Scored") -> tuple["Scored", "Scored"]:
        """Both, scored on the samples that both answered."""
        if not (lost := missing_ids(self.outcomes, other.outcomes)):
            return self, other
        wanted = list(self.estimates or other.estimates)
        new, old = (Scored.of(x.scorer, lacking(x.outcomes, lost), wanted) for x in (self, other))
        return new, old


@dataclass(frozen=True)
class Side:
    model: str
    variant: str
    seeds: Sequence[Scored]

    def is_incomplete(self, statistic: Statistic) -> bool:
        own = [seed.estimates[statistic] for seed in self.seeds if statistic in seed.estimates]
        return lacks_too_many(sum(e.n for e in own), sum(e.missing for e in own))


def compare(benchmark: str, scope: str, side: Side, against: Side) -> Iterator[Comparison]:
    """Compares two sides, whose seeds hold the same samples, on those that both answered.

    A seed in which a side has no value is left out. If missing answers leave no seed, the row's
    values are NaN.
    """
    seeds = [new.shared_with(old) for new, old in zip(side.seeds, against.seeds, strict=True)]
    for statistic in dict.fromkeys(key for new, _ in seeds for key in new.estimates):
        subset, metric = statistic
        usable = [pair for pair in seeds if _can_pair(*pair, statistic)]
        if not usable:
            continue
        score = mean_over_seeds([new.estimates[statistic] for new, _ in usable])
        other = mean_over_seeds([old.estimates[statistic] for _, old in usable])
        gap = difference(score, other)
        rights = [(new.right[subset], old.right[subset]) for new, old in usable]
        flips = np.mean([[(old & ~new).sum(), (new & ~old).sum()] for new, old in rights], axis=0)
        lost, gained = flips.tolist() if any(len(new) for new, _ in rights) else (None, None)
        warning = "too few images" if gap.images < FEW_IMAGES or gap.p is None else ""
        is_empty = not (score.is_defined and other.is_defined)
        if is_empty or side.is_incomplete(statistic) or against.is_incomplete(statistic):
            warning = INCOMPLETE
        yield Comparison(
            benchmark=benchmark,
            model=side.model,
            variant=side.variant,
            against_model=against.model,
            against_variant=against.variant,
            scope=scope,
            subset=subset,
            metric=metric,
            value=score.value,
            against_value=other.value,
            difference=gap.value,
            ci_low=gap.low,
            ci_high=gap.high,
            p=gap.p,
            p_adjusted=None,
            detectable=gap.detectable,
            right_to_wrong=lost,
            wrong_to_right=gained,
            n=round(score.n, 2),
            images=gap.images,
            warning=warning,
            missing=round(score.missing, 2),
        )


def untested(row: Comparison, warning: str) -> Comparison:
    """The two scores alone, where their difference has a cause besides the one compared."""
    return replace(row, ci_low=None, ci_high=None, p=None, detectable=None, warning=warning)


def _can_pair(new: Scored, old: Scored, statistic: Statistic) -> bool:
    """Whether both have a value, or would have but for missing answers."""
    first, second = new.estimates.get(statistic), old.estimates.get(statistic)
    if first is None or second is None:
        return False
    return (first.is_defined and second.is_defined) or first.missing > 0


def corrected(rows: Iterable[Comparison]) -> list[Comparison]:
    """Adds Holm's correction within each family.

    A benchmark's families are its variants in one scope, its pairs of models on the original, and
    those on the variants. Where a recipe changed every sample, its two scopes are one comparison,
    which is corrected once.
    """

    def family(row: Comparison) -> tuple[str, str, bool, bool]:
        return row.benchmark, row.scope, row.is_between_models, row.variant == ORIGINAL

    rows = list(rows)
    whole = {replace(row, scope=ACCEPTED): row for row in rows if row.scope == ALL}
    adjusted: dict[Comparison, float | None] = {}
    for own in group_by((row for row in rows if row not in whole), family).values():
        adjusted.update(zip(own, holm([row.p for row in own]), strict=True))
    return [replace(row, p_adjusted=adjusted[whole.get(row, row)]) for row in rows]
