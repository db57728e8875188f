"""Leaves out the lists of options whose published order an honest model could prefer.

A list is judged alike in all its rotations. Dropping only those that were published sorted would
leave shuffled lists with an order that is no longer random.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from vlb.grouping import group_by
from vlb.operators.core.option_guards import CATCH_ALL
from vlb.operators.core.questions import NUMBERS
from vlb.records import Sample

Ranks = Callable[[Sequence[str]], Sequence[Any] | None]
"""What each option would be sorted by, or None if the list has no such order."""

_NUMBER = re.compile(r"-?\d*\.?\d+")
_SCALES = [
    scale.split()
    for scale in (
        "yes no maybe",
        "true false",
        "i ii iii iv v vi vii viii ix x",
        "first second third fourth fifth sixth seventh eighth ninth tenth last",
        "monday tuesday wednesday thursday friday saturday sunday",
        "january february march april may june july august september october november december",
        "spring summer autumn fall winter",
        "dawn morning noon midday afternoon dusk evening night midnight",
        "tiny small medium large huge",
        "low moderate medium high",
        "increase increases increasing decrease decreases decreasing same unchanged constant",
    )
]
_SURPRISING = 0.02
"""With a p below this, more lists are in order than shuffling would leave."""
_FEWEST_TO_TRUST = 20
"""It takes this many lists of numbers to show that a benchmark shuffles them."""


def in_arbitrary_order(samples: Sequence[Sample]) -> list[Sample]:
    kept = [sample for sample in samples if not any(map(CATCH_ALL.search, sample.options))]
    for ranks in (_numbers, _places_on_a_scale):
        lists = [each for sample in kept if (each := ranks(sample.options))]
        if len(lists) < _FEWEST_TO_TRUST or _are_sorted_too_often(lists):
            kept = [sample for sample in kept if not ranks(sample.options)]
    ids = {sample.id for sample in _without_house_orders(kept)}
    kept = [sample for sample in kept if sample.id in ids]
    for ranks in (_spellings, _lengths):
        if _are_sorted_too_often([each for sample in kept if (each := ranks(sample.options))]):
            kept = [sample for sample in kept if not _has_sorted_rotation(ranks(sample.options))]
    return kept


def _numbers(options: Sequence[str]) -> list[tuple[float, ...]] | None:
    def numbers_in(option: str) -> tuple[float, ...]:
        words = re.findall(r"[a-z]+", option.lower())
        digits = _NUMBER.findall(option.replace(",", "")) or [
            NUMBERS[word] for word in words if word in NUMBERS and len(words) <= 3
        ]
        return tuple(map(float, digits))

    numbers = [numbers_in(option) for option in options]
    return numbers if all(numbers) and len(set(numbers)) > 1 else None


def _places_on_a_scale(options: Sequence[str]) -> list[int] | None:
    words = [re.findall(r"[a-z]+", option.lower()) for option in options]
    for scale in _SCALES:
        places = [next((scale.index(w) for w in each if w in scale), -1) for each in words]
        if min(places) >= 0 and len(set(places)) > 1:
            return places
    return None


def _spellings(options: Sequence[str]) -> list[str]:
    return [option.casefold() for option in options]


def _lengths(options: Sequence[str]) -> list[int] | None:
    lengths = [len(option) for option in options]
    return lengths if len(set(lengths)) > 1 else None


def _has_sorted_rotation(ranks: Sequence[Any] | None) -> bool:
    orders = (sorted(ranks or ()), sorted(ranks or (), reverse=True))
    return any([*ranks[n:], *ranks[:n]] in orders for n in range(len(ranks))) if ranks else False


def _are_sorted_too_often(lists: Sequence[Sequence[Any]]) -> bool:
    """Upwards or downwards."""
    expected = sum(map(_chance_of_being_sorted, lists))
    for is_downwards in (False, True):
        count = sum(list(ranks) == sorted(ranks, reverse=is_downwards) for ranks in lists)
        if _is_surprising(count, len(lists), expected / max(len(lists), 1)):
            return True
    return False


def _chance_of_being_sorted(ranks: Sequence[Any]) -> float:
    ties = math.prod(map(math.factorial, Counter(ranks).values()))
    return ties / math.factorial(len(ranks))


def _is_surprising(count: int, trials: int, chance: float, tries: int = 1) -> bool:
    # Every job of a suspect loads this module, and most never come here.
    from scipy.special import bdtrc

    return count > 0 and bool(bdtrc(count - 1, trials, chance) * tries < _SURPRISING)


def _without_house_orders(samples: Sequence[Sample]) -> Iterator[Sample]:
    """A list that keeps its order from question to question counts once.

    Its order may be a custom, or come from a training split, and its questions move together.
    """
    for alike in group_by(samples, lambda sample: frozenset(_spellings(sample.options))).values():
        orders = Counter(tuple(_spellings(sample.options)) for sample in alike)
        possible = math.factorial(len(alike[0].options))
        commonest = max(orders.values())
        is_shuffled = len(orders) > 1 and not _is_surprising(
            commonest, len(alike), 1 / possible, tries=possible
        )
        yield from alike if is_shuffled else alike[:1]
