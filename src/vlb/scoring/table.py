"""The rows of metrics.csv."""

import math
import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from vlb.errors import VlbError
from vlb.records import Prediction, Sample
from vlb.scoring.estimates import Estimate, combine
from vlb.scoring.metrics import FAILURES, Outcome, Tally
from vlb.scoring.parsers import read_carefully
from vlb.scoring.protocols import Summary, protocol_named
from vlb.store.spreadsheets import read_own_csv, write_csv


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
    def __init__(
        self, benchmark: str, protocol: str, parser: str, samples: Iterable[Sample]
    ) -> None:
        self._benchmark = benchmark
        self._protocol = protocol_named(protocol)
        reader = read_carefully if parser == "careful" else self._protocol.official
        if reader is None:
            raise VlbError(f"'{benchmark}' is a {protocol} benchmark, which has no official parser")
        self._read = reader
        self._clusters = {name: i for i, name in enumerate(sorted({s.cluster for s in samples}))}

    def outcome(self, sample: Sample, prediction: Prediction) -> Outcome:
        answered = prediction.status in ("ok", "truncated")
        return Outcome(
            sample, prediction, self._read(sample, prediction.reply) if answered else None
        )

    def summary(self, outcomes: Sequence[Outcome]) -> Summary:
        return self._protocol.summarise(Tally(outcomes, self._clusters)) if outcomes else {}

    def accepted_summary(self, outcomes: Sequence[Outcome]) -> Summary:
        histories = ((outcome, outcome.sample.variant) for outcome in outcomes)
        return self.summary(
            [o for o, history in histories if history and history.status == "accepted"]
        )

    def rows(self, model: str, variant: str, scope: str, seeds: Sequence[Summary]) -> Iterator[Row]:
        """A seed in which a metric is undefined stays out of that metric's mean."""
        cells = dict.fromkeys(
            (subset, m) for seed in seeds for subset in seed for m in seed[subset]
        )
        for subset, metric in cells:
            found = [e for seed in seeds if (e := _cell(seed.get(subset, {}), metric))]
            defined = [estimate for estimate in found if not math.isnan(estimate.value)]
            n = round(sum(estimate.n for estimate in found) / len(seeds), 2)
            where = (model, self._benchmark, variant, scope, subset, metric)
            if not defined:
                yield Row(*where, None, None, None, None, n)
                continue
            mean = combine(defined, 1 / len(defined), n, defined[0].is_share)
            low, high = (None if metric == "chance" else mean.interval()) or (None, None)
            spread = statistics.stdev(e.value for e in defined) if len(defined) > 1 else None
            yield Row(*where, mean.value, low, high, spread, n)


def _cell(metrics: Mapping[str, Estimate], name: str) -> Estimate | None:
    """Refusals and errors are listed only where they occur, so elsewhere they are zero."""
    if name not in metrics and name in FAILURES and "unreadable" in metrics:
        return combine([metrics["unreadable"]], 0, metrics["unreadable"].n, is_share=True)
    return metrics.get(name)


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    write_csv(path, [field.name for field in fields(Row)], map(astuple, rows))


def read_rows(path: Path) -> list[Row]:
    return [
        Row(*cells[:6], *(float(cell) if cell else None for cell in cells[6:]))  # type: ignore[arg-type]
        for cells in read_own_csv(path)
    ]
