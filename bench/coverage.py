"""How often intervals hold the truth, and equal models are called different, in simulation."""

from statistics import fmean

import numpy as np
from scipy.special import expit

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


for images in (10, 30, 100, 500):
    for metric in ("accuracy", "f1"):
        print(
            images, metric, ", ".join(f"{k} {v:.1%}" for k, v in simulate(images, metric).items())
        )
