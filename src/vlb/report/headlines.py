"""One small table of a model's scores, for the terminal."""

from collections.abc import Mapping, Sequence

from vlb.grouping import group_by
from vlb.report.meaningful import meaningful_rows
from vlb.report.numbers import count, lacks, metric_name, number, span, statistic_name
from vlb.report.terminal import level_tables, plain_table
from vlb.scoring.levels import level_curves
from vlb.scoring.metrics import FAILURES
from vlb.scoring.rules import ALL, Rules
from vlb.scoring.table import Row


def headline_table(rows: Sequence[Row], rules: Mapping[str, Rules]) -> str:
    """A line for each benchmark, or for each of its subsets where these are never pooled."""
    lines: list[list[str]] = []
    for name, own in group_by(rows, lambda row: row.benchmark).items():
        subsets = group_by(meaningful_rows(own), lambda row: row.subset)
        for alike in [subsets[ALL]] if ALL in subsets else subsets.values():
            metrics = {row.metric: row for row in alike}
            row = metrics[rules[name].headline(metrics) or alike[0].metric]
            figures = number(row.value, row.metric), span(row), count(row.n)
            lines.append([name, statistic_name(row), *figures, _faults(row, metrics)])
    numbers = ["score", "95% interval", "n"]
    numbers += ["without an answer"] if any(line[-1] for line in lines) else []
    cells = (line[: 2 + len(numbers)] for line in lines)
    curves = [curve for curve in level_curves(rows) if curve.level_50.subset == ALL]
    table = plain_table(rows[0].model, ["benchmark", "metric"], numbers, cells)
    return "\n".join([table, *level_tables(curves, ["benchmark"])])


def _faults(headline: Row, metrics: Mapping[str, Row]) -> str:
    """The metric `unreadable` includes the replies that were refused or cut off."""
    shares = {name: metrics[name].value or 0 for name in FAILURES if name in metrics}
    if "unreadable" in metrics:
        shares["unreadable"] = (metrics["unreadable"].value or 0) - sum(shares.values())
    named = (f"{number(x)}% {metric_name(name)}" for name, x in shares.items() if x > 1e-4)
    return ", ".join(filter(None, (*named, lacks(headline))))
