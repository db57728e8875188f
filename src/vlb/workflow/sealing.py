"""Splits a benchmark into a public and a private half, by coins that a secret key tosses."""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass

from vlb.benchmarks.core.draft import merged_clusters
from vlb.config.frozen import SealedPair
from vlb.grouping import group_by
from vlb.records import Sample


@dataclass(frozen=True)
class Draw:
    pairs: list[SealedPair]

    @property
    def public_clusters(self) -> set[str]:
        """All others are private, so one that found no partner is too."""
        return {cluster for pair in self.pairs for cluster in pair.public}


def draw_halves(samples: Sequence[Sample], key: bytes) -> Draw:
    """Like groups are paired first, so that the halves have the same make-up."""

    def secret(*words: str) -> bytes:
        return hmac.digest(key, repr(words).encode(), "sha256")

    def make_up(group: list[Sample]) -> tuple[Sequence[tuple[str, str]], int, bytes]:
        kinds = sorted({(sample.kind, sample.subset) for sample in group})
        return kinds, len(group), secret("order", group[0].id)

    groups = sorted(_inseparable_groups(samples), key=make_up)
    pairs = []
    for first, second in zip(groups[::2], groups[1::2], strict=False):
        public, private = (first, second) if secret("coin", first[0].id)[0] % 2 else (second, first)
        pairs.append(SealedPair(public=_clusters(public), private=_clusters(private)))
    return Draw(pairs)


def _clusters(group: Sequence[Sample]) -> list[str]:
    return list(dict.fromkeys(sample.cluster for sample in group))


def _inseparable_groups(samples: Sequence[Sample]) -> list[list[Sample]]:
    """Those that share a picture, a unit, a conversation or all their text go together."""
    renamed = merged_clusters((s.cluster, tie) for s in samples for tie in _ties(s))
    return list(group_by(samples, lambda s: renamed.get(s.cluster, s.cluster)).values())


def _ties(sample: Sample) -> list[tuple[str, str]]:
    pictures = [image.sha256 or image.image for image in sample.images]
    contents = pictures or ["\n".join([sample.text, *sorted(sample.options)])]
    names = [("unit", sample.unit), ("id", sample.id), ("id", sample.previous or sample.id)]
    return [*names, *(("content", content) for content in contents)]
