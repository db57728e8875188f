"""The settings of `build: drawn`."""

import os
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from vlb.benchmarks.drawn.kind import EASIEST, HARDEST
from vlb.config.base import NameIn, OneOrMany, problem_at
from vlb.config.benchmarks import Build
from vlb.errors import VlbError
from vlb.registry import DRAWN_KINDS

Level = Annotated[int, Field(ge=EASIEST, le=HARDEST)]
_SHORTEST_SECRET = 24


class DrawnBuild(Build):
    """Questions that are drawn from a seed. It needs no data set, model or network."""

    is_drawn = True
    build: Literal["drawn"]
    questions: PositiveInt = 600
    """How many, spread evenly over the kinds and levels. Raising it keeps the earlier ones."""
    kinds: Annotated[list[Annotated[str, NameIn(DRAWN_KINDS)]], OneOrMany] = []
    """By default all that come with vlb."""
    levels: Annotated[list[Level], OneOrMany, Field(min_length=1)] = [*range(EASIEST, HARDEST + 1)]
    """From 1, which suits a small model, to 10."""
    seed_env: Annotated[str | None, Field(pattern=r"^[A-Za-z_]\w*$")] = None
    """For a private test: the name of an environment variable that holds a long random secret.
    It seeds the questions together with `seed`."""

    @model_validator(mode="after")
    def _has_no_photographs(self) -> Self:
        for key in ("dataset", "images", "instances"):
            if getattr(self, key):
                raise problem_at(key, "drawn questions use no photographs")
        return self

    def secrets(self) -> list[str]:
        if self.seed_env is None:
            return []
        secret = os.environ.get(self.seed_env, "").strip()
        if len(secret) < _SHORTEST_SECRET:
            fault = "is so short that it could be guessed" if secret else "is not set"
            raise VlbError(
                f"the variable that seed_env names {fault}. It needs {_SHORTEST_SECRET} random "
                "characters or more, as from 'openssl rand -hex 16'"
            )
        return [secret]
