"""How often intervals hold the truth, and equal models are called different, in simulation.

`python bench/coverage.py [scores] [levels]` runs these parts, by default both.

In `scores`, some images are hard for all models, and some for each alone. In `levels`, the curves
that never rise include floors, a ceiling, a cliff, flat lines and crossings just off either end.
"""

import math
import sys
from statistics import fmean

import numpy as np
from scipy.special import expit

from vlb.scoring.crossing import crossing
from vlb.scoring.estimates import Estimate, left_out_sums, mean_over_seeds, ratio
from vlb.scoring.paired import difference, holm, is_significant

QUESTIONS, SEEDS, MODELS, RUNS = 6, 3, 4, 4000
IS_YES = np.arange(QUESTIONS) % 2 == 0


def answers(random, images, skills):
    """Models by seeds by images by questions. Images are hard for all, and for each alone."""
    ease = random.normal(0, 1.2, (images, 1)) + random.normal(0, 1, (images, QUESTIONS))
    ease = ease + random.normal(0, 0.7, (len(skills), 1, images, 1))
    ease = ease + random.normal(0, 0.5, (len(skills), SEEDS, images, 1))
    return random.random(ease.shape) < expit(ease + np.reshape(skills, (-1, 1, 1, 1)))


def estimate(seeds, metric):
    def of_seed(right):
        above, below = right.sum(axis=1), np.full(len(right), QUESTIONS)
        if metric == "f1":
            hits = right[:, IS_YES].sum(axis=1)
            above, below = 2 * hits, 2 * hits + below - above
        return Estimate(
            ratio(left_out_sums(above), left_out_sums(below)), np.ones(len(right), bool), right.size
        )

    return mean_over_seeds([of_seed(right) for right in seeds])


def simulate(images, metric, runs=RUNS):
    random = np.random.default_rng(images)
    skills = [1.0, *[1.6] * MODELS]
    weak, strong = (estimate(own, metric).value for own in answers(random, 200_000, skills[:2]))
    found = {
        "score covered": [],
        "difference covered": [],
        "pair called different": [],
        "any of 6 pairs": [],
    }
    for _ in range(runs):
        worse, *equal = (estimate(own, metric) for own in answers(random, images, skills))
        (low, high), gap = equal[0].interval(), difference(equal[0], worse)
        tests = [difference(a, b).p for n, a in enumerate(equal) for b in equal[:n]]
        found["score covered"].append(low <= strong <= high)
        found["difference covered"].append(gap.low <= strong - weak <= gap.high)
        found["pair called different"].append(is_significant(tests[0]))
        found["any of 6 pairs"].append(any(map(is_significant, holm(tests))))
    return {name: fmean(own) for name, own in found.items()}


def print_scores():
    for images in (10, 30, 100, 500):
        for metric in ("accuracy", "f1"):
            found = simulate(images, metric)
            print(images, metric, ", ".join(f"{k} {v:.1%}" for k, v in found.items()))


LEVELS, LEVEL_RUNS = np.arange(1, 11), 1000
CURVES = {
    "logistic": expit(0.8 * (5.3 - LEVELS)),
    "shallow": expit(0.25 * (4.6 - LEVELS)),
    "floor of 20%": 0.2 + 0.8 * expit(1.5 * (2.6 - LEVELS)),
    "ceiling of 75%": 0.05 + 0.7 * expit(7.7 - LEVELS),
    "cliff": np.where(LEVELS < 7, 0.95, 0.1),
    "uneven": np.array([0.95, 0.8, 0.88, 0.62, 0.7, 0.56, 0.3, 0.38, 0.15, 0.2]),
    "just above 10": np.linspace(0.98, 0.53, 10),
    "just below 1": 0.05 + 0.42 * 0.6 ** (LEVELS - 1),
    "flat 40%": np.full(10, 0.4),
    "flat 48%": np.full(10, 0.48),
}


def true_level(curve):
    """Where straight lines between the levels pass 50%. Each of the curves does so at most once."""
    above = (curve > 0.5).sum()
    if above in (0, len(curve)):
        return math.inf if above else -math.inf
    return above + (curve[above - 1] - 0.5) / (curve[above - 1] - curve[above])


def crossings(curve, each):
    random = np.random.default_rng(each)
    return [crossing(LEVELS, random.binomial(each, curve), [each] * 10) for _ in range(LEVEL_RUNS)]


def print_levels():
    for each in (2, 10, 100, 1000):
        for name, curve in CURVES.items():
            found, truth = crossings(curve, each), true_level(curve)
            covered = fmean(own.low <= truth <= own.high for own in found)
            width = np.median([np.ptp(np.clip(own[1:], 1, 10)) for own in found])
            print(f"{each} per level, {name}: covered {covered:.1%}, median width {width:.1f}")
        for name, curve in (("flat 50%", np.full(10, 0.5)), ("rising", LEVELS / 11)):
            found = crossings(curve, each)
            claimed = fmean(math.isfinite(own.low + own.high) for own in found)
            unclear = fmean(own.value is None for own in found)
            print(f"{each} per level, {name}: bounded {claimed:.1%}, unclear {unclear:.1%}")


for part in sys.argv[1:] or ("scores", "levels"):
    {"scores": print_scores, "levels": print_levels}[part]()
