"""Finding the objects that a text speaks of."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from vlb.language.coco_words import KINDS, LOOK_ALIKES, POINTERS, SUPERCATEGORIES, SYNONYMS
from vlb.language.grammar import WORD, plural, words

COCO_LABELS = frozenset(label for labels in SUPERCATEGORIES.values() for label in labels)
Phrase = tuple[str, ...]


class Mention(NamedTuple):
    start: int
    end: int
    labels: frozenset[str]
    """Every object that the words may refer to."""
    exact: str | None
    """The label, when the words are that label or a true synonym."""


def _forms(name: str) -> set[Phrase]:
    return {tuple(words(form)) for form in (name, plural(name.lower()))} - {()}


class Lexicon:
    """COCO's vocabulary, and any further labels under their own names."""

    def __init__(self, further: frozenset[str]) -> None:
        self._exact: dict[Phrase, str] = {}
        self._labels: dict[Phrase, set[str]] = defaultdict(set)
        # A data set's own label wins over a synonym of COCO's, so it goes in last.
        for label in (*sorted(COCO_LABELS - further), *sorted(further)):
            for name in (*SYNONYMS.get(label, ()), label):
                self._exact |= dict.fromkeys(_forms(name), label)
            for name in (label, *SYNONYMS.get(label, ()), *POINTERS.get(label, ())):
                for form in _forms(name):
                    self._labels[form].add(label)
        for label in further - COCO_LABELS:
            self._inherit_coco_names(label)
        self._longest: dict[str, int] = {}
        for phrase in self._labels:
            self._longest[phrase[0]] = max(len(phrase), self._longest.get(phrase[0], 0))
        self._kinds = {form[0]: KINDS[kind] for kind in KINDS for form in _forms(kind)}

    def _inherit_coco_names(self, label: str) -> None:
        """A category called 'sofa' or 'Dog' is also named by the other words for it."""
        for known, synonyms in ((name, SYNONYMS.get(name, ())) for name in COCO_LABELS):
            if label.lower() in (known, *synonyms):
                for labels in self._labels.values():
                    if known in labels:
                        labels.add(label)

    def _phrases_at(self, tokens: list[str], position: int) -> Iterator[Phrase]:
        for length in range(self._longest.get(tokens[position], 0), 0, -1):
            phrase = tuple(tokens[position : position + length])
            if phrase in self._labels:
                yield phrase

    def mentions(self, text: str) -> list[Mention]:
        """The longest names, left to right: 'hot dog' is no mention of a dog."""
        spans = list(WORD.finditer(text))
        tokens = [span[0].lower() for span in spans]
        found, free_from = [], 0
        for position in [i for i, token in enumerate(tokens) if token in self._longest]:
            phrase = next(self._phrases_at(tokens, position), ()) if position >= free_from else ()
            if phrase:
                free_from = position + len(phrase)
                start, end = spans[position].start(), spans[free_from - 1].end()
                found.append(
                    Mention(start, end, frozenset(self._labels[phrase]), self._exact.get(phrase))
                )
        return found

    def named(self, text: str) -> frozenset[str]:
        return frozenset(label for mention in self.mentions(text) for label in mention.labels)

    def possibly_named(self, text: str) -> frozenset[str]:
        """Also the names inside longer names. For deciding that an object is surely not named."""
        tokens = words(text)
        phrases: set[Phrase] = {(token,) for token in self._longest.keys() & tokens}
        longer = (i for i, token in enumerate(tokens) if self._longest.get(token, 0) > 1)
        phrases.update(phrase for i in longer for phrase in self._phrases_at(tokens, i))
        return frozenset().union(*(self._labels.get(phrase, ()) for phrase in phrases))

    def concerned(self, text: str) -> frozenset[str]:
        """The named objects, and all members of a named kind such as 'animal'."""
        members = (label for word in words(text) for label in self._kinds.get(word, ()))
        return self.named(text).union(members)


@lru_cache(maxsize=256)
def _lexicon(further: frozenset[str]) -> Lexicon:
    return Lexicon(further)


def lexicon_for(labels: Iterable[str] = ()) -> Lexicon:
    return _lexicon(frozenset(labels) - COCO_LABELS)


def with_look_alikes(labels: Iterable[str]) -> frozenset[str]:
    wanted = frozenset(labels)
    return wanted.union(*(group for group in LOOK_ALIKES if group & wanted))
