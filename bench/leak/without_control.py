"""False alarms of the tests that need no control, on simulated honest models."""

from itertools import product

import numpy as np
from leak.grid import SKILLS

from vlb.bootstrap.leak_questions.natural_orders import in_arbitrary_order
from vlb.records import LETTERS, Sample, TextPart
from vlb.scoring.leaks.dealing import Dealing, Deck
from vlb.scoring.leaks.exact import sign_flip_p
from vlb.scoring.leaks.order import FEWEST_QUESTIONS

SIZES, BENCHMARKS, MODELS_EACH, DEALS, OPTIONS = (25, 100, 500), 100, 10, 99, 4
TARGET = 0.065
# How often A is the answer, and the share of questions whose options are sorted.
LAYOUTS = {
    "shuffled": (0.25, 0),
    "A is right 55% of the time": (0.55, 0),
    "5% sorted": (0.25, 0.05),
    "half sorted": (0.25, 0.5),
}


def benchmark(size, first_is_right, sorted_share, random):
    """Of the questions that the test keeps: the published letter, and any sorted order's."""
    samples, others = [], (1 - first_is_right) / (OPTIONS - 1)
    for number in range(size):
        options = ["".join(random.choice([*"bcdfgklmp"], 6)) for _ in range(OPTIONS)]
        samples.append(
            Sample(
                **dict.fromkeys(("id", "cluster", "unit"), str(number)),
                kind="choice",
                subset="",
                parts=[TextPart(text="?")],
                options=sorted(options) if random.random() < sorted_share else options,
                answers=[LETTERS[random.choice(OPTIONS, p=[first_is_right, *[others] * 3])]],
            )
        )
    kept = in_arbitrary_order(samples)
    published = np.array([LETTERS.index(sample.answers[0]) for sample in kept], dtype=int)
    is_sorted = np.zeros((len(kept), OPTIONS), bool)
    for row, sample, letter in zip(is_sorted, kept, published, strict=True):
        for turn in range(OPTIONS):
            order = sample.options[-turn:] + sample.options[:-turn]
            row[(letter + turn) % OPTIONS] = order == sorted(order)
    return published, is_sorted


def guesses(shape, random):
    """Whether a guess is right, for a model that says A three times in five."""
    return random.random(shape) < np.array([0.6, 0.4 / 3, 0.4 / 3, 0.4 / 3])


def keeps_its_reply(knows, is_sorted, random):
    """It picks the same option in most orders, and otherwise guesses."""
    is_thrown = random.random(is_sorted.shape) < 0.1
    steady = random.random((len(is_sorted), 1)) < knows + (1 - knows) / OPTIONS
    return np.where(is_thrown, guesses(is_sorted.shape, random), steady)


def guesses_again(knows, is_sorted, random):
    return (random.random((len(is_sorted), 1)) < knows) | guesses(is_sorted.shape, random)


def answers_afresh(knows, is_sorted, random):
    return (random.random(is_sorted.shape) < knows) | guesses(is_sorted.shape, random)


def is_helped_by_sorted_options(knows, is_sorted, random):
    return is_sorted | guesses_again(knows, is_sorted, random)


MODELS = (keeps_its_reply, guesses_again, answers_afresh, is_helped_by_sorted_options)


def order_alarms(benchmarks, model, skill, random):
    knows, alarms = (skill - 1 / OPTIONS) / (1 - 1 / OPTIONS), 0
    for (published, is_sorted), _ in product(benchmarks, range(MODELS_EACH)):
        if len(published) >= FEWEST_QUESTIONS:
            deck = Deck(model(knows, is_sorted, random).astype(float), published)
            alarms += Dealing([deck]).p(DEALS, seed=int(random.integers(2**32))) <= 0.05
    return alarms / (len(benchmarks) * MODELS_EACH)


def sealed_alarms(images, skill, random):
    """Images have one to six questions and differ in difficulty. Like sizes are paired."""
    sizes, alarms, runs = np.repeat(random.integers(1, 7, images), 2), 0, BENCHMARKS * MODELS_EACH
    for _ in range(runs):
        right = random.binomial(sizes, random.beta(2 * skill, 2 * (1 - skill), len(sizes)))
        alarms += sign_flip_p((right[::2] - right[1::2]).tolist()) <= 0.05
    return alarms / runs


def print_cells(title, cells):
    over = sum(rate > TARGET for rate in cells.values())
    worst = max(cells, key=cells.get)
    print(f"| {title} | {cells[worst]:.1%} | {worst} | {over} of {len(cells)} |", flush=True)


def print_all():
    random = np.random.default_rng(0)
    print("| Test | Worst cell | Where | Cells over 6.5% |")
    for name, layout in LAYOUTS.items():
        cells = {}
        for size in SIZES:
            benchmarks = [benchmark(size, *layout, random) for _ in range(BENCHMARKS)]
            for model, skill in product(MODELS, SKILLS):
                cells[model.__name__, skill, size] = order_alarms(benchmarks, model, skill, random)
        print_cells(f"Option order, {name}", cells)
    cells = {cell: sealed_alarms(*cell, random) for cell in product(SIZES, SKILLS)}
    print_cells("Sealed", cells)
