"""The `balanced` split: foils that text-only scorers cannot tell from the true caption."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from vlb.language.grammar import words

TextScorer = Callable[[Sequence[Sequence[str]]], list[list[float]]]
"""Scores groups of captions without seeing images. Each group's first is the true one."""

_SHORTLIST = 3
_WEIGHTS = (0.2, 0.4, 0.4)
# Beside language models, the trigram model has this much weight.
_NGRAM_SAY = 0.25


class NgramScorer:
    """An interpolated trigram model of the data set's own captions, leaving out the one scored."""

    def __init__(self, captions: Iterable[str]) -> None:
        self._counts = Counter(gram for caption in captions for gram in _grams(caption))

    def __call__(self, groups: Sequence[Sequence[str]]) -> list[list[float]]:
        scores = []
        for group in groups:
            own = Counter(_grams(group[0]))
            scores.append([self._log_likelihood(caption, own) for caption in group])
        return scores

    def _log_likelihood(self, caption: str, own: Counter[tuple[str, ...]]) -> float:
        def count(gram: tuple[str, ...]) -> int:
            return self._counts[gram] - own[gram]

        tokens, total = _padded(caption), 0.0
        for end in range(3, len(tokens) + 1):
            grams = (tuple(tokens[end - order : end]) for order in (1, 2, 3))
            shares = (count(gram) / max(count(gram[:-1]), 1) for gram in grams)
            total += math.log(
                1e-6 + sum(w * share for w, share in zip(_WEIGHTS, shares, strict=True))
            )
        return total


def _padded(caption: str) -> list[str]:
    return ["<", "<", *words(caption), ">"]


def _grams(caption: str) -> Iterable[tuple[str, ...]]:
    tokens = _padded(caption)
    return (tuple(tokens[i : i + n]) for n in (0, 1, 2, 3) for i in range(len(tokens) - n + 1))


def balance(
    groups: Sequence[Sequence[str]], ngrams: TextScorer, models: Sequence[TextScorer]
) -> dict[int, int]:
    """For each group that is kept, the position of its foil among the group's captions.

    Every caption gets the foil that the scorers like best. Those where they prefer the foil are
    kept, with as many of the closest calls the other way, so that they are right half the time.
    """
    cheap = ngrams(groups)
    lists = [
        [0, *(1 + np.argsort(own[1:], kind="stable")[::-1][:_SHORTLIST]).tolist()] for own in cheap
    ]
    short = [[group[i] for i in kept] for group, kept in zip(groups, lists, strict=True)]
    opinions = [model(short) for model in models] or [ngrams(short)]
    best: dict[int, tuple[float, int]] = {}
    for number, kept in enumerate(lists):
        scores = np.mean([opinion[number] for opinion in opinions], axis=0)
        if models:
            scores = scores + _NGRAM_SAY * np.array(cheap[number])[kept]
        hardest = 1 + int(scores[1:].argmax())
        best[number] = round(float(scores[0] - scores[hardest]), 3), kept[hardest]
    fooled = sorted((n for n in best if best[n][0] < 0), key=lambda n: -best[n][0])
    seen_through = sorted((n for n in best if best[n][0] > 0), key=lambda n: best[n][0])
    size = min(len(fooled), len(seen_through))
    return {number: best[number][1] for number in sorted(fooled[:size] + seen_through[:size])}
