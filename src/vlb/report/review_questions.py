"""What the review page asks of each item, in words for someone who has not read the docs."""

from collections.abc import Sequence

from vlb.audit.review.decisions import possible_answers
from vlb.inference.grading import RUBRIC
from vlb.recipes import Recipe
from vlb.records import GRADES, Sample, Step
from vlb.report.cards import Card, changes_in

_LONGEST_QUOTE = 160
_YES_OR_NO = [
    {"key": "y", "text": "Yes", "value": True},
    {"key": "n", "text": "No", "value": False},
]


def on_variant(original: Sample, variant: Sample, steps: Sequence[Step], recipe: Recipe) -> Card:
    """It says what was changed on purpose, since a no for that would veto a good variant."""
    before, after = _quoted_answer(original), _quoted_answer(variant)
    changes_answer = (original.answers, original.answer_texts) != (
        variant.answers,
        variant.answer_texts,
    )
    intent = f"Changed on purpose ({changes_in(steps)})."
    if changes_answer:
        intent += f" So the answer was changed on purpose too, from {before} to {after}."
    # A counterfactual or its sham may well ask something else than the original.
    wording = "is clear" if recipe.is_paired else "still means the same"
    sound = f"Is the variant sound: no glaring flaw in the picture, and a question that {wording}?"
    if not variant.images:
        sound = f"Is the variant sound: a question that {wording}?"
    holds = f"Is {after} the right answer for the variant?"
    if not after:
        holds = "Would a right answer to the original be right for the variant?"
    return {
        "intent": intent,
        "changesAnswer": changes_answer,
        "questions": [
            {"field": "consistent", "text": sound, "choices": _YES_OR_NO},
            {"field": "holds", "text": holds, "choices": _YES_OR_NO},
        ],
    }


def _quoted_answer(sample: Sample) -> str:
    answers = sample.answers
    if sample.kind == "choice":
        answers = [f"{x}. {text}" for x, text in zip(answers, sample.answer_texts, strict=True)]
    return _quoted(" / ".join(dict.fromkeys(answers))) if answers else ""


def _quoted(text: str) -> str:
    """The whole of a long text stands in the sample."""
    return f"“{text}”" if len(text) <= _LONGEST_QUOTE else f"“{text[:_LONGEST_QUOTE]}…”"


def on_label(sample: Sample) -> Card:
    """No key is the text of another choice, since a reviewer may type the answer itself."""
    answers = possible_answers(sample)
    keys = [label[0].lower() for label in sample.labels]
    typed = [answer.strip(" .()").lower() for answer in answers]
    if any(text in keys and text != key for key, text in zip(keys, typed, strict=True)):
        keys = [""] * len(keys)
    choices = [
        {"key": key, "text": answer, "value": answer}
        for key, answer in zip(keys, answers, strict=True)
    ]
    unclear = {"key": "!", "text": "It cannot be answered", "value": None}
    return {"field": "answer", "text": "What is the right answer?", "choices": [*choices, unclear]}


def on_reply(question: str, reply: str) -> Card:
    """It quotes the question, as a conversation shows several."""
    return {
        "field": "grade",
        "text": f"How good is this reply to {_quoted(question)}",
        "quote": reply,
        "choices": [
            {"key": grade.lower(), "text": text, "value": grade}
            for grade, text in zip(GRADES, RUBRIC, strict=True)
        ],
    }
