"""What a user reads of accuracy by level: metrics.csv, the terminal and the report."""

import re
from dataclasses import replace
from math import inf

import pytest
from support.browser import DESKTOP, PHONE
from support.project import metrics, rows, vlb, write_lines
from support.reporting import Scripted, as_variants, recipe_of, reported, workspace_in, yes_or_no

from vlb import api
from vlb.audit.text.rows import audit_text
from vlb.benchmarks.drawn.build import build_drawn
from vlb.benchmarks.drawn.kind import DrawnKind, DrawnQuestion
from vlb.benchmarks.drawn.settings import DrawnBuild
from vlb.benchmarks.drawn.sheet import Sheet
from vlb.records import BenchmarkInfo, Sample
from vlb.registry import BENCHMARKS, DRAWN_KINDS
from vlb.report.results import Results
from vlb.report.text_findings import text_findings
from vlb.scoring.guessing import best_fixed_accuracy
from vlb.scoring.items import item_of
from vlb.store.files import read_records

NAMES = ["Velmar", "Tobin", "Kesh", "Orla", "Prue", "Dax"]
ANSWERS = {"digits": "123456", "names": NAMES, "times": [f"{hour}:15" for hour in range(1, 7)]}
KINDS = list(ANSWERS)


class Printed(DrawnKind):
    def __init__(self, name):
        self.name = name

    def draw(self, level, random):
        ground = tuple(random.choices(range(200, 256), k=3))
        sheet = Sheet(900 if level == 10 else 90, 40, ground)
        answer = random.choice(ANSWERS[self.name])
        sheet.text((45, 20), answer, 14)
        names = NAMES if self.name == "names" else ()
        return DrawnQuestion(sheet, f"Which of the {self.name} is <b>it</b>'s?", answer, "", names)


@pytest.fixture(scope="module", autouse=True)
def _kinds():
    with pytest.MonkeyPatch.context() as patch:
        for name in KINDS:
            patch.setitem(DRAWN_KINDS.built_in, name, Printed(name))
        yield


def reply(model, sample):
    """`strong` reads all digits, names up to level 6 and times up to 3. `weak` reads none."""
    level, answers = int(sample.groups["level"]), ANSWERS[sample.subset]
    if recipe_of(sample).endswith("blind"):
        return answers[0]
    if model == "flaky" and (level > 8 or sample.subset == "times"):
        return RuntimeError("timed out")
    most = 0 if model == "weak" else {"digits": 10, "names": 6, "times": 3}[sample.subset]
    return answers[answers.index(sample.answers[0]) - (level > most)]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("levels")
    settings = DrawnBuild(build="drawn", kinds=KINDS, questions=240)
    samples = build_drawn(settings, workspace_in(folder).images).samples
    benchmark = Scripted("drawn", samples, {"blind": None, "L4": as_variants(samples, "L4")})
    return reported(folder, {"fresh": benchmark}, reply, {"weak": {}, "strong": {}, "flaky": {}})


def test_metrics_have_each_kind_and_level_and_infinity_beyond_the_range(results):
    path = results / "metrics.csv"
    strong = metrics(path, model="strong", variant="original")
    assert (strong["names/level=6", "accuracy"], strong["names/level=7", "accuracy"]) == (1, 0)
    assert strong["level=5", "accuracy"] == pytest.approx(2 / 3)
    assert [strong[subset, "level_50"] for subset in ("all", *KINDS)] == [6.5, inf, 6.5, 3.5]
    weak = rows(path, model="weak", variant="original", metric="level_50")
    assert {(row["value"], row["ci_low"], row["ci_high"]) for row in weak} == {("-inf",) * 3}
    (lost,) = rows(path, model="flaky", variant="original", metric="level_50", subset="times")
    assert [lost[key] for key in ("value", "ci_low", "n", "missing")] == ["", "", "0", "80"]


def test_the_table_has_words_and_claims_nothing_of_levels_without_an_answer(results):
    table = {row["model"]: row for row in rows(results / "tables/fresh-levels.csv")}
    digits = [table[model]["digits"] for model in ("strong", "weak", "flaky")]
    assert digits == ["above 10", "below 1", "above 8"]
    assert table["flaky"]["digits in words"] == "incomplete, 16 missing"
    assert (table["strong"]["times"], table["flaky"]["times"]) == ("3.5", "")


def test_one_finding_sums_it_up_and_no_other_table_has_levels(results):
    summary = " ".join((results / "summary.txt").read_text().split())
    assert re.search(
        r"strong's accuracy falls to 50% at level 6\.5 \([\d.]+ to [\d.]+\) and weak's is "
        r"already under 50% at level 1\.",
        summary,
    )
    for path in (results / "summary.txt", *(results / "tables").iterdir()):
        assert not re.search(r"\binf\b|level=|level_50|level at 50", path.read_text()), path
    figures = {path.name for path in (results / "figures").iterdir()}
    assert {
        f"fresh-levels{kind}-figure.pdf" for kind in ("", "-digits", "-names", "-times")
    } <= figures


def test_a_guess_that_suits_each_kind_is_not_taken_for_knowledge(results):
    summary = " ".join((results / "summary.txt").read_text().split())
    assert "Even without the images" not in summary
    assert (
        "Without the images, weak, strong and flaky are not clearly better than guessing" in summary
    )


def test_wording_that_only_tells_the_sort_of_answer_raises_no_alarm(results):
    (audit,) = audit_text(read_records(results / "benchmarks/fresh/samples.jsonl", Sample))

    def alarms(protocol, **changes):
        own = Results("b", BenchmarkInfo(protocol=protocol), [], [], [], [], [], 240, None)
        own.text_audit = [replace(audit, cue="words", **changes)]
        return next(text_findings(own)).importance.needs_attention

    assert not alarms("drawn")
    assert alarms("generic")
    assert alarms("drawn", accuracy=0.3, ci_low=0.25)


def test_one_kind_at_one_level_is_reported_as_unclear(tmp_path):
    settings = DrawnBuild(build="drawn", kinds=["digits"], levels=[4], questions=2)
    samples = build_drawn(settings, workspace_in(tmp_path).images).samples
    results = reported(tmp_path, {"b": Scripted("drawn", samples)}, reply, {"strong": {}})
    assert "unclear (below 4 to above 4)" in (results / "tables/b-levels.md").read_text()
    summary = " ".join((results / "summary.txt").read_text().split())
    assert "strong's accuracy shows no clear level at which it falls to 50%." in summary
    assert (results / "report.html").read_text().count("data-example='") == 1


def test_a_lone_model_s_curve_opens_the_page(tmp_path, page):
    images = workspace_in(tmp_path).images
    samples = build_drawn(DrawnBuild(build="drawn", kinds=["names"], questions=40), images).samples
    first = Scripted("pope", yes_or_no(40, samples[0].image_hashes[0]))

    def said(model, one):
        return reply(model, one) if one.groups else one.answers[0]

    results = reported(tmp_path, {"a": first, "b": Scripted("drawn", samples)}, said, {"m": {}})
    page.goto((results / "report.html").as_uri())
    assert re.fullmatch(
        r"As the questions get harder, m's accuracy goes from 100.0% \(.*\) at level 1 "
        r"to 0.0% \(.*\) at "
        r"level 10\. It falls to 50% at level 6\.5 \(.*\)\.",
        page.inner_text(".lead .finding"),
    )
    assert page.locator(".first-screen #figure-b-levels-names").is_visible()


def test_guessing_has_an_answer_for_each_form_that_is_asked_often(results):
    samples = read_records(results / "benchmarks/fresh/samples.jsonl", Sample)
    first = next(sample for sample in samples if sample.subset == "digits")

    def guessing(each):
        """Each of two forms has two answers of its own."""
        changes = (
            {"id": str(n), "answers": [str(n % 4)], "meta": first.meta | {"form": str(n % 2)}}
            for n in range(2 * each)
        )
        items = (item_of(first.model_copy(update=change)) for change in changes)
        return best_fixed_accuracy(items, BENCHMARKS["drawn"])

    assert (guessing(10), guessing(30)) == (0.25, 0.5)


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_each_kind_s_curve_has_an_easy_and_a_hard_question(results, page, viewport):
    page.set_viewport_size(viewport)
    page.goto((results / "report.html").as_uri() + "#figure-fresh-levels-names")
    block = page.locator(".illustrated", has=page.locator("#figure-fresh-levels-names"))
    assert block.locator("h4").all_inner_texts() == ["names, level 1", "names, level 10"]
    hard = block.locator("article").last
    assert re.search(r"names is <b>it</b>'s\?\s+Answer: [A-Z]", hard.inner_text())
    assert hard.locator("img").evaluate("(i) => i.decode().then(() => i.naturalWidth)") == 900
    assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]


def test_score_and_compare_print_a_line_for_each_curve(tmp_path):
    api.build(tmp_path / "b", build="drawn", kinds=KINDS, levels=[2, 5, 9], questions=72)
    samples = list(read_records(tmp_path / "b/samples.jsonl", Sample))
    weak, strong = (
        write_lines(tmp_path / f"{m}.jsonl", ({"id": s.id, "reply": reply(m, s)} for s in samples))
        for m in ("weak", "strong")
    )
    printed = vlb("score", tmp_path / "b", strong)
    assert re.search(r"digits +100.0 +100.0 +100.0 +above 9 +wholly above 9\n", printed)
    assert re.search(r"times +100.0 +0.0 +0.0 +3.5 +[\d.]+ to [\d.]+\n", printed)
    assert len(printed.splitlines()) < 20
    compared = vlb("compare", tmp_path / "b", weak, strong)
    assert re.search(r"old +0.0 +0.0 +0.0 +below 2 ", compared)
    assert "inf" not in (printed + compared).replace(str(tmp_path), "")
