"""Which vision models a set of operators calls for. The Snakefile asks too, so this stays light."""

from collections.abc import Collection

from vlb.config.bootstrap import RULES, Bootstrap
from vlb.records import TASKS, Operator


def needs_cutouts(operators: Collection[Operator]) -> bool:
    return any(TASKS.get(operator) == "add" for operator in operators)


def needs_detector(operators: Collection[Operator], settings: Bootstrap) -> bool:
    """For an image without annotations."""
    edits_objects = "V1" in operators or "V2" in operators
    copies_background = "V3" in operators and bool(settings.composite_editors)
    return edits_objects or copies_background or ("L3" in operators and settings.planner == RULES)


def needs_sam(operators: Collection[Operator], settings: Bootstrap, annotated: bool) -> bool:
    if annotated:
        return settings.masks.backend == "sam" and "V2" in operators and settings.planner != RULES
    return settings.masks.backend != "boxes" and ("V1" in operators or "V2" in operators)
