"""The tasks that make up MME and DEMON, and the totals that they are reported in."""

import re

MME_SUITES = {
    "perception": (
        "existence",
        "count",
        "position",
        "color",
        "posters",
        "celebrity",
        "scene",
        "landmark",
        "artwork",
        "OCR",
    ),
    "cognition": (
        "commonsense_reasoning",
        "numerical_calculation",
        "text_translation",
        "code_reasoning",
    ),
}
MME_TASKS = tuple(task for tasks in MME_SUITES.values() for task in tasks)

_DEMON_CATEGORIES = {
    "multimodal dialogue": "ALFRED MMCoQA",
    "visual storytelling": "AESOP DiDeMoSV FlintstonesSV PororoSV VIST",
    "visual relation inference": "Birds-to-Words CLEVR-Change IEdit Spot-the-Diff",
    "multimodal cloze": "COMICS_Dialogue COMICS_Panel RecipeQA_TextCloze RecipeQA_VisualCloze",
    "knowledge-grounded QA": "MultiModalQA TQA WebQA",
    "text-rich images QA": "DocVQA OCR-VQA SlideVQA",
    "multi-image reasoning": "Fashion200K MIT-States_PropertyCoherence MIT-States_StateCoherence "
    "NLVR2 nuScenes RecipeQA_ImageCoherence VISION VizWiz",
}


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


_DEMON_TASKS = {
    _plain(task): (task, category)
    for category, tasks in _DEMON_CATEGORIES.items()
    for task in tasks.split()
}
_DEMON_TASKS |= {"mmqa": _DEMON_TASKS["multimodalqa"], "flintstones": _DEMON_TASKS["flintstonessv"]}


def demon_task(folder: str, declared: str) -> tuple[str, str]:
    """A task's usual name and its category, from whichever of its two names is known."""
    return _DEMON_TASKS.get(_plain(folder)) or _DEMON_TASKS.get(
        _plain(declared), (declared, "other")
    )
