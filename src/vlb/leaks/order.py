"""The test of option order: is a model better in the published order than in its rotations?

Its score on a question is known for every letter that the answer could have had. If the published
letters mean nothing to it, dealing them out anew changes its total only by chance.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vlb.grouping import group_by
from vlb.leaks.contract import HOLD_OUT, NO_TEST, TOO_FEW, Case, LeakRow, LeakTest
from vlb.leaks.rotations import rotations
from vlb.records import DEALT_WITH, LETTERS, ROTATED, Sample
from vlb.scoring.estimates import LEVEL, quantile_t
from vlb.scoring.metrics import Outcome, missing_ids

FEWEST_QUESTIONS, DEALS = 20, 9_999
_CELLS_AT_ONCE = 2_000_000
_PUBLISHES_ROTATIONS = (
    "the source publishes its rotations too, so a model that learnt the whole file has seen every "
    "order, and this test cannot find that"
)


class Stratum(NamedTuple):
    """Questions among which the letters are dealt. They have as many options."""

    scores: NDArray[Any]
    """Of shape (questions, options): with the answer at each letter."""
    letters: NDArray[Any]
    """Each question's published letter as a number, then any spare letters that were dealt too."""

    def totals(self, dealt: NDArray[Any]) -> NDArray[Any]:
        count = len(self.scores)
        return np.asarray(self.scores[np.arange(count), dealt[..., :count]].sum(axis=-1))

    @property
    def shares(self) -> NDArray[Any]:
        """Each letter's probability in a permutation."""
        return np.bincount(self.letters, minlength=self.scores.shape[1]) / len(self.letters)


class OptionOrder(LeakTest):
    name = "option order"
    asks_further = True
    compares = "the published order of the options with their other orders"
    exact_because = "the options were shuffled, so only memory can favour their published order"
    honest_causes = (
        "the options are not known to be shuffled, so an easier order or a position bias "
        "could also explain it"
    )
    limit = "even a large leak, as a model may learn the answers' words and not their letters"
    remedy = f"set 'shuffled: true' if its options are in a random order, {HOLD_OUT}"

    def questions(self, originals: Sequence[Sample], is_shuffled: bool) -> Iterable[Sample]:
        return rotations(originals, is_shuffled)

    def suits(self, case: Case) -> bool:
        return any(outcome.sample.kind == "choice" for outcome in case.suspect.originals)

    def is_exact(self, case: Case) -> bool:
        return case.is_shuffled

    def run(self, case: Case) -> LeakRow:
        asked = group_by(case.suspect.asked_as(ROTATED), lambda outcome: outcome.sample.id)
        if not asked:
            note = "its options have a natural order, or cannot be moved"
            return self.row(case, verdict=NO_TEST, note=note)
        questions = [question for question in asked.values() if not missing_ids(question)]
        count, missing = len(questions), len(asked) - len(questions)
        if count < FEWEST_QUESTIONS:
            note = f"only {count} questions could be asked and answered in every order"
            return self.row(case, verdict=TOO_FEW, note=note, missing=missing)
        strata = _strata(questions, case.is_shuffled)
        total = sum(float(stratum.totals(stratum.letters)) for stratum in strata)
        dealt = dealt_totals(strata)
        expected = sum((s.scores @ s.shares).sum() for s in strata) / count
        # If no reply changes under rotation, the standard error is 0. Add 1/n in quadrature, so
        # that the interval has width.
        error = float(np.hypot(dealt.std(), 1)) / count
        lead, reach = float(total / count - expected), quantile_t(LEVEL, count - 1) * error
        return self.row(
            case,
            questions=count,
            missing=missing,
            observed=total / count,
            expected=float(expected),
            in_all_orders=float(sum(s.scores.mean(axis=1).sum() for s in strata) / count),
            statistic=lead,
            ci_low=lead - reach,
            ci_high=lead + reach,
            p=p_of(total, dealt),
            note=_PUBLISHES_ROTATIONS if _publishes_rotations(case.suspect.originals) else "",
        )

    def measured(self, row: LeakRow) -> str:
        lead, by_letters = (
            100 * ((score or 0) - (row.in_all_orders or 0))
            for score in (row.observed, row.expected)
        )
        effect = "raises" if lead >= 0 else "lowers"
        bias = f", of which position bias could explain {by_letters:.1f}"
        return (
            f"The published order of the options {effect} {row.model}'s score by {abs(lead):.1f} "
            f"points on the {row.questions:,} questions that were asked in every order"
            f"{bias if min(lead, by_letters) >= 1 else ''}."
        )


def dealt_totals(strata: Sequence[Stratum], deals: int = DEALS, seed: int = 0) -> NDArray[Any]:
    random, totals = np.random.default_rng(seed), np.zeros(deals)
    for stratum in strata:
        step = _CELLS_AT_ONCE // len(stratum.letters) + 1
        for part in (totals[start : start + step] for start in range(0, deals, step)):
            hands = np.tile(stratum.letters, (len(part), 1))
            part += stratum.totals(random.permuted(hands, axis=1))
    return totals


def p_of(total: float, dealt: NDArray[Any]) -> float:
    """The published deal counts as one, so p is valid for any number of them."""
    return (1 + int(np.count_nonzero(dealt >= total))) / (1 + len(dealt))


def _strata(questions: Sequence[Sequence[Outcome]], is_shuffled: bool) -> list[Stratum]:
    """Repeats the shuffle if there was one. Otherwise each subset keeps its own letters."""

    def key(question: Sequence[Outcome]) -> tuple[str, int, str | None]:
        published = question[0].sample
        return (
            "" if is_shuffled else published.subset,
            len(question),
            published.meta.get(DEALT_WITH),
        )

    strata = []
    for (_, options, dealt_with), alike in group_by(questions, key).items():
        letters = [_letter(question[0]) for question in alike]
        if dealt_with:
            letters += [letter for letter in range(options) if letter not in letters]
        scores = [[outcome.correct for outcome in sorted(each, key=_letter)] for each in alike]
        strata.append(Stratum(np.array(scores), np.array(letters)))
    return strata


def _letter(outcome: Outcome) -> int:
    return LETTERS.index(outcome.sample.answers[0])


def _publishes_rotations(originals: Sequence[Outcome]) -> bool:
    """Those that `circular: true` adds were never published."""
    turns = ((o.sample.id, o.sample.meta.get("rotation")) for o in originals)
    return any(turn and not name.endswith(f"/r{turn}") for name, turn in turns)
