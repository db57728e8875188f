"""Puts the whole picture, smaller and off centre, on a plain canvas."""

from collections.abc import Sequence

import numpy as np

from vlb.operators.core.layouts import LayoutOperator, LayoutStep
from vlb.operators.core.tasks import Context
from vlb.operators.drawing.pages import Colour, blank, paste
from vlb.recipes import Phase
from vlb.records import Sample, Size
from vlb.registry import OPERATORS
from vlb.store.pixels import Pixels

_SCALES = (0.65, 0.85)
"""The picture's share of the canvas's width, and of its height."""
# Muted, so that the canvas is not taken for a part of the picture, nor for an answer's colour.
_GREYS, _LARGEST_TINT = (48, 224), 10


class Reframing(LayoutStep):
    colour: Colour = (0, 0, 0)


@OPERATORS.register
class Reframe(LayoutOperator[Reframing]):
    name = "reframe"
    title = "placed on a larger canvas"
    step_type = Reframing
    phase = Phase.FRAME

    def arrange(
        self, step: Reframing, size: Size, samples: Sequence[Sample], context: Context
    ) -> Reframing:
        """The canvas grows and the picture keeps every pixel, so small print stays legible."""
        random = np.random.default_rng(step.seed)
        width, height = (int(np.ceil(side / random.uniform(*_SCALES))) for side in size)
        left, top = random.integers((width - size[0] + 1, height - size[1] + 1)).tolist()
        colour = random.integers(*_GREYS) + random.integers(-_LARGEST_TINT, _LARGEST_TINT + 1, 3)
        return step.model_copy(
            update={
                "size": (width, height),
                "box": (left, top, *size),
                "colour": tuple(colour.tolist()),
            }
        )

    def draw(
        self, step: Reframing, pixels: Pixels, paragraphs: Sequence[str], context: Context
    ) -> Pixels:
        canvas = blank(step.size, step.colour)
        paste(canvas, pixels, step.box)
        return canvas
