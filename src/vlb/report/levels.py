"""Accuracy against level: the figures with their examples, the table and the finding."""

import math
from collections.abc import Iterator, Sequence

import pandas as pd
from matplotlib.figure import Figure

from vlb.grouping import group_by
from vlb.language.grammar import listing
from vlb.records import ORIGINAL, Sample
from vlb.report import plot
from vlb.report.cards import Album, Card, side_of
from vlb.report.figures import draw_curves, ends_of
from vlb.report.finding import Finding, Importance, with_interval
from vlb.report.numbers import UNCLEAR, lacks, level_format
from vlb.report.plot import Plot
from vlb.report.results import Results
from vlb.report.table import Cell, Table
from vlb.scoring.levels import LEVEL_KEY, LevelCurve
from vlb.scoring.rules import ALL

LEVEL = "Level"
_MOST_NAMED = 3


def level_examples(samples: Sequence[Sample], album: Album) -> dict[str, list[Card]]:
    """Returns each kind's first question at its lowest level and at its highest."""
    examples = {}
    levelled = (sample for sample in samples if sample.groups.get(LEVEL_KEY, "").isdecimal())
    for kind, own in group_by(levelled, lambda sample: sample.subset).items():
        by_level = group_by(own, lambda sample: int(sample.groups[LEVEL_KEY]))
        ends = {level: by_level[level][0] for level in (min(by_level), max(by_level))}
        for sha in (sha for sample in ends.values() for sha in sample.image_hashes):
            album.keep_legible(sha)
        examples[kind] = [
            side_of(sample, album) | {"title": f"{kind}, level {level}"}
            for level, sample in ends.items()
        ]
    return examples


def overall_plot(results: Results) -> Plot | None:
    return _plot(results, ALL) if ALL in _kinds(results) else None


def kind_plots(results: Results) -> list[Plot | None]:
    return [_plot(results, kind) for kind in _kinds(results) if kind != ALL]


def _kinds(results: Results) -> list[str]:
    """Returns the kinds, after `all` if there are several."""
    kinds = list(dict.fromkeys(curve.level_50.subset for curve in results.curves))
    return kinds[1:] if len(kinds) == 2 else kinds


def _plot(results: Results, kind: str) -> Plot | None:
    if not (own := [c for c in results.curves if c.level_50.subset == kind and c.points]):
        return None
    curves = {curve.level_50.model: list(curve.points.items()) for curve in own}
    title = "all kinds" if kind == ALL else kind

    def draw(figure: Figure) -> None:
        places = [results.models.index(model) for model in curves]
        axes = draw_curves(figure, curves, min(0.12, 0.5 / len(curves)), places)
        axes.axhline(50, color="#5a6375", linewidth=0.8, linestyle="--", zorder=1)
        axes.set_xticks(sorted({level for curve in own for level in curve.points}))
        axes.set(xlabel=f"level ({title})", ylim=(-3, 103))

    caption = f"Accuracy on {title} at each level, with 95% intervals. The dashed line is at 50%."
    alt = f"Line chart of {title} from the lowest level to the highest: {ends_of(curves)}."
    name, height = "levels" if kind == ALL else f"levels-{kind}", 2.6 + plot.legend_height(curves)
    examples = results.level_examples.get(kind, ())
    return Plot(results.name, name, caption, alt, height, draw, examples)


def _cell(curve: LevelCurve) -> Cell:
    row = curve.level_50
    value = UNCLEAR if row.value is None and curve.points else row.value
    return Cell(value, level_format(curve), row.ci_low, row.ci_high, lacks(row))


def level_table(results: Results) -> Table:
    cells = {(c.level_50.model, c.level_50.subset): _cell(c) for c in results.curves}
    kinds = _kinds(results)
    rows = [[m, *(cells[m, kind] for kind in kinds)] for m in results.models_in_order if cells]
    note = (
        "On the original, with 95% intervals. Higher is better. “Below” means that accuracy is "
        "under 50% even at the easiest level, and “above” that it is over 50% even at the hardest. "
        "The level is "
        f"“{UNCLEAR}” where the answers are too few, stay near 50% or get better with the level."
    )
    title = "The level at which accuracy falls to 50%"
    return Table("levels", title, note, pd.DataFrame(rows, columns=["model", *kinds]))


def level_findings(results: Results) -> Iterator[Finding]:
    """Yields one finding, on the models that rank highest."""
    ranked = [row.model for row in results.ranking()]
    if not (results.curves and ranked):
        return
    by_model = group_by(results.curves, lambda curve: curve.level_50.model)
    curves = [by_model[model][0] for model in ranked[:_MOST_NAMED]]
    if len(curves) == 1 and len(curves[0].points) > 1:
        text = _of_one_model(curves[0])
    else:
        clauses = (
            f"{curve.level_50.model}'s {'accuracy ' * (curve is curves[0])}{_crossing(curve)}"
            for curve in curves
        )
        text = f"As the questions get harder, {listing(clauses)}."
        if len(ranked) > _MOST_NAMED:
            text += " The table has the other models."
    yield Finding(LEVEL, text, Importance.SCORE, table="levels", samples={"recipe": ORIGINAL})


def _of_one_model(curve: LevelCurve) -> str:
    first, last = (
        f"{with_interval(curve.points[level])} at level {level}"
        for level in (min(curve.points), max(curve.points))
    )
    return (
        f"As the questions get harder, {curve.level_50.model}'s accuracy goes from {first} "
        f"to {last}. It {_crossing(curve)}."
    )


def _crossing(curve: LevelCurve) -> str:
    """Returns what the accuracy does, such as "falls to 50% at level 6.5 (5.0 to 7.1)"."""
    row = curve.level_50
    if row.value is None:
        text, doubt = "shows no clear level at which it falls to 50%", ""
    elif math.isfinite(row.value):
        return f"falls to 50% at level {_cell(curve)}"
    else:
        text, extreme, bound = (
            (f"is already under 50% at level {min(curve.points)}", "late", row.ci_high)
            if row.value < 0
            else (f"is still over 50% at level {max(curve.points)}", "early", row.ci_low)
        )
        doubt = (
            f"within noise, it could cross 50% as {extreme} as level {level_format(curve)(bound)}"
        )
        doubt *= bound not in (None, row.value)
    aside = "; ".join(filter(None, (doubt, lacks(row))))
    return f"{text} ({aside})" if aside else text
