"""Among which questions the test of option order deals the letters."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from vlb.grouping import group_by
from vlb.scoring.leaks.dealing import Dealing, Deck
from vlb.scoring.leaks.letter_habits import Parts, without_habits

_BANDS_OF_PROBABILITY = 20


class Question(NamedTuple):
    subset: str
    published: int
    """The number of the answer's published letter."""
    scores: Sequence[float]
    """From 0 to 1, with the answer at each letter."""
    times_right: int

    @property
    def difficulty(self) -> tuple[int, int]:
        """It does not depend on which rotation was published."""
        return self.times_right, int(_BANDS_OF_PROBABILITY * sum(self.scores) / len(self.scores))


class Dealings(NamedTuple):
    """A model guesses its favourite letters on hard questions, whose answers may happen to have
    them. So the published order must stand out in all of these.
    """

    by_subset: Dealing
    by_subset_and_difficulty: Dealing
    by_difficulty: Dealing
    without_habit_of_subset: Parts
    without_habit_of_difficulty: Parts


def dealings_of(questions: Sequence[Question], allowance: float = 0) -> Dealings:
    by_subset = _decks(questions, lambda question: question.subset)
    by_difficulty = _decks(questions, lambda question: question.difficulty)
    ungrouped = _decks(questions, lambda _: None)
    # A few replies measure difficulty roughly, so it may explain as much again as it seems to.
    explained = max(0, Dealing(by_difficulty).expected - Dealing(ungrouped).expected)
    return Dealings(
        Dealing(by_subset, allowance),
        Dealing(_decks(questions, lambda q: (q.subset, q.difficulty)), allowance),
        Dealing(by_difficulty, allowance + explained),
        without_habits(by_subset, allowance),
        without_habits(_decks(questions, lambda question: question.times_right), allowance),
    )


def _decks(questions: Sequence[Question], kind_of: Callable[[Question], Hashable]) -> list[Deck]:
    """Letters are dealt among questions of one kind and with as many options."""
    return [
        Deck(np.array([q.scores for q in alike]), np.array([q.published for q in alike]))
        for alike in group_by(questions, lambda q: (kind_of(q), len(q.scores))).values()
    ]
