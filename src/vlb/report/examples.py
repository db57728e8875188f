"""Chooses the samples that the report's browser shows, within the page's size."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from vlb.audit.overlap.corpus import picture_of
from vlb.audit.overlap.search import Search
from vlb.config.overlap import Corpus
from vlb.errors import VlbError
from vlb.grouping import group_by
from vlb.hashing import seeded_order, sha256
from vlb.records import ORIGINAL, Attempt, Sample
from vlb.report.cards import Album, Card, changes_in, pair_of, side_of
from vlb.scoring.metrics import Outcome
from vlb.store.pixels import upright_pixels

PER_KIND, MOST, MOST_BYTES, SIDE = 24, 1500, 15_000_000, 640
PAIRS_PER_RELATION = 6
_LONGEST_REPLY = 600

ShownReply = tuple[str, bool | None]
"""The text, and whether it is right; None where a reply is not simply right or wrong."""


@dataclass(frozen=True)
class Example:
    benchmark: str
    original: Sample
    variant: Sample | None
    attempt: Attempt | None
    """The accepted one, or else the last."""
    before: Mapping[str, ShownReply]
    after: Mapping[str, ShownReply]

    @property
    def kind(self) -> tuple[str, str, str, bool]:
        history = self.variant.variant if self.variant else None
        if history is None:
            return (
                self.benchmark,
                ORIGINAL,
                ORIGINAL,
                any(r is False for _, r in self.before.values()),
            )
        is_lost = any(self.before[m][1] and right is False for m, (_, right) in self.after.items())
        return self.benchmark, history.recipe, history.status, is_lost

    @property
    def rank(self) -> str:
        history = self.variant.variant if self.variant else None
        return sha256(f"{self.original.id}/{history and (history.recipe, history.seed)}".encode())


@dataclass
class Examples:
    offered: int = 0
    _kinds: dict[tuple[str, str, str, bool], list[Example]] = field(default_factory=dict)

    def offer(self, examples: Iterable[Example]) -> None:
        for kind, own in group_by(examples, lambda example: example.kind).items():
            self.offered += len(own)
            ranked = sorted([*self._kinds.get(kind, ()), *own], key=lambda example: example.rank)
            self._kinds[kind] = ranked[:PER_KIND]

    def cards(self, album: Album) -> list[Card]:
        """One of each kind in turn, edits first, until the page is full."""

        def priority(kind: tuple[str, str, str, bool]) -> tuple[bool, bool, bool]:
            _, _, status, is_lost = kind
            variant = self._kinds[kind][0].variant
            return status != "accepted", variant is not None and not variant.images, not is_lost

        kinds = sorted(self._kinds, key=priority)
        turns = zip_longest(*(self._kinds[kind] for kind in kinds))
        cards: list[Card] = []
        size = 0
        for example in (own for turn in turns for own in turn if own):
            if len(cards) == MOST or size + album.size > MOST_BYTES:
                break
            cards.append(_card(example, album))
            size += len(json.dumps(cards[-1]))
        return cards


def _card(example: Example, album: Album) -> Card:
    original, variant, attempt = example.original, example.variant, example.attempt
    benchmark, recipe, status, _ = example.kind
    card: Card = {"benchmark": benchmark, "id": original.id, "recipe": recipe, "status": status}
    card["replies"] = {
        model: [shown for shown in (reply, example.after.get(model)) if shown]
        for model, reply in example.before.items()
    }
    if not (variant and variant.variant):
        return card | {"sides": [side_of(original, album)]}
    shown, steps = variant, variant.variant.steps
    if status == "fallback" and attempt:
        tried = next((s for s in attempt.samples if s.id == original.id and album.holds(s)), None)
        shown, steps = (tried, attempt.steps) if tried else (shown, steps)
    checks = (
        [c for c in attempt.checks if c.reason and (c.name == "judge" or not c.passed)]
        if attempt
        else []
    )
    reasons = dict.fromkeys(f"{check.name}: {check.reason}"[:_LONGEST_REPLY] for check in checks)
    return card | {
        "seed": variant.variant.seed,
        "changes": changes_in(steps),
        "reasons": [variant.variant.reason] if variant.variant.reason else [*reasons],
        "sides": pair_of(original, shown, steps, album) if steps else [side_of(original, album)],
    }


def shown_reply(reply: str, outcome: Outcome) -> ShownReply:
    unread = "unreadable" if outcome.reading is None else ""
    notes = (
        unread if outcome.status == "ok" else outcome.status,
        outcome.grade and f"grade {outcome.grade}",
    )
    text = " ".join([*(f"({note})" for note in notes if note), reply])
    shortened = text[:_LONGEST_REPLY] + "…" * (len(text) > _LONGEST_REPLY)
    return shortened, outcome.correct if outcome.is_closed else None


def matched_pairs(
    found: Search, corpus: Corpus, originals: Sequence[Sample], album: Album
) -> Iterator[Card]:
    """A seeded few of each relation, each the nearest match of an original image."""
    own = {sha for sample in originals for sha in sample.image_hashes}
    nearest = {match.image: match for match in reversed(found.matches) if match.image in own}
    ordered = seeded_order(nearest.values(), "pairs", name=lambda match: match.image)
    for relation, matches in sorted(group_by(ordered, lambda match: match.relation).items()):
        for match in matches[:PAIRS_PER_RELATION]:
            try:
                data = picture_of(corpus, match.entry)
                theirs = album.add(upright_pixels(data)) if data else None
            except (OSError, VlbError):  # The pair is still worth naming.
                theirs = None
            yield {
                "ours": album.picture(match.image)["picture"],
                "theirs": theirs,
                "relation": relation.replace("_", "-"),
                "similarity": match.similarity,
                "name": match.entry.name[:_LONGEST_REPLY],
                "caption": (match.entry.caption or "")[:_LONGEST_REPLY],
            }
