"""Takes out of a deck what a liking for some letters could have earned.

A model leans on its habit more on some questions than on others, and those may happen to be
published with the letters that it likes. Dealing cancels only the average habit.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, chdtri

from vlb.scoring.leaks.dealing import DEALS, CoinDeck, Dealing, Deck

_MARGIN = 1.2
"""The habit is estimated from these same replies, so taking it out just once would leave some."""
_MOST_UNEVEN = 3
"""With two options: how many times as often it may lean on its habit where that is rewarded."""


@dataclass(frozen=True)
class Parts:
    """One or two dealings of different questions. A strong lead in either is enough."""

    parts: Sequence[Dealing]

    def p(self, deals: int = DEALS, seed: int = 0) -> float:
        return self._combined([part.p(deals, seed) for part in self.parts])

    def stands_out(self, level: float) -> bool:
        return self._combined([part.rough_p for part in self.parts]) <= level

    def _combined(self, ps: Sequence[float]) -> float:
        """By Lancaster's weighting of Fisher's method, so that a stray question costs little."""
        if len(ps) == 1:
            return ps[0]
        sizes = np.array([part.questions for part in self.parts])
        freedom = 2 * len(ps) * sizes / sizes.sum()
        return float(chdtrc(freedom.sum(), chdtri(freedom, ps).sum()))


def without_habits(decks: Sequence[Deck], allowance: float) -> Parts:
    """With two options a habit counts against a leak, so those are kept apart from the rest."""
    with_two = [_against_the_habit(deck) for deck in decks if deck.options == 2]
    with_more = [_beside_the_habit(deck) for deck in decks if deck.options > 2]
    # About half of any real lead goes with the habit.
    return Parts([Dealing(part, allowance / 2) for part in (with_two, with_more) if part])


def _beside_the_habit(deck: Deck) -> Deck:
    """Each question loses the multiple of the deck's habit that best fits its own scores."""
    by_letter = deck.scores - deck.scores.mean(axis=1, keepdims=True)
    habit = by_letter.mean(axis=0)
    if np.allclose(habit, 0):
        return deck
    strengths = by_letter @ habit / (habit @ habit)
    return Deck(deck.scores - _MARGIN * np.outer(strengths, habit), deck.published)


def _against_the_habit(deck: Deck) -> Deck:
    """With two options nothing is beside it, so the questions that reward it weigh less."""
    is_against = deck.published == deck.scores.mean(axis=0).argmin()
    against_per_rewarding = is_against.sum() / max(1, (~is_against).sum())
    weights = np.where(is_against, 1, min(1, against_per_rewarding / _MOST_UNEVEN))
    return CoinDeck(deck.scores * weights[:, None], deck.published)
