"""The test of option order: is a model better in the published order than in its rotations?"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from vlb.grouping import group_by
from vlb.records import LETTERS
from vlb.scoring.estimates import LEVEL, quantile_t
from vlb.scoring.leaks.dealing import DEALS, Dealing, Deck
from vlb.scoring.leaks.evidence import Evidence
from vlb.scoring.leaks.obstacles import obstacle_of_chance
from vlb.scoring.leaks.rows import BY_ORDER, COMBINED, NO_TEST, TOO_FEW, LeakRow
from vlb.scoring.metrics import Outcome

FEWEST_QUESTIONS = 20
_ALLOWANCE = 0.01
"""Probabilities would show the faintest liking for the authors' order, which is no memory."""
_LEAST_AGREEMENT = 0.8
Rotations = Sequence[Outcome]
"""One question's outcomes, of which the first is in the published order."""

PUBLISHES_ROTATIONS = (
    "the source publishes its rotations too, so a model that learnt the whole file has seen every "
    "order, and this test cannot find that"
)
_UNMOVABLE = (
    "they have a natural order, such as numbers or a sorted list, or keep one order from question "
    "to question, or are pictures, or are referred to by their place"
)


def order_row(*, model: str, suspect: Evidence, level: float, deals: int = DEALS) -> LeakRow:
    # A server's fault says nothing of the model, and may have hit only the later requests.
    questions = [q for q in suspect.rotations if all(o.status != "error" for o in q)]
    row = LeakRow(
        model=model,
        suspect=suspect.benchmark,
        control="",
        edit=COMBINED,
        test=BY_ORDER,
        suspect_images=len({question[0].sample.cluster for question in questions}),
        questions=len(questions),
    )
    if not suspect.rotations:
        note = f"no question's options can be put in another order, as {_UNMOVABLE}"
        return replace(row, verdict=NO_TEST, note=note)
    if len(questions) < FEWEST_QUESTIONS:
        note = (
            f"the test of option order needs replies to {FEWEST_QUESTIONS} questions whose options "
            f"are in an arbitrary order, and has {len(questions)}"
        )
        return replace(row, verdict=TOO_FEW, note=note)
    if obstacle := obstacle_of_chance(suspect):
        return replace(row, verdict=obstacle.verdict, note=obstacle.note)
    by_rightness = dealing_of(questions, _rightness)
    if not any(deck.chance_of_moving.any() for deck in by_rightness.decks):
        note = "like questions all have the same answer letter, so there are no letters to deal out"
        return replace(row, verdict=NO_TEST, note=note)
    # Probabilities show what right and wrong hide, but their allowance can hide a small leak.
    ways = [by_rightness]
    if _agree(questions):
        ways.insert(0, replace(dealing_of(questions, _probabilities), allowance=_ALLOWANCE))
    p, tested = min(((way.p(deals), way) for way in ways), key=lambda result: result[0])
    gain = tested.observed - tested.expected
    # Replies that no order changes prove no certainty, so one question's worth is added.
    error = float(np.hypot(tested.deviation, 1 / len(questions)))
    reach = quantile_t(LEVEL, len(questions) - 1) * error
    return replace(
        row,
        statistic=gain,
        ci_low=gain - reach,
        ci_high=gain + reach,
        p=min(1.0, len(ways) * p),
        allowance=tested.allowance or None,
        observed=by_rightness.observed,
        expected=by_rightness.expected,
        detectable=by_rightness.smallest_leak(level / len(ways)),
        note=PUBLISHES_ROTATIONS if suspect.publishes_rotations else "",
    )


def _rightness(question: Rotations) -> list[float]:
    return [float(outcome.correct) for outcome in question]


def _probabilities(question: Rotations) -> list[float]:
    """Those of the right answer, if every rotation has one. They tell more than right or wrong."""
    known = [o.probabilities[_letter_number(o)] for o in question if o.probabilities]
    return known if len(known) == len(question) else _rightness(question)


def _agree(questions: Sequence[Rotations]) -> bool:
    """Whether the probabilities tell of the replies. A model that thinks first has only noise."""
    agreements = [
        outcome.reading == LETTERS[outcome.probabilities.index(max(outcome.probabilities))]
        for question in questions
        for outcome in question
        if outcome.probabilities
    ]
    return sum(agreements) > _LEAST_AGREEMENT * len(agreements)


def _letter_number(outcome: Outcome) -> int:
    return LETTERS.index(outcome.sample.answers[0])


def dealing_of(
    questions: Sequence[Rotations], scores_of: Callable[[Rotations], Sequence[float]]
) -> Dealing:
    """Letters are dealt within a subset, as a hard subset may also be rich in a favourite one."""
    decks = []
    for alike in group_by(questions, lambda q: (q[0].sample.subset, len(q))).values():
        scores = np.zeros((len(alike), len(alike[0])))
        for row, question in zip(scores, alike, strict=True):
            row[[_letter_number(outcome) for outcome in question]] = scores_of(question)
        decks.append(Deck(scores, np.array([_letter_number(question[0]) for question in alike])))
    return Dealing(decks)
