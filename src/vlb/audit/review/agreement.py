"""The rows of review.csv: pass rates, and agreement among reviewers and with the judge."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from vlb.audit.review.drawing import Candidate
from vlb.audit.review.votes import Vote, most_pass
from vlb.scoring.estimates import share_of

EVERY_RECIPE = "all"
PASSED, WITH_JUDGE, BETWEEN, ALPHA = (
    "passed",
    "judge_agreement",
    "reviewer_agreement",
    "reviewer_alpha",
)
REJECTED_PASSED, UNMATCHED = "rejected_passed", "unmatched_items"

Reviewed = tuple[Candidate, Sequence[Vote]]


@dataclass(frozen=True)
class ReviewRow:
    benchmark: str
    variant: str
    metric: str
    value: float
    ci_low: float | None
    ci_high: float | None
    n: int
    reviewers: int


def review_rows(
    benchmark: str,
    pools: Mapping[str, Mapping[str, Candidate]],
    votes: Mapping[str, Sequence[Vote]],
    has_judge: bool,
) -> Iterator[ReviewRow]:
    """`pools` are by recipe. A vote on a variant that has since changed counts for nothing."""
    by_recipe = {
        recipe: [(pool[key], own) for key, own in votes.items() if key in pool]
        for recipe, pool in pools.items()
    }
    every = [item for own in by_recipe.values() for item in own]
    for recipe, items in ({EVERY_RECIPE: every} | by_recipe).items():
        yield from _rows(benchmark, recipe, items, has_judge)
    if unmatched := len(votes) - len(every):
        yield ReviewRow(benchmark, EVERY_RECIPE, UNMATCHED, unmatched, None, None, len(votes), 0)


def _rows(
    benchmark: str, recipe: str, items: list[Reviewed], has_judge: bool
) -> Iterator[ReviewRow]:
    accepted = [item for item in items if item[0].is_accepted]
    rejected = [item for item in items if not item[0].is_accepted]
    shared = [item for item in items if len(item[1]) > 1]
    people = len({vote.reviewer.strip().casefold() for _, own in items for vote in own})
    measures: list[tuple[str, list[Reviewed], Callable[[Candidate, Sequence[Vote]], float]]] = [
        (PASSED, accepted, lambda _, own: most_pass(own)),
        ("consistent", accepted, lambda _, own: fmean(bool(v.consistent) for v in own) > 0.5),
        ("holds", accepted, lambda _, own: fmean(bool(v.holds) for v in own) > 0.5),
        (REJECTED_PASSED, rejected, lambda _, own: most_pass(own)),
        (WITH_JUDGE, items if has_judge else [], lambda c, own: most_pass(own) == c.is_accepted),
        (BETWEEN, shared, lambda _, own: 1 - _disagreement([vote.passes for vote in own])),
    ]
    for metric, own, measure in (entry for entry in measures if entry[1]):
        numbers: dict[str, int] = {}
        clusters = [numbers.setdefault(c.sample.cluster, len(numbers)) for c, _ in own]
        estimate = share_of(clusters, [measure(*item) for item in own], len(numbers))
        low, high = estimate.interval() or (None, None)
        yield ReviewRow(benchmark, recipe, metric, estimate.value, low, high, len(own), people)
    if (found := alpha([[vote.passes for vote in own] for _, own in shared])) is not None:
        yield ReviewRow(benchmark, recipe, ALPHA, found, None, None, len(shared), people)


def _disagreement(verdicts: Sequence[bool]) -> float:
    """The share of pairs that differ."""
    count, passes = len(verdicts), sum(verdicts)
    return 2 * passes * (count - passes) / (count * (count - 1))


def alpha(items: Sequence[Sequence[bool]]) -> float | None:
    """Krippendorff's, which is 0 at chance. Undefined if every verdict is the same."""
    pooled = [verdict for own in items for verdict in own]
    if len(set(pooled)) < 2:
        return None
    observed = sum(len(own) * _disagreement(own) for own in items) / len(pooled)
    return 1 - observed / _disagreement(pooled)
