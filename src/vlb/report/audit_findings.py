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
        text = f"No image resembles one in the training corpus {corpus}."
        return Finding("Overlap", text, Importance.NO_EFFECT, table="overlap")
    text = f"{with_interval(matched)} of the images resemble one in the training corpus {corpus}"
    if COPIES not in original:
        text += ", which has only embeddings, so these may be copies or just look-alikes."
    elif original[COPIES].value == matched.value:
        text += ", and all of those are actual copies."
    else:
        text += f", but only {with_interval(original[COPIES])} of all images are actual copies."
    if IMAGE_TEXT in original:
        text += (
            f" For {with_interval(original[IMAGE_TEXT])} of all images, a model answers correctly "
            f"from the corpus's caption alone, against {number(original[BY_CHANCE].value)}% with "
            "an empty caption."
        )
    return Finding("Overlap", text, Importance.WARNING, matched.value, "overlap")


def _review(config: Config, results: Results) -> Iterator[Finding]:
    rows = {row.metric: row for row in results.review if row.variant == EVERY_RECIPE}
    lapsed = counted(int(rows[UNMATCHED].value), "item") if UNMATCHED in rows else None
    stale = f" The votes on {lapsed} are ignored, as those variants have changed." if lapsed else ""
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
