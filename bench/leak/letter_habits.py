"""The test of option order, on honest models that were written to fool it.

Each is lost on some questions, and on up to 50 points more of those published with a letter that
it guesses when lost. Of the rest it knows half, and is unsure of the others.
"""

from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

import numpy as np

from vlb.scoring.leaks.decks import Question, dealings_of

RUNS, LEVEL, UNSURE = 500, 0.05, 0.5
MORE_OFTEN = (0.125, 0.25, 0.5)


class Layout(NamedTuple):
    questions: int
    options: int
    subsets: int


LAYOUTS = [
    Layout(500, 4, 1),
    Layout(500, 4, 6),
    Layout(2000, 4, 6),
    Layout(500, 3, 6),
    Layout(500, 2, 6),
    Layout(500, 4, 30),
    Layout(2000, 4, 60),
]


def only(letters, options):
    return np.eye(options)[letters]


# A liking is from 0 to 1 for each letter, of shape (options,) or (questions, options).
def first_letter(subsets, options, random):
    return only(0, options)


def last_letter(subsets, options, random):
    return only(-1, options)


def first_half(subsets, options, random):
    return np.arange(options) < options / 2


def all_but_the_last(subsets, options, random):
    return 1 - only(-1, options)


def earlier_letters(subsets, options, random):
    return np.linspace(1, 0, options)


def commonest_of_subset(subsets, options, random):
    return only(subsets % options, options)


def letter_of_topic(subsets, options, random):
    return only(random.integers(options, size=len(subsets)), options)


def no_letter(subsets, options, random):
    return np.zeros(options)


class Habit(NamedTuple):
    when_lost: Callable
    when_unsure: Callable = no_letter
    lost: float = 0.27


HABITS = {
    "Guesses A": Habit(first_letter),
    "Guesses the first half": Habit(first_half),
    "Never favours the last letter": Habit(all_but_the_last),
    "Likes each letter less than the one before": Habit(earlier_letters),
    "Guesses each subset's commonest letter": Habit(commonest_of_subset),
    "The same, and is otherwise seldom lost": Habit(commonest_of_subset, lost=0.125),
    "Guesses A when lost, the last letter when unsure": Habit(first_letter, last_letter),
    "Has a letter for each unnamed topic": Habit(letter_of_topic),
}


def benchmark(layout, random):
    """With several subsets, each has a letter that is right 15 points more often than evenly."""
    subsets = np.arange(layout.questions) % layout.subsets
    commonest = 1 / layout.options + 0.15 * (layout.subsets > 1)
    shares = [commonest, *[(1 - commonest) / (layout.options - 1)] * (layout.options - 1)]
    offsets = random.choice(layout.options, layout.questions, p=shares)
    return subsets, (subsets + offsets) % layout.options


def honest_replies(when_lost, when_unsure, lost, published, more_often, random):
    def happens(chance, liking):
        return (random.random(size) < chance + more_often * liking[range(size), published])[:, None]

    size, options = shape = when_lost.shape
    guesses = 0.6 * when_lost / when_lost.sum(axis=1, keepdims=True) + 0.4 / options
    hunches = random.random(shape) < 0.5 + 0.4 * when_unsure
    otherwise = np.where(happens(UNSURE, when_unsure), hunches, True)
    return np.where(happens(lost, when_lost), random.random(shape) < guesses, otherwise)


def is_flagged(layout, habit, more_often, leaked, random):
    """By the normal curve, as dealing would take hours."""
    subsets, published = benchmark(layout, random)
    shape = layout.questions, layout.options
    likings = (
        np.broadcast_to(liking(subsets, layout.options, random), shape)
        for liking in (habit.when_lost, habit.when_unsure)
    )
    is_right = honest_replies(*likings, habit.lost, published, more_often, random)
    learnt = random.random(layout.questions) < leaked
    is_right[learnt] = only(published[learnt], layout.options)
    rows = zip(subsets.tolist(), published.tolist(), is_right.astype(float).tolist(), strict=True)
    questions = [Question(str(subset), letter, row, int(sum(row))) for subset, letter, row in rows]
    return all(dealing.stands_out(LEVEL) for dealing in dealings_of(questions))


def rate(layout, habit, more_often=0, leaked=0):
    random = np.random.default_rng(0)
    return fmean(is_flagged(layout, habit, more_often, leaked, random) for _ in range(RUNS))


def print_row(title, rates):
    print(f"| {title} | {' | '.join(f'{each:.0%}' for each in rates)} |", flush=True)


def print_all():
    print("| Questions, options, subsets |", *(f"{q}, {o}, {s} |" for q, o, s in LAYOUTS))
    for name, habit in HABITS.items():
        print_row(name, (max(rate(x, habit, more) for more in MORE_OFTEN) for x in LAYOUTS))
    for leaked in (0.1, 0.3):
        found = (rate(layout, HABITS["Guesses A"], leaked=leaked) for layout in LAYOUTS)
        print_row(f"Guesses A, and learnt the letters of {leaked:.0%}", found)
