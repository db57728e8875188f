"""The words that the report cannot do without, explained for a reader who has not seen the docs."""

from collections.abc import Iterator, Sequence

from vlb.report.names import in_words
from vlb.report.results import Results
from vlb.scoring.estimates import MOST_MISSING

VERDICTS = (
    "A leak means that a benchmark's questions and answers were in a model's training data. "
    "“No evidence” does not clear the model, as the tests can miss a leak. “Suspicious” is a sign "
    "of a leak that could also have an innocent cause."
)
COMPARED = (
    "The difference is “score” minus “against”, in points, with its 95% interval. It is beyond "
    "noise where the corrected p is 0.05 or less. The interval is not corrected for multiple "
    "comparisons, so it can exclude 0 when p is larger. "
    "“Detectable” is the smallest difference that the "
    "study has 80% power to find. “Right to wrong” counts the questions that were right for "
    "“against” and wrong for “score”, per seed."
)
MISSING = (
    "An answer is missing if its request failed. A score is over the answered questions, and a "
    f"comparison over those that both sides answered. With more than {MOST_MISSING:.0%} missing, "
    "a score is incomplete."
)

_ALWAYS = {
    "Interval": "The range in brackets after a figure. It holds the true value 95 times in 100. "
    "Questions about one image count as one observation.",
    "Beyond noise": "Statistically significant: p ≤ 0.05, after Holm's "
    "correction for the number of comparisons. Any other difference is within noise.",
    "Comparison tables": COMPARED,
    "Guessing": "Giving every question of one type the same answer: the one that scores best, "
    "which is usually the most common.",
    "Points": "A difference between two scores. From 80% to 70% is 10 points.",
    "Unreadable": "A reply in which no answer could be found. It counts as wrong, and so does "
    "one that was refused, or cut off by the limit on its length.",
}
_OF_VARIANTS = {
    "Variant": "An altered copy of a question, such as with an object added to its image or "
    "its text reworded. Its answer stays the same, unless it is a counterfactual.",
    "Recipe": "The changes that make a variant. Each is named at the end of this list.",
    "Accepted": "A variant that passed all checks on its answer. If every attempt failed, or "
    "the recipe does not apply, the original is scored in its place.",
    "Judge": "A model that is asked whether a variant still has its answer.",
}
_OF_COUNTERFACTUALS = {
    "Counterfactual": "A variant whose right answer was changed on purpose, as by erasing the "
    "object that is asked about. A model that answers from memory keeps to the old answer.",
    "Sham": "The same kind of edit as a counterfactual, made where it leaves the answer alone. It "
    "shows how much the editing by itself disturbs a model.",
}


def terms(benchmarks: Sequence[Results]) -> Iterator[tuple[str, str]]:
    """Only those that this study's report uses."""
    recipes = {recipe.name: recipe for results in benchmarks for recipe in results.recipes}
    yield from _ALWAYS.items()
    if any(results.failures for results in benchmarks):
        yield "Missing", MISSING
    if any(results.leaks for results in benchmarks):
        yield "Leak", VERDICTS
    if recipes:
        yield from _OF_VARIANTS.items()
    if not all(recipe.is_scored_on_all for recipe in recipes.values()):
        yield from _OF_COUNTERFACTUALS.items()
    for name in recipes:
        if words := in_words(name):
            yield name, f"{words[0].upper()}{words[1:]}."
