"""The figures."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from vlb.grouping import group_by
from vlb.recipes import TEXTUAL, VISUAL
from vlb.records import ORIGINAL
from vlb.report import plot
from vlb.report.finding import change, with_interval
from vlb.report.names import in_words, named
from vlb.report.numbers import format_of, metric_name, number
from vlb.report.plot import Plot
from vlb.report.results import Results
from vlb.scoring.analysis import LEVEL_PREFIX
from vlb.scoring.comparisons import Comparison
from vlb.scoring.metrics import metric_named
from vlb.scoring.paired import is_significant
from vlb.scoring.rules import ALL
from vlb.scoring.table import Row

Curves = Mapping[str, Sequence[tuple[float, Row]]]
_MOST_NAMED, _MOST_STYLED = 40, 9
"""How many models the leaderboard names, and how many get a colour and marker of their own."""


def _points(rows: Sequence[Row | Comparison]) -> tuple[Any, Any]:
    """The values as they are shown, and how far their intervals reach down and up."""
    values = [row.value if isinstance(row, Row) else row.difference for row in rows]
    table = np.array([values, [r.ci_low for r in rows], [r.ci_high for r in rows]], dtype=float)
    table *= format_of(rows[0].metric).scale
    return table[0], np.abs(table[1:] - table[0])


def _axis_name(metric: str) -> str:
    direction = "" if metric_named(metric).higher_is_better else ", lower is better"
    return metric_name(metric) + (" (%)" if metric_named(metric).is_share else "") + direction


def _largest_changes(rows: Sequence[Comparison]) -> str:
    by_model = group_by(rows, lambda row: row.model).values()
    largest = (max(changes, key=lambda row: abs(row.difference)) for changes in by_model)
    told = (f"{row.model}, {change(row)} under {named(row.variant)}" for row in largest)
    return f"The largest change of each model: {'; '.join(told)}."


def ends_of(curves: Curves) -> str:
    return "; ".join(
        f"{name} goes from {with_interval(points[0][1])} to {with_interval(points[-1][1])}"
        for name, points in curves.items()
    )


def leaderboard(results: Results) -> Plot | None:
    if not (rows := results.ranking()):
        return None
    metric = metric_name(rows[0].metric)
    chance = results.guessing if rows[0] == results.accuracy(rows[0].model) else None
    ranks, is_named = results.rank_of, len(rows) <= _MOST_NAMED
    is_styled = len(results.models) <= _MOST_STYLED
    names, font = [plot.label(row.model) for row in rows], 10 if is_styled else 7
    size = {} if is_named else {"markersize": 1.5, "linewidth": 0.6}

    def draw(figure: Figure) -> None:
        panels = figure.subplots(
            ncols=1 + bool(ranks),
            sharey=True,
            squeeze=False,
            width_ratios=[3, 2][: 1 + bool(ranks)],
        )[0]
        scores, places = panels[0], panels[-1]
        for place, row in enumerate(rows, 1):
            look = plot.look(results.models.index(row.model) if is_styled else 0) | size
            value, reach = _points([row])
            scores.errorbar(value, [place], xerr=reach, **look)
            if rank := ranks.get(row.model):
                width = rank.rank_high - rank.rank_low + 1
                places.barh(place, width, 0.6, rank.rank_low - 0.5, color=look["color"], alpha=0.3)
                places.plot(rank.rank, place, **look)
        scores.set(xlabel=_axis_name(rows[0].metric), ylim=(len(rows) + 0.5, 0.5))
        scores.grid(axis="x")
        if is_named:
            scores.set_yticks(range(1, len(rows) + 1), names, fontsize=font)
        else:
            scores.set_ylabel("row of the leaderboard")
        if ranks:
            ticks = MaxNLocator(4, integer=True).tick_values(1, len(rows))
            places.set_xticks([1, *(tick for tick in ticks if tick > 1)])
            places.set(xlabel="rank", xlim=(0.5, len(rows) + 0.5))
            places.grid(axis="x")
        if chance is not None:
            scores.axvline(100 * chance, color="#5a6375", linewidth=0.8, linestyle="--")

    caption = f"Each model's {metric} on the original, with its 95% interval."
    if chance is not None:
        caption += " The dashed line is for always giving each question type's most common answer."
    if ranks:
        caption += " The bars are simultaneous 95% confidence intervals for the ranks."
    told = "; ".join(f"{row.model}, {with_interval(row)}" for row in rows[:_MOST_NAMED])
    alt = f"Dot chart of {metric} on {results.name}, best first: {told}."
    line = (0.13 if is_styled else 0.03) + plot.tallest_label([r.model for r in rows]) * font / 10
    height = 0.7 + (len(rows) * line if is_named else 5)
    return Plot(results.name, "leaderboard", caption, alt, height, draw)


def changes(results: Results) -> Plot | None:
    if not (rows := results.changes(results.changed_forms)):
        return None
    recipes = list(dict.fromkeys(row.variant for row in rows))
    names = [plot.label(named(recipe)) for recipe in recipes]
    by_model = group_by(rows, lambda row: row.model)
    looks = {model: plot.look(results.models.index(model)) for model in by_model}
    # In inches: each recipe's band has room for its name and for every model's marker.
    lines_of_text = np.array([len(name.splitlines()) for name in names])
    room = np.maximum(0.09 + plot.LINE_HEIGHT * lines_of_text, 0.07 * len(by_model) + 0.06)
    middles = room.cumsum() - room / 2

    def draw(figure: Figure) -> None:
        axes, lines = figure.subplots(), {}
        for place, (model, own) in enumerate(by_model.items()):
            shift, look = 0.8 * ((place + 0.5) / len(by_model) - 0.5), looks[model]
            bands = [recipes.index(row.variant) for row in own]
            heights, (values, reach) = middles[bands] + shift * room[bands], _points(own)
            axes.errorbar(
                values,
                heights,
                xerr=reach,
                linestyle="",
                linewidth=1,
                markerfacecolor="white",
                **look,
            )
            real = [is_significant(row.p_adjusted) for row in own]
            (lines[model],) = axes.plot(values[real], heights[real], linestyle="", zorder=3, **look)
        for middle, size in zip(middles[1::2], room[1::2], strict=True):
            axes.axhspan(middle - size / 2, middle + size / 2, color="#f1f3f7", zorder=0)
        axes.axvline(0, color="#5a6375", linewidth=0.8, zorder=1)
        axes.set_yticks(middles, names, fontsize=9)
        axes.set(
            xlabel=f"change in {metric_name(rows[0].metric)} (points)",
            ylim=(room.sum(), 0),
        )
        plot.legend(figure, lines)

    caption = (
        "Each recipe against the original, with 95% intervals. A filled marker is beyond noise "
        "after correcting for the number of comparisons."
    )
    alt = f"Dot chart of each recipe's change on {results.name}. {_largest_changes(rows)}"
    height = 0.7 + plot.legend_height(by_model) + room.sum()
    return Plot(results.name, "changes", caption, alt, height, draw)


def draw_curves(figure: Figure, curves: Curves, dodge: float, looks: Sequence[int] = ()) -> Any:
    """Returns the axes. `looks` numbers each curve's colour and marker, by default in turn."""
    axes, lines = figure.subplots(), {}
    for place, (name, points) in enumerate(curves.items()):
        values, reach = _points([row for _, row in points])
        across = [x + dodge * (place - (len(curves) - 1) / 2) for x, _ in points]
        look = plot.look(looks[place] if looks else place)
        lines[name] = axes.errorbar(across, values, yerr=reach, linewidth=1, **look)
        axes.set_ylabel(_axis_name(points[0][1].metric))
    axes.grid(axis="y")
    plot.legend(figure, lines)
    return axes


def difficulty(results: Results) -> Plot | None:
    own = [r for r in results.robustness if r.scope == ALL and r.variant.startswith(LEVEL_PREFIX)]
    levels = [ORIGINAL, *dict.fromkeys(row.variant for row in own)]
    if len(levels) < 3:
        return None
    curves = {
        model: [
            (x, row)
            for x, level in enumerate(levels)
            if (row := results.row(model, level, (own[0].subset, own[0].metric)))
        ]
        for model in dict.fromkeys(row.model for row in own if row.value is not None)
    }

    def draw(figure: Figure) -> None:
        axes = draw_curves(figure, curves, 0.04)
        axes.set_xticks(range(len(levels)), [level.removeprefix(LEVEL_PREFIX) for level in levels])
        axes.set_xlabel("difficulty")

    caption = (
        "The mean score of the recipes at each difficulty, with 95% intervals. A recipe's "
        "difficulty is how many of its changes are meant to make a question harder."
    )
    ends = ends_of(curves)
    alt = f"Line chart from the original of {results.name} to its hardest recipes: {ends}."
    return Plot(results.name, "difficulty", caption, alt, 2.8 + plot.legend_height(curves), draw)


def series(results: Results) -> Plot | None:
    """Plots each series of checkpoints against the training step."""
    recipe = results.leading_recipe
    rows = (results.score(m, v) for v in filter(None, (ORIGINAL, recipe)) for m in results.models)
    checkpoints = sorted((row for row in rows if row and row.series), key=lambda r: r.step or 0)
    curves = {
        f"{run}, {named(variant)}": [(row.step or 0, row) for row in own]
        for (run, variant), own in group_by(checkpoints, lambda r: (r.series, r.variant)).items()
    }
    if not curves:
        return None

    def draw(figure: Figure) -> None:
        draw_curves(figure, curves, 0).set_xlabel("training step")

    caption = (
        f"Each series of checkpoints on the original{' and in a changed form' * bool(recipe)}, "
        "with 95% intervals."
    )
    alt = f"Line chart of {results.name} from the first checkpoint to the last: {ends_of(curves)}."
    return Plot(results.name, "series", caption, alt, 2.8 + plot.legend_height(curves), draw)


def grid(results: Results) -> Plot | None:
    names = [["+".join(filter(None, (v, t))) for t in ("", *TEXTUAL)] for v in ("", *VISUAL)]
    rows = results.changes(name for line in names for name in line)
    if not any("+" in row.variant for row in rows):
        return None
    by_model, metric = group_by(rows, lambda row: row.model), rows[0].metric
    limit, across = max(abs(row.difference) for row in rows) or 1, min(2, len(by_model))
    down = math.ceil(len(by_model) / across)
    key = textwrap.wrap("; ".join(f"{name}: {in_words(name)}" for name in VISUAL + TEXTUAL), 72)

    def draw(figure: Figure) -> None:
        for place, (model, own) in enumerate(by_model.items(), 1):
            axes, cells = figure.add_subplot(down, across, place), {row.variant: row for row in own}
            values = [
                [cells[n].difference if n in cells else np.nan for n in line] for line in names
            ]
            axes.pcolormesh(values, cmap="PuOr", vmin=-2 * limit, vmax=2 * limit, edgecolor="white")
            for (y, x), name in np.ndenumerate(names):
                if row := cells.get(name):
                    text = number(row.difference, metric, signed=True) + "*" * is_significant(
                        row.p_adjusted
                    )
                    axes.text(
                        x + 0.5, y + 0.5, text, ha="center", va="center", fontsize=11 - 2 * across
                    )
            axes.set_xticks(np.arange(5) + 0.5, ["none", *TEXTUAL])
            axes.set_yticks(np.arange(4) + 0.5, ["none", *VISUAL])
            axes.set_title(plot.label(model), fontsize=10)
            axes.invert_yaxis()
            axes.tick_params(length=0, labelsize=9)
            axes.spines[:].set_visible(False)
        figure.supxlabel("\n".join(key), fontsize=9)

    caption = (
        f"The change in {metric_name(metric)}, in points, for each change to the picture (rows) "
        "with each change to the words (columns). A star means beyond noise."
    )
    alt = f"Heat map of each pair of changes on {results.name}. {_largest_changes(rows)}"
    height = (1.75 + plot.tallest_label(by_model)) * down + plot.LINE_HEIGHT * len(key)
    return Plot(results.name, "grid", caption, alt, height, draw)
