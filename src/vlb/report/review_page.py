"""The page on which people review variants, labels or replies."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from vlb.audit.review.decisions import has_label
from vlb.audit.review.drawing import Candidate, drawn
from vlb.audit.review.votes import Task, grade_key, label_key
from vlb.hashing import digest, seeded_order
from vlb.inference.answering import key_of
from vlb.inference.grading import RUBRIC, as_graded
from vlb.records import GRADES, Prediction, Sample
from vlb.report.cards import Album, Card, changes_in, pair_of, side_of
from vlb.report.html import render
from vlb.scoring.items import item_of

SIDE = 640
_YES_OR_NO = [
    {"key": "y", "text": "Yes", "value": True},
    {"key": "n", "text": "No", "value": False},
]
_ON_VARIANTS = [
    {
        "field": "consistent",
        "text": "Is the variant consistent: a plausible picture, and the same question?",
        "choices": _YES_OR_NO,
    },
    {
        "field": "holds",
        "text": "Is the answer under the variant right for it?",
        "choices": _YES_OR_NO,
    },
]
_ON_REPLIES = [
    {
        "field": "grade",
        "text": "How good is the last reply?",
        "choices": [
            {"key": x.lower(), "text": text, "value": x}
            for x, text in zip(GRADES, RUBRIC, strict=True)
        ],
    }
]


def variant_items(
    originals: Sequence[Sample],
    pools: Mapping[str, Mapping[str, Candidate]],
    size: int,
    seed: int,
    album: Album,
) -> Iterator[Card]:
    by_id = {sample.id: sample for sample in originals}
    for pool in pools.values():
        shown = {
            key: own for key, own in pool.items() if own.is_accepted or album.holds(own.sample)
        }
        for key in drawn(shown, size, seed):
            sample, steps = pool[key].sample, pool[key].steps
            sides = pair_of(by_id[sample.id], sample, steps, album)
            yield {
                "key": key,
                "id": sample.id,
                "changes": changes_in(steps),
                "sides": sides,
                "questions": _ON_VARIANTS,
            }


def label_items(originals: Sequence[Sample], size: int, seed: int, album: Album) -> Iterator[Card]:
    """The present label stays hidden, so that it cannot sway the reviewer."""
    distinct = {label_key(sample): sample for sample in reversed(originals) if has_label(sample)}
    for key in seeded_order(distinct, "review", seed)[:size]:
        sample = distinct[key]
        choices = [
            {"key": label[0].lower(), "text": text, "value": text}
            for label, text in zip(sample.labels, sample.options or sample.labels, strict=True)
        ]
        unclear = {"key": "0", "text": "It cannot be answered", "value": None}
        question = {
            "field": "answer",
            "text": "What is the right answer?",
            "choices": [*choices, unclear],
        }
        yield {
            "key": key,
            "id": sample.id,
            "sides": [side_of(sample, album) | {"answer": ""}],
            "questions": [question],
        }


def reply_items(
    samples: Sequence[Sample],
    predictions: Sequence[Sequence[Prediction]],
    is_wanted: Callable[[str], bool],
    size: int,
    seed: int,
    album: Album,
) -> Iterator[Card]:
    """Every model's reply to the same seeded samples of each recipe, mixed and without names."""
    by_key = {key_of(sample): sample for sample in samples}
    replies = [{(p.variant, p.seed, p.id): p.reply for p in own} for own in predictions]
    drawn_ids = set(
        seeded_order({s.id for s in samples if s.kind == "open"}, "review", seed)[:size]
    )
    items = {}
    for key in (key for key in by_key if key[2] in drawn_ids and is_wanted(key[0])):
        turns = as_graded(sample := by_key[key], by_key)
        for own in replies:
            name = grade_key(item_of(sample), own[key])
            talk = [(turn.text, own[key_of(turn)]) for turn in turns]
            side = side_of(turns[0], album) | {"answer": " / ".join(sample.answers), "talk": talk}
            items[name] = {"key": name, "id": sample.id, "sides": [side], "questions": _ON_REPLIES}
    return (items[name] for name in seeded_order(items, "shown", seed))


def review_page(task: Task, items: Sequence[Card], album: Album) -> str:
    name = digest(task, [(item["benchmark"], item["key"]) for item in items])[:16]
    return render(
        "review", data={"task": task, "name": name, "items": items}, pictures=album.addresses
    )
