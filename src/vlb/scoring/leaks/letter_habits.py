"""Takes out of a deck what a liking for some letters could have earned.

A model leans on its habit more on some questions than on others, and those may happen to be
published with the letters that it likes. Dealing cancels only the average habit.
"""

from collections.abc import Sequence

import numpy as np

from vlb.scoring.leaks.dealing import CoinDeck, Deck

_MARGIN = 1.2
"""The habit is estimated from these same replies, so taking it out just once would leave some."""
_MOSTLY = 2 / 3


def without_habits(decks: Sequence[Deck]) -> list[Deck]:
    """With two options the habit counts against a leak, so they are used only if most have two."""
    with_two = [deck for deck in decks if deck.options == 2]
    if _questions_in(with_two) > _MOSTLY * _questions_in(decks):
        return [_against_the_habit(deck) for deck in with_two]
    return [_beside_the_habit(deck) for deck in decks if deck.options > 2]


def _questions_in(decks: Sequence[Deck]) -> int:
    return sum(len(deck.published) for deck in decks)


def _beside_the_habit(deck: Deck) -> Deck:
    """Each question loses the multiple of the deck's habit that best fits its own scores."""
    by_letter = deck.scores - deck.scores.mean(axis=1, keepdims=True)
    habit = by_letter.mean(axis=0)
    if np.allclose(habit, 0):
        return deck
    strengths = by_letter @ habit / (habit @ habit)
    return Deck(deck.scores - _MARGIN * np.outer(strengths, habit), deck.published)


def _against_the_habit(deck: Deck) -> Deck:
    """With two options nothing is beside it. Only being right against it shows memory."""
    less_liked = deck.scores.mean(axis=0).argmin()
    counts = deck.published == less_liked
    return CoinDeck(deck.scores * counts[:, None], deck.published)
