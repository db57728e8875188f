"""How often the leak tests flag simulated honest models: python bench/leak_test.py

Each cell of the order test is run twice: with its letters as published, where a flag means
`suspicious`, and after a shuffle, where it means `evidence of leakage`. A cell whose rate of
evidence is near the limit is measured again, on 2,000 new runs. The others have 200.
"""

from functools import cache, partial
from itertools import product

import numpy as np
from leak import honest_models, letter_habits

from vlb.leaks.order import FEWEST_QUESTIONS, Stratum, dealt_totals, p_of
from vlb.leaks.sign_flips import sign_flip_p

RUNS, FURTHER_RUNS, WORTH_MORE_RUNS, DEALS, LEVEL = 200, 2000, 0.055, 39, 0.05
random = np.random.default_rng(0)


def is_flagged(subsets, letters, is_right):
    strata = [Stratum(is_right[subsets == s], letters[subsets == s]) for s in set(subsets)]
    total = sum(stratum.totals(stratum.letters) for stratum in strata)
    dealt = dealt_totals(strata, DEALS, seed=random.integers(2**32))
    return len(letters) >= FEWEST_QUESTIONS and p_of(total, dealt) <= LEVEL


def suspicious(run):
    return is_flagged(*run())


def evidence(run):
    subsets, letters, is_right = run()
    return is_flagged(subsets, random.integers(is_right.shape[1], size=len(letters)), is_right)


def rate(flags, runs=RUNS):
    return np.mean([flags() for _ in range(runs)])


def careful_rate(flags):
    first = rate(flags)
    return rate(flags, FURTHER_RUNS) if first > WORTH_MORE_RUNS else first


def print_row(name, cells):
    signs = [rate(partial(suspicious, run)) for run in cells]
    worst = max(careful_rate(partial(evidence, run)) for run in cells)
    print(f"| {name} | {len(cells)} | {np.median(signs):.0%}, {max(signs):.0%} | {worst:.1%} |")


@cache
def benchmarks(size, layout):
    return [honest_models.benchmark(size, layout, random) for _ in range(40)]


def run_model(model, size, layout, skill):
    kept, luck = benchmarks(size, layout)[random.integers(40)], 1 / honest_models.OPTIONS
    return kept.subsets, kept.published, model((skill - luck) / (1 - luck), kept, random)


def sealed(images, skill):
    """Images have one to six questions and differ in difficulty. Like sizes are paired."""
    sizes = np.repeat(random.integers(1, 7, images), 2)
    right = random.binomial(sizes, random.beta(2 * skill, 2 * (1 - skill), len(sizes)))
    return sign_flip_p((right[::2] - right[1::2]).tolist()) <= LEVEL


print("| Honest model | Cells | Suspicious: median, worst | Evidence: worst |")
for model in honest_models.MODELS:
    grid = product(honest_models.SIZES, honest_models.LAYOUTS.values(), honest_models.SKILLS)
    print_row(model.__name__, [partial(run_model, model, *cell) for cell in grid])
for name, habit in letter_habits.HABITS.items():
    grid = product(letter_habits.LAYOUTS, [habit], letter_habits.MORE_OFTEN)
    print_row(name, [partial(letter_habits.run, *cell, random) for cell in grid])
halves = list(product(honest_models.SIZES, honest_models.SKILLS))
print(
    f"| Sealed | {len(halves)} | | {max(careful_rate(partial(sealed, *h)) for h in halves):.1%} |"
)
