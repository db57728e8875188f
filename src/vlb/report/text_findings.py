"""Findings on what text gives away, and on scores that rest on other references."""

from collections.abc import Iterator

from vlb.audit.text.classifier import GUESS
from vlb.audit.text.rows import ADDS, TextAuditRow
from vlb.grouping import group_by
from vlb.language.grammar import listing
from vlb.records import ORIGINAL
from vlb.report.finding import Finding, Importance
from vlb.report.names import named
from vlb.report.numbers import counted, number
from vlb.report.results import Results
from vlb.scoring.rules import ALL

_QUESTIONS = {"yes_no": "yes/no", "choice": "multiple-choice", "word": "one-word", "open": "open"}


def text_findings(results: Results) -> Iterator[Finding]:
    rows = results.text_audit
    for raised in group_by((r for r in rows if r.verdict == ADDS), lambda r: r.variant).values():
        yield _of_a_recipe(max(raised, key=lambda row: row.gain or 0))
    for row in rows:
        if (row.variant, row.subset) == (ORIGINAL, ALL):
            yield _of_the_original(row, results.rules.allowed_guessing)
    if names := results.with_other_references:
        text = (
            f"The scores under {listing(map(named, names))} cannot be compared with the "
            "originals'. They are against model-written references, which alone moves a caption "
            "score."
        )
        yield Finding("References", text, importance=Importance.WARNING, table="changes")


def _of_a_recipe(row: TextAuditRow) -> Finding:
    where = "" if row.subset == ALL else f" of {row.subset}"
    text = (
        f"{named(row.variant)} gives answers away. Its text alone gets {number(row.accuracy)}% of "
        f"the {_QUESTIONS[row.kind]} answers{where}, {number(row.gain)} points more than the "
        "original's."
    )
    return Finding("Text only", text, Importance.WARNING, row.gain or 0, "text-audit")


def _of_the_original(row: TextAuditRow, allowed: float) -> Finding:
    """`allowed` is the accuracy that the benchmark's design allows to a guess."""
    answers, importance = f"the {_QUESTIONS[row.kind]} answers", Importance.NO_EFFECT
    scores = f"{number(row.accuracy)}%, against {number(row.chance)}% by chance"
    if row.cue == GUESS:
        text = (
            f"The text alone does not predict {answers} of {counted(row.n, 'question')} ({scores})."
        )
    elif (row.ci_low or 0) < allowed:
        text = (
            f"The text alone gets {number(row.accuracy)}% of {answers}, which is not clearly above "
            f"the {allowed:.0%} that a guess can get on these questions."
        )
    else:
        text = f"The text alone predicts {answers}. A classifier that sees no image gets {scores}."
        importance = Importance.WARNING
    return Finding("Text only", text, importance, row.accuracy - row.chance, "text-audit")
