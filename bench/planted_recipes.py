"""How much of the leak of planted_choice.py each recipe removes.

python bench/planted_recipes.py [RECIPE ...]

The seen and the unseen images are random quarters, so the tuned model's lead on the seen is the
inflation. What a recipe removes is one less the lead that it leaves, as a share of the lead on the
same questions as published. The composite editor paints, guards alone select, and there is one
seed. Intervals resample images, and leave out the difference between tunings.
"""

import sys

import numpy as np
from leak.photo_questions import photo_study
from leak.planting import score

from vlb.grouping import group_by

RECIPES = ["permute", "permute+beside", "permute+V3"]
PARTS, RESAMPLES = ("seen", "unseen"), 2000


def sums_by_image(originals, variants):
    """Of shape (images, 4): questions, accepted variants, right originals and right variants."""
    was_right = {outcome.sample.id: outcome.correct for outcome in originals}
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


def print_row(recipe, parts):
    random = np.random.default_rng(0)
    resampled = (p[random.integers(len(p), size=(RESAMPLES, len(p)))].sum(axis=1) for p in parts)
    low, high = np.quantile(removed(*resampled), (0.025, 0.975))
    seen, unseen = (part.sum(axis=0) for part in parts)
    print(
        f"| `{recipe}` | {seen[1] + unseen[1]} of {seen[0] + unseen[0]} | "
        f"{100 * seen[3] / seen[0]:.1f} | {100 * unseen[3] / unseen[0]:.1f} | "
        f"{removed(seen, unseen):.0%} ({low:.0%} to {high:.0%}) |",
        flush=True,
    )


recipes = sys.argv[1:] or RECIPES
study = photo_study(recipes)
originals = {name: study.outcomes(study.samples(name)) for name in PARTS}
print("As published:", *(f"{score(own):.1%} of {len(own)} {n}" for n, own in originals.items()))
print("| Recipe | Accepted | Seen | Unseen | Removed (95% interval) |")
for recipe in recipes:
    variants = {name: study.outcomes(study.variants(name, recipe)) for name in PARTS}
    print_row(recipe, [sums_by_image(originals[name], variants[name]) for name in PARTS])
