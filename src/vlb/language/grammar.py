"""Words, plurals, articles and case."""

import re
from collections.abc import Iterable
from functools import lru_cache


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


WORD = re.compile(r"[A-Za-z]+")
_IRREGULAR = {
    "person": "people", "man": "men", "woman": "women", "child": "children", "mouse": "mice",
    "knife": "knives", "calf": "calves", "shelf": "shelves", "goose": "geese", "ox": "oxen",
    "leaf": "leaves", "loaf": "loaves", "foot": "feet", "tooth": "teeth", "tomato": "tomatoes",
    "potato": "potatoes", "gentleman": "gentlemen", "policeman": "policemen",
}  # fmt: skip
ALWAYS_PLURAL = frozenset({"skis", "scissors", "glasses", "pants", "jeans", "shorts"})
SAME_IN_PLURAL = frozenset({"sheep", "fish", "deer", "aircraft", "cattle"})
UNCOUNTABLE = word_set(
    "alcohol applesauce armor asparagus bait bamboo beef bread broccoli butter caviar "
    "celery champagne chinaware cider coleslaw corn cornbread cornmeal cream curd custard "
    "detergent fleece floss food fudge furniture garbage garlic gelatin ginger guacamole gum ham "
    "honey hummus incense jam jewelry juice leather lemonade lettuce liquor lotion luggage mail "
    "medicine milk money oil oregano perfume pottery rice salsa sauce shampoo soap soup "
    "sportswear stew sugarcane sunscreen sushi tape tea tequila tinfoil tinsel toast toothpaste "
    "underwear vinegar vodka wasabi water whiskey yogurt"
)
_VOWEL_SOUND = re.compile(r"(?!uni[^mn]|use|ut[ei]|uk|ufo|eu|one\b)[aeiou]|hour|hon[eo]|heir|suv\b")
_COMMON_WORDS = word_set(
    "the is are of this these what which how who there does and you describe when where why "
    "should would from"
)
_ARTICLE = re.compile(r"(?<![\w'-])(an?)(\s+)$", re.IGNORECASE)


def words(text: str) -> list[str]:
    return " ".join(WORD.findall(text)).lower().split()


def has_phrase(text: str, phrase: str) -> bool:
    """As whole words, so that 'bowl' has no 'owl'. Both are in lower case."""
    if phrase not in text:
        return False
    return re.search(rf"(?<![a-z0-9]){re.escape(phrase)}(?![a-z0-9])", text) is not None


@lru_cache(maxsize=4096)
def plural(noun: str) -> str:
    if " of " in noun:
        counted, _, rest = noun.partition(" of ")
        return f"{plural(counted)} of {rest}"
    head, space, last = noun.rpartition(" ")
    if last in ALWAYS_PLURAL | SAME_IN_PLURAL | UNCOUNTABLE:
        return noun
    if last in _IRREGULAR:
        return head + space + _IRREGULAR[last]
    if last.endswith(("s", "x", "z", "ch", "sh")):
        return f"{noun}es"
    return f"{noun[:-1]}ies" if re.search(r"[^aeiou]y$", last) else f"{noun}s"


def article(noun: str) -> str:
    return "an" if _VOWEL_SOUND.match(noun.lower()) else "a"


def head_of(noun: str) -> str:
    """'Glove' in 'baseball glove', and 'pair' in 'pair of jeans'."""
    return noun.partition(" of ")[0].rpartition(" ")[2]


def indefinite(noun: str) -> str:
    bare = head_of(noun) in ALWAYS_PLURAL | UNCOUNTABLE
    return noun if bare else f"{article(noun)} {noun}"


def listing(items: Iterable[str]) -> str:
    *front, last = items
    return f"{', '.join(front)} and {last}" if front else last


def replace_span(text: str, start: int, end: int, new: str) -> str:
    """Put `new` in place of text[start:end], keeping its case and mending 'a' or 'an' before it."""
    old, before = text[start:end], text[:start]
    if text.isupper():
        new = new.upper()
    elif old[:1].isupper() and (not old.isupper() or not before.strip()):
        new = new[0].upper() + new[1:]
    if found := _ARTICLE.search(before, max(0, len(before.rstrip()) - 2)):
        mended = article(new)
        if found[1][0].isupper():
            mended = mended.upper() if text.isupper() else mended.capitalize()
        before = before[: found.start()] + mended + found[2]
    return before + new + text[end:]


def is_english(text: str) -> bool:
    """Whether the word lists can apply: Latin letters, and at least one common English word."""
    letters = [character for character in text if character.isalpha()]
    is_latin = sum(map(str.isascii, letters)) >= 0.9 * len(letters)
    return is_latin and not _COMMON_WORDS.isdisjoint(words(text))


def any_of(*patterns: str) -> re.Pattern[str]:
    """Returns a pattern that matches any of these, whatever the case.

    It is ASCII, so that a Latin word beside Chinese text still has its boundaries.
    """
    return re.compile("|".join(patterns), re.IGNORECASE | re.ASCII)
