"""Nouns in short captions, found by their neighbours rather than by a tagger."""

import re
from functools import lru_cache

from vlb.language.grammar import word_set
from vlb.language.objects import COCO_LABELS

SINGULAR_MARKS = word_set("a an one this each another single lone")
COUNTS = word_set(
    "two three four five six seven eight nine ten several many few multiple both these those"
)
DETERMINERS = (
    SINGULAR_MARKS | COUNTS | word_set("the some his her their its my our your other that various")
)
LINKS = word_set(
    "in on at of with by near beside behind under over above below inside outside into onto from "
    "to "
    "for through across along around against between down up off out next past toward towards atop "
    "beneath underneath and or but while as which who where that is are was were has have had be "
    "being been about him them it they there together alone nearby close full ready very all not s"
)
VERBS = word_set(
    "sit sits stand stands lie lies lay lays look looks walk walks ride rides eat eats hold holds "
    "run runs play plays fly flies wait waits travels drives moves graze grazes sleep sleeps rest "
    "rests goes pulls carries makes takes shows catches watches hangs leans stares passes sat made "
    "go held open uses seen cut asleep poses gets"
)
# Adjectives that suit any object, unlike 'polar' or 'school'.
ADJECTIVES = word_set(
    "red yellow green blue purple pink brown black white gray grey silver dark colorful large big "
    "small little tiny huge giant tall long old new young modern clean dirty nice cute pretty"
)
_NOUNS_IN_ING = word_set(
    "building ceiling crossing landing parking topping frosting icing dressing painting railing "
    "clothing ring wing king spring string thing opening setting housing shed bed sled"
)
_BEFORE_ADJECTIVES = word_set("is very being be")
_ALWAYS_NOUNS = COCO_LABELS - {"orange"}
_TOKEN = re.compile(r"[a-z]+|[^\sa-z]")


@lru_cache(maxsize=1 << 16)
def is_verb_like(word: str) -> bool:
    return word in VERBS or (word.endswith(("ing", "ed", "ly")) and word not in _NOUNS_IN_ING)


@lru_cache(maxsize=1 << 16)
def ends_a_phrase(next_word: str) -> bool:
    """Whether a noun before this word is its phrase's head, as 'bus' is not in 'bus stop'."""
    if not next_word.isalpha():
        return next_word not in ("-", "/")
    return next_word in LINKS or next_word in DETERMINERS or is_verb_like(next_word)


@lru_cache(maxsize=1 << 16)
def _may_be_noun(word: str) -> bool:
    is_other = word in DETERMINERS or word in LINKS or word in ADJECTIVES or is_verb_like(word)
    return word.isalpha() and not is_other


def nouns_in(caption: str, including: str | None = None) -> list[str]:
    tokens = _TOKEN.findall(caption.lower()) or ["."]
    heads = (
        word
        for before, word, following in zip([".", *tokens], tokens, [*tokens[1:], "."], strict=False)
        if word == including
        or (
            _may_be_noun(word)
            and before not in _BEFORE_ADJECTIVES
            and (word in _ALWAYS_NOUNS or ends_a_phrase(following))
        )
    )
    return list(dict.fromkeys(heads))
