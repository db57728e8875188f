"""The leak test's false alarms and power: python bench/leak_test.py [PART ...]

The figure for a test of the gap alone stands beside each. The gates on chance and on the number of
images are left out of the simulations, and can only lower a rate.
"""

import sys
import time
from dataclasses import replace
from itertools import product

from leak import grid, letter_habits, power, replies, strangers, without_control
from leak.simulated import Scenario, flagged

FIRST_RUNS, FURTHER_RUNS, WORTH_MORE_RUNS, TARGET = 1000, 10_000, 0.045, 0.065


def false_alarms(suspect, control, images):
    """A rate near the target is measured again, on fresh runs that can tell."""
    rates = flagged(suspect, control, images, FIRST_RUNS)
    is_near = WORTH_MORE_RUNS < rates[0] < 2 * TARGET
    return flagged(suspect, control, images, FURTHER_RUNS) if is_near else rates


def print_false_alarms(models, sizes):
    print("| Honest model | Worst cell | Where | Cells over 6.5% | Gap alone: worst, cells over |")
    for name, suspect, control in models:
        cells = {
            (here, there, images): false_alarms(
                replace(suspect, skill=here), replace(control, skill=there), images
            )
            for here, there, images in product(grid.SKILLS, grid.SKILLS, sizes)
        }
        now, by_gap = zip(*cells.values(), strict=True)
        print(
            f"| {name} | {max(now):.1%} | {max(cells, key=cells.get)} | "
            f"{sum(rate > TARGET for rate in now)} of {len(cells)} | "
            f"{max(by_gap):.0%}, {sum(rate > TARGET for rate in by_gap)} |",
            flush=True,
        )


def print_easier_suspects():
    for here, there, images in ((0.9, 0.7, (40, 25)), (0.85, 0.8, (320, 200))):
        rates = flagged(Scenario(skill=here), Scenario(skill=there), images, FURTHER_RUNS)
        print(f"{here:.0%} against {there:.0%}, {images} images: {rates[0]:.1%} ({rates[1]:.0%})")


PARTS = {
    "easier": print_easier_suspects,
    "grid": lambda: print_false_alarms(grid.honest_models(), grid.SIZES),
    "strangers": lambda: print_false_alarms(strangers.honest_models(), [(100, 100), (500, 500)]),
    "without-control": without_control.print_all,
    "habits": letter_habits.print_all,
    "power": power.print_all,
    "replies": replies.print_all,
}
if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"no such part: {', '.join(sorted(unknown))}; the parts are {', '.join(PARTS)}")
for part in sys.argv[1:] or PARTS:
    started = time.process_time()
    PARTS[part]()
    print(f"{part}: {time.process_time() - started:.0f} s of CPU\n", flush=True)
