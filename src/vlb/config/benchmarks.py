"""Settings of a benchmark: where it comes from, how it is asked and how replies are read."""

import re
from typing import Annotated, Literal

from pydantic import Field, PositiveInt, field_validator, model_validator

from vlb.config.base import (
    LocalFile,
    LocalFolder,
    OneOrMany,
    Settings,
    problem_at,
)
from vlb.config.bootstrap import Share
from vlb.errors import did_you_mean

PLACEHOLDERS = ("question", "hint", "options", "candidates")
PLACEHOLDER = re.compile(r"\{(\w+)\}")
Parser = Literal["careful", "official"]


class Prompt(Settings):
    """How a benchmark's questions are put to the models. Unset keys take the benchmark's own."""

    template: str | None = None
    """Text around `{question}`. It may also use `{hint}`, `{options}` and `{candidates}`."""
    system: str | None = None
    """A system prompt."""
    max_tokens: PositiveInt | None = None
    """The longest reply."""
    temperature: Annotated[float, Field(ge=0)] = 0
    """0 decodes greedily. Sampling is seeded."""
    method: Literal["generate", "options"] = "generate"
    """`options` takes the likeliest allowed answer instead of reading a reply."""

    @field_validator("template")
    @classmethod
    def _known_placeholders(cls, template: str | None) -> str | None:
        used = PLACEHOLDER.findall(template or "{question}")
        if unknown := [name for name in used if name not in PLACEHOLDERS]:
            raise ValueError(f"unknown {{{unknown[0]}}}; {did_you_mean(unknown[0], PLACEHOLDERS)}")
        if used.count("question") != 1:
            raise ValueError("the template must hold {question} exactly once")
        return template


class BenchmarkBase(Settings):
    limit: PositiveInt | None = None
    """Keep this many images, from the front of a seeded order."""
    seed: Annotated[int, Field(ge=0)] = 0
    """Seeds the choice of images and questions. Variants have their own `seeds`."""
    annotation_frame: Literal["upright", "stored"] = "upright"
    """Whether annotations were drawn after or before an EXIF turn, where sizes do not tell."""
    variants: Annotated[list[str] | None, OneOrMany] = None
    """Replaces the top-level `variants` for this benchmark."""
    prompt: Prompt = Prompt()
    """How its questions are put."""
    parser: Parser = "careful"
    """`official` reproduces the benchmark's own scorer, flaws included."""


class CocoBuild(BenchmarkBase):
    dataset: Literal["demo"] | None = None
    """A known COCO-format source, in place of `instances`, `captions` and `images`."""
    instances: LocalFile | None = None
    """A COCO instances file."""
    captions: LocalFile | None = None
    """A COCO captions file."""
    images: LocalFolder | None = None
    """The folder of the images."""
    min_area: Share = 0
    """Objects smaller than this share of the image are not asked about."""

    @model_validator(mode="after")
    def _one_source(self) -> "CocoBuild":
        if self.dataset and (self.instances or self.captions):
            raise problem_at("dataset", "give either this or 'instances' and 'captions'")
        if not (self.dataset or self.instances):
            raise problem_at("instances", "this key is required, unless 'dataset' is given")
        return self


class PopeBuild(CocoBuild):
    """POPE, built from annotated photographs."""

    build: Literal["pope"]
    splits: Annotated[
        list[Literal["random", "popular", "adversarial"]], OneOrMany, Field(min_length=1)
    ] = ["random", "popular", "adversarial"]
    """How the absent objects are chosen."""
    min_objects: PositiveInt = 3
    """Images with fewer different objects are dropped, and counted."""
    positives: PositiveInt = 3
    """The most present objects asked per image. Each comes with one absent object."""
    frequencies: Literal["file", "sample"] = "file"
    """Count objects in the whole file, or in the sampled images as the original does."""
    crowds: bool = True
    """Whether a crowd region can make an object a positive."""


BenchmarkSettings = PopeBuild
