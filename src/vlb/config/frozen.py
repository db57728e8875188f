"""A frozen benchmark, whose settings come from its bundle."""

import zipfile
from functools import cached_property
from operator import not_
from typing import ClassVar, Literal

from pydantic import BaseModel, Field, ValidationError, model_validator

from vlb.config.base import LocalFile, Name, Settings, problem_at
from vlb.config.prompt import Parser, Prompt
from vlb.errors import VlbError
from vlb.hashing import digest
from vlb.recipes import Recipe

HEADER = "bundle.json"


class SealedPair(BaseModel):
    """Two like groups of clusters, of which a coin made one public."""

    public: list[str]
    private: list[str]


class Seal(BaseModel):
    """The record of the draw, which only the private half holds."""

    version: Literal[1] = 1
    key: str
    public: str
    """The digest of the public half's list of files."""
    pairs: list[SealedPair]


class BundleHeader(BaseModel):
    version: Literal[1] = 1
    prompt: Prompt
    parser: Parser
    recipes: list[str]
    seeds: list[int]
    files: dict[str, str]
    """The SHA-256 of every other file."""
    seal: Seal | None = Field(default=None, exclude_if=not_)

    def is_private_half_of(self, public: "BundleHeader") -> bool:
        return self.seal is not None and self.seal.public == digest(public.files)


class Frozen(Settings):
    """A bundle from `vlb freeze`, evaluated with its own variants, seeds and prompts."""

    frozen: LocalFile
    """The bundle."""
    grader: Name | None = None
    """An entry of `models` that grades open replies from A to D."""
    grades: LocalFile | None = None
    """In place of a grader: a table of `model`, `id` and `grade` from people."""

    extractor: Name | None = None
    """An entry of `models` that finds the answer in replies which the rules cannot read."""

    dataset: ClassVar[None] = None
    needs_labels: ClassVar[bool] = False

    @model_validator(mode="after")
    def _is_a_bundle(self) -> "Frozen":
        try:
            for name in self.header.recipes:
                Recipe.parse(name)
        except VlbError as error:
            raise problem_at("frozen", f"{self.frozen} needs a plug-in: {error}") from None
        except (zipfile.BadZipFile, KeyError):
            raise problem_at("frozen", f"{self.frozen} is not a bundle from 'vlb freeze'") from None
        except ValidationError:
            raise problem_at("frozen", f"{self.frozen} is damaged, or needs a newer vlb") from None
        return self

    @cached_property
    def header(self) -> BundleHeader:
        with zipfile.ZipFile(self.frozen) as archive:
            return BundleHeader.model_validate_json(archive.open(HEADER).read(1 << 30))

    @property
    def chat_models(self) -> dict[str, str]:
        return {"grader": self.grader} if self.grader else {}

    @property
    def prompt(self) -> Prompt:
        return self.header.prompt

    @property
    def parser(self) -> Parser:
        return self.header.parser
