"""The rows of checkpoints.csv: each checkpoint against the best earlier one of its series."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from vlb.scoring.analysis import Measurements
from vlb.scoring.comparisons import Comparison, Statistic, compare
from vlb.scoring.metrics import metric_named
from vlb.scoring.rules import ALL


def against_best_earlier(
    benchmark: str, measurements: Mapping[str, Measurements], earlier: Mapping[str, list[str]]
) -> Iterator[Comparison]:
    """Compares on the original. `earlier` has, for each checkpoint, those that came before it.

    The best of several scores is partly luck. So p is multiplied by their number, as if the
    checkpoint had been tested against each of them.
    """
    for model, names in earlier.items():
        rivals = {name: measurements[name] for name in names if name in measurements}
        if model not in measurements or not rivals:
            continue
        own = measurements[model]
        for statistic in own.headlines:
            best = max(rivals.values(), key=lambda rival: _merit(rival, statistic))
            for row in compare(benchmark, ALL, own.original, best.original):
                if (row.subset, row.metric) == statistic:
                    p = None if row.p is None else min(1.0, row.p * len(rivals))
                    yield replace(row, p_adjusted=p)


def with_larger_p(
    rows: Sequence[Comparison], others: Sequence[Comparison], baseline: str | None
) -> list[Comparison]:
    """Gives a comparison with the baseline that is in both lists the larger of its corrected p.

    That happens where the baseline is also a checkpoint's best earlier one.
    """
    shared = (row for row in others if row.against_model == baseline)
    other_p = {replace(row, p_adjusted=None): row.p_adjusted for row in shared}

    def larger(row: Comparison) -> Comparison:
        p = other_p.get(replace(row, p_adjusted=None))
        return replace(row, p_adjusted=max(p, row.p_adjusted or 0)) if p else row

    return list(map(larger, rows))


def _merit(measurements: Measurements, statistic: Statistic) -> float:
    """An incomplete score can be the best: skipping it could hide a fall."""
    score = measurements.headlines.get(statistic)
    if score is None or not score.is_defined:
        return float("-inf")
    return score.value if metric_named(statistic[1]).higher_is_better else -score.value
