"""Findings that compare models with each other, guessing, the baseline and earlier checkpoints."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import nlargest

from vlb.grouping import group_by
from vlb.language.grammar import listing
from vlb.records import ORIGINAL
from vlb.report.finding import (
    Finding,
    Importance,
    amount,
    change,
    could_hide,
    gap,
    loss,
    samples_of,
    with_interval,
    with_verb,
)
from vlb.report.gate import is_worse
from vlb.report.names import named
from vlb.report.numbers import count, counted, number, statistic_name
from vlb.report.results import Results
from vlb.scoring.comparisons import Comparison
from vlb.scoring.estimates import FEW_IMAGES
from vlb.scoring.metrics import metric_named
from vlb.scoring.paired import is_significant
from vlb.scoring.table import Row

SCORE = "Score"
_MOST_NAMED, _MANY_UNREADABLE = 5, 0.05


def score_findings(results: Results) -> Iterator[Finding]:
    yield from (_unranked(results, model) for model in results.unranked)
    ranking = results.ranking()
    guessers = [row for row in ranking if results.is_at_chance(row.model)]
    if guessers != ranking:
        yield _ranking(results, ranking)
    elif not (ranking or results.unranked):
        text = "There is no score, as the samples have no answers or grades."
        yield Finding(SCORE, text, Importance.UNSOUND)
    if guessers:
        yield _at_chance(results, guessers, are_all=guessers == ranking)
    yield from _without_answers(results, [row.model for row in ranking])
    yield from _against_baseline(results)
    for row in results.checkpoints:
        if row.model not in results.superseded and row.against_model != results.baseline:
            series = next(own.series for own in results.rows if own.model == row.model)
            who = f"{row.model}, the latest checkpoint of {series},"
            found = _compared(results, row, who, "the best earlier one")
            yield replace(found, topic="Training", table="checkpoints")


def _unranked(results: Results, model: str) -> Finding:
    if (row := results.score(model)) and row.is_incomplete:
        text = (
            f"{model} is not ranked, as {count(row.missing)} of its "
            f"{count(row.n + row.missing)} answers are missing."
        )
        if row.value is not None:
            score = with_interval(replace(row, missing=0))
            text += f" On the others, its {statistic_name(row)} is {score}."
    else:
        fault = results.main_fault(model)
        share = number(results.faults(model)[fault])
        text = f"{model} is not ranked: {share}% of its replies are {fault}."
        text += f" {results.remedies[model]}" if model in results.remedies else ""
    samples = {"model": model, "recipe": ORIGINAL}
    return Finding("Not ranked", text, Importance.UNSOUND, 1, "leaderboard", samples)


def _without_answers(results: Results, models: Sequence[str]) -> Iterator[Finding]:
    """Yields a finding if many replies hold no answer. It precedes the drops that it may cause."""
    faults = []
    for model in models:
        asked = (ORIGINAL, *(recipe.name for recipe in results.recipes))
        shares = {variant: results.share(model, "unreadable", variant) for variant in asked}
        worst = max(shares, key=shares.__getitem__)
        if shares[worst] > _MANY_UNREADABLE:
            causes = [name for name, share in results.faults(model, worst).items() if share > 1e-4]
            where = "" if worst == ORIGINAL else f" under {named(worst)}"
            faults.append(f"{number(shares[worst])}% of {model}'s are {' or '.join(causes)}{where}")
    if faults:
        text = f"Replies in which no answer is found count as wrong. {_some_of(faults)}."
        yield Finding("Replies", text, Importance.REGRESSION, 1, "metrics", {"reply": "no_answer"})


def _at_chance(results: Results, rows: Sequence[Row], are_all: bool) -> Finding:
    """No first place is given out among models that all guess."""
    models = [row.model for row in rows]
    # With few images, even a good model cannot be told from a guess.
    has_few = results.images < FEW_IMAGES
    if has_few:
        who = "any model does" if are_all and len(models) > 1 else with_verb(models, "does", "do")
        images = counted(results.images, "image")
        text = f"With only {images}, the study cannot show that {who} better than guessing."
    elif are_all and len(models) > 1:
        text = "No model is clearly better than guessing, so their order means little."
    else:
        text = f"{with_verb(models, 'is', 'are')} not clearly better than guessing."
    accuracy = max(filter(None, map(results.accuracy, models)), key=lambda row: row.value or 0)
    whose = "Its accuracy" if len(models) == 1 else f"The best accuracy, {accuracy.model}'s,"
    text += (
        f" {whose} is {with_interval(accuracy)}, and always giving each question type's most "
        f"common answer would get {number(results.guessing)}%."
    )
    return Finding(
        SCORE if are_all else "Guessing",
        text,
        Importance.SCORE if has_few else Importance.UNSOUND,
        table="leaderboard",
        samples={"recipe": ORIGINAL, "outcome": "wrong"},
    )


def _ranking(results: Results, ranking: Sequence[Row]) -> Finding:
    best, *rest = ranking
    tied = [row.model for row in ranking if row.value == best.value]
    score = f"{statistic_name(best)} is {with_interval(best)}"
    score += "" if metric_named(best.metric).higher_is_better else ", where lower is better"
    if leaked := [model for model in results.leaked if model in tied]:
        whose = "it" if leaked == tied else f"that of {listing(leaked)}"
        score += f", but a leak may have raised {whose}"
    elif results.is_at_chance(best.model):
        score += ", but its accuracy is not clearly better than guessing"
    rivals = [row.model for row in results.rank_of.values() if row.rank_low == 1]
    rivals = [model for model in rivals if model not in tied]
    if not rest:
        text = f"{best.model}'s {score}."
    elif len(tied) > 1:
        text = f"{_some_of(tied)} share first place: their {score}."
        text += f" {_some_of(rivals)} could be first too." if rivals else ""
    else:
        text = f"{best.model} ranks first: its {score}. {_lead(results, best, rest[0], rivals)}"
    return Finding(SCORE, text, Importance.SCORE, 0, "leaderboard", {"recipe": ORIGINAL})


def _some_of(models: Sequence[str]) -> str:
    if len(models) <= _MOST_NAMED:
        return listing(models)
    return listing([*models[: _MOST_NAMED - 1], f"{len(models) - _MOST_NAMED + 1} more models"])


def _lead(results: Results, best: Row, runner_up: Row, rivals: Sequence[str]) -> str:
    """Says whether the lead is beyond noise, which it is if no rival's ranks include the first."""
    pair = {best.model, runner_up.model}
    compared = (row for row in results.between_models([ORIGINAL]) if row.subset == best.subset)
    row = next((row for row in compared if {row.model, row.against_model} == pair), None)
    if row and row.missing and (loss(row) >= 0 if row.model == best.model else loss(row) <= 0):
        return f"But it does not lead {runner_up.model} on the questions that both answered."
    size = gap(row) if row else f"which has {with_interval(runner_up)}"
    lead = f"Its lead over {runner_up.model}, {size},"
    if not rivals:
        return f"{lead} is beyond noise."
    if best.missing or runner_up.missing:
        return f"{lead} could be due to noise and to the missing answers."
    if rivals == [runner_up.model]:
        return f"{lead} is within noise."
    return f"Its lead is within noise: {_some_of(rivals)} could be first too."


def _against_baseline(results: Results) -> Iterator[Finding]:
    """Yields each model's comparison on the original, and on the recipe where it does worst."""
    compared = results.between_models(
        [ORIGINAL, *results.changed_forms] if results.baseline else []
    )
    for model, own in group_by(compared, lambda row: row.model).items():
        originals = [row for row in own if row.variant == ORIGINAL]
        told = nlargest(1, originals, key=_weight)
        if not any(is_worse(row) or row.is_incomplete for row in told):
            alarms = (row for row in own if row.is_incomplete or is_worse(row))
            told += nlargest(1, alarms, key=lambda row: (not row.is_incomplete, _weight(row)))
        yield from (_compared(results, row, model, "the baseline") for row in told)


def _weight(row: Comparison) -> tuple[bool, bool, float]:
    return is_worse(row), is_significant(row.p_adjusted), abs(loss(row))


def _compared(results: Results, row: Comparison, who: str, role: str) -> Finding:
    """Returns the finding on one model against another, which has this role."""
    other, metric = f"{role}, {row.against_model}", statistic_name(row)
    where = "" if row.variant == ORIGINAL else f"Under {named(row.variant)}, "
    if row.is_incomplete:
        importance = Importance.UNTESTED
        text = f"{who} cannot be compared with {other}, as too many answers are missing."
    elif is_significant(row.p_adjusted):
        importance = Importance.REGRESSION if loss(row) > 0 else Importance.EFFECT
        text = (
            f"{who} is {'worse' if loss(row) > 0 else 'better'} than {other}, by {gap(row)}. Its "
            f"{metric} is {amount(row.value, row.metric)} against "
            f"{amount(row.against_value, row.metric)}"
        )
        leaked = [model for model in (row.model, row.against_model) if model in results.leaked]
        text += f", though a leak may have raised that of {listing(leaked)}." if leaked else "."
    else:
        importance = Importance.NO_EFFECT
        text = f"{who} is within noise of {other}: its {metric} differs by {change(row)}."
        text += could_hide(row)
    table = "baseline" if where else "models"
    return Finding("Baseline", where + text, importance, abs(loss(row)), table, samples_of(row))
