"""Finds the patch of an image's background that best continues a half-painted place.

Comparing every patch cell by cell would take most of a fill's time. But two quarters of patches
differ at least as much as their mean colours and their spreads do, which rules out nearly all.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from vlb.store.pixels import Bitmap

Floats = NDArray[Any]
Numbers = NDArray[np.intp]
CELLS = 8
"""Matching happens on a small copy of the image, in which a patch is this many cells wide."""
_QUARTER_CELLS = (CELLS // 2) ** 2
_BUSY_COST, _SIDEWAYS_COST, _UPRIGHT_COST, _REUSE_COST = 0.6, 900.0, 5000.0, 60.0
_LEAST_COST, _MOST_LUCK = 5, 1.35
# Well above what single precision can add to a cost, or take from it.
_ROUNDING = 0.1


def patch_means(small: Floats) -> Floats:
    """By each patch's top left cell."""
    return cv2.blur(small, (CELLS, CELLS), anchor=(0, 0))[: 1 - CELLS, : 1 - CELLS]


@dataclass(frozen=True)
class Emphasis:
    """How much each part of a target counts."""

    trust: Floats
    """8 by 8."""
    on_values: Floats
    """192: each colour of each cell."""
    on_traits: Floats
    """16: the least within each quarter."""


class Matcher:
    """A patch costs its difference from the target, plus surcharges, all times a random luck.

    The surcharges are for its distance, its busyness and its reuse. The patches that may be copied
    are numbered in reading order, and each is a row of 192 values.
    """

    def __init__(self, small: Floats, clean: Bitmap, random: np.random.Generator) -> None:
        """`small` is rows by columns by 3. `clean` has the patches that may be copied."""
        self._random, self._shape = random, clean.shape
        self._places = np.flatnonzero(clean)
        self._rows, self._columns = rows, columns = np.divmod(self._places, clean.shape[1])
        self._numbers = np.full(clean.shape, -1)
        self._numbers[rows, columns] = np.arange(len(rows))
        windows = sliding_window_view(small.reshape(len(small), -1), (CELLS, 3 * CELLS))
        self._patches = windows[rows, 3 * columns].reshape(len(rows), -1)

        halves = np.eye(2, dtype=np.float32).repeat(CELLS // 2, axis=0)
        quarter_of_cell = np.kron(halves, halves)
        self._cells_of_quarter = np.array([np.flatnonzero(cells) for cells in quarter_of_cell.T])
        self._mean_of_value = np.kron(quarter_of_cell, np.eye(3, dtype=np.float32))
        self._to_means = self._mean_of_value / _QUARTER_CELLS
        self._to_variances = quarter_of_cell.repeat(3, axis=0) / _QUARTER_CELLS

        # Busy patches tend to hold things that nobody annotated, so they cost more.
        variances = patch_means(small**2)[rows, columns] - patch_means(small)[rows, columns] ** 2
        busyness = _BUSY_COST * variances.mean(axis=1)
        traits = self._traits(self._patches).T
        # Squared gaps are multiplied out, so that one product gives a cost for every patch.
        squares = (traits[:12] ** 2).reshape(4, 3, -1).sum(axis=1) + traits[12:] ** 2
        self._trait_terms = np.array([*-2 * traits, *squares])
        self._surcharge_terms = np.array([rows, columns, rows**2, columns**2, busyness], np.float32)
        self._cost = self._surcharge_terms[-1]
        self._upright = _UPRIGHT_COST / max(clean.shape) ** 2
        self._sideways = _SIDEWAYS_COST / max(clean.shape) ** 2

    def _traits(self, values: Floats) -> Floats:
        """The quarters' mean colours and their spreads: 16 numbers for each 192."""
        means = values.dot(self._to_means)
        deviations = means.dot(self._mean_of_value.T)
        deviations -= values
        deviations *= deviations
        return np.concatenate([means, np.sqrt(deviations.dot(self._to_variances))], axis=-1)

    def emphasis(self, trust: Floats) -> Emphasis:
        shares = trust.ravel() ** 2
        shares /= 3 * shares.sum()
        least = shares[self._cells_of_quarter].min(axis=1) * _QUARTER_CELLS
        return Emphasis(trust, shares.repeat(3), np.concatenate([least.repeat(3), least]))

    def take(self, target: Floats, emphasis: Emphasis, at: tuple[float, float]) -> tuple[int, int]:
        """The cell at which the best patch starts. `target`, 8 by 8 by 3, starts at `at`."""
        best = self._best(target, emphasis, *at)
        y, x = self._rows.item(best), self._columns.item(best)
        neighbours = self._numbers[max(0, y - 2) : y + 3, max(0, x - 2) : x + 3].ravel()
        self._cost[neighbours[neighbours >= 0]] += _REUSE_COST
        return y, x

    def _best(self, target: Floats, emphasis: Emphasis, row: float, column: float) -> int:
        values, upright, sideways = target.ravel(), self._upright, self._sideways
        traits = self._traits(values)
        weighted = emphasis.on_traits * traits
        rates = np.array(
            [-2 * upright * row, -2 * sideways * column, upright, sideways, 1], dtype=np.float32
        )
        surcharges = rates.dot(self._surcharge_terms)
        surcharges += upright * row**2 + sideways * column**2 + _LEAST_COST

        def costs_of(numbers: Any) -> Any:
            gaps = self._patches.take(numbers, axis=0)
            gaps -= values
            gaps *= gaps
            return gaps.dot(emphasis.on_values) + surcharges[numbers]

        # Only a patch whose floor is below the favourite's cost can beat it, luck included.
        floors = np.concatenate([weighted, emphasis.on_traits[12:]]).dot(self._trait_terms)
        floors += surcharges
        floors += float(weighted.dot(traits)) - _ROUNDING
        favourite = floors.argmin()
        to_beat = float(costs_of(favourite)) + _ROUNDING
        (numbers,) = (floors <= to_beat * _MOST_LUCK).nonzero()
        luck = self._luck(self._places[numbers])
        (left,) = (
            floors[numbers] * luck <= to_beat * luck[numbers.searchsorted(favourite)]
        ).nonzero()
        if len(left) == 1:
            return int(favourite)
        numbers, luck = numbers[left], luck[left]
        costs = costs_of(numbers) * luck
        (tied,) = (costs <= costs[costs.argmin()] + _ROUNDING).nonzero()
        if len(tied) == 1:
            return int(numbers[tied[0]])
        costs = self._settled_costs(numbers[tied], target, emphasis.trust, row, column) * luck[tied]
        return int(numbers[tied[costs.argmin()]])

    def _luck(self, places: Numbers) -> Floats:
        """Every place has its own draw, in reading order. Those before and after are skipped."""
        first, end = places.item(0), places.item(-1) + 1
        stream: Any = self._random.bit_generator
        stream.advance(first)
        draws = self._random.random(end - first)[places - first]
        stream.advance(self._numbers.size - end)
        return 1 + (_MOST_LUCK - 1) * draws

    def _settled_costs(
        self, numbers: Numbers, target: Floats, trust: Floats, row: float, column: float
    ) -> Floats:
        """For near ties, since products round differently with each linear algebra library."""
        side_by_side = np.hstack(list(self._patches[numbers].reshape(-1, *target.shape)))
        errors = cv2.matchTemplate(side_by_side, target, cv2.TM_SQDIFF, mask=trust)[0, ::CELLS]
        down = (self._rows[numbers] - row) / max(self._shape)
        across = (self._columns[numbers] - column) / max(self._shape)
        costs = np.maximum(errors, 0) / (3 * (trust**2).sum()) + self._cost[numbers]
        costs += _UPRIGHT_COST * down**2 + _SIDEWAYS_COST * across**2
        return np.asarray(costs + _LEAST_COST)
