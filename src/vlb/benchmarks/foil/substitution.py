"""Which words can stand in for which, and where a caption lets one be swapped cleanly."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

from vlb.grouping import group_by
from vlb.hashing import seeded_order
from vlb.language.grammar import ALWAYS_PLURAL, SAME_IN_PLURAL, UNCOUNTABLE, plural, replace_span
from vlb.language.nouns import (
    ADJECTIVES,
    COUNTS,
    DETERMINERS,
    LINKS,
    SINGULAR_MARKS,
    ends_a_phrase,
    is_verb_like,
)
from vlb.language.objects import Lexicon

Swaps = dict[str, list[str]]
_TOKEN = re.compile(r"[A-Za-z]+|[^\sA-Za-z]")
_SINGULAR_VERBS = ("is", "was", "has", "sits", "stands")


def split_pairs(supercategories: Mapping[str, str], seed: int) -> dict[str, Swaps]:
    """Each split's foils per target. A pair and its reverse always fall in the same split."""
    single_words = sorted(label for label in supercategories if label.isalpha() and label.islower())
    splits: dict[str, Swaps] = {"test": {}, "train": {}, "balanced": {}}
    for family in group_by(single_words, supercategories.__getitem__).values():
        for position, pair in enumerate(seeded_order(combinations(family, 2), "foil", seed)):
            for split in ("train" if position % 2 else "test", "balanced"):
                for target, foil in (pair, pair[::-1]):
                    splits[split].setdefault(target, []).append(foil)
    return splits


@dataclass(slots=True)
class Slot:
    """A place in a caption where the target stands as the head of its phrase."""

    caption: str
    start: int
    end: int
    target: str
    is_plural: bool
    is_counted: bool

    def takes(self, foil: str) -> bool:
        if foil in UNCOUNTABLE:
            return self.is_plural and not self.is_counted
        return self.is_plural or foil not in ALWAYS_PLURAL

    def filled(self, foil: str) -> str:
        return replace_span(
            self.caption, self.start, self.end, plural(foil) if self.is_plural else foil
        )


def slots_in(caption: str, targets: Collection[str], lexicon: Lexicon) -> Iterator[Slot]:
    mentions = lexicon.mentions(caption)
    for mention in mentions:
        target, word = mention.exact or "", caption[mention.start : mention.end].lower()
        if target not in targets or word not in (target, plural(target)):
            continue
        # A second mention would contradict the foil, and give it away.
        if sum(target in other.labels for other in mentions) > 1:
            continue
        before = _TOKEN.findall(caption[: mention.start].lower())
        following = found[0].lower() if (found := _TOKEN.search(caption, mention.end)) else "."
        determiner = _determiner(before)
        if determiner is None or not ends_a_phrase(following) or following == "'":
            continue
        is_plural = _number(target, word, determiner, following)
        if is_plural is not None and not _is_colour(word, following):
            is_counted = (
                determiner in COUNTS or determiner.isdigit() or following in ("are", "were")
            )
            yield Slot(caption, mention.start, mention.end, target, is_plural, is_counted)


def _determiner(before: list[str]) -> str | None:
    """The word that opens the phrase; None if the target ends a compound like 'fire truck'."""
    while before and (
        before[-1] in ADJECTIVES
        or (before[-1] == "and" and before[-2:-1] and before[-2] in ADJECTIVES)
    ):
        before = before[:-1]
    word = before[-1] if before else ""
    if word.isalpha():
        follows_verb = is_verb_like(word) and not DETERMINERS.intersection(before[-2:-1])
        return word if word in DETERMINERS or word in LINKS or follows_verb else None
    return None if word in ("-", "/") else word


def _number(target: str, word: str, determiner: str, following: str) -> bool | None:
    """Whether the slot is plural; None where the caption does not tell."""
    if target in ALWAYS_PLURAL or target in UNCOUNTABLE:
        return None if determiner in SINGULAR_MARKS or following in _SINGULAR_VERBS else True
    if target not in SAME_IN_PLURAL:
        # 'A slice of pizza' uses the singular as a mass, which most foils cannot be.
        return word != target if word != target or determiner in DETERMINERS - {"some"} else None
    if determiner in SINGULAR_MARKS or following in _SINGULAR_VERBS:
        return False
    return (
        True if determiner in COUNTS or determiner in ("of", "some") or following == "are" else None
    )


def _is_colour(word: str, following: str) -> bool:
    return word == "orange" and (following in ("and", ",") or is_verb_like(following))
