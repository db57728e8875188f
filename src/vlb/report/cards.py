"""Samples as the pages show them: pictures, marked regions and changed words, as plain data."""

import base64
import difflib
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cv2
from PIL import Image

from vlb.bootstrap.edits import image_changes
from vlb.operators.core.images import EditOperator, image_operator_of, moved_box
from vlb.operators.core.operator import operator_of
from vlb.records import LETTERS, Box, ForeignStep, ImagePart, Sample, Size, Step
from vlb.store.images import ImageStore
from vlb.store.pixels import Bitmap, Pixels

Card = dict[str, Any]
_LONGEST_COMPARED = 4000
# An edit gets a close-up if it spans at most this share of its picture's width and of its height.
_SMALL_EDIT = 0.6
_LEAST_MARGIN = 16
_LEGIBLE_SIDE = 1200


@dataclass(frozen=True)
class Mark:
    """Where a picture was, or is about to be, edited."""

    box: Box
    is_drawn: bool
    close_ups: Sequence[Box]
    """Its separate parts that are small."""


class Album:
    """Pictures as a page embeds them, each kept once however many cards show it."""

    def __init__(self, images: ImageStore, side: int) -> None:
        self._images, self._side = images, side
        self.addresses: list[str] = []
        self.size = 0
        self._known: dict[str, tuple[int, int, int]] = {}
        self._close_ups: dict[tuple[str, Box], Card] = {}
        self._pixels = lru_cache(maxsize=2)(images.pixels)

    def add(self, pixels: Pixels, side: int | None = None, quality: int = 70) -> int:
        image, buffer = Image.fromarray(pixels), io.BytesIO()
        image.thumbnail((side or self._side,) * 2)
        image.save(buffer, "JPEG", quality=quality, optimize=True)
        self.addresses.append(
            f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
        )
        self.size += len(self.addresses[-1])
        return len(self.addresses) - 1

    def keep_legible(self, sha: str) -> None:
        """Embeds a picture large enough for small print, for every later card that shows it."""
        pixels = self._pixels(sha)
        number = self.add(pixels, _LEGIBLE_SIDE, quality=85)
        self._known[sha] = (number, pixels.shape[1], pixels.shape[0])

    def picture(self, sha: str, marks: Sequence[Mark] = (), label: str | None = None) -> Card:
        if sha not in self._known:
            pixels = self._pixels(sha)
            self._known[sha] = (self.add(pixels), pixels.shape[1], pixels.shape[0])
        number, width, height = self._known[sha]
        return {
            "picture": number,
            "size": [width, height],
            "boxes": [_in_percent(mark.box, (width, height)) for mark in marks if mark.is_drawn],
            "closeUps": [self._close_up(sha, box) for mark in marks for box in mark.close_ups],
            "label": label,
        }

    def _close_up(self, sha: str, box: Box) -> Card:
        """Cut from the stored pixels, since a small edit does not survive in the page's copy."""
        if (sha, box) not in self._close_ups:
            pixels, (x, y, width, height) = self._pixels(sha), box
            across, down = (max(side // 6, _LEAST_MARGIN) for side in (width, height))
            left, top = max(0, x - across), max(0, y - down)
            crop = pixels[top : y + height + down, left : x + width + across]
            size = crop.shape[1], crop.shape[0]
            self._close_ups[sha, box] = {
                "picture": self.add(crop, quality=95),
                "size": size,
                "boxes": [_in_percent((x - left, y - top, width, height), size)],
                "edit": [width, height],
            }
        return self._close_ups[sha, box]

    def size_of(self, sha: str) -> Size:
        return self._known[sha][1:] if sha in self._known else self._images.size(sha)

    def shows(self, sample: Sample) -> bool:
        """Whether all of its pictures are embedded already."""
        return all(sha in self._known for sha in sample.image_hashes)

    def holds(self, sample: Sample) -> bool:
        """A frozen bundle lacks the pictures of rejected attempts."""
        return all(self._images.find(sha) for sha in sample.image_hashes)


def _in_percent(box: Box, size: Size) -> list[float]:
    return [round(100 * value / whole, 1) for value, whole in zip(box, size * 2, strict=True)]


def side_of(sample: Sample, album: Album | None) -> Card:
    """Without an album, an empty part stands for each picture."""
    return _side(sample, sample, album, {})


def pair_of(
    original: Sample, variant: Sample, steps: Sequence[Step], album: Album | None
) -> tuple[Card, Card]:
    """Each side with the places at which its pictures were changed."""
    before: dict[str | None, list[Mark]] = {}
    after: dict[str | None, list[Mark]] = {}
    for edit in image_changes([original], [variant], steps):
        if album is None:
            break
        size = album.size_of(edit.source)
        for step in edit.steps:
            operator = image_operator_of(step)
            if box := operator.marked_box(step, size):
                parts = [box]
                if isinstance(operator, EditOperator):
                    parts = _boxes_of(operator.mask(step, size[::-1], None))
                small = [part for part in parts if _is_small(part, size)]
                whole, *moved = (moved_box(each, size, edit.steps) for each in (box, *small))
                before.setdefault(edit.source, []).append(
                    Mark(box, operator.task == "remove", small)
                )
                after.setdefault(edit.result, []).append(Mark(whole, True, moved))
    return _side(original, variant, album, before), _side(variant, original, album, after)


def _boxes_of(mask: Bitmap) -> list[Box]:
    """Returns a box for each separate region, such as each of three erased cups."""
    regions = cv2.connectedComponentsWithStats(mask.astype("uint8"))[2][1:].tolist()
    return [(x, y, width, height) for x, y, width, height, _ in regions]


def _is_small(box: Box, size: Size) -> bool:
    return box[2] <= _SMALL_EDIT * size[0] and box[3] <= _SMALL_EDIT * size[1]


def _side(
    sample: Sample, other: Sample, album: Album | None, marks: Mapping[str | None, list[Mark]]
) -> Card:
    """Parts stay in order, since a question may refer to its pictures by their places."""
    theirs = iter([part.text for part in other.parts if not isinstance(part, ImagePart)])
    parts: list[Card] = []
    for part in sample.parts:
        if not isinstance(part, ImagePart):
            parts.append({"words": _marked(part.text, next(theirs, ""))})
        elif sha := part.sha256:
            parts.append(album.picture(sha, marks.get(sha, ()), part.label) if album else {})
    options = [f"{letter}. {text}" for letter, text in zip(LETTERS, sample.options, strict=False)]
    options = options if any(sample.options) else []
    note = " (model-written)" if sample.meta.get("references") == "model-written" else ""
    answer = " / ".join(sample.answers) + note
    return {"parts": parts, "hint": sample.hint, "options": options, "answer": answer}


def _marked(text: str, other: str) -> list[tuple[str, bool]]:
    """Each run of text, and whether the other side lacks it."""
    if text == other or len(text) > _LONGEST_COMPARED:
        return [(text, text != other)]
    own, theirs = (re.findall(r"\w+\s*|\W", t) for t in (text, other))
    blocks = difflib.SequenceMatcher(None, own, theirs, autojunk=False).get_opcodes()
    return [("".join(own[i:j]), tag != "equal") for tag, i, j, _, _ in blocks if j > i]


def changes_in(steps: Sequence[Step]) -> str:
    return ", ".join(dict.fromkeys(map(_described, steps)))


def _described(step: Step) -> str:
    return step.operator if isinstance(step, ForeignStep) else operator_of(step).describe(step)
