"""The settings of `build: vqa`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from vlb.config.base import OneOrMany, problem_at
from vlb.config.benchmarks import PhotoBuild
from vlb.config.bootstrap import Share

Split = Literal["count", "relation", "size"]
EASIEST, HARDEST = 1, 3
Level = Annotated[int, Field(ge=EASIEST, le=HARDEST)]


class VqaBuild(PhotoBuild):
    """Multiple-choice questions, built from photographs. Without annotations they are labelled."""

    build: Literal["vqa"]
    splits: Annotated[list[Split], OneOrMany, Field(min_length=1)] = ["count", "relation", "size"]
    """The kinds of question."""
    levels: Annotated[list[Level], OneOrMany, Field(min_length=1)] = [1, 2]
    """The levels to keep, from 1 (few, clear objects in a plain scene) to 3, whose labels are
    often doubtful."""
    min_area: Share = 0.006
    """Objects smaller than this share of the image are not asked about."""
    balanced: bool = True
    """`false` keeps more questions of a small set, but then their text can predict the answer."""

    @model_validator(mode="after")
    def _objects_have_places(self) -> Self:
        if self.objects:
            raise problem_at("objects", "these questions need boxes, which such a table lacks")
        return self
