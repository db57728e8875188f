"""How large a leak the test of option order would find."""

from collections.abc import Iterator, Sequence

import numpy as np

from vlb.grouping import group_by
from vlb.scoring.leaks.decks import Question, dealings_of
from vlb.scoring.leaks.rows import LEAK_SIZES
from vlb.scoring.paired import POWER

TRIALS = 50
_STEP = 1.15


def smallest_leak(questions: Sequence[Question], level: float, trials: int) -> float | None:
    """The share, learnt with its letters, that is found four times in five. None if none is.

    The formula knows only the first deal. The others give up power to spare honest models, so
    the share is raised until leaks planted in these replies show.
    """
    dealings, random = dealings_of(questions), np.random.default_rng(0)
    # Any of the deals may miss a leak, so each gets its part of the misses.
    share = dealings.by_subset.smallest_leak(level, 1 - (1 - POWER) / len(dealings))
    while share is not None:
        planted = (list(_with_leak(questions, share, random)) for _ in range(trials))
        found = sum(all(deal.stands_out(level) for deal in dealings_of(each)) for each in planted)
        if found >= POWER * trials:
            return share
        share = float(LEAK_SIZES[min(1, share * _STEP) <= LEAK_SIZES][0]) if share < 1 else None
    return None


def _with_leak(
    questions: Sequence[Question], share: float, random: np.random.Generator
) -> Iterator[Question]:
    """The letters are dealt anew first, so that no real leak helps the planted one."""
    for alike in group_by(questions, lambda q: (q.subset, len(q.scores))).values():
        letters = random.permutation([question.published for question in alike]).tolist()
        for question, letter in zip(alike, letters, strict=True):
            if random.random() < share:
                only_there = [float(n == letter) for n in range(len(question.scores))]
                yield Question(question.subset, letter, only_there, times_right=1)
            else:
                yield question._replace(published=letter)
