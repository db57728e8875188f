"""Among which questions the test of option order deals the letters."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from vlb.grouping import group_by
from vlb.scoring.leaks.dealing import Dealing, Deck
from vlb.scoring.leaks.letter_habits import without_habits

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


def dealings_of(questions: Sequence[Question], allowance: float = 0) -> list[Dealing]:
    """By subset, by difficulty within a subset, and twice without the model's habit.

    A model guesses its favourite letters on hard questions, whose answers may happen to have them.
    So the published order must stand out in all four.
    """
    by_subset = _decks(questions, lambda question: question.subset)
    by_times_right = _decks(questions, lambda question: question.times_right)
    return [
        Dealing(by_subset, allowance),
        Dealing(_decks(questions, lambda q: (q.subset, q.difficulty)), allowance),
        # About half of any real lead goes with the habit.
        Dealing(without_habits(by_subset), allowance / 2),
        Dealing(without_habits(by_times_right), allowance / 2),
    ]


def _decks(questions: Sequence[Question], kind_of: Callable[[Question], Hashable]) -> list[Deck]:
    """Letters are dealt among questions of one kind and with as many options."""
    return [
        Deck(np.array([q.scores for q in alike]), np.array([q.published for q in alike]))
        for alike in group_by(questions, lambda q: (kind_of(q), len(q.scores))).values()
    ]
