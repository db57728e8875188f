"""The rows of metrics.csv."""

import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vlb.errors import VlbError
from vlb.records import GRADES
from vlb.scoring.estimates import Estimate, Flags, lacks_too_many, mean_over_seeds
from vlb.scoring.items import Item, Said
from vlb.scoring.levels import level_50_rows
from vlb.scoring.metrics import (
    FAILURES,
    NEED_A_YES,
    Metrics,
    Outcome,
    Tally,
    answered,
    metric_named,
)
from vlb.scoring.rules import ALL, Rules, Summary


@dataclass(frozen=True)
class Row:
    model: str
    benchmark: str
    variant: str
    scope: str
    subset: str
    metric: str
    value: float | None
    ci_low: float | None
    ci_high: float | None
    sd: float | None
    n: float
    missing: float = 0
    """How many more it would cover if no request had failed."""
    series: str | None = None
    step: int | None = None
    """The model's training run and step, if the config gives them."""

    @property
    def is_incomplete(self) -> bool:
        """Whether too many answers are missing to rank by it."""
        return lacks_too_many(self.n, self.missing) or (self.missing > 0 and self.value is None)


class Scorer:
    def __init__(self, benchmark: str, rules: Rules, parser: str, samples: Sequence[Item]) -> None:
        self.benchmark, self.rules = benchmark, rules
        self._is_official = parser == "official"
        if self._is_official and (reason := self.rules.why_not_official(samples)):
            raise VlbError(f"'{benchmark}': {reason}; use the parser 'careful'")
        self._clusters = {name: i for i, name in enumerate(sorted({s.cluster for s in samples}))}

    def outcome(self, sample: Item, said: Said) -> Outcome:
        if said.status == "error":
            return Outcome(sample, said.status, None, reading=None, credit=None, reply=said.reply)
        rules, is_extracted = self.rules, said.extraction is not None
        reply = said.reply if said.extraction is None else said.extraction
        if said.status == "refused":
            reading = None
        elif self._is_official and rules.official:
            reading = rules.official(sample, reply)
        else:
            reading = rules.read(sample, reply, cut_off=said.status == "truncated")
        credit: float | None = None
        if rules.has_verdict(sample):
            mark = rules.official_credit if self._is_official else rules.credit
            credit = 0 if reading is None else mark(sample, reading)
            if credit is None or not 0 <= credit <= 1:
                raise VlbError(
                    f"the protocol '{rules.name}' gave '{sample.id}' the credit {credit}; it must "
                    "lie between 0 and 1"
                )
        return Outcome(
            sample, said.status, said.grade, reading, credit, is_extracted, reply=said.reply
        )

    def _summarise(self, outcomes: Sequence[Outcome], absent: Sequence[Outcome] = ()) -> Summary:
        if not outcomes:
            return {}
        clusters = np.array([self._clusters[o.sample.cluster] for o in outcomes], dtype=np.intp)
        return self.rules.summarise(Tally(outcomes, clusters, len(self._clusters), absent))

    def summary(self, outcomes: Sequence[Outcome]) -> Summary:
        """Returns every metric over the answered samples, with the number that it lacks.

        Only a metric knows which samples it covers. So it is measured once more with a blank
        reply for each missing one, and nothing but the size is taken from that.
        """
        present = answered(outcomes)
        if len(present) == len(outcomes):
            return self._summarise(outcomes)
        blanks = self._blanks(outcomes)
        found = self._summarise(present, blanks)
        return {
            subset: {
                name: _out_of(found.get(subset, {}).get(name), whole)
                for name, whole in metrics.items()
            }
            for subset, metrics in self._summarise([*present, *blanks]).items()
        }

    def _blanks(self, outcomes: Sequence[Outcome]) -> list[Outcome]:
        """An empty reply in place of each missing one, graded if the others are or would be."""
        is_graded = any(o.grade for o in outcomes) or all(
            o.is_missing and not o.sample.answers for o in outcomes
        )
        return [
            replace(
                outcome,
                status="ok",
                grade=GRADES[-1] if is_graded else None,
                credit=0 if self.rules.has_verdict(outcome.sample) else None,
            )
            for outcome in outcomes
            if outcome.is_missing
        ]

    def headlines(self, summary: Summary) -> list[tuple[str, str]]:
        """What rankings and tests use: the whole, or each subset where they are never pooled."""
        subsets = [ALL] if ALL in summary else list(summary)
        found = ((subset, self._headline(summary[subset])) for subset in subsets)
        return [(subset, metric) for subset, metric in found if metric]

    def _headline(self, metrics: Metrics) -> str | None:
        """Where every answer is no, F1 is the same for a good model and a bad one."""
        headline = self.rules.headline(metrics)
        lacks_a_yes = "recall" in metrics and not metrics["recall"].is_defined
        return "accuracy" if lacks_a_yes and headline in NEED_A_YES else headline

    def right_in(self, subset: str, outcomes: Iterable[Outcome]) -> Flags:
        """Returns whether each reply of a subset is right, for those that are right or wrong."""
        if subset == ALL:
            own = (o for o in outcomes if self.rules.pooled in (None, o.sample.kind))
        else:
            own = (o for o in outcomes if o.sample.subset == subset)
        return np.array([outcome.correct for outcome in own if outcome.is_closed], bool)

    def row(
        self, model: str, variant: str, scope: str, statistic: tuple[str, str], estimate: Estimate
    ) -> Row:
        subset, metric = statistic
        low, high = (metric_named(metric).has_interval and estimate.interval()) or (None, None)
        where = (model, self.benchmark, variant, scope, subset, metric)
        value = estimate.value if estimate.is_defined else None
        sizes = round(estimate.n, 2), round(estimate.missing, 2)
        return Row(*where, value, low, high, None, *sizes)

    def rows(self, model: str, variant: str, scope: str, seeds: Sequence[Summary]) -> list[Row]:
        rows = list(self._means(model, variant, scope, seeds))
        return rows + level_50_rows(rows) if self.rules.has_levels else rows

    def _means(
        self, model: str, variant: str, scope: str, seeds: Sequence[Summary]
    ) -> Iterator[Row]:
        """A seed in which a metric is undefined stays out of that metric's mean."""
        cells = dict.fromkeys(
            (subset, m) for seed in seeds for subset in seed for m in seed[subset]
        )
        for subset, metric in cells:
            found = [e for seed in seeds if (e := _estimate_in(seed.get(subset, {}), metric))]
            values = [estimate.value for estimate in found if estimate.is_defined]
            mean = mean_over_seeds(found, len(seeds))
            row = self.row(model, variant, scope, (subset, metric), mean)
            yield replace(row, sd=statistics.stdev(values) if len(values) > 1 else None)


def _out_of(estimate: Estimate | None, whole: Estimate) -> Estimate:
    """Adds how many of `whole`'s samples the estimate lacks."""
    n = estimate.n if estimate else 0
    # A sum of tasks' scores that lacked a task would count that task as all wrong.
    if estimate is None or estimate.terms < whole.terms:
        estimate = Estimate(
            whole.replicates * np.nan, np.zeros_like(whole.clusters), n, whole.is_share
        )
    return replace(estimate, missing=whole.n - n)


def _estimate_in(metrics: Mapping[str, Estimate], name: str) -> Estimate | None:
    """Refusals and cut-off replies are listed only where they occur, so elsewhere they are zero."""
    if name not in metrics and name in (*FAILURES, "extracted") and "unreadable" in metrics:
        return replace(metrics["unreadable"], replicates=metrics["unreadable"].replicates * 0)
    return metrics.get(name)
