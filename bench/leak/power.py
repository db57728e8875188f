"""How often the leak test finds simulated memorisers."""

from dataclasses import replace

import numpy as np
from leak.simulated import Scenario, answers_afresh, design_of, draw, flagged, keeps_its_reply

from vlb.scoring.leaks.contrast import compare_sets

RUNS, SIZES = 1000, (25, 100, 500)
YES_NO = Scenario(keeps_its_reply, skill=0.8, spread=1.5)
CHOICE = Scenario(answers_afresh, skill=0.6, spread=1.5, options=4, questions=1)
CLEAN = {
    "Yes or no, 80%": (YES_NO, YES_NO),
    "The same, suspect at 70%": (replace(YES_NO, skill=0.7), YES_NO),
    "Four options, 60%": (CHOICE, CHOICE),
}


def both_rates(suspect, control, images):
    return "{:.0%} ({:.0%})".format(*flagged(suspect, control, (images, images), RUNS))


def one_study(suspect, control, images, random):
    return compare_sets(
        suspect=draw(suspect, images, None, random),
        control=draw(control, images, None, random),
        design=design_of(suspect),
    )


def print_memorisers():
    print("| Model | Memorised | " + " | ".join(f"{size} images" for size in SIZES) + " |")
    for name, (suspect, control) in CLEAN.items():
        for share in (0.1, 0.3, 1):
            cells = (both_rates(replace(suspect, memorised=share), control, n) for n in SIZES)
            print(f"| {name} | {share:.0%} | {' | '.join(cells)} |")


def print_smallest_leaks():
    """Plants the leak that clean studies typically say they could have found."""
    random = np.random.default_rng(0)
    for name, (suspect, control) in CLEAN.items():
        for images in SIZES:
            studies = (one_study(suspect, control, images, random) for _ in range(100))
            stated = float(np.median([study.smallest_leak(0.05) or 1 for study in studies]))
            rate, _ = flagged(replace(suspect, memorised=stated), control, (images, images), RUNS)
            print(f"{name}, {images} images: the stated {stated:.0%} is found in {rate:.0%}")


def print_all():
    print_memorisers()
    print_smallest_leaks()
