"""What the report says, and its files for a paper. test_report_page.py drives the page."""

import csv
import io
import random
import re
import shutil
import subprocess
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.project import rows
from support.reporting import (
    LONG,
    Scripted,
    answer,
    as_variants,
    counterfactuals,
    number_of,
    ramp,
    recipe_of,
    reported,
    workspace_in,
    yes_or_no,
)

from vlb.audit.fidelity import FidelityRow
from vlb.audit.overlap.rates import OverlapRow
from vlb.audit.review.agreement import ReviewRow
from vlb.report import audit_tables, figures
from vlb.report.numbers import points
from vlb.report.results import Results
from vlb.report.table import Cell, Table


def bullets(results):
    """Of summary.txt, each on one line."""
    _, *items = re.split(r"\n- ", (results / "summary.txt").read_text())
    return [" ".join(item.partition("\n\n")[0].split()) for item in items]


@pytest.fixture
def small(tmp_path, monkeypatch):
    """Reports on 100 yes/no questions, without figures, which take most of the time."""
    for name in ("leaderboard", "changes"):
        monkeypatch.setattr(figures, name, lambda _: None)
    originals = yes_or_no(100, ramp(workspace_in(tmp_path), (9, 9, 9), shape=(8, 8)))

    def report(reply, models, variants=None, samples=originals, **keys):
        benchmarks = {"b": Scripted("pope", samples, variants or {})}
        return reported(tmp_path, benchmarks, reply, {name: {} for name in models}, **keys)

    return SimpleNamespace(folder=tmp_path, originals=originals, report=report)


def test_the_opening_table_has_each_model_on_each_benchmark(rich_results):
    table = rich_results / "tables/overview.csv"
    assert len(rows(table)) == 3 * 4
    (leaked,) = rows(table, benchmark="public", model=LONG)
    # On V3+L4 it gets 12 of the 40 yes right and 13 of the 40 no: F1 is 24 / (24 + 27 + 28).
    assert (leaked["score"], leaked["same questions, changed form"]) == ("100", "30.4")
    assert float(leaked["score low"]) < 100
    assert (leaked["without images"], leaked["without images in words"]) == (
        "66.7",
        "could be guessing",
    )
    assert leaked["leak verdict"] == "evidence of leakage"
    assert rows(table, benchmark="public", model="base")[0]["leak verdict"] == "no evidence"
    assert rows(table, benchmark="control", model="base")[0]["leak verdict"] == "not tested"
    note = rows(table)[0]["table note"]
    assert (
        "V3+L4 (outpainted, irrelevant context added) on public (100% of questions changed)" in note
    )
    assert "“No evidence” does not clear the model" in note


def test_findings_of_all_benchmarks_are_ranked_together(rich_results):
    said = bullets(rich_results)
    openings = [
        f"public: {LONG} scores 100.0% on 'public', and 90.0% (",
        "pairs: coin is worse than the baseline, base, by 75.0 points",
        f"public: Under V3 (outpainted), {LONG} is worse than the baseline, base, by 69.6 points",
        "public: coin is not clearly better than guessing.",
        f"public: {LONG}'s F1 falls by 69.6 points",
        f"public: base and {LONG} share first place",
        "public: base scores 100.0% on 'public', and 100.0% (",
    ]
    places = [next(i for i, text in enumerate(said) if text.startswith(x)) for x in openings]
    assert (places[0], places) == (0, sorted(places))
    assert f"but a leak may have raised that of {LONG}." in said[places[5]]


def test_a_regression_against_the_baseline_comes_first_even_if_a_third_model_leads(small):
    wrong = {"best": 0, "old": 4, "new": 52}

    def reply(model, one):
        return answer(one, number_of(one) >= wrong[model])

    first, *others = bullets(small.report(reply, wrong, baseline="old"))
    assert first.startswith("b: new is worse than the baseline, old, by 48.0 points")
    assert "Its F1 is 48.0% against 96.0%" in first
    assert any(text.startswith("b: best is within noise of the baseline") for text in others)


def test_replies_without_an_answer_are_told_before_the_regression_that_they_cause(small):
    def reply(model, one):
        return "Hm." if model == "new" and number_of(one) < 20 else answer(one, True)

    first, second, *_ = bullets(small.report(reply, ["old", "new"], baseline="old"))
    assert first.endswith("count as wrong. 20.0% of new's are unreadable.")
    assert second.startswith("b: new is worse than the baseline")


def test_no_finding_has_more_than_two_sentences(rich_results):
    findings = (rich_results / "summary.txt").read_text().partition("\nCaveats\n")[0].count("\n- ")
    assert max(text.count(". ") for text in bullets(rich_results)[:findings]) == 1


def test_one_comparison_has_one_p(small):
    """L2 changes every sample and L4 some, and the baseline is also the best earlier checkpoint."""
    originals, wrong = small.originals, {"old": 0, "new": 7, "other": 1, "third": 2}
    partly = as_variants(originals[:50], "L4", "fallback") + as_variants(originals[50:], "L4")
    variants = {"L2": as_variants(originals, "L2"), "L4": partly} | counterfactuals(originals)
    models = {name: {} for name in wrong}
    models |= {"old": {"series": "run", "step": 1}, "new": {"series": "run", "step": 2}}

    def reply(model, one):
        return answer(one, number_of(one) >= wrong[model] + 9 * (recipe_of(one) == "L2"))

    benchmarks = {"b": Scripted("pope", originals, variants)}
    results = reported(small.folder, benchmarks, reply, models, baseline="old")
    compared = results / "comparisons.csv"
    whole, accepted = rows(compared, model="old", variant="L2")
    assert float(whole["p"]) < float(whole["p_adjusted"]) == float(accepted["p_adjusted"]) < 1
    (pair,) = rows(compared, model="new", variant="original")
    (checkpoint,) = rows(results / "checkpoints.csv")
    assert float(pair["p_adjusted"]) == pytest.approx(3 * float(pair["p"]))
    assert checkpoint["p_adjusted"] == pair["p_adjusted"]
    assert sum("new" in text and "worse than" in text for text in bullets(results)) == 1


def test_a_finding_s_detectable_difference_is_that_of_its_row(rich_results):
    (said,) = (x for x in bullets(rich_results) if x.startswith("public: The variants do not"))
    assert "for coin under L4" in said
    (row,) = rows(rich_results / "tables/public-changes.csv", model="coin", variant="L4")
    assert f"under {float(row['detectable']):.1f} points could have been missed" in said


def test_models_that_flip_coins_are_not_ranked_first(small):
    def reply(model, one):
        return random.Random(model + one.id).choice(["yes", "no"])

    (said,) = bullets(small.report(reply, ["heads", "tails"]))
    assert said.startswith("b: No model is clearly better than guessing, so their order means")
    assert "always giving each question type's most common answer would get 50.0%" in said


@pytest.mark.parametrize(("unchanged", "caveat"), [(20, None), (30, "effect: 30% under L2")])
def test_a_recipe_that_left_many_samples_as_they_were_has_a_caveat(small, unchanged, caveat):
    variants = [
        *as_variants(small.originals[:unchanged], "L2", status="fallback"),
        *as_variants(small.originals[unchanged:], "L2"),
    ]
    results = small.report(lambda _, one: answer(one, True), ["m"], {"L2": variants})
    caveats = re.findall(r"effect: \d+% under L2", (results / "report.html").read_text())
    assert caveats == [caveat] * bool(caveat)


def test_a_failure_s_command_has_a_line_of_its_own_whatever_the_server_said(small):
    def reply(_, one):
        return OSError("try: vlb doctor") if one.id == "3" else answer(one, True)

    summary = (small.report(reply, ["m"]) / "summary.txt").read_text()
    assert (
        "failed, for 3. Those answers are missing, and no score or comparison counts them. The "
        "first error: try: vlb doctor." in " ".join(summary.split())
    )
    assert re.findall(r"^ {4}(vlb .*)", summary, re.M) == ["vlb run -- --forcerun infer_m"]


def test_no_f1_is_shown_where_every_answer_is_the_same(rich_results, small):
    shown = {
        r["variant"]: r for r in rows(rich_results / "tables/public-metrics.csv", model="base")
    }
    for variant in ("erase", "erase_sham", "add", "add_sham"):
        assert [shown[variant][x] for x in ("F1", "precision", "accuracy")] == ["", "", "100"]
    assert shown["V3"]["F1"] == "100"
    all_no = small.originals[1::2]
    results = small.report(
        lambda _, one: answer(one, recipe_of(one) == "original"),
        ["m"],
        {"L2": as_variants(all_no, "L2")},
        samples=all_no,
    )
    (row,) = rows(results / "tables/overview.csv")
    assert (row["metric"], row["score"], row["same questions, changed form"]) == (
        "accuracy",
        "100",
        "0",
    )
    assert "F1" not in (results / "summary.txt").read_text()


def test_each_rate_of_acceptance_says_what_it_is_out_of(rich_results):
    (of_all,) = rows(rich_results / "tables/public-acceptance.csv", recipe="erase")
    assert of_all["percent accepted"] == "50"
    note = (rich_results / "tables/public-acceptance.md").read_text()
    assert "out of all the benchmark's samples" in note


def test_figures_and_tables_keep_their_titles_and_notes(rich_results):
    written = {path.name for path in (rich_results / "figures").glob("public-*")}
    names = ("leaderboard", "changes", "grid", "difficulty", "series")
    kinds = ("svg", "pdf", "tex")
    assert written == {f"public-{name}-figure.{kind}" for name in names for kind in kinds}
    assert written.isdisjoint(path.name for path in (rich_results / "tables").iterdir())
    assert (
        "$run_1$, V3+L4 (outpainted"
        in (rich_results / "figures/public-series-figure.svg").read_text()
    )
    for kind in ("svg", "tex"):
        figure = (rich_results / f"figures/public-changes-figure.{kind}").read_text()
        assert "public: Each recipe against the original" in figure
    for kind in ("csv", "md", "tex"):
        table = (rich_results / f"tables/public-changes.{kind}").read_text()
        assert "public: Each recipe against the original" in table
        assert "its original is scored in its place" in table
        assert "outpainted" in table
    (row,) = rows(rich_results / "tables/public-changes.csv", model=LONG, variant="V3")
    assert (row["difference"], row["right to wrong"]) == ("-69.6", "55")


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")),
    reason="pdflatex and pdftotext are not both on the PATH",
)
def test_every_export_compiles_and_fits_the_page(rich_results, tmp_path):
    odd = "é ß 图 😀 \x07 &%$#_{}[]*\\~^<>|`\"' --"
    cells = pd.DataFrame({"name": f"[row{n}] {odd}", odd: Cell(-0.01)} for n in range(150))
    long = Table("long", odd, odd, cells)
    long.exports[-1].write(tmp_path)
    files = [tmp_path / "long.tex", *sorted(rich_results.glob("*/*.tex"))]
    lines = [
        r"\documentclass{article}\usepackage{booktabs,graphicx}",
        rf"\graphicspath{{{{{rich_results}/figures/}}}}\begin{{document}}",
        *(rf"\input{{{path}}}\clearpage" for path in files),
        # A paper may put the file in a table environment of its own.
        r"\begin{table}\caption{Mine}",
        rf"\input{{{rich_results}/tables/captions-leaderboard.tex}}\end{{table}}\end{{document}}",
    ]
    (tmp_path / "paper.tex").write_text("\n".join(lines))
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Float too large" not in done.stdout
    assert all(float(pt) < 30 for pt in re.findall(r"Overfull .hbox \(([\d.]+)", done.stdout))
    text = subprocess.check_output(["pdftotext", tmp_path / "paper.pdf", "-"], text=True)
    assert len(set(re.findall(r"row\d+", text))) == 150
    assert "[U+56FE]" in text
    # A word's box is as high as its type, less a fixed share, so scaling would show in it.
    boxes = subprocess.check_output(["pdftotext", "-bbox", tmp_path / "paper.pdf", "-"], text=True)
    words = re.findall(r'yMin="([\d.]+)" xMax="[\d.]+" yMax="([\d.]+)">\(?\d+\.\d', boxes)
    assert len(words) > 500
    assert min(float(bottom) - float(top) for top, bottom in words) > 0.88 * 8
    assert "(continued)" in text
    assert re.findall(r"captions: Scores on the original(?! \(cont)", text) == [
        "captions: Scores on the original"
    ]


@given(st.text('=a|&\\{}%$_<\n[,"', min_size=1, max_size=8))
def test_text_stays_text_in_every_form_of_a_table(text):
    cells = pd.DataFrame([{"name": text, "x": Cell(-0.01504, points, -0.02, 10)}])
    table = Table("t", "T", "", cells)
    as_csv, as_markdown, as_latex = (export.content.decode() for export in table.exports)
    first = "'" * text.startswith("=") + text
    assert list(csv.reader(io.StringIO(as_csv)))[1] == [first, "-1.5", "-2", "1000", "T", ""]
    markdown = re.sub(r"\\.", "", as_markdown).splitlines()
    assert (len(markdown), markdown[4].count("|"), "<" in markdown[4]) == (5, 3, False)
    row = re.sub(r"\\.", "", as_latex.partition("\\midrule\n")[2].partition("\n\\bottomrule")[0])
    assert [row.count(mark) for mark in "&%$_\n"] == [1, 0, 0, 0, 0]
    assert row.count("{") == row.count("}")


def test_text_that_looks_like_a_number_or_a_formula_is_exported_as_text():
    cells = pd.DataFrame([{"name": "007", "answer": "1,200", "=sum": "1e3"}])
    as_csv, as_markdown, _ = (e.content.decode() for e in Table("t", "T", "", cells).exports)
    assert as_csv == 'name,answer,\'=sum,table title,table note\n007,"1,200",1e3,T,\n'
    assert as_markdown.splitlines()[-1].replace(" ", "") == "|007|1,200|1e3|"


def test_a_model_named_like_a_column_has_a_column_of_its_own(small):
    samples = [one.model_copy(update={"subset": "random"}) for one in small.originals]
    results = small.report(
        lambda model, one: answer(one, model == "n"), ["n", "metric"], {}, samples
    )
    (path,) = results.glob("tables/*-subsets.csv")
    header, line = csv.reader(path.read_text().splitlines())
    shown = [pair for pair in zip(header, line, strict=True) if pair[0] in ("n", "metric")]
    assert shown == [("metric", "F1"), ("n", "100"), ("n", "100"), ("metric", "0")]
    assert r"subset & metric & n & n & metric \\" in path.with_suffix(".tex").read_text()


def test_the_audits_tables_round_each_value_in_its_own_format():
    results = Results("b", None, [], [], [], [], [], 0, None)
    results.fidelity = [FidelityRow("V1", "V1", "clip", 1200, 13.5)]
    results.overlap = [
        OverlapRow("b", "web", "original", "image_only", 0.5, 0.4, 0.6, None, None, None, 9),
        OverlapRow("b", "web", "V1", "image_only", 0.25, None, None, -0.25, -0.3, 0.1, 9),
    ]
    results.review = [
        ReviewRow("b", "all", "passed", 2 / 3, 0.2, 0.9, 3, 2),
        ReviewRow("b", "all", "reviewer_alpha", 0.444, None, None, 3, 2),
        ReviewRow("b", "V1", "rejected_passed", 1, None, None, 1, 2),
    ]

    def figures_of(table):
        return table.cells.iloc[:, table.text_columns :].map(str).to_numpy().tolist()

    assert figures_of(audit_tables.fidelity(results)) == [["1,200", "13.50"]]
    assert figures_of(audit_tables.overlap(results)) == [
        ["50.0 (40.0 to 60.0)", "–"],
        ["25.0", "-25.0 (-30.0 to +10.0)"],
    ]
    assert figures_of(audit_tables.review(results)) == [
        ["3", "66.7 (20.0 to 90.0)", "0.44", "–"],
        ["0", "–", "–", "100.0"],
    ]
