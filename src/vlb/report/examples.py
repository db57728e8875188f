"""The samples that the page shows: every one as text, and some with their pictures."""

import json
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from vlb.audit.overlap.corpus import picture_of
from vlb.audit.overlap.search import Search
from vlb.config.overlap import Corpus
from vlb.errors import VlbError
from vlb.grouping import group_by
from vlb.hashing import seeded_order
from vlb.language.grammar import listing
from vlb.records import ORIGINAL, Attempt, Sample, Step
from vlb.report.cards import Album, Card, changes_in, pair_of, side_of
from vlb.report.names import named
from vlb.report.numbers import shortened
from vlb.report.reasons import Reason, reasons
from vlb.scoring.metrics import Outcome
from vlb.store.pixels import upright_pixels

SIDE, PAIRS_PER_RELATION = 640, 6
_PICTURED_PER_KIND, _MOST_BYTES = 24, 15_000_000
_LONGEST_TEXT = 320

Outcomes = Mapping[str, Outcome]
"""By model."""


@dataclass(frozen=True)
class Example:
    """A question or one of its variants, with each model's outcome."""

    original: Sample
    outcomes: Outcomes
    variant: Sample | None = None
    on_original: Outcomes = field(default_factory=dict)
    against: Outcomes = field(default_factory=dict)
    """What the tables compare a variant's outcomes with: the original's, or such as its sham's."""
    attempt: Attempt | None = None
    """The accepted one, or else the last."""
    unit: Sequence[Sample] = ()
    """The originals that the attempt was for."""

    @property
    def status(self) -> str:
        return self.variant.variant.status if self.variant and self.variant.variant else ORIGINAL

    @property
    def wrong(self) -> list[str]:
        return [model for model, own in self.outcomes.items() if own.is_closed and not own.correct]

    @property
    def lost(self) -> list[str]:
        """The models that went from right to wrong."""
        return [m for m in self.wrong if m in self.against and self.against[m].correct]

    @property
    def kind(self) -> tuple[str, bool, bool, bool]:
        """Its status, and whether any model was wrong, went wrong or gave no answer."""
        lacks_an_answer = any(own.reading is None for own in self.outcomes.values())
        return self.status, bool(self.wrong), bool(self.lost), lacks_an_answer


class Examples:
    """Holds a short row for each sample. Rows name their values by number, as most recur."""

    def __init__(self, album: Album, batches: int) -> None:
        """`batches` is how often `add` will be called. Each call gets a share of the pictures."""
        self._album, self._share = album, _MOST_BYTES / max(batches, 1)
        self._unspent = 0.0
        self._numbers: dict[Hashable, int] = {}
        self._values: list[Any] = []
        self._rows: list[tuple[tuple[int, ...], list[Any]]] = []

    def add(self, benchmark: str, examples: Iterable[Example]) -> None:
        """Adds the originals, or one seed of one recipe. Each kind gets pictures in turn."""
        album, limit = self._album, self._album.size + self._unspent + self._share
        shuffled = seeded_order(examples, "examples", name=lambda example: example.original.id)
        kinds = group_by(shuffled, lambda example: example.kind).values()
        turns = sorted((pair for kind in kinds for pair in enumerate(kind)), key=lambda p: p[0])
        for turn, example in turns:
            shown, steps = _shown_variant(example, album)
            has_room = turn < _PICTURED_PER_KIND and album.size < limit
            is_pictured = has_room or all(map(album.shows, filter(None, (example.original, shown))))
            pictures, original = album if is_pictured else None, example.original
            sides = (
                pair_of(original, shown, steps, pictures)
                if shown
                else [side_of(original, pictures)]
            )
            is_edit = shown is not None and example.status == "accepted" and bool(shown.images)
            order = (not is_pictured, turn, not is_edit, not example.lost)
            self._rows.append((order, self._row(benchmark, example, sides, changes_in(steps))))
        self._unspent = limit - album.size

    def data(self) -> Card:
        """Returns what the page's script reads. Samples with pictures come first."""
        rows = [row for _, row in sorted(self._rows, key=lambda pair: pair[0])]
        return {"values": self._values, "rows": rows}

    def _row(
        self, benchmark: str, example: Example, sides: Sequence[Card], changes: str
    ) -> list[Any]:
        original, history = example.original, example.variant and example.variant.variant
        recipe, seed = (history.recipe, history.seed) if history else (ORIGINAL, None)
        group = (benchmark, recipe, example.status, seed, original.subset, original.kind)
        return [
            original.id,
            self._number(group),
            [self._number(side) for side in sides],
            self._number((changes, _reasons(example))),
            [self._number(_reply(*pair)) for pair in example.outcomes.items()],
            [self._number(_reply(*pair)) for pair in example.on_original.items()],
            self._number(tuple(example.lost)),
        ]

    def _number(self, value: Card | tuple[Any, ...]) -> int:
        key = value if isinstance(value, tuple) else json.dumps(value)
        if key not in self._numbers:
            self._numbers[key] = len(self._values)
            self._values.append(value)
        return self._numbers[key]


def _shown_variant(example: Example, album: Album) -> tuple[Sample | None, Sequence[Step]]:
    """Returns the variant with its steps or, if all were rejected, the last attempt at one."""
    variant, attempt = example.variant, example.attempt
    if variant and variant.variant and example.status == "accepted":
        return variant, variant.variant.steps
    if attempt and attempt.steps and example.status == "fallback":
        tried = (s for s in attempt.samples if s.id == example.original.id and album.holds(s))
        if shown := next(tried, None):
            return shown, attempt.steps
    return None, ()


def _reasons(example: Example) -> tuple[Reason, ...]:
    """Returns why a variant was accepted or not, and the marks of a counterpart such as a sham."""
    history, found = example.variant and example.variant.variant, []
    if history and history.reason:
        found.append(("Why not", history.reason))
    elif example.attempt:
        found += dict.fromkeys(reasons(example.original, example.unit, example.attempt))
    if example.lost and (other := example.against[example.lost[0]].sample.variant[0]) != ORIGINAL:
        found.append((f"Right under {named(other)}", listing(example.lost)))
    return tuple((who, shortened(what, _LONGEST_TEXT)) for who, what in found)


def _reply(model: str, outcome: Outcome) -> tuple[Any, ...]:
    """Returns the model, the status, whether it is right, the reading, a remark and the text."""
    remark = f"grade {outcome.grade}" if outcome.grade else ""
    if outcome.credit and outcome.credit < 1:
        remark = f"credit {outcome.credit:.2g}"
    is_right = outcome.correct if outcome.is_closed else None
    reading = shortened(outcome.reading or "", _LONGEST_TEXT) if outcome.is_closed else ""
    text = shortened(outcome.reply, _LONGEST_TEXT)
    return model, outcome.answer_status, is_right, reading, remark, text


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
                "name": shortened(match.entry.name, _LONGEST_TEXT),
                "caption": shortened(match.entry.caption or "", _LONGEST_TEXT),
            }
