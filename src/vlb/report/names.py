"""Recipes' names in words, for a reader who does not know what V1 or L3 stands for."""

from vlb.recipes import Recipe
from vlb.records import ORIGINAL


def in_words(recipe: str) -> str:
    """Empty for the original, and for a plug-in that gives no title."""
    if recipe == ORIGINAL:
        return ""
    parsed = Recipe.parse(recipe)
    if not any(operator.title for operator in parsed.members):
        return ""
    titles = [operator.title or operator.name for operator in parsed.members]
    return ", ".join([*titles, f"painted by {parsed.editor}"] if parsed.editor else titles)


def named(recipe: str) -> str:
    """Such as "V1 (object added)"."""
    words = in_words(recipe)
    return f"{recipe} ({words})" if words else recipe
