"""Tables of how the variants were made, and of the checks on overlap, text and labels."""

from collections import Counter

from vlb.audit.review.agreement import ALPHA, EVERY_RECIPE, PASSED, UNMATCHED
from vlb.audit.text.classifier import GUESS
from vlb.grouping import group_by
from vlb.report.numbers import NONE, count, metric_name, number, p_value, span
from vlb.report.results import Results
from vlb.report.table import Cell, Entry, Table, recipe_cell

_STATUSES = ("accepted", "fallback", "not_applicable", "left_out")
_REASONS_SHOWN = 4
_OVERLAP_KEY = (
    "“Image only” counts any match, and “copies” the same photograph. “Image text” counts matches "
    "whose caption gives the answer, and “by chance” is that with an empty caption."
)


def overlap(results: Results) -> Table:
    metrics = list(dict.fromkeys(row.metric for row in results.overlap))
    rows: list[list[Cell]] = []
    groups = group_by(results.overlap, lambda row: (row.corpus, row.variant))
    for (corpus, variant), own in groups.items():
        cells = {r.metric: Entry(number(r.value), span(r.ci_low, r.ci_high)) for r in own}
        first = own[0]
        change = Entry(
            number(first.change, signed=True),
            span(first.change_low, first.change_high, signed=True),
        )
        rates = (cells.get(metric, NONE) for metric in metrics)
        rows.append([corpus, recipe_cell(variant), *rates, change])
    header = [*map(metric_name, metrics), "change in image only"]
    return Table(
        "overlap",
        "Percent of the images that are in a corpus",
        " ".join([*results.corpora.values(), _OVERLAP_KEY]),
        ["corpus", "variant"],
        header,
        rows,
    )


def text_audit(results: Results) -> Table:
    rows: list[list[Cell]] = [
        [
            recipe_cell(row.variant),
            row.kind.replace("_", "/"),
            row.subset,
            row.cue,
            row.verdict,
            # A guess measures nothing, so an interval would rule out too much.
            Entry(number(row.accuracy), "" if row.cue == GUESS else span(row.ci_low, row.ci_high)),
            number(row.unselected),
            number(row.chance),
            number(row.gain, signed=True),
            p_value(row.p_adjusted),
            count(row.n),
            count(row.images),
        ]
        for row in results.text_audit or ()
    ]
    note = (
        "A classifier reads the text of the first seed's samples, and is tested on images that it "
        "was not trained on. The cue is the feature of the text that told it most; where none "
        "clearly beats chance, it guesses. Recipes that leave the text alone have the original's "
        "figure."
    )
    return Table(
        "text-audit",
        "Answers predicted without the image",
        note,
        ["variant", "questions", "subset", "cue", "verdict"],
        [
            "accuracy",
            "best cue, with hindsight",
            "chance",
            "gain on the original",
            "corrected p",
            "n",
            "images",
        ],
        rows,
        naming=3,
    )


def words_changed(results: Results) -> Table:
    rows: list[list[Cell]] = [
        [
            recipe_cell(name),
            *(
                f"{total / words.variants:.1f}"
                for total in (words.before, words.removed, words.added)
            ),
            number(words.only_added_to / words.variants),
        ]
        for name, outcome in results.yields.items()
        if (words := outcome.words).variants
    ]
    return Table(
        "words",
        "How many words each recipe changed",
        "Means per accepted variant. A replaced word counts as one removed and one added.",
        ["recipe"],
        ["words before", "removed", "added", "percent that only add words"],
        rows,
    )


def acceptance(results: Results) -> Table:
    own = [(recipe, results.yields[recipe.name]) for recipe in results.recipes]
    statuses = [name for name in _STATUSES if any(made.statuses[name] for _, made in own)]
    rows: list[list[Cell]] = [
        [
            recipe_cell(r.name),
            str(r.difficulty) if r.is_bootstrapped else NONE,
            number(made.acceptance),
            *(count(made.statuses[s]) for s in statuses),
        ]
        for r, made in own
    ]
    note = (
        "Counts are of samples, over all seeds. “Percent accepted” is out of all the benchmark's "
        "samples, even those that the recipe cannot apply to. In a “fallback” every attempt was "
        "rejected; there, and where a recipe is not applicable, the original is scored instead. "
        "A counterfactual and its sham are left out in such cases."
    )
    if any(row.suspect_acceptance is not None for row in results.leaks):
        note += " The leak test's rate is out of only the samples that its edit could apply to."
    return Table(
        "acceptance",
        "What became of each recipe",
        note,
        ["recipe"],
        ["difficulty", "percent accepted", *map(metric_name, statuses)],
        rows,
    )


def rejections(results: Results) -> Table:
    def commonest(reasons: Counter[str]) -> str:
        return "; ".join(f"{reason} ({n:,})" for reason, n in reasons.most_common(_REASONS_SHOWN))

    rows: list[list[Cell]] = [
        [recipe_cell(name), commonest(made.rejections), commonest(made.inapplicable)]
        for name, made in results.yields.items()
        if made.rejections or made.inapplicable
    ]
    note = (
        "The commonest reasons, with counts. A sample can have several rejected attempts. Each "
        "recipe's attempts.jsonl has them all."
    )
    return Table(
        "rejections",
        "Why variants were not made",
        note,
        ["recipe", "attempts rejected by", "not applicable"],
        [],
        rows,
        naming=1,
    )


def fidelity(results: Results) -> Table:
    note = (
        "How unlike real photographs the edited regions look; lower is better. Values compare "
        "only within one feature model and set size. The paper's 13.5 is for Inception features."
    )
    return Table(
        "local-fid",
        "Local-FID of the edited regions",
        note,
        ["recipe", "operator", "features"],
        ["regions", "Local-FID"],
        [[recipe_cell(r), recipe_cell(operator), *rest] for r, operator, *rest in results.fidelity],
        naming=2,
    )


def review(results: Results) -> Table:
    own = [row for row in results.review if row.metric != UNMATCHED]
    metrics = list(dict.fromkeys(row.metric for row in own))
    rows: list[list[Cell]] = []
    for recipe, found in group_by(own, lambda row: row.variant).items():
        cells = {
            r.metric: Entry(
                f"{r.value:.2f}" if r.metric == ALPHA else number(r.value),
                span(r.ci_low, r.ci_high),
            )
            for r in found
        }
        reviewed = sum(row.n for row in found if row.metric == PASSED)
        name = recipe if recipe == EVERY_RECIPE else recipe_cell(recipe)
        rows.append([name, count(reviewed), *(cells.get(metric, NONE) for metric in metrics)])
    note = (
        "A variant passes when most of its reviewers say yes to both questions. “Passed” is out "
        "of the accepted variants that were reviewed, and “rejected passed” out of the rejected "
        "ones. “Reviewer alpha” is Krippendorff's: 1 for full agreement, and 0 at chance."
    )
    return Table(
        "review",
        "Reviewers' votes",
        note,
        ["recipe"],
        ["accepted and reviewed", *map(metric_name, metrics)],
        rows,
    )
