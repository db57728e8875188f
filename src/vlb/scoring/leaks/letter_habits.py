"""Takes out of a deck what a liking for some letters could have earned.

A model leans on its habit more on some questions than on others, and those may happen to be
published with the letters that it likes. Dealing cancels only the average habit.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vlb.scoring.leaks.dealing import DEALS, CoinDeck, Dealing, Deck

_MARGIN = 1.2
"""The habit is estimated from these same replies, so taking it out just once would leave some."""


@dataclass(frozen=True)
class AnyPart:
    """A lead in any part counts. The parts share the level by their numbers of questions."""

    parts: Sequence[Dealing]

    def p(self, deals: int = DEALS, seed: int = 0) -> float:
        return min(1.0, *(part.p(deals, seed) / self._share_of(part) for part in self.parts))

    def stands_out(self, level: float) -> bool:
        return any(part.stands_out(level * self._share_of(part)) for part in self.parts)

    def _share_of(self, part: Dealing) -> float:
        return part.questions / sum(each.questions for each in self.parts)


def without_habits(decks: Sequence[Deck], allowance: float) -> AnyPart:
    """With two options a habit counts against a leak, so those are kept apart from the rest."""
    with_two = [_against_the_habit(deck) for deck in decks if deck.options == 2]
    with_more = [_beside_the_habit(deck) for deck in decks if deck.options > 2]
    # About half of any real lead goes with the habit.
    return AnyPart([Dealing(part, allowance / 2) for part in (with_two, with_more) if part])


def _beside_the_habit(deck: Deck) -> Deck:
    """Each question loses the multiple of the deck's habit that best fits its own scores."""
    by_letter = deck.scores - deck.scores.mean(axis=1, keepdims=True)
    habit = by_letter.mean(axis=0)
    if np.allclose(habit, 0):
        return deck
    strengths = by_letter @ habit / (habit @ habit)
    return Deck(deck.scores - _MARGIN * np.outer(strengths, habit), deck.published)


def _against_the_habit(deck: Deck) -> Deck:
    """With two options nothing is beside it. So only a lead against it counts."""
    less_liked = deck.scores.mean(axis=0).argmin()
    counts = deck.published == less_liked
    return CoinDeck(deck.scores * counts[:, None], deck.published)
