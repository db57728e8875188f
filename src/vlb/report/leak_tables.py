"""Tables of the leak tests."""

import pandas as pd

from vlb.leaks.verdicts import TESTS
from vlb.report.numbers import count, p_value, percent
from vlb.report.results import Results
from vlb.report.table import Cell, Table

_HITS_SHOWN = 20


def leak_tests(results: Results) -> Table:
    cells = pd.DataFrame(
        {
            "model": row.model,
            "test": row.test,
            "verdict": row.verdict,
            "corrected p": Cell(row.p_adjusted, p_value),
            "score": Cell(row.observed),
            "compared with": Cell(row.expected),
            "without a leak": Cell(row.leak_free, percent, row.leak_free_low, row.leak_free_high),
            "detectable": Cell(row.detectable),
            "questions": Cell(row.questions, count),
            "missing": Cell(row.missing or None, count),
        }
        for row in results.leaks
    )
    ran = [test for test in TESTS.values() if any(row.test == test.name for row in results.leaks)]
    note = "".join(f"The test “{test.name}” compares {test.compares}. " for test in ran) + (
        "“Detectable” is the percentage of the questions that a model must have memorised for the "
        "test to have 80% power."
    )
    return Table("leak-tests", "Leak tests", note, cells, text_columns=3, name_columns=2)


def recalled(results: Results) -> Table:
    columns = ["model", "id", "question", "reply", "answer"]
    hits = pd.DataFrame(map(vars, results.hits), columns=columns).rename(columns={"id": "sample"})
    cells = hits.groupby("model").head(_HITS_SHOWN)
    note = (
        "Numbers that cannot be guessed, which a model gave without the image. It may have learnt "
        f"the benchmark, or simply know the fact. Up to {_HITS_SHOWN} are shown for each model, "
        "and leak_hits.csv has them all."
    )
    title = "Right without the image"
    return Table("leak-hits", title, note, cells, text_columns=4, name_columns=2)
