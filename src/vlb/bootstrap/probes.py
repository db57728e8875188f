"""Probes: a finished variant without its images, or with them in another order."""

from collections.abc import Sequence
from itertools import count

from vlb.hashing import seeded_order
from vlb.recipes import BLIND, Recipe
from vlb.records import History, ImagePart, Part, Sample, Step, TextPart

_PLANNER = "probe"


def probed(samples: Sequence[Sample], recipe: Recipe, seed: int) -> list[Sample]:
    """`samples` are the originals, or the variants of the recipe's operators."""
    unchanged = History(recipe=recipe.name, seed=seed, attempt=1, status="accepted")
    probe = _blind if recipe.probe == BLIND else _shuffled
    return [
        probe(s, s.variant.model_copy(update={"recipe": recipe.name}) if s.variant else unchanged)
        for s in samples
    ]


def _blind(sample: Sample, history: History) -> Sample:
    """A fallback loses its images too, or a blind score would count samples that were seen."""
    texts = [part for part in sample.parts if isinstance(part, TextPart)] or [TextPart(text="")]
    steps = [*history.steps, Step(operator=BLIND, planner=_PLANNER)]
    pictured = {"picture_options": True} if any(image.label for image in sample.images) else {}
    return sample.model_copy(
        update={
            "parts": texts,
            "regions": [],
            "meta": sample.meta | pictured,
            "variant": history.model_copy(update={"steps": steps}),
        }
    )


def _shuffled(sample: Sample, history: History) -> Sample:
    """Pictures that are options stay with their letters."""
    movable = [image for image in sample.images if not image.label]
    contents = [image.sha256 or image.image for image in movable]
    if len(set(contents)) < 2:
        reason = "shuffle: the sample has fewer than two images to reorder"
        skipped = {"status": "not_applicable", "attempt": 0, "reason": reason}
        return sample.model_copy(update={"variant": history.model_copy(update=skipped)})
    orders = (seeded_order(range(len(movable)), history.seed, sample.unit, n) for n in count())
    order = next(own for own in orders if [contents[i] for i in own] != contents)
    moved = (movable[i] for i in order)
    parts: list[Part] = [
        next(moved) if isinstance(part, ImagePart) and not part.label else part
        for part in sample.parts
    ]
    steps = [Step(operator=history.recipe, planner=_PLANNER, order=order)]
    return sample.model_copy(
        update={"parts": parts, "variant": history.model_copy(update={"steps": steps})}
    )
