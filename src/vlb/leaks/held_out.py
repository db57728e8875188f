"""The test against held-out questions: a sealed half, or a second draw of `build: drawn`.

Chance alone decided which side of each pair became public, so p is exact.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vlb.config.frozen import SealedPair
from vlb.grouping import group_by
from vlb.leaks.contract import NO_TEST, TOO_FEW, Answers, Case, LeakRow, LeakTest, smallest_leak
from vlb.leaks.sign_flips import sign_flip_p
from vlb.scoring.estimates import LEVEL, Estimate, quantile_t, share_of
from vlb.scoring.levels import LEVEL_KEY
from vlb.scoring.metrics import Outcome, missing_ids

FEWEST_PAIRS = 5
"""With fewer, not even a model that wins them all reaches p = 0.05."""
_STEPS_PER_QUESTION, _LEAST_ACCURACY = 4, 0.1
_HIDDEN_IN_TOTALS = (
    "the overall scores hide its lead, which is on the kinds and levels where it is seldom right"
)
Pair = tuple[list[Outcome], list[Outcome]]
"""The public side, and the one that was held out."""


class SealedHalf(LeakTest):
    name = "sealed"
    compares = "the published half with the private one"
    exact_because = "only chance decided which questions were published"
    misses = "a leak of both sets"
    remedy = "hold out other questions, whose replies are simply right or wrong"

    def suits(self, case: Case) -> bool:
        return case.pairs is not None

    def is_exact(self, case: Case) -> bool:
        return True

    def pairs(self, case: Case, held_out: Answers) -> Sequence[SealedPair]:
        return case.pairs or ()

    def run(self, case: Case) -> LeakRow:
        assert case.held_out
        row, drawn = self.row(case, control=case.held_out.name), self.pairs(case, case.held_out)
        public = _outcomes_of([pair.public for pair in drawn], case.suspect)
        private = _outcomes_of([pair.private for pair in drawn], case.held_out)
        asked = [pair for pair in zip(public, private, strict=True) if all(pair)]
        if not asked:
            note = f"'{row.control}' has no other questions whose replies are right or wrong"
            return replace(row, verdict=NO_TEST, note=note)
        pairs = [pair for pair in asked if not missing_ids(*pair)]
        row = replace(row, missing=sum(len(pair[0]) for pair in asked if missing_ids(*pair)))
        if len(pairs) < FEWEST_PAIRS:
            note = f"it needs replies on {FEWEST_PAIRS} images of each set, and has {len(pairs)}"
            return replace(row, verdict=TOO_FEW, note=note)
        row = _with_scores(row, pairs, case.level)
        # Slow replies are often wrong ones, so time-outs on one side could pass for a leak.
        p = sign_flip_p(_weighted_leads([(_filled(a, 0), _filled(b, 1)) for a, b in asked]))
        is_hidden = p <= case.level and (row.ci_low or 0) <= 0
        return replace(row, p=p, note=_HIDDEN_IN_TOTALS if is_hidden else "")

    def measured(self, row: LeakRow) -> str:
        low, high = row.leak_free_low or 0, row.leak_free_high or 0
        return (
            f"{row.model} scores {row.observed:.1%} on '{row.suspect}', and {row.leak_free:.1%} "
            f"({100 * low:.1f} to {100 * high:.1f}) on the held-out set "
            f"'{row.control}', which estimates its score without a leak."
        )


class SecondDraw(SealedHalf):
    name = "second draw"
    compares = "the score with that on questions generated from another seed"
    exact_because = "both sets come from the same generator, so only memorisation explains the gap"

    def suits(self, case: Case) -> bool:
        return case.is_second_draw

    def pairs(self, case: Case, held_out: Answers) -> Sequence[SealedPair]:
        """By kind, level and number. Two variables that hold one secret give no pair."""
        fresh = {outcome.sample.id: outcome.sample for outcome in held_out.originals}
        return [
            SealedPair(public=[public.cluster], private=[fresh[public.id].cluster])
            for public in (outcome.sample for outcome in case.suspect.originals)
            if public.id in fresh and public.images != fresh[public.id].images
        ]


def _outcomes_of(groups: Sequence[Sequence[str]], side: Answers) -> list[list[Outcome]]:
    closed = (outcome for outcome in side.originals if outcome.is_closed or outcome.is_missing)
    by_cluster = group_by(closed, lambda outcome: outcome.sample.cluster)
    return [[o for cluster in group for o in by_cluster.get(cluster, ())] for group in groups]


def _filled(side: Sequence[Outcome], credit: float) -> list[Outcome]:
    return [replace(outcome, credit=credit) if outcome.is_missing else outcome for outcome in side]


def _weighted_leads(pairs: Sequence[Pair]) -> list[int]:
    """Returns each public side's lead, which counts for more where the model is seldom right.

    A memorised answer stands out most there. The accuracy is that of both sides together, so no
    weight depends on which side is public.
    """

    def stratum(outcome: Outcome) -> tuple[str, str | None]:
        return outcome.sample.subset, outcome.sample.groups.get(LEVEL_KEY)

    strata = group_by((outcome for pair in pairs for side in pair for outcome in side), stratum)
    accuracies = {key: np.mean([o.credit or 0 for o in alike]) for key, alike in strata.items()}

    def surplus(outcome: Outcome) -> float:
        accuracy = float(accuracies[stratum(outcome)])
        return ((outcome.credit or 0) - accuracy) / (accuracy + _LEAST_ACCURACY)

    leads = (sum(map(surplus, public)) - sum(map(surplus, private)) for public, private in pairs)
    return [round(_STEPS_PER_QUESTION * lead) for lead in leads]


def _with_scores(row: LeakRow, pairs: Sequence[Pair], level: float) -> LeakRow:
    def score(side: int) -> Estimate:
        numbers = [number for number, pair in enumerate(pairs) for _ in pair[side]]
        earned = [outcome.credit or 0 for pair in pairs for outcome in pair[side]]
        return share_of(numbers, earned, len(pairs))

    public, private = score(0), score(1)
    lead = replace(public, replicates=public.replicates - private.replicates)
    # Sides that agree everywhere prove no certainty, so one question's worth is added.
    error = float(np.sqrt(lead.variance + 1 / public.n**2))
    reach = quantile_t(LEVEL, len(pairs) - 1) * error
    low, high = private.interval() or (None, None)
    return replace(
        row,
        questions=int(public.n),
        observed=public.value,
        expected=private.value,
        statistic=lead.value,
        ci_low=lead.value - reach,
        ci_high=lead.value + reach,
        leak_free=private.value,
        leak_free_low=low,
        leak_free_high=high,
        detectable=smallest_leak(error, 1 - private.value, len(pairs), level),
    )
