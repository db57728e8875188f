"""Options that are written inside a question, as in 'Which? (A) a cat (B) a dog'."""

import re
from itertools import pairwise
from typing import NamedTuple

from vlb.records import LETTERS

# Each is one way of labelling options. A question uses one of them throughout.
_LABELS = tuple(
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^[ \t]*\(?([A-Z])[.):、．：）][ \t]*",
        r"(?<![A-Za-z0-9])[(（]([A-Z])[)）][ \t]*",
        r"(?<!\S)([A-Z]):[ \xa0]",
        r"(?<!\S)([A-Z])\.[ \xa0]",
        r"(?<!\S)([A-Z])\)[ \xa0]",
        r"(?<![A-Za-z0-9])([A-Z])[、．：]",
    )
)
_HEADING = re.compile(r"(?:options|choices|选项)[:：]?", re.IGNORECASE)


class InlineOptions(NamedTuple):
    stem: str
    """The text before them, without a heading such as 'Options:'."""
    options: list[str]
    closing: str
    """The lines after the last."""


def inline_options(question: str) -> InlineOptions | None:
    """The longest run of labels A, B, … in order that gives at least two options some text."""
    found = (_split(question, _run_of(pattern, question)) for pattern in _LABELS)
    return max(filter(None, found), key=lambda split: len(split.options), default=None)


def without_label(option: str, letter: str) -> str | None:
    """'a dog' of '(B) a dog' or 'B. a dog'. None if it does not start with that letter's label."""
    labelled = re.fullmatch(rf"(?:\({letter}\) *|{letter}[.):] +)(.+)", option.strip(), re.DOTALL)
    return labelled[1] if labelled else None


def _split(question: str, labels: list[re.Match[str]]) -> InlineOptions | None:
    if len(labels) < 2:
        return None
    texts = [question[a.end() : b.start()].strip() for a, b in pairwise(labels)]
    rest = question[labels[-1].end() :]
    # Where other options take several lines, the last may too.
    last, _, closing = (rest, "", "") if any("\n" in t for t in texts) else rest.partition("\n")
    options = [*(text.removesuffix(",").removesuffix(";") for text in texts), last.strip()]
    stem = question[: labels[0].start()].rstrip()
    last_word = stem.rsplit(maxsplit=1)[-1] if stem else ""
    if has_heading := _HEADING.fullmatch(last_word):
        stem = stem.removesuffix(last_word)
    # Without a heading, labels with nothing between them are prose: 'Of (A), (B) and (C), …'.
    are_options = sum(map(bool, options)) >= (2 if has_heading else len(options))
    return InlineOptions(stem.rstrip(), options, closing.strip()) if are_options else None


def _run_of(pattern: re.Pattern[str], question: str) -> list[re.Match[str]]:
    run: list[re.Match[str]] = []
    for label in pattern.finditer(question):
        if label[1] == "A" and len(run) < 2:
            # An earlier A alone was part of the question, as in 'Point A: what is it?'.
            run = [label]
        elif run and len(run) < len(LETTERS) and label[1] == LETTERS[len(run)]:
            run.append(label)
    return run
