"""The rows of comparisons.csv: a variant against its original, and a model against another."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vlb.grouping import group_by
from vlb.scoring.estimates import FEW_IMAGES, Estimate, Flags, mean_over_seeds
from vlb.scoring.paired import difference, holm

Cell = tuple[str, str]
"""A subset and a metric."""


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

    cells: dict[Cell, Estimate]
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
    for cell in dict.fromkeys(cell for own, _ in seeds for cell in own.cells):
        usable = [pair for pair in seeds if all(_has(scored, cell) for scored in pair)]
        if not usable:
            continue
        score, other = (mean_over_seeds([pair[i].cells[cell] for pair in usable]) for i in (0, 1))
        found = difference(score, other)
        rights = [(own.right[cell[0]], theirs.right[cell[0]]) for own, theirs in usable]
        flips = np.mean([[(b & ~a).sum(), (a & ~b).sum()] for a, b in rights], axis=0)
        lost, gained = flips.tolist() if any(len(own) for own, _ in rights) else (None, None)
        is_rough = found.images < FEW_IMAGES or found.low is None
        yield Comparison(
            benchmark,
            side.model,
            side.variant,
            against.model,
            against.variant,
            scope,
            *cell,
            value=score.value,
            against_value=other.value,
            difference=found.value,
            ci_low=found.low,
            ci_high=found.high,
            p=found.p,
            p_adjusted=None,
            detectable=found.detectable,
            right_to_wrong=lost,
            wrong_to_right=gained,
            n=round(score.n, 2),
            images=found.images,
            warning="too few images" if is_rough else "",
        )


def _has(scored: Scored, cell: Cell) -> bool:
    return cell in scored.cells and not math.isnan(scored.cells[cell].value)


def corrected(rows: Iterable[Comparison]) -> list[Comparison]:
    """A family is a benchmark's variants in one scope, or its pairs of models on one variant."""

    def family(row: Comparison) -> tuple[str, str, str]:
        return row.benchmark, row.scope, row.variant if row.is_between_models else ""

    return [
        replace(row, p_adjusted=p)
        for own in group_by(rows, family).values()
        for row, p in zip(own, holm([row.p for row in own]), strict=True)
    ]
