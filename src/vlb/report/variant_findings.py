"""Findings on what recipes, probes and counterfactuals do to each model's score."""

from collections.abc import Iterator, Sequence

from vlb.grouping import group_by
from vlb.language.grammar import listing
from vlb.recipes import Recipe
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
from vlb.report.names import named
from vlb.report.numbers import lacks, metric_name, number
from vlb.report.results import Results
from vlb.scoring.comparisons import Comparison
from vlb.scoring.paired import is_significant
from vlb.scoring.rules import ACCEPTED


def variant_findings(results: Results) -> Iterator[Finding]:
    yield from _unapplied(results)
    unmoved: list[Comparison] = []
    for rows in group_by(results.changes(results.comparable), lambda row: row.model).values():
        if any(is_significant(row.p_adjusted) for row in rows):
            yield _moved(results, rows)
        else:
            unmoved += rows
    if unmoved:
        yield _unmoved(unmoved)
    for recipe in results.recipes:
        if recipe.changes_answer and not recipe.is_scored_on_all:
            yield from _counterfactual(results, recipe)
        elif recipe.drops_images:
            yield from (_blind_context if recipe.operators else _blind)(results, recipe)
        elif not recipe.operators:
            yield from _probe(results, recipe)


def _moves(row: Comparison) -> str:
    verb = "falls" if row.difference < 0 else "rises"
    return f"{row.model}'s {metric_name(row.metric)} {verb} by {gap(row)}"


def _unapplied(results: Results) -> Iterator[Finding]:
    for recipe in results.recipes:
        outcome, is_sham = results.yields[recipe.name], not recipe.changes_answer
        if outcome.statuses["accepted"] or (recipe.twin and is_sham):
            continue
        if outcome.rejections:
            check = outcome.rejections.most_common(1)[0][0]
            text = f"{named(recipe.name)} has no score: all its variants failed, most at '{check}'."
        else:
            text = f"{named(recipe.name)} applied to no sample, so it has no score."
            for reason, _ in outcome.inapplicable.most_common(1):
                text += f" The main reason: {reason.removeprefix(f'{recipe.name}: ')}."
        samples = None if recipe.is_paired else {"recipe": recipe.name}
        yield Finding("Variants", text, Importance.UNTESTED, table="rejections", samples=samples)


def _moved(results: Results, rows: Sequence[Comparison]) -> Finding:
    """One model's rows. A loss is told before any gain."""
    real = [row for row in rows if is_significant(row.p_adjusted)]
    losses = [row for row in real if loss(row) > 0]
    largest = max(losses or real, key=lambda row: abs(row.difference))
    text = f"{_moves(largest)} under {named(largest.variant)}."
    if len(real) > 1:
        text = f"{text[:-1]}, and {len(real)} of {len(rows)} recipes move it beyond noise."
    if losses and not any(row.leak_free is not None for row in results.leaks):
        text += " The variants may be harder, or the model may have memorised the originals."
    return Finding(
        "Variants",
        text,
        Importance.WARNING if losses else Importance.EFFECT,
        size=abs(loss(largest)),
        table="changes",
        samples=samples_of(largest),
    )


def _unmoved(rows: Sequence[Comparison]) -> Finding:
    models = list(dict.fromkeys(row.model for row in rows))
    largest = max(rows, key=lambda row: (abs(row.difference), row.missing))
    metric = metric_name(largest.metric)
    text = f"The variants do not change the {metric} of {listing(models)} beyond noise"
    if largest.difference or largest.missing:
        whose = f"for {largest.model} " * (len(models) > 1)
        text += f": the largest change is {change(largest)}, {whose}under {named(largest.variant)}"
    return Finding(
        "Variants",
        f"{text}.{could_hide(largest)}",
        Importance.NO_EFFECT,
        size=max(0, loss(largest)),
        table="changes",
        samples=samples_of(largest) if largest.difference else None,
    )


def _blind(results: Results, recipe: Recipe) -> Iterator[Finding]:
    """One finding for the models that beat guessing without the images, and one for the others."""

    def is_at_chance(row: Comparison) -> bool | None:
        return results.is_at_chance(row.model, recipe.name)

    for at_chance, rows in group_by(results.changes([recipe.name]), is_at_chance).items():
        models, best = [row.model for row in rows], max(rows, key=lambda row: row.value)
        blind = results.row(best.model, recipe.name, (best.subset, best.metric))
        assert blind
        # With answers missing, only the comparison's two figures are over the same questions.
        own = (
            f"{amount(best.value, best.metric)} ({lacks(best)})"
            if best.missing
            else with_interval(blind)
        )
        score = (
            f"{best.model}'s {metric_name(best.metric)}{', the highest,' * (len(rows) > 1)} is "
            f"{own}, against {amount(best.against_value, best.metric)} with them"
        )
        guess = (
            "and always giving each question type's most common answer would get "
            f"{number(results.guessing)}%"
        )
        who = with_verb(models, "is", "are")
        if at_chance is None:
            text, importance = f"Without the images, {score}.", Importance.EFFECT
        elif at_chance:
            text = f"Without the images, {who} not clearly better than guessing. {score}, {guess}."
            importance = Importance.NO_EFFECT
        else:
            text = (
                f"Even without the images, {who} better than guessing, so some questions can be "
                f"answered from their text, general knowledge or memory. {score}, {guess}."
            )
            importance = Importance.WARNING
        yield Finding(
            "No images",
            text,
            importance,
            size=max(0, best.value - results.guessing) if results.guessing else 0,
            table="probes",
            samples={"model": best.model, "recipe": recipe.name},
        )


def _blind_context(results: Results, recipe: Recipe) -> Iterator[Finding]:
    assert recipe.probe
    for row in results.changes([recipe.name], against=recipe.probe.name):
        if is_significant(row.p_adjusted):
            text = f"Without the images, {_moves(row)} under {named(recipe.unprobed.name)}."
            helps = loss(row) < 0
            yield Finding(
                "No images",
                text + " So that recipe's text gives answers away." * helps,
                Importance.WARNING if helps else Importance.EFFECT,
                size=abs(loss(row)),
                table="probes",
                samples={"model": row.model, "recipe": recipe.name},
            )


def _probe(results: Results, recipe: Recipe) -> Iterator[Finding]:
    probe = recipe.probe
    assert probe
    changes, under = results.changes([recipe.name], ACCEPTED), named(recipe.name)
    for is_real, rows in group_by(changes, lambda row: is_significant(row.p_adjusted)).items():
        models, largest = [row.model for row in rows], max(rows, key=lambda r: abs(r.difference))
        who = with_verb(models, "uses", "use")
        if is_real:
            text = f"{who} {probe.probes_for}. Under {under}, {_moves(largest)}."
        else:
            text = (
                f"Nothing shows that {who} {probe.probes_for}: under {under}, {largest.model}'s "
                f"{metric_name(largest.metric)} changes by {change(largest)}.{could_hide(largest)}"
            )
        yield Finding(
            "Probe",
            text,
            Importance.EFFECT if is_real else Importance.NO_EFFECT,
            size=abs(loss(largest)),
            table="probes",
            samples=samples_of(largest),
        )


def _counterfactual(results: Results, recipe: Recipe) -> Iterator[Finding]:
    rows = results.changes([recipe.name], ACCEPTED, against=None)
    if not rows:
        return
    real = [row for row in rows if is_significant(row.p_adjusted) and loss(row) > 0]
    worst, edit = max(real or rows, key=loss), named(recipe.name)
    if real:
        who = f"{with_verb([row.model for row in real], 'is', 'are')} worse"
    else:
        who = (
            f"{worst.model} is not clearly worse" if len(rows) == 1 else "No model is clearly worse"
        )
    twin = "after a similar edit that keeps the answer" if recipe.twin else "on the originals"
    jointly = " both as the original and as the variant" * recipe.is_scored_with_original
    missing = f" ({lacks(worst)})" if worst.missing else ""
    text = (
        f"{who} on questions whose answer was changed by {edit}: {worst.model} gets "
        f"{amount(worst.value, worst.metric)} of them right{jointly}, against "
        f"{amount(worst.against_value, worst.metric)} {twin}{missing}."
    )
    no_leak = " That is no proof of a leak, as models without one also overlook edits."
    yield Finding(
        "Changed answers",
        text + (no_leak if real else could_hide(worst)),
        Importance.EFFECT if real else Importance.NO_EFFECT,
        size=max(0, loss(worst)),
        table="counterfactuals",
        samples=samples_of(worst),
    )
