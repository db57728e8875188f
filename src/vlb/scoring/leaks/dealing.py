"""The arithmetic of the test of option order.

A model's score on a question is known for every letter that the answer could have had. If the
published letters mean nothing to it, dealing them out anew among like questions changes its total
only by chance, however hard each question is and whichever letter the model favours.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from vlb.scoring.leaks.rows import LEAK_SIZES

Array = NDArray[Any]
DEALS = 19_999
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Deck:
    """Questions among which the letters are dealt. They have as many options."""

    scores: Array
    """Of shape (questions, options): with the answer at each letter."""
    published: Array
    """Of shape (questions,): the number of the answer's published letter."""

    @property
    def options(self) -> int:
        return int(self.scores.shape[1])

    @cached_property
    def letter_shares(self) -> Array:
        return np.bincount(self.published, minlength=self.options) / len(self.published)

    @property
    def observed(self) -> Array:
        """Of shape (questions,), as are the next two."""
        return np.asarray(self.scores[np.arange(len(self.published)), self.published])

    @property
    def expected(self) -> Array:
        return np.asarray(self.scores @ self.letter_shares)

    @property
    def chance_of_moving(self) -> Array:
        return np.asarray(1 - self.letter_shares[self.published])

    @property
    def variance(self) -> float:
        """Of the total over all deals (Hoeffding, 1951)."""
        centred = self.scores - self.expected[:, None]
        centred = centred - centred.mean(axis=0)
        size = len(self.published)
        return float((centred**2 @ self.letter_shares).sum() * size / max(size - 1, 1))

    def dealt_totals(self, deals: int, random: np.random.Generator) -> Array:
        """Of shape (deals,)."""
        questions, step = np.arange(len(self.published)), _CELLS_AT_ONCE // len(self.published) + 1
        totals = []
        for start in range(0, deals, step):
            letters = np.tile(self.published, (min(step, deals - start), 1))
            totals.append(self.scores[questions, self._dealt(letters, random)].sum(axis=1))
        return np.concatenate(totals)

    def _dealt(self, letters: Array, random: np.random.Generator) -> Array:
        """Both are of shape (deals, questions)."""
        return random.permuted(letters, axis=1)


class CoinDeck(Deck):
    """Each question's letter is drawn by itself, and all are equally likely."""

    @cached_property
    def letter_shares(self) -> Array:
        return np.full(self.options, 1 / self.options)

    @property
    def variance(self) -> float:
        return float(self.scores.var(axis=1).sum())

    def _dealt(self, letters: Array, random: np.random.Generator) -> Array:
        return random.integers(self.options, size=letters.shape)


@dataclass(frozen=True)
class Dealing:
    decks: Sequence[Deck]
    allowance: float = 0
    """How much better the published order may be, on average, before it counts."""

    @property
    def questions(self) -> int:
        return sum(len(deck.published) for deck in self.decks)

    @property
    def observed(self) -> float:
        return float(sum(deck.observed.sum() for deck in self.decks) / self.questions)

    @property
    def expected(self) -> float:
        return float(sum(deck.expected.sum() for deck in self.decks) / self.questions)

    @property
    def deviation(self) -> float:
        return float(np.sqrt(sum(deck.variance for deck in self.decks)) / self.questions)

    def p(self, deals: int = DEALS, seed: int = 0) -> float:
        """The published deal counts as one, so p is valid for any number of them."""
        random = np.random.default_rng(seed)
        totals = np.sum([deck.dealt_totals(deals, random) for deck in self.decks], axis=0)
        as_good = np.count_nonzero(
            totals >= (self.observed - self.allowance) * self.questions - 1e-9
        )
        return float((1 + as_good) / (1 + deals))

    @property
    def rough_p(self) -> float:
        """By the normal curve. That is quicker than dealing."""
        lead = self.observed - self.expected - self.allowance - 0.5 / self.questions
        deviation = self.deviation
        return float(ndtr(-lead / deviation) if deviation else lead <= 0)

    def stands_out(self, level: float) -> bool:
        return self.rough_p <= level

    def smallest_leak(self, level: float, power: float) -> float | None:
        """The share, learnt with its letters, that is found so often. None if none is."""
        moving = np.concatenate([deck.chance_of_moving for deck in self.decks])
        honest = (1 - LEAK_SIZES) * (self.deviation * self.questions) ** 2
        memorised = LEAK_SIZES * (moving * (1 - moving)).sum()
        # Half a question allows for the total's being a count.
        needed = ndtri(1 - level) * np.sqrt(honest + memorised) + 0.5
        needed += self.allowance * self.questions
        # Which questions were memorised is a matter of chance too.
        spread = np.sqrt(honest + memorised * (1 - LEAK_SIZES))
        enough = LEAK_SIZES[LEAK_SIZES * moving.sum() >= needed + ndtri(power) * spread]
        return float(enough[0]) if len(enough) else None
