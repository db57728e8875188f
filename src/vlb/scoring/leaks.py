"""The leak test: does a model cling to a benchmark's old answers more than to a control's?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vlb.grouping import group_by
from vlb.scoring.estimates import LEVEL, quantile_t
from vlb.scoring.paired import holm, is_significant

EVIDENCE, NO_EVIDENCE, TOO_FEW = "evidence of leakage", "no evidence", "too few images"
COMBINED = "all"
FEWEST_IMAGES = 20
RESAMPLES = 9999
_NUMBERS_AT_ONCE = 2_000_000
Array = NDArray[Any]


@dataclass
class Pairs:
    """One model's results on one kind of counterfactual, over all seeds."""

    possible: int = 0
    """The questions whose answer this kind of edit could reverse."""
    by_image: dict[str, dict[str, list[int]]] = field(default_factory=dict)
    """For each stratum: the number of pairs, of right shams, and of right counterfactuals."""

    def add(
        self, image: str, sham_is_right: bool, counterfactual_is_right: bool, stratum: str = ""
    ) -> None:
        """The two sets are compared only within strata."""
        counts = self.by_image.setdefault(image, {}).setdefault(stratum, [0, 0, 0])
        for place, value in enumerate((1, sham_is_right, counterfactual_is_right)):
            counts[place] += value

    @property
    def strata(self) -> set[str]:
        return {stratum for own in self.by_image.values() for stratum in own}


Evidence = Mapping[str, Pairs]
"""By recipe."""


@dataclass(frozen=True)
class LeakRow:
    model: str
    suspect: str
    control: str
    edit: str
    verdict: str
    statistic: float | None
    ci_low: float | None
    ci_high: float | None
    p: float | None
    p_adjusted: float | None
    suspect_sham: float | None
    suspect_counterfactual: float | None
    suspect_acceptance: float | None
    suspect_images: int
    control_sham: float | None
    control_counterfactual: float | None
    control_acceptance: float | None
    control_images: int


def leak_rows(
    names: tuple[str, str, str], suspect: Evidence, control: Evidence, resamples: int = RESAMPLES
) -> Iterator[LeakRow]:
    """`names` are the model, the suspect and the control. The first row holds the verdict."""
    kinds = [k for k in suspect if k in control and (suspect[k].possible or control[k].possible)]
    shared = {kind: suspect[kind].strata & control[kind].strata for kind in kinds}

    def images(pairs: Pairs, kind: str) -> int:
        return sum(not shared[kind].isdisjoint(own) for own in pairs.by_image.values())

    testable = [
        k for k in kinds if min(images(s[k], k) for s in (suspect, control)) >= FEWEST_IMAGES
    ]
    for edit, used in [(COMBINED, testable or kinds), *((kind, [kind]) for kind in kinds)]:
        columns = [(k, s) for k in used for s in sorted(suspect[k].strata | control[k].strata)]
        alike = np.array([[k == other for k, _ in columns] for other, _ in columns], np.float64)
        own, other = (_table(side, columns) for side in (suspect, control))
        can_test = bool(used) and set(used) <= set(testable)
        found = _test(own, other, alike, resamples) if can_test else (None, None, None, None)
        weights = _weights(own[..., 0].sum(axis=0), other[..., 0].sum(axis=0), alike)
        cells: list[Any] = [*names, edit, "" if can_test else TOO_FEW, *found, None]
        for table, side in ((own, suspect), (other, control)):
            cells += _described(table, weights, sum(side[kind].possible for kind in used))
        yield LeakRow(*cells)


def with_verdicts(rows: Sequence[LeakRow]) -> list[LeakRow]:
    """Corrected for the number of models in each test. Single edits only explain the verdict."""
    adjusted = {}
    combined = (row for row in rows if row.edit == COMBINED)
    for own in group_by(combined, lambda row: (row.suspect, row.control)).values():
        for row, p in zip(own, holm([row.p for row in own]), strict=True):
            verdict = row.verdict or (EVIDENCE if is_significant(p) else NO_EVIDENCE)
            adjusted[row] = replace(row, p_adjusted=p, verdict=verdict)
    return [adjusted.get(row, row) for row in rows]


def _table(side: Evidence, columns: Sequence[tuple[str, str]]) -> Array:
    """Images by columns by the three counts. A column is a kind of edit and a stratum."""
    images = sorted({image for kind in dict(columns) for image in side[kind].by_image})
    rows = [[side[k].by_image.get(i, {}).get(s, (0, 0, 0)) for k, s in columns] for i in images]
    return np.array(rows, dtype=np.float64).reshape(len(images), len(columns), 3)


def _weights(sizes: Array, other_sizes: Array, alike: Array) -> Array:
    """Each column's, the same in both sets. `alike` marks the columns of one kind.

    Kinds weigh the same: a liking for yes widens the gap of `erase` and narrows that of `add`, so
    it cancels. A kind's strata weigh by their precision, as in Cochran's test.
    """
    precision = sizes * other_sizes / np.maximum(sizes + other_sizes, 1)
    within = precision / np.maximum(precision @ alike, 1e-12)
    return np.asarray(within / np.maximum(within.sum(axis=-1, keepdims=True), 1e-12))


def _described(table: Array, weights: Array, possible: int) -> list[float | None]:
    totals = table.sum(axis=0)
    shares = totals[:, 1:] / np.maximum(totals[:, :1], 1)
    accuracies = (weights @ shares).tolist() if weights.any() else [None, None]
    return [*accuracies, float(totals[:, 0].sum() / possible) if possible else None, len(table)]


def _gap(members: Array, table: Array, weights: Array) -> tuple[Array, Array]:
    """Sham minus counterfactual accuracy, and its variance, for each row's choice of images."""
    sizes, gaps = table[..., 0], table[..., 1] - table[..., 2]
    totals = np.maximum(members @ sizes, 1)
    means, scale = members @ gaps / totals, weights / totals
    influence, count = scale @ gaps.T - (scale * means) @ sizes.T, members.sum(axis=1)
    return (weights * means).sum(axis=1), (members * influence**2).sum(axis=1) * count / (count - 1)


def _test(
    suspect: Array, control: Array, alike: Array, resamples: int
) -> tuple[float, float, float, float]:
    """The statistic, its one-sided bounds, and p from dealing the images out afresh."""
    table = np.concatenate([suspect, control])
    actual = (np.arange(len(table)) < len(suspect)).astype(np.float64)

    def contrast(members: Array) -> tuple[Array, Array]:
        weights = _weights(members @ table[..., 0], (1 - members) @ table[..., 0], alike)
        own, own_variance = _gap(members, table, weights)
        other, variance = _gap(1 - members, table, weights)
        return own - other, np.sqrt(own_variance + variance + 1e-12)

    statistic, error = (float(value[0]) for value in contrast(actual[None]))
    random, as_extreme = np.random.default_rng(0), 0
    at_once = max(1, _NUMBERS_AT_ONCE // len(table))
    for done in range(0, resamples, at_once):
        dealt = random.permuted(np.tile(actual, (min(at_once, resamples - done), 1)), axis=1)
        # Dividing by the error keeps the test fair when one set is smaller or noisier.
        as_extreme += int((np.divide(*contrast(dealt)) >= statistic / error - 1e-9).sum())
    margin = quantile_t(LEVEL, min(len(suspect), len(control)) - 1) * error
    return statistic, statistic - margin, statistic + margin, (1 + as_extreme) / (1 + resamples)
