"""Findings of the leak tests, the search for overlap and the reviewers' votes."""

from collections.abc import Iterator, Sequence

from vlb.audit.overlap.rates import BY_CHANCE, COPIES, IMAGE_ONLY, IMAGE_TEXT, OverlapRow
from vlb.audit.review.agreement import EVERY_RECIPE, PASSED, UNMATCHED
from vlb.config.frozen import Frozen
from vlb.config.root import Config
from vlb.grouping import group_by
from vlb.records import ORIGINAL
from vlb.report.finding import Finding, Importance, with_interval
from vlb.report.leak_finding import TOPIC, leak_findings
from vlb.report.numbers import counted, number
from vlb.report.results import Results


def audit_findings(config: Config, results: Results) -> Iterator[Finding]:
    if reason := config.why_control_is_unused(results.name):
        yield Finding(TOPIC, reason, Importance.UNTESTED)
    yield from leak_findings(results)
    for corpus, rows in group_by(results.overlap, lambda row: row.corpus).items():
        yield _overlap(corpus, rows)
    yield from _review(config, results)


def _overlap(corpus: str, rows: Sequence[OverlapRow]) -> Finding:
    original = {row.metric: row for row in rows if row.variant == ORIGINAL}
    matched = original[IMAGE_ONLY]
    if not matched.value:
        text = f"No image has a match in the training corpus {corpus}."
        return Finding("Overlap", text, Importance.NO_EFFECT, table="overlap")
    text = f"{with_interval(matched)} of the images have a match in {corpus}, a training corpus"
    if COPIES in original:
        text += f", and {with_interval(original[COPIES])} have a copy there."
    else:
        text += ", whose vectors cannot tell copies from look-alikes."
    if IMAGE_TEXT in original:
        text += (
            f" For {with_interval(original[IMAGE_TEXT])}, a model that reads only the match's "
            f"caption gets the answer right, against {number(original[BY_CHANCE].value)}% with an "
            "empty caption."
        )
    return Finding("Overlap", text, Importance.WARNING, matched.value, "overlap")


def _review(config: Config, results: Results) -> Iterator[Finding]:
    rows = {row.metric: row for row in results.review if row.variant == EVERY_RECIPE}
    lapsed = counted(int(rows[UNMATCHED].value), "item") if UNMATCHED in rows else None
    stale = f" The votes on {lapsed} fit no present variant, and do not count." if lapsed else ""
    if row := rows.get(PASSED):
        text = (
            f"{counted(row.reviewers, 'reviewer')} passed {with_interval(row)} of "
            f"{counted(row.n, 'accepted variant')}"
        )
        if row.value < 1:
            is_frozen = isinstance(config.benchmarks[results.name], Frozen)
            is_vetoed = config.review.veto and not is_frozen
            text += ", and the rest were vetoed" if is_vetoed else ", and the rest are still scored"
        yield Finding("Review", f"{text}.{stale}", size=1 - row.value, table="review")
    elif stale:
        yield Finding("Review", f"No accepted variant has a vote.{stale}", Importance.UNTESTED)
