"""How much of the planted leak each recipe removes.

The seen and the unseen images are random thirds, so the tuned model's lead on the seen is the
inflation. What a recipe removes is one less the lead that it leaves, as a share of the lead on the
same questions as published.
"""

import numpy as np
from leak.planting import describe
from leak.replies import summary_row
from leak.study import PAIRED, RECIPES

from vlb.grouping import group_by

RESAMPLES = 2000


def sums_by_image(study, name, recipe):
    """Of shape (images, 4): questions, accepted variants, right originals and right variants."""
    originals = study.outcomes("tuned", list(study.benchmark(name).samples()))
    was_right = {outcome.sample.id: outcome.correct for outcome in originals}
    variants = study.outcomes("tuned", study.variants(name, recipe))
    return np.array(
        [
            np.sum([(1, o.sample.is_accepted, was_right[o.sample.id], o.correct) for o in image], 0)
            for image in group_by(variants, lambda outcome: outcome.sample.cluster).values()
        ]
    )


def removed(seen, unseen):
    """Of totals of shape (..., 4)."""
    lead = seen[..., 2:] / seen[..., :1] - unseen[..., 2:] / unseen[..., :1]
    return 1 - lead[..., 1] / lead[..., 0]


def print_recipe(study, recipe):
    both, random = (
        [sums_by_image(study, n, recipe) for n in ("seen", "unseen")],
        np.random.default_rng(0),
    )
    if not all(map(len, both)):
        print(f"| {recipe} | 0 |", flush=True)
        return
    seen, unseen = (sums.sum(axis=0) for sums in both)
    resampled = (
        sums[random.integers(len(sums), size=(RESAMPLES, len(sums)))].sum(1) for sums in both
    )
    low, high = np.quantile(removed(*resampled), (0.025, 0.975))
    print(
        f"| {recipe} | {seen[1] + unseen[1]} of {seen[0] + unseen[0]} | "
        f"{100 * seen[3] / seen[0]:.1f} | {100 * unseen[3] / unseen[0]:.1f} | "
        f"{removed(seen, unseen):.0%} ({low:.0%} to {high:.0%}) | "
        f"as published {100 * seen[2] / seen[0]:.1f}, {100 * unseen[2] / unseen[0]:.1f}",
        flush=True,
    )


def print_all(study):
    print("| Recipe | Accepted | Seen | Unseen | Removed (95% interval) |")
    for recipe in (*PAIRED, *RECIPES):
        print_recipe(study, recipe)
    for recipe in PAIRED:
        sets = (study.evidence("tuned", name, [recipe]) for name in ("seen", "unseen"))
        describe(f"With a control, by {recipe}", summary_row(*sets))
