"""Tables of the models' scores and of their differences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

import pandas as pd

from vlb.grouping import group_by
from vlb.records import ORIGINAL
from vlb.report.finding import flipped
from vlb.report.numbers import (
    count,
    format_of,
    lacks,
    metric_name,
    p_value,
    shortened,
    statistic_name,
)
from vlb.report.results import Results
from vlb.report.table import Cell, Table, recipe_cell
from vlb.report.terms import COMPARED
from vlb.scoring.comparisons import Comparison
from vlb.scoring.metrics import BOTH_RIGHT
from vlb.scoring.ranks import Rank
from vlb.scoring.rules import ACCEPTED, ALL
from vlb.scoring.table import Row

_MEANINGS = {
    "yes_ratio": "how often the model said yes",
    "unreadable": "the share of replies that held no answer, which count as wrong (any that "
    "were cut off or refused are part of it)",
    BOTH_RIGHT: "the share of questions answered rightly both as the original and as the variant",
    "chance": "what a uniformly random answer would score",
    "circular_accuracy": "the share of questions answered rightly in every order of their options",
    "mean_of_subsets": "the mean in which a small subset counts as much as a large one",
}
_RANK_NOTE = (
    "Ranks have simultaneous 95% confidence intervals. These correct for all pairs of models, so "
    "two can overlap even if a direct comparison is beyond noise."
)
_DOUBTS_SHOWN, _LONGEST_TEXT = 20, 160


def score_cell(row: Row | None) -> Cell:
    if row is None:
        return Cell(None)
    return Cell(row.value, format_of(row.metric), row.ci_low, row.ci_high, lacks(row))


def _score_cells(line: Sequence[Row | None]) -> Iterator[Cell]:
    """Yields a line's scores. A count of missing answers is not repeated from cell to cell."""
    said = ""
    for cell in map(score_cell, line):
        yield replace(cell, words="") if cell.words == said else cell
        said = cell.words or said


def _labels(row: Row | Comparison, fields: Sequence[str]) -> dict[str, Cell]:
    """Returns the cells that name a row, by heading."""
    return {
        metric_name(field): (recipe_cell if "variant" in field else Cell)(getattr(row, field))
        for field in fields
    }


def _by_metric(metrics: Sequence[str], lines: Sequence[Sequence[Row | None]]) -> pd.DataFrame:
    """Returns a column for each metric, and then the numbers of samples.

    `n` is that of a line's first score. A metric over other samples has its own column for it.
    """
    titles = list(map(metric_name, metrics))
    sizes = pd.DataFrame([[row and row.n for row in x] for x in lines], columns=titles, dtype=float)
    n = sizes.bfill(axis=1).iloc[:, 0].fillna(0).rename("n")
    differs = (sizes.notna() & sizes.ne(n, axis=0)).any().to_numpy()
    sizes = pd.concat([n, sizes.loc[:, differs].add_prefix("n of ")], axis=1)
    scores = pd.DataFrame(map(_score_cells, lines), columns=titles)
    return pd.concat([scores, sizes.map(Cell, style=count)], axis=1)


def _difference(row: Comparison) -> Cell:
    style = format_of(row.metric, signed=True)
    return Cell(row.difference, style, row.ci_low, row.ci_high, lacks(row))


def _comparisons(
    name: str, title: str, note: str, labels: Sequence[str], rows: Sequence[Comparison]
) -> Table:
    def line(row: Comparison) -> dict[str, Cell]:
        style = format_of(row.metric)
        has_no_verdict = row.is_between_models and row.is_incomplete
        return _labels(row, labels) | {
            "metric": Cell(statistic_name(row)),
            "difference": _difference(row),
            "corrected p": Cell(None if has_no_verdict else row.p_adjusted, p_value),
            "score": Cell(row.value, style),
            "against": Cell(row.against_value, style),
            "detectable": Cell(row.detectable, style),
            "right to wrong": Cell(row.right_to_wrong, count, samples=flipped(row)),
            "wrong to right": Cell(row.wrong_to_right, count),
            "images": Cell(row.images, count),
        }

    has_subsets = len({row.subset for row in rows}) > 1
    cells = pd.DataFrame(map(line, rows))
    return Table(name, title, note, cells, len(labels) + 1, len(labels) + has_subsets, key=COMPARED)


def _key(metrics: Sequence[str]) -> str:
    meanings = (f"“{metric_name(m)}” is {_MEANINGS[m]}" for m in metrics if m in _MEANINGS)
    key = "; ".join(["n is the number of answered questions", *meanings])
    return f"Shares are in percent, with 95% intervals. Here {key}."


def leaderboard(results: Results) -> Table:
    subset, headline = results.headline or (ALL, "unreadable")
    own = (row for row in results.rows if (row.variant, row.subset) == (ORIGINAL, subset))
    metrics = list(dict.fromkeys([headline, *(row.metric for row in own)]))
    order = results.models_in_order
    lines = [[results.row(m, ORIGINAL, (subset, x)) for x in metrics] for m in order]
    names = [f"{m} (not ranked)" if m in results.unranked else m for m in order]
    ranks = pd.Series([_rank_cell(results.rank_of.get(m)) for m in order], name="rank")
    scores = _by_metric(metrics, lines)
    columns = [pd.Series(names, name="model"), ranks, scores]
    note = f"{_key(metrics)} {_RANK_NOTE}" if results.rank_of else _key(metrics)
    return Table("leaderboard", "Scores on the original", note, pd.concat(columns, axis=1))


def _rank_cell(row: Rank | None) -> Cell:
    return Cell(row.rank, count, row.rank_low, row.rank_high) if row else Cell(None)


def between_models(results: Results) -> Table:
    """Among many models without a baseline, the ranges of ranks stand for the pairs."""
    is_short = results.baseline or len(results.models) == 2
    rows = results.between_models([ORIGINAL]) if is_short else []
    note = "On the original. comparisons.csv also compares them on each variant."
    return _comparisons("models", "Model against model", note, ("model", "against_model"), rows)


def doubted_labels(results: Results) -> Table:
    shown = results.doubts[:_DOUBTS_SHOWN]
    cells = pd.DataFrame(
        {
            "sample": row.id,
            "question": shortened(row.question, _LONGEST_TEXT),
            "label": shortened(row.label, _LONGEST_TEXT),
            "other answer": shortened(row.other_answer, _LONGEST_TEXT),
            "models for the label": Cell(row.for_label, count),
            "for the other": Cell(row.for_other, count),
        }
        for row in shown
    )
    note = (
        "On these questions, the more accurate models agree on an answer other than the label. "
        "Models "
        "share mistakes, so the label may well be right: this is a list to check. It shows the "
        f"{len(shown):,} most doubted of {len(results.doubts):,}."
    )
    return Table("doubted-labels", "Labels to check", note, cells, text_columns=4, name_columns=1)


def against_baseline(results: Results) -> Table:
    rows = results.between_models(results.changed_forms) if results.baseline else []
    note = f"Each model against {results.baseline}, with both on the same variants."
    title = "Against the baseline, by recipe"
    return _comparisons("baseline", title, note, ("model", "variant"), rows)


def checkpoints(results: Results) -> Table:
    note = "On the original. The corrected p is multiplied by the number of earlier checkpoints."
    title, labels = "Each checkpoint against the best earlier one", ("model", "against_model")
    return _comparisons("checkpoints", title, note, labels, results.checkpoints)


def changes(results: Results) -> Table:
    rows = results.changes(results.changed_forms)
    undiluted = {
        (row.model, row.variant): _difference(row)
        for row in results.changes(results.changed_forms, ACCEPTED)
        if results.share_changed(row.variant) < 1
    }
    note = (
        "Where a sample has no accepted variant, its original is scored in its place. The column "
        "“changed samples only” then leaves those samples out."
    )
    title = "Each recipe against the original"
    table = _comparisons("changes", title, note, ("model", "variant"), rows)
    own = [undiluted.get((row.model, row.variant)) for row in rows]
    return replace(table, cells=table.cells.assign(**{"changed samples only": own}))


def probes(results: Results) -> Table:
    recipes = [recipe for recipe in results.recipes if recipe.probe]
    rows = [
        row
        for recipe in recipes
        for row in results.changes(
            [recipe.name], ALL if recipe.drops_images else ACCEPTED, results.counterpart(recipe)
        )
    ]
    note = "A probe takes something away or reorders it, to show whether a model relies on it."
    return _comparisons("probes", "Probes", note, ("model", "variant", "against_variant"), rows)


def counterfactuals(results: Results) -> Table:
    names = {r.name for r in results.recipes if r.changes_answer and not r.is_scored_on_all}
    rows = [row for row in results.comparisons if row.variant in names]
    note = (
        "A counterfactual is an edit that changes the right answer. Its sham is a similar edit "
        "that leaves the answer alone. A gap is no proof of a leak, as models without one "
        "have it too."
    )
    if any(row.metric == BOTH_RIGHT for row in rows):
        note += f" The “{metric_name(BOTH_RIGHT)}” is {_MEANINGS[BOTH_RIGHT]}."
    return _comparisons(
        "counterfactuals", "Counterfactuals", note, ("model", "variant", "against_variant"), rows
    )


def difficulty(results: Results) -> Table:
    own = [row for row in results.robustness if row.scope == ALL]
    columns = list(dict.fromkeys((row.variant, (row.subset, row.metric)) for row in own))
    columns = [(ORIGINAL, columns[0][1]), *columns] if columns else []
    rows = [
        [m, *(score_cell(results.row(m, *column)) for column in columns)]
        for m in results.models
        if columns
    ]
    header = ["right on every variant" if v == "every" else v.replace("=", " ") for v, _ in columns]
    note = (
        "A recipe's difficulty is how many of its changes are meant to make a question harder. "
        "A difficulty's score is the mean over its recipes."
    )
    title = f"By difficulty: {metric_name(columns[0][1][1])}" if columns else ""
    return Table("difficulty", title, note, pd.DataFrame(rows, columns=["model", *header]))


def subsets(results: Results) -> Table:
    own = (row for row in results.rows if row.variant == ORIGINAL and row.subset != ALL)
    rows = []
    for subset, found in group_by(own, lambda row: row.subset).items():
        if metric := results.rules.headline({row.metric for row in found}):
            scores = (
                score_cell(results.row(model, ORIGINAL, (subset, metric)))
                for model in results.models
            )
            n = next(row.n + row.missing for row in found if row.metric == metric)
            rows.append([subset, metric_name(metric), Cell(n, count), *scores])
    note = "On the original; n is the number of questions. metrics.csv has every variant's subsets."
    cells = pd.DataFrame(rows, columns=["subset", "metric", "n", *results.models])
    return Table("subsets", "Subsets", note, cells, text_columns=2, name_columns=1)


def every_metric(results: Results) -> Table:
    """Returns all scores on the whole benchmark, and on the subsets that its summary shows."""
    paired = {recipe.name for recipe in results.recipes if not recipe.is_scored_on_all}
    shown = [
        row
        for row in results.rows
        if results.rules.is_leading(row.subset) and (row.scope == ALL or row.variant in paired)
    ]
    labels = ["model", "variant", *(["subset"] if any(r.subset != ALL for r in shown) else [])]
    headline = results.headline[1] if results.headline else "unreadable"
    metrics = list(dict.fromkeys([headline, *(row.metric for row in shown)]))
    groups = group_by(shown, attrgetter(*labels)).values()
    lines = [list(map({row.metric: row for row in own}.get, metrics)) for own in groups]
    names = pd.DataFrame(_labels(own[0], labels) for own in groups)
    spreads = [Cell(first.sd if first else None, format_of(headline)) for first, *_ in lines]
    sd = pd.Series(spreads, name=f"sd of {metric_name(headline)}")
    cells = pd.concat([names, _by_metric(metrics, lines), sd], axis=1)
    note = f"{_key(metrics)} Any sd is the standard deviation over seeds."
    if paired:
        note += (
            " Counterfactuals and shams cover only some samples, often all with one answer, so "
            "metrics such as F1 would mean nothing there and are left out."
        )
    return Table("metrics", "Every metric of every variant", note, cells, text_columns=len(labels))
