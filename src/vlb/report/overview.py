"""The opening table: each model on each benchmark, with what bears on believing its score."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from vlb.grouping import group_by
from vlb.language.grammar import listing
from vlb.leaks.contract import EVIDENCE, SUSPICIOUS
from vlb.records import ORIGINAL
from vlb.report.finding import loss
from vlb.report.names import named
from vlb.report.numbers import NONE, statistic_name
from vlb.report.results import Results
from vlb.report.score_tables import score_cell
from vlb.report.table import Cell, Table
from vlb.report.terms import MISSING, VERDICTS
from vlb.scoring.paired import is_significant
from vlb.scoring.ranks import MOST_UNREADABLE

_NOT_RUN, _AT_CHANCE = "not run", "could be guessing"
_ALARMS = (EVIDENCE, SUSPICIOUS)


def overview(benchmarks: Sequence[Results], unfinished: Sequence[tuple[str, str]] = ()) -> Table:
    """`unfinished` holds each model and benchmark that a partial report lacks."""
    rows = [row for results in benchmarks for row in _rows(results)]
    rows += [[name, model, NONE, "unfinished", None, None, None] for model, name in unfinished]
    numbers = ["score", "same questions, changed form", "without images", "leak verdict"]
    cells = pd.DataFrame(rows, columns=["benchmark", "model", "metric", *numbers])
    cells = cells.drop(columns=[name for name in numbers[1:] if all(map(_is_blank, cells[name]))])
    note = " ".join(_notes(benchmarks, rows))
    key = MISSING * any(results.failures for results in benchmarks)
    key += f" {VERDICTS}" * any(results.verdicts for results in benchmarks)
    return Table("overview", "Models by benchmarks", note, cells, text_columns=3, key=key.strip())


def _is_blank(cell: Cell | str | None) -> bool:
    return not isinstance(cell, Cell)


def _rows(results: Results) -> Iterator[list[Cell | str | None]]:
    verdicts = {row.model: row.verdict for row in results.verdicts}
    blind = next((r.name for r in results.recipes if r.drops_images and not r.operators), None)
    recipe = results.leading_recipe
    for model in results.models_in_order:
        original, verdict = results.score(model), verdicts.get(model)
        yield [
            results.name,
            model,
            statistic_name(original) if original else NONE,
            _score(results, model, ORIGINAL),
            _variant_score(results, model, recipe)
            if recipe and results.has_run(model, recipe)
            else _NOT_RUN,
            _score(results, model, blind) if blind and results.has_run(model, blind) else _NOT_RUN,
            Cell(verdict, is_alarming=verdict in _ALARMS) if verdict else "not tested",
        ]


def _score(results: Results, model: str, variant: str) -> Cell:
    remark = _AT_CHANCE if results.is_at_chance(model, variant) else ""
    if results.share(model, "unreadable") > MOST_UNREADABLE:
        remark = f"mostly {results.main_fault(model)}"
    return _remarked(score_cell(results.score(model, variant)), remark)


def _remarked(cell: Cell, remark: str) -> Cell:
    return replace(cell, words="; ".join(filter(None, (remark, cell.words))))


def _variant_score(results: Results, model: str, recipe: str) -> Cell:
    for row in results.changes([recipe]):
        if row.model == model and is_significant(row.p_adjusted):
            remark = f"{'lower' if row.difference < 0 else 'higher'} beyond noise"
            cell = _remarked(score_cell(results.score(model, recipe)), remark)
            return replace(cell, is_alarming=loss(row) > 0)
    return _score(results, model, recipe)


def _notes(benchmarks: Sequence[Results], rows: Sequence[Sequence[object]]) -> Iterator[str]:
    yield "All scores in a row use that row's metric, and have 95% intervals."
    guessed = [r for r in rows if any(isinstance(c, Cell) and _AT_CHANCE in c.words for c in r)]
    if guessed:
        yield (
            f"“{_AT_CHANCE.capitalize()}” means that the accuracy is not clearly above that of "
            "always giving each question type's most common answer."
        )
    if any(metric == "F1" for _, _, metric, *_ in guessed):
        yield "If half of the answers are yes, always saying yes gets an F1 of 66.7."
    by_recipe = group_by(benchmarks, lambda results: results.leading_recipe or "")
    recipes = [
        f"{named(recipe)} on "
        + listing(f"{r.name} ({r.share_changed(recipe):.0%} of questions changed)" for r in alike)
        for recipe, alike in by_recipe.items()
        if recipe
    ]
    if recipes:
        yield (
            f"The changed form is {'; '.join(recipes)}. A question without a variant is scored as "
            "the original. A model can recognise a leaked question in a changed form, so a leak "
            "may inflate this score."
        )
