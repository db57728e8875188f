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
    by_image: dict[str, list[int]] = field(default_factory=dict)
    """The number of pairs, of right shams, and of right counterfactuals."""

    def add(self, image: str, sham_is_right: bool, counterfactual_is_right: bool) -> None:
        counts = self.by_image.setdefault(image, [0, 0, 0])
        for place, value in enumerate((1, sham_is_right, counterfactual_is_right)):
            counts[place] += value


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
    testable = [
        kind
        for kind in kinds
        if min(len(side[kind].by_image) for side in (suspect, control)) >= FEWEST_IMAGES
    ]
    for edit, used in [(COMBINED, testable or kinds), *((kind, [kind]) for kind in kinds)]:
        tables = [_table([side[kind] for kind in used]) for side in (suspect, control)]
        can_test = bool(used) and set(used) <= set(testable)
        found = _test(tables[0], tables[1], resamples) if can_test else (None, None, None, None)
        possible = [sum(side[kind].possible for kind in used) for side in (suspect, control)]
        own, other = map(_described, tables, possible)
        cells: list[Any] = [*names, edit, "" if can_test else TOO_FEW, *found, None, *own, *other]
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


def _table(kinds: Sequence[Pairs]) -> Array:
    """Images by kinds by the three counts."""
    images = sorted({image for pairs in kinds for image in pairs.by_image})
    rows = [[pairs.by_image.get(image, (0, 0, 0)) for pairs in kinds] for image in images]
    return np.array(rows, dtype=np.float64).reshape(len(images), len(kinds), 3)


def _described(table: Array, possible: int) -> tuple[float | None, float | None, float | None, int]:
    totals = table.sum(axis=0)
    made = totals[totals[:, 0] > 0]
    accuracies = (made[:, 1:] / made[:, :1]).mean(axis=0).tolist() if len(made) else [None, None]
    acceptance = float(totals[:, 0].sum() / possible) if possible else None
    return accuracies[0], accuracies[1], acceptance, len(table)


def _gap(members: Array, table: Array) -> tuple[Array, Array]:
    """Sham minus counterfactual accuracy, and its variance, for each row's choice of images.

    Kinds weigh the same. A liking for yes widens the gap of `erase` and narrows that of `add`,
    so it cancels.
    """
    sizes, gaps = table[..., 0], table[..., 1] - table[..., 2]
    totals = np.maximum(members @ sizes, 1)[:, None]
    means = (members @ gaps)[:, None] / totals
    influence = ((gaps - means * sizes) / totals).mean(axis=2)
    count = members.sum(axis=1)
    return means[:, 0].mean(axis=1), (members * influence**2).sum(axis=1) * count / (count - 1)


def _test(suspect: Array, control: Array, resamples: int) -> tuple[float, float, float, float]:
    """The statistic, its one-sided bounds, and p from dealing the images out afresh."""
    table = np.concatenate([suspect, control])
    actual = (np.arange(len(table)) < len(suspect)).astype(np.float64)

    def contrast(members: Array) -> tuple[Array, Array]:
        (own, own_variance), (other, variance) = _gap(members, table), _gap(1 - members, table)
        return own - other, np.sqrt(own_variance + variance + 1e-12)

    statistic, error = (float(value[0]) for value in contrast(actual[None]))
    random, as_extreme = np.random.default_rng(0), 0
    at_once = max(1, _NUMBERS_AT_ONCE // table[..., 0].size)
    for done in range(0, resamples, at_once):
        dealt = random.permuted(np.tile(actual, (min(at_once, resamples - done), 1)), axis=1)
        # Dividing by the error keeps the test fair when one set is smaller or noisier.
        as_extreme += int((np.divide(*contrast(dealt)) >= statistic / error - 1e-9).sum())
    margin = quantile_t(LEVEL, min(len(suspect), len(control)) - 1) * error
    return statistic, statistic - margin, statistic + margin, (1 + as_extreme) / (1 + resamples)
