"""Recipes: which operators make a variant, in which order, and how hard that is."""

from dataclasses import dataclass
from typing import cast

from vlb.errors import VlbError, did_you_mean
from vlb.records import Operator

VISUAL: tuple[Operator, ...] = ("V1", "V2", "V3")
TEXTUAL: tuple[Operator, ...] = ("L1", "L2", "L3", "L4")
HARD = frozenset({"V1", "V3", "L1", "L2", "L4"})
# Removal frees space for an addition, and outpainting comes last as it moves every coordinate.
APPLICATION_ORDER: tuple[Operator, ...] = ("V2", "V1", "V3", *TEXTUAL)
PAPER = (*VISUAL, *TEXTUAL, *(f"{v}+{t}" for v in VISUAL for t in TEXTUAL), "V1+V3+L4")


@dataclass(frozen=True)
class Recipe:
    """Written `V1+L4`, or `V1+L4@flux` when one of the further editors paints it."""

    operators: tuple[Operator, ...]
    editor: str | None = None

    @classmethod
    def parse(cls, name: str) -> "Recipe":
        body, _, editor = name.partition("@")
        words = [word.strip().upper() for word in body.split("+")]
        for word in words:
            if word not in APPLICATION_ORDER:
                hint = did_you_mean(word, (*VISUAL, *TEXTUAL))
                raise VlbError(f"unknown operator '{word}' in the recipe '{name}'; {hint}")
            if words.count(word) > 1:
                raise VlbError(f"the recipe '{name}' names {word} twice")
        ordered = sorted(cast(list[Operator], words), key=APPLICATION_ORDER.index)
        return cls(tuple(ordered), editor or None)

    @property
    def name(self) -> str:
        body = "+".join(sorted(self.operators, key=(*VISUAL, *TEXTUAL).index))
        return f"{body}@{self.editor}" if self.editor else body

    @property
    def visual(self) -> tuple[Operator, ...]:
        return tuple(operator for operator in self.operators if operator in VISUAL)

    @property
    def difficulty(self) -> int:
        return len(HARD.intersection(self.operators))
