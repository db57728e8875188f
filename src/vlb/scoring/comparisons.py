"""The rows of comparisons.csv: a variant against its original, and a model against another."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vlb.grouping import group_by
from vlb.scoring.estimates import FEW_IMAGES, Estimate, Flags, mean_over_seeds
from vlb.scoring.paired import difference, holm

Statistic = tuple[str, str]
"""A subset and a metric."""
OTHER_REFERENCES = "not like with like: the variant has model-written references"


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

    @property
    def is_between_models(self) -> bool:
        return self.model != self.against_model


@dataclass(frozen=True)
class Scored:
    """One model on one seed's samples: the estimates that get compared, and what it got right."""

    estimates: dict[Statistic, Estimate]
    right: dict[str, Flags]
    """By subset, in the order of its samples that are simply right or wrong."""


@dataclass(frozen=True)
class Side:
    model: str
    variant: str
    seeds: Sequence[Scored]


def compare(benchmark: str, scope: str, side: Side, against: Side) -> Iterator[Comparison]:
    """The two sides' seeds hold the same samples. One in which a side has no value is left out."""
    seeds = list(zip(side.seeds, against.seeds, strict=True))
    for statistic in dict.fromkeys(key for scored in side.seeds for key in scored.estimates):
        subset, metric = statistic
        usable = [pair for pair in seeds if all(_has(scored, statistic) for scored in pair)]
        if not usable:
            continue
        score = mean_over_seeds([new.estimates[statistic] for new, _ in usable])
        other = mean_over_seeds([old.estimates[statistic] for _, old in usable])
        gap = difference(score, other)
        rights = [(new.right[subset], old.right[subset]) for new, old in usable]
        flips = np.mean([[(old & ~new).sum(), (new & ~old).sum()] for new, old in rights], axis=0)
        lost, gained = flips.tolist() if any(len(new) for new, _ in rights) else (None, None)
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
            warning="too few images" if gap.images < FEW_IMAGES or gap.p is None else "",
        )


def untested(row: Comparison, warning: str) -> Comparison:
    """The two scores alone, where their difference has a cause besides the one compared."""
    return replace(row, ci_low=None, ci_high=None, p=None, detectable=None, warning=warning)


def _has(scored: Scored, statistic: Statistic) -> bool:
    return statistic in scored.estimates and not math.isnan(scored.estimates[statistic].value)


def corrected(rows: Iterable[Comparison]) -> list[Comparison]:
    """A family is a benchmark's variants in one scope, or its pairs of models on one variant."""

    def family(row: Comparison) -> tuple[str, str, str]:
        return row.benchmark, row.scope, row.variant if row.is_between_models else ""

    return [
        replace(row, p_adjusted=p)
        for own in group_by(rows, family).values()
        for row, p in zip(own, holm([row.p for row in own]), strict=True)
    ]
