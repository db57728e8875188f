"""What the leak tests say of one model, in two sentences."""

from collections.abc import Iterator
from dataclasses import replace

from vlb.grouping import group_by
from vlb.language.grammar import listing
from vlb.leaks.contract import EVIDENCE, HOLD_OUT, SUSPICIOUS, TOO_FEW, LeakRow
from vlb.leaks.verdicts import TESTS
from vlb.report.finding import Finding, Importance
from vlb.report.numbers import p_value
from vlb.report.results import Results

TOPIC = "Leak test"
_IMPORTANCE = {EVIDENCE: Importance.LEAK, SUSPICIOUS: Importance.WARNING}


def leak_findings(results: Results) -> Iterator[Finding]:
    """Yields one finding for each tested model, and one for each reason why others were not."""
    for row in (row for row in results.verdicts if row.p is not None):
        importance = _IMPORTANCE.get(row.verdict, Importance.NO_EFFECT)
        topic = row.verdict.capitalize() if importance.needs_attention else TOPIC
        yield Finding(topic, leak_text(row), importance, 1 - (row.p or 0), "leak-tests")
    untested = (row for row in results.verdicts if row.p is None)
    for rows in group_by(untested, lambda row: (row.note, bool(row.missing))).values():
        together = replace(rows[0], model=listing(row.model for row in rows))
        yield Finding(TOPIC, leak_text(together), Importance.UNTESTED)


def leak_text(row: LeakRow) -> str:
    if row.p is None:
        remedy = TESTS[row.test].remedy if row.test else HOLD_OUT
        if row.verdict == TOO_FEW:
            remedy = "ask the failed requests again" if row.missing else "use more questions"
        return f"No leak test ran for {row.model}, as {row.note}. To test it, {remedy}."
    test, p = TESTS[row.test], p_value(row.p_adjusted)
    verdict = f"({'p' if p.startswith('<') else 'p ='} {p})"
    if row.verdict == EVIDENCE:
        meaning = f"That is evidence of leakage {verdict}: {test.exact_because}."
    elif row.verdict == SUSPICIOUS:
        meaning = f"That is suspicious {verdict}, but no proof: {test.honest_causes}."
    else:
        small = f"a leak of under {row.detectable:.0%} of the questions" if row.detectable else ""
        missed = f"{small}, or {test.misses}" if small else test.limit
        meaning = f"That is no evidence of leakage {verdict}, though the test could miss {missed}."
    return f"{test.measured(row)} {meaning}"
