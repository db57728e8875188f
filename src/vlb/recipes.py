"""Recipes: which operators make a variant, in which order, and how hard that is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from vlb import plugins
from vlb.errors import VlbError, did_you_mean
from vlb.records import TASKS, Operator

VISUAL = ("V1", "V2", "V3")
TEXTUAL = ("L1", "L2", "L3", "L4")
HARD = frozenset({"V1", "V3", "L1", "L2", "L4"})
PAPER = (*VISUAL, *TEXTUAL, *(f"{v}+{t}" for v in VISUAL for t in TEXTUAL), "V1+V3+L4")

COUNTERFACTUALS = ("erase", "add", "permute")
"""These change the answer."""
OLD_ANSWER = {"erase": "yes", "add": "no"}
SHAM_OF = {"erase": "erase_sham", "add": "add_sham"}
TWIN_OF = SHAM_OF | {sham: real for real, sham in SHAM_OF.items()}
"""An edit and its sham are accepted or dropped together."""
PAIRED = (*COUNTERFACTUALS, *SHAM_OF.values())
BLIND, SHUFFLE = PROBES = ("blind", "shuffle")
SHORTHANDS = {"paper": PAPER, "counterfactuals": COUNTERFACTUALS}
BUILT_IN = (*VISUAL, *TEXTUAL, *PAIRED)


def is_plugin(operator: Operator) -> bool:
    return operator not in BUILT_IN


def can_reverse(counterfactual: Operator, kind: str, answers: Sequence[str]) -> bool:
    """Whether it could change such a sample's answer."""
    if counterfactual == "permute":
        return kind == "choice"
    return kind == "yes_no" and [*answers] == [OLD_ANSWER[counterfactual]]


def changes_pixels(operator: Operator) -> bool:
    if is_plugin(operator):
        return hasattr(plugins.load("operators", operator), "transform")
    return operator in TASKS


def in_application_order(operators: Iterable[Operator]) -> list[Operator]:
    """Removal frees space for an addition, and outpainting comes last as it moves every
    coordinate. Plug-ins follow, by name."""
    order, wanted = ("V2", "V1", "V3", *TEXTUAL, *PAIRED), set(operators)
    return [*(name for name in order if name in wanted), *sorted(wanted.difference(order))]


@dataclass(frozen=True)
class Recipe:
    """Written `V1+L4`, `L4+blind`, or `V1+L4@flux` when one of the further editors paints it."""

    operators: tuple[Operator, ...]
    editor: str | None = None
    probe: str | None = None
    """Applied to the finished variant, after every check."""

    @classmethod
    def parse(cls, name: str) -> "Recipe":
        body, _, editor = name.partition("@")
        words = [_known(word.strip(), name) for word in body.split("+")]
        if twice := [word for word in words if words.count(word) > 1]:
            raise VlbError(f"the recipe '{name}' names {twice[0]} twice")
        if len(words) > 1 and (alone := [word for word in words if word in (*PAIRED, SHUFFLE)]):
            raise VlbError(f"in the recipe '{name}', {alone[0]} must stand alone")
        operators = in_application_order(word for word in words if word not in PROBES)
        recipe = cls(tuple(operators), editor or None, next(iter({*words} & {*PROBES}), None))
        rewriters = [op for op in operators if op == "L2" or is_plugin(op)]
        if len(rewriters := [op for op in rewriters if not changes_pixels(op)]) > 1:
            raise VlbError(f"in the recipe '{name}', {rewriters[1]} would undo {rewriters[0]}")
        if recipe.probe and recipe.visual:
            raise VlbError(f"the recipe '{name}' edits images that {BLIND} then drops")
        return recipe

    @property
    def name(self) -> str:
        words = [op for op in BUILT_IN if op in self.operators]
        words += [*filter(is_plugin, self.operators), *filter(None, [self.probe])]
        return "+".join(words) + (f"@{self.editor}" if self.editor else "")

    @property
    def visual(self) -> tuple[Operator, ...]:
        return tuple(filter(changes_pixels, self.operators))

    @property
    def needs_editor(self) -> bool:
        return any(operator in TASKS for operator in self.operators)

    @property
    def rewords(self) -> bool:
        return any(op not in PAIRED and not changes_pixels(op) for op in self.operators)

    @property
    def is_paired(self) -> bool:
        """A counterfactual or its sham. What fails a check is dropped, not kept as it was."""
        return any(operator in PAIRED for operator in self.operators)

    @property
    def is_bootstrapped(self) -> bool:
        """A fresh form of the same question, as in the paper."""
        return not (self.probe or self.is_paired)

    @property
    def unprobed(self) -> "Recipe":
        return replace(self, probe=None)

    @property
    def twin(self) -> "Recipe | None":
        other = TWIN_OF.get(self.operators[0]) if self.operators else None
        return Recipe((other,), self.editor) if other else None

    @property
    def difficulty(self) -> int:
        return sum(
            bool(getattr(plugins.load("operators", op), "hard", True))
            if is_plugin(op)
            else op in HARD
            for op in self.operators
        )


def _known(word: str, recipe: str) -> str:
    built_in = {name.lower(): name for name in (*BUILT_IN, *PROBES)}
    if word.lower() in built_in:
        return built_in[word.lower()]
    if word not in plugins.installed("operators"):
        hint = did_you_mean(word, (*built_in.values(), *plugins.installed("operators")))
        raise VlbError(f"unknown operator '{word}' in the recipe '{recipe}'; {hint}")
    return word


def with_companions(recipes: Iterable[Recipe]) -> list[Recipe]:
    """Each edit with its sham, and with `blind` also the added contexts without their images."""
    listed = list(recipes)
    full = [own for recipe in listed for own in (recipe, recipe.twin) if own]
    if Recipe((), probe=BLIND) in listed:
        used = {operator for recipe in listed for operator in recipe.operators}
        full += [Recipe((operator,), probe=BLIND) for operator in ("L3", "L4") if operator in used]
    return list(dict.fromkeys(full))


def to_make(recipes: Iterable[Recipe]) -> list[Recipe]:
    """Those that go through planning, generation and judging."""
    return list(dict.fromkeys(recipe.unprobed for recipe in recipes if recipe.operators))


def operators_of(recipes: Iterable[Recipe]) -> list[Operator]:
    return in_application_order(operator for recipe in recipes for operator in recipe.operators)
