"""Runs the tests that suit a suspect, and gives their verdicts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from vlb.grouping import group_by
from vlb.leaks.contract import (
    DECIDES,
    EVIDENCE,
    NO_EVIDENCE,
    NO_TEST,
    SUSPICIOUS,
    TOO_FEW,
    Case,
    LeakRow,
    LeakTest,
)
from vlb.leaks.held_out import SealedHalf, SecondDraw
from vlb.leaks.order import OptionOrder
from vlb.leaks.recall import Recall
from vlb.records import Sample
from vlb.scoring.paired import holm, is_significant

TESTS: dict[str, LeakTest] = {
    test.name: test for test in (SealedHalf(), SecondDraw(), OptionOrder(), Recall())
}
_STRONGEST_FIRST = (EVIDENCE, SUSPICIOUS, NO_EVIDENCE, TOO_FEW, NO_TEST)
_NOTHING_TO_TEST = "its questions have no options to reorder, and answers that can be guessed"
_NOT_SAVED = "its saved replies do not include the further questions that a test asks"


def leak_questions(originals: Sequence[Sample], is_shuffled: bool) -> Iterator[Sample]:
    """`originals` are the whole benchmark's, whatever the shard."""
    for test in TESTS.values():
        yield from test.questions(originals, is_shuffled)


def leak_rows(cases: Sequence[Case]) -> list[LeakRow]:
    """Of one suspect's models, whose p-values are corrected together.

    Each model's first row decides: it has the strongest verdict.
    """
    plans = [(case, _tests_for(case)) for case in cases]
    results = {}
    for test in TESTS.values():
        suited = [
            replace(case, level=case.level / (len(cases) * len(tests)))
            for case, tests in plans
            if test in tests
        ]
        results[test] = iter(test.run_all(suited))
    rows, if_significant = [], []
    for case, tests in plans:
        for test in tests:
            rows.append(next(results[test]))
            if_significant.append(EVIDENCE if test.is_exact(case) else SUSPICIOUS)
        if not tests:
            note = _NOT_SAVED if case.suspect.lacks_further else _NOTHING_TO_TEST
            rows.append(LeakRow(case.model, case.suspect.name, verdict=NO_TEST, note=note))
            if_significant.append(NO_TEST)
    judged = [
        replace(row, p_adjusted=p, verdict=row.verdict or _verdict(p, verdict))
        for row, p, verdict in zip(rows, holm([r.p for r in rows]), if_significant, strict=True)
    ]
    ordered = []
    for own in group_by(judged, lambda row: row.model).values():
        strongest, *others = sorted(own, key=_weakness)
        ordered += [replace(strongest, edit=DECIDES), *others]
    return ordered


def _tests_for(case: Case) -> list[LeakTest]:
    suited = (test for test in TESTS.values() if test.suits(case))
    return [test for test in suited if not (test.asks_further and case.suspect.lacks_further)]


def _verdict(p: float | None, if_significant: str) -> str:
    return if_significant if is_significant(p) else NO_EVIDENCE


def _weakness(row: LeakRow) -> tuple[int, bool, float]:
    """Among equal verdicts, a test that also gives the score without a leak says most."""
    return _STRONGEST_FIRST.index(row.verdict), row.leak_free is None, row.p or 0
