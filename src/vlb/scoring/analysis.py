"""Metrics, comparisons and robustness, each a function of the outcomes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from vlb.grouping import group_by
from vlb.recipes import Recipe
from vlb.records import ORIGINAL, Depiction
from vlb.scoring.comparisons import (
    OTHER_REFERENCES,
    Comparison,
    Scored,
    Side,
    Statistic,
    compare,
    untested,
)
from vlb.scoring.estimates import Estimate, mean_over_seeds
from vlb.scoring.metrics import BOTH_RIGHT, Outcome, lacking, missing_ids
from vlb.scoring.outcomes import OutcomeTable, Seeds
from vlb.scoring.rules import ACCEPTED, ALL, Summary
from vlb.scoring.table import Row, Scorer

EVERY_VARIANT, ALWAYS_RIGHT, LEVEL_PREFIX = "every", "always_right", "difficulty="
_ACCURACY: Statistic = (ALL, "accuracy")


@dataclass(frozen=True)
class Measured:
    """One model on one recipe, in one scope. Summaries are large, so only this much is kept."""

    rows: list[Row]
    side: Side
    originals: Side
    """The same model on the originals of the same samples."""
    levels: list[Estimate]
    """For each seed, the statistic by which difficulty levels are compared."""


@dataclass(frozen=True)
class Measurements:
    """One model's."""

    by_variant: Mapping[tuple[str, str], Measured]
    """By recipe and scope."""
    level_statistic: Statistic | None

    @property
    def original(self) -> Side:
        return self.by_variant[ORIGINAL, ALL].side

    @property
    def headlines(self) -> Mapping[Statistic, Estimate]:
        """On the original."""
        return self.original.seeds[0].estimates

    @property
    def rows(self) -> list[Row]:
        return [row for measured in self.by_variant.values() for row in measured.rows]


def _rows(
    scorer: Scorer, where: tuple[str, str, str], seeds: Seeds, summaries: list[Summary]
) -> list[Row]:
    """The rows of a model, recipe and scope. `sd` is over the samples that every seed answered."""
    rows = scorer.rows(*where, summaries)
    if len(seeds) < 2 or not (lost := missing_ids(*seeds)):
        return rows
    shared = scorer.rows(*where, [scorer.summary(lacking(seed, lost)) for seed in seeds])
    spreads = {(row.subset, row.metric): row.sd for row in shared}
    return [replace(row, sd=spreads.get((row.subset, row.metric))) for row in rows]


def _filled_with(originals: Sequence[Outcome], variants: Sequence[Outcome]) -> list[Outcome]:
    """Returns each question's variant, or its original where it has none."""
    by_id = {outcome.sample.id: outcome for outcome in variants}
    return [by_id.get(outcome.sample.id, outcome) for outcome in originals]


def measure(table: OutcomeTable, model: str) -> Measurements:
    scorer, originals = table.scorer, table.originals(model)
    original_summary = scorer.summary(originals)
    headlines = scorer.headlines(original_summary)
    # A model that always says no has an F1 of 0, so probes and levels are compared by accuracy.
    plain = [_ACCURACY] if "accuracy" in original_summary.get(ALL, {}) else headlines[:1]

    def measured(
        name: str, scope: str, seeds: Seeds, summaries: list[Summary], wanted: list[Statistic]
    ) -> Measured:
        after, before = [], []
        for outcomes, summary in zip(seeds, summaries, strict=True):
            after.append(Scored.of(scorer, outcomes, wanted, summary))
            is_whole = len(outcomes) == len(originals)
            sources = originals if is_whole else table.originals_of(model, outcomes)
            before.append(
                Scored.of(scorer, sources, wanted, original_summary if is_whole else None)
            )
        levels = (summary.get(s, {}).get(m) for summary in summaries for s, m in plain)
        return Measured(
            rows=_rows(scorer, (model, name, scope), seeds, summaries),
            side=Side(model, name, after),
            originals=Side(model, ORIGINAL, before),
            levels=[level for level in levels if level and (level.is_defined or level.missing)],
        )

    results = {(ORIGINAL, ALL): measured(ORIGINAL, ALL, [originals], [original_summary], headlines)}
    for recipe in table.applied_recipes(model):
        seeds, wanted = table.variants(model, recipe), plain if recipe.probe else headlines
        if recipe.is_paired and recipe.is_scored_on_all:
            seeds = [_filled_with(originals, outcomes) for outcomes in seeds]
        summaries = [scorer.summary(outcomes) for outcomes in seeds]
        if recipe.is_scored_on_all:
            results[recipe.name, ALL] = measured(recipe.name, ALL, seeds, summaries, wanted)
        accepted = [[o for o in outcomes if o.sample.is_accepted] for outcomes in seeds]
        summaries = [
            summary if len(part) == len(whole) else scorer.summary(part)
            for part, whole, summary in zip(accepted, seeds, summaries, strict=True)
        ]
        results[recipe.name, ACCEPTED] = measured(
            recipe.name, ACCEPTED, accepted, summaries, wanted
        )
    return Measurements(results, level_statistic=plain[0] if plain else None)


def has_other_references(table: OutcomeTable, model: str, recipe: Recipe) -> bool:
    """Captions of an edited image are written anew, and their style and number move any score."""
    originals = (outcome.sample for outcome in table.originals(model))
    references = {s.id: s.answers for s in originals if isinstance(s.basis, Depiction)}
    variants = (outcome.sample for seed in table.variants(model, recipe) for outcome in seed)
    return bool(references) and any(references.get(s.id, s.answers) != s.answers for s in variants)


def against_originals(
    table: OutcomeTable, model: str, measurements: Measurements
) -> Iterator[Comparison]:
    """A counterfactual is compared with its sham instead, where it has one."""
    benchmark, by_variant = table.scorer.benchmark, measurements.by_variant
    for recipe in table.applied_recipes(model):
        if recipe.changes_answer:
            yield from _against_sham(table, model, recipe)
        is_unlike = has_other_references(table, model, recipe)
        scopes = [ALL] * recipe.is_scored_on_all + [ACCEPTED] * (not recipe.is_paired)
        for scope in scopes:
            measured = by_variant[recipe.name, scope]
            for row in compare(benchmark, scope, measured.side, measured.originals):
                yield untested(row, OTHER_REFERENCES) if is_unlike else row
        # Without the images, this shows what a rewording gives away beyond the bare question.
        bare = by_variant.get((recipe.probe.name, ALL)) if recipe.probe else None
        if bare and recipe.drops_images and recipe.operators:
            yield from compare(benchmark, ALL, by_variant[recipe.name, ALL].side, bare.side)


def between_models(
    benchmark: str, measurements: Mapping[str, Measurements], baseline: str | None
) -> Iterator[Comparison]:
    for first, second in combinations(measurements, 2):
        model, against = (first, second) if second == baseline else (second, first)
        for (variant, scope), measured in measurements[model].by_variant.items():
            other = measurements[against].by_variant.get((variant, scope))
            if other and scope == ALL and baseline in (None, against):
                yield from compare(benchmark, ALL, measured.side, other.side)


def has_other_answer(new: Outcome, old: Outcome) -> bool:
    first, second = new.sample, old.sample
    return (first.answers, first.answer_texts) != (second.answers, second.answer_texts)


def changed_pairs(
    table: OutcomeTable, model: str, recipe: Recipe
) -> list[list[tuple[Outcome, Outcome]]]:
    """For each seed: each counterfactual whose answer changed, with its sham or its original."""
    edited = table.variants(model, recipe)
    if recipe.twin:
        shams = table.variants(model, recipe.twin)
    else:
        shams = [table.originals_of(model, outcomes) for outcomes in edited]
    return [
        [(new, old) for new, old in zip(*seed, strict=True) if has_other_answer(new, old)]
        for seed in zip(edited, shams, strict=True)
    ]


def _against_sham(table: OutcomeTable, model: str, recipe: Recipe) -> Iterator[Comparison]:
    scorer, seeds = table.scorer, changed_pairs(table, model, recipe)
    is_joint = recipe.is_scored_with_original and BOTH_RIGHT in scorer.rules.metrics
    statistic = (ALL, BOTH_RIGHT) if is_joint else _ACCURACY

    def side(name: str, seeds: Seeds) -> Side:
        return Side(model, name, [Scored.of(scorer, each, [statistic]) for each in seeds])

    edited = side(recipe.name, [[new for new, _ in pairs] for pairs in seeds])
    sham_name = recipe.twin.name if recipe.twin else ORIGINAL
    shams = side(sham_name, [[old for _, old in pairs] for pairs in seeds])
    return compare(scorer.benchmark, ACCEPTED, edited, shams)


def robustness(table: OutcomeTable, model: str, measurements: Measurements) -> Iterator[Row]:
    """A difficulty level is the unweighted mean of its recipes."""
    scorer, statistic = table.scorer, measurements.level_statistic
    recipes = [recipe for recipe in table.applied_recipes(model) if recipe.is_bootstrapped]
    if statistic is None or not recipes:
        return
    for level, alike in sorted(group_by(recipes, lambda recipe: recipe.difficulty).items()):
        for scope in (ACCEPTED, ALL):
            seeds = (measurements.by_variant[recipe.name, scope].levels for recipe in alike)
            if means := [mean_over_seeds(estimates) for estimates in seeds if estimates]:
                name = f"{LEVEL_PREFIX}{level}"
                yield scorer.row(model, name, scope, statistic, mean_over_seeds(means))
    if statistic == _ACCURACY:
        steady = _always_right(table, model, recipes)
        yield scorer.row(model, EVERY_VARIANT, ALL, (ALL, ALWAYS_RIGHT), steady)


def _always_right(table: OutcomeTable, model: str, recipes: Sequence[Recipe]) -> Estimate:
    """The share right as the original and as every variant, of those that lack no answer."""
    seeds = (seed for recipe in recipes for seed in table.variants(model, recipe))
    variants = [outcome for seed in seeds for outcome in seed if outcome.sample.is_accepted]
    ever_wrong = {outcome.sample.id for outcome in variants if not outcome.correct}
    marked = (
        replace(o, credit=o.correct and o.sample.id not in ever_wrong) if o.is_closed else o
        for o in table.originals(model)
    )
    return table.scorer.summary(lacking(marked, missing_ids(variants)))[ALL]["accuracy"]
