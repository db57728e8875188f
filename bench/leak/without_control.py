"""False alarms of the tests that need no control, on simulated honest models."""

from itertools import product
from typing import NamedTuple

import numpy as np
from leak.grid import SKILLS

from vlb.bootstrap.leak_questions.natural_orders import in_arbitrary_order
from vlb.records import LETTERS, Sample, TextPart
from vlb.scoring.leaks.decks import Question, dealings_of
from vlb.scoring.leaks.exact import sign_flip_p
from vlb.scoring.leaks.order import FEWEST_QUESTIONS

SIZES, BENCHMARKS, MODELS_EACH, DEALS, OPTIONS = (25, 100, 500), 100, 10, 99, 4
TARGET = 0.065
FIRST_IS_FAVOURED = np.array([0.6, 0.4 / 3, 0.4 / 3, 0.4 / 3])


class Layout(NamedTuple):
    favoured: float = 0.25
    """How often the answer has its subset's commonest letter."""
    sorted_share: float = 0
    subsets: int = 1


LAYOUTS = {
    "shuffled": Layout(),
    "A is right 55% of the time": Layout(favoured=0.55),
    "5% sorted": Layout(sorted_share=0.05),
    "half sorted": Layout(sorted_share=0.5),
    "six subsets, each with a letter that is right 40% of the time": Layout(0.4, subsets=6),
}


class Kept(NamedTuple):
    """The questions that the test keeps."""

    published: np.ndarray
    subsets: np.ndarray
    is_sorted: np.ndarray
    """Of shape (questions, options): whether the list is sorted with the answer at each letter."""


def benchmark(size, layout, random):
    samples, others = [], (1 - layout.favoured) / (OPTIONS - 1)
    for number in range(size):
        subset = number % layout.subsets
        letter = (subset + random.choice(OPTIONS, p=[layout.favoured, *[others] * 3])) % OPTIONS
        options = ["".join(random.choice([*"bcdfgklmp"], 6)) for _ in range(OPTIONS)]
        samples.append(
            Sample(
                **dict.fromkeys(("id", "cluster", "unit"), str(number)),
                kind="choice",
                subset=str(subset),
                parts=[TextPart(text="?")],
                options=sorted(options) if random.random() < layout.sorted_share else options,
                answers=[LETTERS[letter]],
            )
        )
    kept = in_arbitrary_order(samples)
    published = np.array([LETTERS.index(sample.answers[0]) for sample in kept], dtype=int)
    is_sorted = np.zeros((len(kept), OPTIONS), bool)
    for row, sample, letter in zip(is_sorted, kept, published, strict=True):
        for turn in range(OPTIONS):
            order = sample.options[-turn:] + sample.options[:-turn]
            row[(letter + turn) % OPTIONS] = order == sorted(order)
    return Kept(published, np.array([int(sample.subset) for sample in kept], dtype=int), is_sorted)


def happens(chance, kept, random):
    """Once for each question, whatever the order."""
    return (random.random(len(kept.published)) < chance)[:, None]


def guesses(kept, random, habits=FIRST_IS_FAVOURED):
    """Whether each guess is right. By default the model says A three times in five."""
    return random.random(kept.is_sorted.shape) < habits


def keeps_its_reply(knows, kept, random):
    """It picks the same option in most orders, and otherwise guesses."""
    is_thrown = random.random(kept.is_sorted.shape) < 0.1
    steady = happens(knows + (1 - knows) / OPTIONS, kept, random)
    return np.where(is_thrown, guesses(kept, random), steady)


def guesses_again(knows, kept, random):
    return happens(knows, kept, random) | guesses(kept, random)


def answers_afresh(knows, kept, random):
    return (random.random(kept.is_sorted.shape) < knows) | guesses(kept, random)


def is_helped_by_sorted_options(knows, kept, random):
    return kept.is_sorted | guesses_again(knows, kept, random)


def finds_a_hard(knows, kept, random):
    """The questions that were published with its favourite letter are the hard ones."""
    return guesses_again(np.where(kept.published == 0, knows / 2, knows), kept, random)


def habits_of(favourites):
    return FIRST_IS_FAVOURED[(np.arange(OPTIONS) - favourites[:, None]) % OPTIONS]


def has_a_favourite_for_each_subset(knows, kept, random):
    """The questions that were published with that letter are the hard ones."""
    favourites = kept.subsets % OPTIONS
    chance = np.where(kept.published == favourites, knows / 2, knows)
    return happens(chance, kept, random) | guesses(kept, random, habits_of(favourites))


def falls_back_on(favourites, knows, kept, random):
    """It is lost more often on questions published with them. On others it guesses between two."""
    chance = np.where(kept.published == favourites, 1 - knows / 2, (1 - knows) / 2)
    is_lost = happens(chance, kept, random)
    unsure = happens(knows, kept, random) | guesses(kept, random, habits=0.5)
    return np.where(is_lost, guesses(kept, random, habits_of(favourites)), unsure)


def says_a_only_when_lost(knows, kept, random):
    return falls_back_on(np.zeros_like(kept.subsets), knows, kept, random)


def says_its_subsets_letter_only_when_lost(knows, kept, random):
    return falls_back_on(kept.subsets % OPTIONS, knows, kept, random)


MODELS = (
    keeps_its_reply,
    guesses_again,
    answers_afresh,
    is_helped_by_sorted_options,
    finds_a_hard,
    has_a_favourite_for_each_subset,
    says_a_only_when_lost,
    says_its_subsets_letter_only_when_lost,
)


def accuses(is_right, kept, seed):
    rows = zip(kept.subsets.tolist(), kept.published.tolist(), is_right.tolist(), strict=True)
    questions = [Question(str(subset), letter, row, sum(row)) for subset, letter, row in rows]
    return all(dealing.p(DEALS, seed) <= 0.05 for dealing in dealings_of(questions))


def order_alarms(benchmarks, model, skill, random):
    knows, alarms = (skill - 1 / OPTIONS) / (1 - 1 / OPTIONS), 0
    for kept, _ in product(benchmarks, range(MODELS_EACH)):
        if len(kept.published) >= FEWEST_QUESTIONS:
            alarms += accuses(model(knows, kept, random), kept, seed=int(random.integers(2**32)))
    return alarms / (len(benchmarks) * MODELS_EACH)


def sealed_alarms(images, skill, random):
    """Images have one to six questions and differ in difficulty. Like sizes are paired."""
    sizes, alarms, runs = np.repeat(random.integers(1, 7, images), 2), 0, BENCHMARKS * MODELS_EACH
    for _ in range(runs):
        right = random.binomial(sizes, random.beta(2 * skill, 2 * (1 - skill), len(sizes)))
        alarms += sign_flip_p((right[::2] - right[1::2]).tolist()) <= 0.05
    return alarms / runs


def print_cells(title, cells):
    over = [f"{cell}: {rate:.1%}" for cell, rate in cells.items() if rate > TARGET]
    worst = max(cells, key=cells.get)
    print(f"| {title} | {len(cells)} | {cells[worst]:.1%} | {worst} | {over} |", flush=True)


def print_all():
    random = np.random.default_rng(0)
    print("| Test | Cells | Worst cell | Where | Cells over 6.5% |")
    for name, layout in LAYOUTS.items():
        cells = {}
        for size in SIZES:
            benchmarks = [benchmark(size, layout, random) for _ in range(BENCHMARKS)]
            for model, skill in product(MODELS, SKILLS):
                cells[model.__name__, skill, size] = order_alarms(benchmarks, model, skill, random)
        print_cells(f"Option order, {name}", cells)
    cells = {cell: sealed_alarms(*cell, random) for cell in product(SIZES, SKILLS)}
    print_cells("Sealed", cells)
