"""Has SmolVLM-256M memorise some questions of one draw, and tests that draw against another.

python bench/planted_draws.py

It tunes on 90 of one draw's 660 questions, and resamples sets of 500 from them. It takes about
15 minutes of CPU time.
"""

from dataclasses import replace
from random import Random
from statistics import fmean, median

from leak.planting import LEVEL, SIZE, Planted, score

from vlb.grouping import group_by
from vlb.leaks.contract import Answers, Case
from vlb.leaks.held_out import SecondDraw

DRAW = {"build": "drawn", "questions": 660}
# Kinds and levels take turns, so these span them all. They are a tenth of the first 500.
SEEN = slice(450, 540)
SHARES, TRIALS = (0, 0.02, 0.05, 0.1), 1000


def tested(public, fresh):
    sides = {"suspect": Answers("public", public), "held_out": Answers("fresh", fresh)}
    return SecondDraw().run(Case("tuned", **sides, is_second_draw=True, level=LEVEL))


def stratum(outcome):
    return outcome.sample.subset, outcome.sample.groups["level"]


def resampled(places, seen, unseen, share, random):
    """Two draws with the ids, kinds and levels of `places`. No question is used twice."""
    leaked = group_by(random.sample(seen, round(share * len(places))), stratum)
    others = group_by(random.sample(unseen, len(unseen)), stratum)

    def filled(place, pool):
        outcome, name = pool.pop(), place.sample.id
        return replace(outcome, sample=replace(outcome.sample, id=name, cluster=name))

    public = [
        filled(place, leaked.get(stratum(place)) or others[stratum(place)]) for place in places
    ]
    return public, [filled(place, others[stratum(place)]) for place in places]


def rate(epoch):
    """It falls from the sixth epoch on, which lets the loss settle."""
    return 1e-4 * max(1, min(10, 20 - 2 * epoch))


study = Planted(
    "planted-draws",
    prompt={"max_tokens": 12},
    benchmarks={"public": DRAW | {"seed": 1}, "fresh": DRAW | {"seed": 2}},
)
study.tune(study.samples("public")[SEEN], frozen_layers=22, rate=rate)
public, fresh = (study.outcomes(study.samples(name)) for name in ("public", "fresh"))
seen, unseen = public[SEEN], [*public[: SEEN.start], *public[SEEN.stop :], *fresh]
print(f"{score(seen):.1%} right of {len(seen)} seen, {score(unseen):.1%} of {len(unseen)} unseen")

row = tested(public[:SIZE], fresh[:SIZE])
print(f"As drawn: {SecondDraw().measured(row)} p = {row.p:.2g}.")
print(f"The unseen questions of public: {score(public[: SEEN.start]):.1%}")

print("| Seen | Flagged | Fresh interval holds the unseen score | Median `detectable` |")
for share in SHARES:
    random = Random(0)
    rows = [tested(*resampled(public[:SIZE], seen, unseen, share, random)) for _ in range(TRIALS)]
    flagged = fmean(row.p <= LEVEL for row in rows)
    truth = score(unseen)
    covered = fmean(row.leak_free_low <= truth <= row.leak_free_high for row in rows)
    detectable = median(row.detectable for row in rows)
    print(f"| {share:.0%} | {flagged:.1%} | {covered:.1%} | {detectable:.0%} |", flush=True)
