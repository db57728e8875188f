"""Tables of how the variants were made, and of the checks on overlap, text and labels."""

from collections import Counter

import pandas as pd

from vlb.audit.overlap.rates import IMAGE_TEXT
from vlb.audit.review.agreement import ALPHA, EVERY_RECIPE, PASSED, UNMATCHED, ReviewRow
from vlb.audit.text.classifier import GUESS
from vlb.grouping import group_by
from vlb.report.numbers import Format, count, metric_name, p_value, percent, points
from vlb.report.results import Results
from vlb.report.table import Cell, Table, recipe_cell

_STATUSES = ("accepted", "fallback", "not_applicable", "left_out")
_REASONS_SHOWN = 4
_OVERLAP_KEY = (
    "“Image only” counts the images with a match, and “copies” those whose match is the same "
    "picture and not just a look-alike."
)
_CAPTION_KEY = (
    "“Image text” counts those whose questions a model gets right from the match's caption alone, "
    "and “by chance” is the same with an empty caption."
)


def overlap(results: Results) -> Table:
    groups = group_by(results.overlap, lambda row: (row.corpus, row.variant))
    cells = pd.DataFrame(
        {"corpus": corpus, "variant": recipe_cell(variant)}
        | {metric_name(r.metric): Cell(r.value, percent, r.ci_low, r.ci_high) for r in own}
        for (corpus, variant), own in groups.items()
    )
    cells["change in image only"] = [
        Cell(first.change, points, first.change_low, first.change_high)
        for first, *_ in groups.values()
    ]
    title = "Percent of the images that are in a corpus"
    note = " ".join([*results.corpora.values(), _OVERLAP_KEY])
    if any(row.metric == IMAGE_TEXT for row in results.overlap):
        note += f" {_CAPTION_KEY}"
    return Table("overlap", title, note, cells, text_columns=2)


def text_audit(results: Results) -> Table:
    cells = pd.DataFrame(
        {
            "variant": recipe_cell(row.variant),
            "questions": row.kind.replace("_", "/"),
            "subset": row.subset,
            "cue": row.cue,
            "verdict": row.verdict,
            # A guess measures nothing, so an interval would rule out too much.
            "accuracy": Cell(row.accuracy)
            if row.cue == GUESS
            else Cell(row.accuracy, percent, row.ci_low, row.ci_high),
            "best cue, with hindsight": Cell(row.unselected),
            "chance": Cell(row.chance),
            "gain on the original": Cell(row.gain, points),
            "corrected p": Cell(row.p_adjusted, p_value),
            "n": Cell(row.n, count),
            "images": Cell(row.images, count),
        }
        for row in results.text_audit
    )
    note = (
        "The cross-validated accuracy of a classifier that sees only the text, on the first seed. "
        "The cue is its best set of features: the question's form, its subject (the object asked "
        "about), company (objects named together) or words. If none clearly beats chance, it is "
        "scored as a guess; “with hindsight” is the best one's accuracy regardless, which is "
        "optimistic. Recipes that do not change the text are not listed."
    )
    title = "Answers predicted without the image"
    return Table("text-audit", title, note, cells, text_columns=5, name_columns=3)


def words_changed(results: Results) -> Table:
    cells = pd.DataFrame(
        {
            "recipe": recipe_cell(name),
            "words before": Cell(words.before / words.variants, Format(1)),
            "removed": Cell(words.removed / words.variants, Format(1)),
            "added": Cell(words.added / words.variants, Format(1)),
            "percent that only add words": Cell(words.only_added_to / words.variants),
        }
        for name, outcome in results.yields.items()
        if (words := outcome.words).variants
    )
    note = "Means per accepted variant. A replaced word counts as one removed and one added."
    return Table("words", "How many words each recipe changed", note, cells)


def acceptance(results: Results) -> Table:
    own = [(recipe, results.yields[recipe.name]) for recipe in results.recipes]
    statuses = [name for name in _STATUSES if any(made.statuses[name] for _, made in own)]
    cells = pd.DataFrame(
        {
            "recipe": recipe_cell(recipe.name),
            "difficulty": Cell(recipe.difficulty if recipe.is_bootstrapped else None, count),
            "percent accepted": Cell(made.acceptance),
            **{metric_name(status): Cell(made.statuses[status], count) for status in statuses},
        }
        for recipe, made in own
    )
    note = (
        "Counts are of samples, over all seeds. “Percent accepted” is out of all the benchmark's "
        "samples, even those that the recipe cannot apply to. In a “fallback” every attempt was "
        "rejected; there, and where a recipe is not applicable, the original is scored instead. "
        "A counterfactual and its sham are left out in such cases."
    )
    return Table("acceptance", "What became of each recipe", note, cells)


def rejections(results: Results) -> Table:
    def commonest(reasons: Counter[str]) -> str:
        return "; ".join(f"{reason} ({n:,})" for reason, n in reasons.most_common(_REASONS_SHOWN))

    cells = pd.DataFrame(
        {
            "recipe": recipe_cell(name),
            "attempts rejected by": commonest(made.rejections),
            "not applicable": commonest(made.inapplicable),
        }
        for name, made in results.yields.items()
        if made.rejections or made.inapplicable
    )
    note = (
        "The commonest reasons, with counts. The checks “geometry”, “text” and “pixels” test an "
        "edit's place, a rewording and the edited picture; “twin” means that the other half of a "
        "counterfactual and its sham failed. A sample can have several rejected attempts, and "
        "each recipe's attempts.jsonl has them all."
    )
    title = "Why variants were not made"
    return Table("rejections", title, note, cells, text_columns=3, name_columns=1)


def fidelity(results: Results) -> Table:
    cells = pd.DataFrame(
        {
            "recipe": recipe_cell(row.recipe),
            "operator": recipe_cell(row.operator),
            "features": row.features,
            "regions": Cell(row.regions, count),
            "Local-FID": Cell(row.local_fid, Format(2)),
        }
        for row in results.fidelity
    )
    note = (
        "How unlike real photographs the edited regions look; lower is better. Values compare "
        "only within one feature model and set size. The paper's 13.5 is for Inception features."
    )
    title = "Local-FID of the edited regions"
    return Table("local-fid", title, note, cells, text_columns=3, name_columns=2)


def review(results: Results) -> Table:
    def figure(row: ReviewRow) -> Cell:
        style = Format(2) if row.metric == ALPHA else percent
        return Cell(row.value, style, row.ci_low, row.ci_high)

    counted = (row for row in results.review if row.metric != UNMATCHED)
    cells = pd.DataFrame(
        {
            "recipe": recipe if recipe == EVERY_RECIPE else recipe_cell(recipe),
            "accepted and reviewed": Cell(sum(r.n for r in own if r.metric == PASSED), count),
            **{metric_name(row.metric): figure(row) for row in own},
        }
        for recipe, own in group_by(counted, lambda row: row.variant).items()
    )
    note = (
        "A variant passes when most of its reviewers say yes to both questions. “Passed” is out "
        "of the accepted variants that were reviewed, and “rejected passed” out of the rejected "
        "ones. “Reviewer alpha” is Krippendorff's: 1 for full agreement, and 0 at chance."
    )
    return Table("review", "Reviewers' votes", note, cells)
