"""The test of option order, on honest models that were written to fool it.

Each is lost on 27% of the questions, and on up to 77% of those published with a letter that it
guesses when lost. Otherwise it knows about half, and picks between two on the rest.
"""

from typing import NamedTuple

import numpy as np

from vlb.scoring.leaks.decks import Question, dealings_of

RUNS, LEVEL, KNOWS, ALWAYS_LOST = 500, 0.05, 0.47, 0.27
MORE_OFTEN_LOST = (0.125, 0.25, 0.5)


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


# Each gives the letters that the model likes, from 0 to 1, in the shape (questions, options).
HABITS = {
    "Guesses A": lambda subsets, options, _: only(0 * subsets, options),
    "Guesses the first half": lambda subsets, options, _: np.tile(
        np.arange(options) < options / 2, (len(subsets), 1)
    ),
    "Never guesses the last letter": lambda subsets, options, _: (
        1 - only(0 * subsets + options - 1, options)
    ),
    "Likes each letter less than the one before": lambda subsets, options, _: np.tile(
        np.linspace(1, 0, options), (len(subsets), 1)
    ),
    "Guesses each subset's commonest letter": lambda subsets, options, _: only(
        subsets % options, options
    ),
    "Has a letter for each unnamed topic": lambda subsets, options, random: only(
        random.integers(options, size=len(subsets)), options
    ),
}


def benchmark(layout, random):
    """With several subsets, each has a letter that is right 15 points more often than evenly."""
    subsets = np.arange(layout.questions) % layout.subsets
    commonest = 1 / layout.options + 0.15 * (layout.subsets > 1)
    shares = [commonest, *[(1 - commonest) / (layout.options - 1)] * (layout.options - 1)]
    offsets = random.choice(layout.options, layout.questions, p=shares)
    return subsets, (subsets + offsets) % layout.options


def honest_replies(liked, published, more_often_lost, random):
    size, options = liked.shape
    guesses = 0.6 * liked / liked.sum(axis=1, keepdims=True) + 0.4 / options
    is_lost = random.random(size) < ALWAYS_LOST + more_often_lost * liked[range(size), published]
    otherwise = (random.random(size) < KNOWS)[:, None] | (random.random(liked.shape) < 0.5)
    return np.where(is_lost[:, None], random.random(liked.shape) < guesses, otherwise)


def is_flagged(layout, habit, more_often_lost, leaked, random):
    """By the normal curve, as dealing would take hours."""
    subsets, published = benchmark(layout, random)
    liked = habit(subsets, layout.options, random)
    is_right = honest_replies(liked, published, more_often_lost, random)
    learnt = random.random(layout.questions) < leaked
    is_right[learnt] = only(published[learnt], layout.options)
    rows = zip(subsets.tolist(), published.tolist(), is_right.astype(float).tolist(), strict=True)
    questions = [Question(str(subset), letter, row, int(sum(row))) for subset, letter, row in rows]
    return all(dealing.stands_out(LEVEL) for dealing in dealings_of(questions))


def rate(layout, habit, more_often_lost=0, leaked=0):
    random = np.random.default_rng(0)
    runs = (is_flagged(layout, habit, more_often_lost, leaked, random) for _ in range(RUNS))
    return sum(runs) / RUNS


def print_row(title, rates):
    print(f"| {title} | {' | '.join(f'{each:.0%}' for each in rates)} |", flush=True)


def print_all():
    print("| Questions, options, subsets |", *(f"{q}, {o}, {s} |" for q, o, s in LAYOUTS))
    for name, habit in HABITS.items():
        print_row(name, (max(rate(x, habit, more) for more in MORE_OFTEN_LOST) for x in LAYOUTS))
    for leaked in (0.1, 0.3):
        found = (rate(layout, HABITS["Guesses A"], leaked=leaked) for layout in LAYOUTS)
        print_row(f"Guesses A, and learnt the letters of {leaked:.0%}", found)
