"""What became of each recipe, and examples of originals beside their variants."""

import base64
import difflib
import io
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from PIL import Image, ImageDraw

from vlb.bootstrap.gates import ImageEdit
from vlb.hashing import seeded_order
from vlb.recipes import Recipe
from vlb.records import ORIGINAL, Attempt, Box, Sample, Step
from vlb.store.images import ImageStore

EXAMPLES_PER_RECIPE = 4
_THUMBNAIL = (420, 420)
Replies = Mapping[str, Mapping[tuple[str, int | None, str], str]]
"""By model, then by variant, seed and sample id."""


@dataclass
class Yield:
    recipe: str
    statuses: Counter[str] = field(default_factory=Counter)
    rejections: Counter[str] = field(default_factory=Counter)
    inapplicable: Counter[str] = field(default_factory=Counter)

    @property
    def difficulty(self) -> int:
        return Recipe.parse(self.recipe).difficulty

    def count(self, samples: Iterable[Sample], attempts: Iterable[Attempt]) -> None:
        histories = [sample.variant for sample in samples if sample.variant]
        self.statuses.update(history.status for history in histories)
        self.inapplicable.update(history.reason for history in histories if history.reason)
        self.rejections.update(a.failure.name for a in attempts if a.failure and a.attempt)


@dataclass(frozen=True)
class Side:
    pictures: list[str]
    words: list[tuple[str, bool]]
    """Each run of text, and whether the other side lacks it."""
    replies: dict[str, str]


@dataclass(frozen=True)
class Example:
    sample: Sample
    sides: tuple[Side, Side]
    changes: list[str]


def choose_examples(variants: Iterable[Sample]) -> list[Sample]:
    """Accepted variants in a seeded order, one per source image."""
    accepted = (s for s in variants if s.variant and s.variant.status == "accepted")
    ordered = seeded_order(accepted, "examples", name=lambda s: s.to_json())
    return list({s.cluster: s for s in reversed(ordered)}.values())[::-1][:EXAMPLES_PER_RECIPE]


def example_of(original: Sample, variant: Sample, replies: Replies, images: ImageStore) -> Example:
    history = variant.variant
    assert history
    before, after = [], []
    for old, new in list(zip(original.image_hashes, variant.image_hashes, strict=False))[:4]:
        edit = ImageEdit(old, new, [step for step in history.steps if step.image == old])
        boxed = [step for step in edit.steps if step.box and step.operator != "V3"]
        before.append(
            _thumbnail(images, old, [s.box for s in boxed if s.box and s.operator == "V2"])
        )
        after.append(_thumbnail(images, new, [edit.edited_box(step) for step in boxed]))
    keys = ((ORIGINAL, None, variant.id), (history.recipe, history.seed, variant.id))
    said = [{model: own[key] for model, own in replies.items()} for key in keys]
    sides = (
        Side(before, _marked(original.text, variant.text), said[0]),
        Side(after, _marked(variant.text, original.text), said[1]),
    )
    return Example(variant, sides, list(dict.fromkeys(map(_describe, history.steps))))


def _describe(step: Step) -> str:
    return {
        "V1": f"added: {step.object}",
        "V2": f"removed: {step.object}",
        "V3": f"outpainted to {step.ratio} times",
        "L1": "words substituted",
        "L2": f"rephrased as: {step.persona}",
        "L3": "relevant context",
        "L4": "irrelevant context",
    }[step.operator]


def _marked(text: str, other: str) -> list[tuple[str, bool]]:
    own, theirs = (re.findall(r"\w+|\W", t) for t in (text, other))
    blocks = difflib.SequenceMatcher(None, own, theirs, autojunk=False).get_opcodes()
    return [("".join(own[i:j]), tag != "equal") for tag, i, j, _, _ in blocks if j > i]


def _thumbnail(images: ImageStore, sha: str, boxes: Sequence[Box]) -> str:
    image = Image.fromarray(images.pixels(sha))
    full_width = image.width
    image.thumbnail(_THUMBNAIL)
    scale, draw = image.width / full_width, ImageDraw.Draw(image)
    for x, y, width, height in boxes:
        corners = [
            v * scale + pad for v, pad in ((x, -3), (y, -3), (x + width, 3), (y + height, 3))
        ]
        draw.rectangle(corners, outline="black", width=3)
        draw.rectangle(corners, outline="yellow", width=2)
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
