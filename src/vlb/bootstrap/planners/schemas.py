"""The structured replies that a model planner must give."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, create_model

from vlb.records import Operator

GRID = 1000
"""Boxes are given in thousandths of the image's width and height, whatever its size."""

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=40)]
Passage = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Coordinate = Annotated[int, Field(ge=0, le=GRID)]


class _Reply(BaseModel):
    # Servers want closed objects, but a stray key from one that ignores schemas does no harm.
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


class Substitution(_Reply):
    word: Phrase
    synonym: Phrase


@lru_cache(maxsize=256)
def reply_model(
    operator: Operator, objects: Sequence[str], marks: int, captions: bool
) -> type[BaseModel]:
    """`objects` limits what V1 may add, and `marks` counts the masks that V2 picks from."""
    corners = dict.fromkeys(("left", "top", "right", "bottom"), Coordinate)
    name: Any = Literal[tuple(objects)] if objects else Phrase
    by_operator: dict[Operator, dict[str, Any]] = {
        "V1": {"object": name, **corners},
        "V2": {"number": Annotated[int, Field(ge=0, le=marks)], "object": Phrase},
        "V3": {},
        "L1": {"substitutions": Annotated[list[Substitution], Field(min_length=1, max_length=4)]},
        "L2": {"question": Passage},
        "L3": {"context": Passage},
        "L4": {"context": Passage},
    }
    fields = by_operator[operator]
    if captions:
        fields["captions"] = Annotated[list[Passage], Field(min_length=1, max_length=5)]
    return create_model(f"{operator}Plan", __base__=_Reply, **fields)


@lru_cache(maxsize=256)
def schema_text(model: type[BaseModel]) -> str:
    return json.dumps(model.model_json_schema())
