"""The leak tests on scripted replies, without the workflow."""

from vlb.leaks.contract import Answers, Case
from vlb.leaks.verdicts import leak_questions, leak_rows
from vlb.registry import BENCHMARKS
from vlb.scoring.items import Said, items_of
from vlb.scoring.table import Scorer


def answers_to(originals, reply_to, name="b", is_shuffled=False):
    """`reply_to` is a function from an item to a text or a `Said`."""
    items = list(items_of([*originals, *leak_questions(originals, is_shuffled)]))
    scorer = Scorer(name, BENCHMARKS["generic"], "careful", items)
    replies = (said if isinstance(said, Said) else Said(said) for said in map(reply_to, items))
    outcomes = [scorer.outcome(*pair) for pair in zip(items, replies, strict=True)]
    return Answers(name, outcomes[: len(originals)], outcomes[len(originals) :])


def rows_of(originals, reference=None, is_shuffled=False, **models):
    known = answers_to(originals, reference, "old") if reference else None
    return leak_rows(
        [
            Case(name, answers_to(originals, reply, "b", is_shuffled), is_shuffled, reference=known)
            for name, reply in models.items()
        ]
    )
