"""The rows of metrics.csv."""

import math
import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vlb.errors import VlbError
from vlb.registry import BENCHMARKS
from vlb.scoring.estimates import Estimate, Flags, combine, mean_over_seeds
from vlb.scoring.items import Item, Said
from vlb.scoring.metrics import FAILURES, NEED_A_YES, Metrics, Outcome, Tally, metric_named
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


class Scorer:
    def __init__(self, benchmark: str, protocol: str, parser: str, samples: Sequence[Item]) -> None:
        self.benchmark = benchmark
        self.rules: Rules = BENCHMARKS[protocol]
        self._is_official = parser == "official"
        if self._is_official and (reason := self.rules.why_not_official(samples)):
            raise VlbError(f"'{benchmark}': {reason}; use the parser 'careful'")
        self._clusters = {name: i for i, name in enumerate(sorted({s.cluster for s in samples}))}

    def outcome(self, sample: Item, said: Said) -> Outcome:
        rules, is_extracted = self.rules, said.extraction is not None
        reply = said.reply if said.extraction is None else said.extraction
        if said.status not in ("ok", "truncated"):
            reading = None
        elif self._is_official and rules.official:
            reading = rules.official(sample, reply)
        else:
            reading = rules.read(sample, reply, cut_off=said.status == "truncated")
        credit: float | None = None
        if rules.has_verdict(sample):
            mark = rules.official_credit if self._is_official else rules.credit
            credit = 0 if reading is None else mark(sample, reading)
        return Outcome(
            sample, said.status, said.grade, reading, credit, is_extracted, said.probabilities
        )

    def tally(self, outcomes: Sequence[Outcome]) -> Tally:
        return Tally.of(outcomes, self._clusters)

    def summary(self, outcomes: Sequence[Outcome]) -> Summary:
        return self.rules.summarise(self.tally(outcomes)) if outcomes else {}

    def headlines(self, summary: Summary) -> list[tuple[str, str]]:
        """What rankings and tests use: the whole, or each subset where they are never pooled."""
        subsets = [ALL] if ALL in summary else list(summary)
        found = ((subset, self._headline(summary[subset])) for subset in subsets)
        return [(subset, metric) for subset, metric in found if metric]

    def _headline(self, metrics: Metrics) -> str | None:
        """Where every answer is no, F1 is the same for a good model and a bad one."""
        headline = self.rules.headline(metrics)
        lacks_a_yes = "recall" in metrics and math.isnan(metrics["recall"].value)
        return "accuracy" if lacks_a_yes and headline in NEED_A_YES else headline

    def closed_in(self, subset: str, outcomes: Iterable[Outcome]) -> list[Outcome]:
        """Those of a subset that are simply right or wrong."""
        closed = (outcome for outcome in outcomes if outcome.is_closed)
        if subset == ALL:
            return [o for o in closed if self.rules.pooled in (None, o.sample.kind)]
        return [outcome for outcome in closed if outcome.sample.subset == subset]

    def right_in(self, subset: str, outcomes: Iterable[Outcome]) -> Flags:
        return np.array([outcome.correct for outcome in self.closed_in(subset, outcomes)], bool)

    def row(
        self, model: str, variant: str, scope: str, statistic: tuple[str, str], estimate: Estimate
    ) -> Row:
        subset, metric = statistic
        low, high = (metric_named(metric).has_interval and estimate.interval()) or (None, None)
        where = (model, self.benchmark, variant, scope, subset, metric)
        return Row(
            *where, estimate.value, ci_low=low, ci_high=high, sd=None, n=round(estimate.n, 2)
        )

    def rows(self, model: str, variant: str, scope: str, seeds: Sequence[Summary]) -> Iterator[Row]:
        """A seed in which a metric is undefined stays out of that metric's mean."""
        cells = dict.fromkeys(
            (subset, m) for seed in seeds for subset in seed for m in seed[subset]
        )
        for subset, metric in cells:
            found = [e for seed in seeds if (e := _estimate_in(seed.get(subset, {}), metric))]
            defined = [estimate for estimate in found if not math.isnan(estimate.value)]
            n = round(sum(estimate.n for estimate in found) / len(seeds), 2)
            if not defined:
                where = (model, self.benchmark, variant, scope, subset, metric)
                yield Row(*where, None, None, None, None, n)
                continue
            mean = self.row(model, variant, scope, (subset, metric), mean_over_seeds(defined, n))
            spread = statistics.stdev(e.value for e in defined) if len(defined) > 1 else None
            yield replace(mean, sd=spread)


def _estimate_in(metrics: Mapping[str, Estimate], name: str) -> Estimate | None:
    """Refusals and errors are listed only where they occur, so elsewhere they are zero."""
    if name not in metrics and name in (*FAILURES, "extracted") and "unreadable" in metrics:
        return combine([metrics["unreadable"]], 0, metrics["unreadable"].n, is_share=True)
    return metrics.get(name)
