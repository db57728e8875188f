"""A failed request is a missing answer, never a wrong one."""

import random
import subprocess
import sys
from dataclasses import asdict

import pytest
from PIL import Image
from support.leaks import rows_of
from support.project import rows, vlb, write_lines
from support.reporting import (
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
from support.samples import chat_of, noise, sample
from support.server import rejection

from vlb import api
from vlb.errors import VlbError
from vlb.inference.extraction import extract
from vlb.inference.grading import grade
from vlb.recipes import Recipe
from vlb.records import History, Prediction
from vlb.registry import BENCHMARKS
from vlb.scoring import analysis
from vlb.scoring.comparisons import INCOMPLETE
from vlb.scoring.items import Said, items_of
from vlb.scoring.outcomes import OutcomeTable
from vlb.scoring.table import Scorer

FAILED = Said("", "error")
RECIPES, SEEDS = ("L4", "blind", "erase", "erase_sham"), (0, 1)


def words(path):
    return " ".join(path.read_text().split())


def scores(protocol, samples, reply):
    items = list(items_of(samples))
    scorer = Scorer("b", BENCHMARKS[protocol], "careful", items)
    summary = scorer.summary([scorer.outcome(item, reply(item)) for item in items])
    return {(row.subset, row.metric): row for row in scorer.rows("m", "v", "all", [summary])}


def figures(row, *without):
    return {k: v for k, v in asdict(row).items() if k not in ("missing", "warning", *without)}


def random_study(draw):
    originals = [
        sample(
            answer=draw.choice(["yes", "no"]),
            name=str(n),
            cluster=str(n // 3),
            subset=draw.choice("st"),
        )
        for n in range(90)
    ]
    samples = list(originals)
    for recipe in RECIPES:
        for seed in SEEDS:
            for one in originals:
                is_kept = recipe == "L4" and draw.random() < 0.2
                status = "fallback" if is_kept else "accepted"
                history = History(recipe=recipe, seed=seed, attempt=1, status=status)
                changes = {"answers": ["no"]} if recipe == "erase" else {}
                if one.answers == ["yes"] or "erase" not in recipe:
                    samples.append(one.model_copy(update={"variant": history, **changes}))
    items = list(items_of(samples))
    said = [Said("yes"), Said("no"), Said("no"), Said("Hm."), Said("", "refused")]
    return items, {model: [draw.choice(said) for _ in items] for model in "ab"}


def analysed(items, replies):
    scorer = Scorer("b", BENCHMARKS["pope"], "careful", items)
    recipes = [*map(Recipe.parse, RECIPES)]
    table = OutcomeTable.of(scorer, items, replies, recipes, SEEDS)
    measured = {model: analysis.measure(table, model) for model in table.models}
    return {
        "metrics": measured["a"].rows,
        "robustness": list(analysis.robustness(table, "a", measured["a"])),
        "variants": list(analysis.against_originals(table, "a", measured["a"])),
        "models": list(analysis.between_models("b", measured, None)),
    }


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("fails", "tables"),
    [
        (lambda item: True, ["metrics", "robustness", "variants", "models"]),
        (lambda item: item.variant[0] in ("original", "erase_sham"), ["variants"]),
        (lambda item: item.variant[0] in ("L4", "blind", "erase"), ["variants"]),
    ],
    ids=["everywhere", "on the originals and shams", "on the variants"],
)
def test_failures_give_the_numbers_of_a_benchmark_without_those_questions(seed, fails, tables):
    """Only the model `a` fails."""
    draw = random.Random(seed)
    items, replies = random_study(draw)
    lost = set(map(str, draw.sample(range(90), draw.randint(1, 50))))
    failing = [
        FAILED if item.id in lost and fails(item) else said
        for item, said in zip(items, replies["a"], strict=True)
    ]
    found = analysed(items, replies | {"a": failing})
    kept = [place for place, item in enumerate(items) if item.id not in lost]
    wanted = analysed([items[i] for i in kept], {m: [replies[m][i] for i in kept] for m in "ab"})
    whole = analysed(items, replies)

    def by_name(table):
        return {tuple(x for x in figures(r).values() if isinstance(x, str)): r for r in table}

    for name in tables:
        now, without, complete = (by_name(each[name]) for each in (found, wanted, whole))
        assert now.keys() == without.keys() != set()
        for key, row in now.items():
            assert figures(row) == pytest.approx(figures(without[key]))
            assert row.n + row.missing == pytest.approx(complete[key].n, abs=0.02)


def test_seeds_differ_only_on_the_questions_that_all_of_them_answered():
    items, _ = random_study(random.Random(0))

    def reply(item):
        is_hard = int(item.id) < 30
        if is_hard and item.variant == ("L4", 1):
            return FAILED
        return Said("Hm." if is_hard else item.answers[0])

    found = analysed(items, {"a": map(reply, items)})["metrics"]
    where = ("L4", "all", "all", "accuracy")
    (row,) = (r for r in found if (r.variant, r.scope, r.subset, r.metric) == where)
    assert (row.sd, row.n, row.missing) == (0, 75, 15)


def mme_pairs(task):
    return [
        sample(name=f"{task}{n}/{k}", unit=f"{task}{n}", cluster=f"{task}{n}", subset=task)
        for n in range(4)
        for k in range(2)
    ]


@pytest.mark.parametrize(
    ("protocol", "metric", "fields"),
    [
        ("mme", "accuracy_plus", lambda n, k: {"unit": str(n)}),
        ("generic", "circular_accuracy", lambda n, k: {"unit": str(n), "meta": {"rotation": k}}),
        ("hallusionbench", "figure_accuracy", lambda n, k: {"groups": {"figure": str(n)}}),
        ("hallusionbench", "question_accuracy", lambda n, k: {"groups": {"question": str(n)}}),
    ],
)
def test_a_group_that_lacks_an_answer_is_neither_wrong_nor_easier(protocol, metric, fields):
    groups = ["yy", "yn", "nn", "y-", "-y", "n-", "--"]
    samples = [
        sample(name=f"{n}/{k}", cluster=str(n), **fields(n, k)) for n in range(7) for k in range(2)
    ]

    def reply(item):
        said = groups[int(item.id[0])][int(item.id[2])]
        return {"y": Said("yes"), "n": Said("no"), "-": FAILED}[said]

    found = scores(protocol, samples, reply)
    grouped, accuracy = found["all", metric], found["all", "accuracy"]
    assert (grouped.value, grouped.n, grouped.missing) == (1 / 3, 3, 4)
    assert (accuracy.value, accuracy.n, accuracy.missing) == (5 / 9, 9, 5)


def test_a_total_that_lacks_a_whole_task_has_no_value():
    samples = [*mme_pairs("count"), *mme_pairs("code_reasoning")]
    found = scores("mme", samples, lambda item: FAILED if "code" in item.id else Said("yes"))
    assert (found["perception", "score"].value, found["perception", "score"].missing) == (200, 0)
    assert (found["all", "score"].value, found["all", "score"].is_incomplete) == (None, True)


def test_a_model_that_answered_nothing_gets_no_leak_verdict():
    options = ["a dog", "the cat", "a bird"]
    quiz = [sample(answer="ABC"[n % 3], name=str(n), options=options) for n in range(30)]
    assert [row.p for row in rows_of(quiz, m=lambda _: FAILED)] == [None]


def test_a_failed_request_to_the_grader_or_the_extractor_is_a_missing_answer(server, workspace):
    server.script = lambda call: rejection("too long") if "Ramble" in call.text else "A"
    sha, chat = noise(workspace), chat_of(server.settings(), workspace)
    replies = [("Ramble", "ok"), ("Brief", "ok"), ("", "refused"), ("", "error")]
    said = [Prediction(id=str(n), reply=r, status=s) for n, (r, s) in enumerate(replies)]
    graded = grade([sample("Why?", None, p.id, sha) for p in said], said, chat)
    assert [(p.status, p.grade) for p in graded] == [
        ("error", None),
        ("ok", "A"),
        ("refused", "D"),
        ("error", None),
    ]
    items = items_of(sample(answer="A", name=p.id, options=["dog", "cat"]) for p in said)
    found = extract(zip(items, said, strict=True), BENCHMARKS["generic"], chat)
    assert [(each.answer, "too long" in (each.error or "")) for each in found] == [
        (None, True),
        ("A", False),
    ]


@pytest.fixture
def files(tmp_path):
    """Writes a file of 100 replies: first the failed ones, then the wrong ones."""
    table = [
        {"id": n, "image": f"{n}.png", "question": "Is it?", "answer": "yes"} for n in range(100)
    ]
    api.build(tmp_path / "b", format="jsonl", path=str(write_lines(tmp_path / "t.jsonl", table)))

    def write(failed=0, wrong=0, mark=None):
        replies = [{"id": n, "reply": "no" if n < failed + wrong else "yes"} for n in range(100)]
        for row in replies[:failed]:
            row |= {"reply": mark} if mark else {"reply": "", "status": "error"}
        return write_lines(tmp_path / f"{failed}-{wrong}.jsonl", replies)

    return write


@pytest.mark.parametrize(
    "mark",
    [None, "Failed to obtain answer via API.", "[LMMS_EVAL_REQUEST_FAILED after 5 retries] 500"],
)
def test_a_file_s_failed_requests_are_missing(files, tmp_path, mark):
    path = files(failed=20, wrong=8, mark=mark)
    (row,) = (
        r for r in api.score(tmp_path / "b", path) if (r.subset, r.metric) == ("all", "accuracy")
    )
    assert (row.value, row.n, row.missing) == (0.9, 80, 20)
    printed = " ".join(vlb("score", tmp_path / "b", path).split())
    assert "80 20 (incomplete)" in printed
    assert "20 of 100 answers are missing" in printed
    assert "0 100 (incomplete)" in " ".join(vlb("score", tmp_path / "b", files(100)).split())


@pytest.mark.parametrize(("failed", "wrong"), [(6, 0), (6, 40), (100, 0)])
@pytest.mark.parametrize("step", [1, -1])
def test_the_gate_gives_no_verdict_if_either_side_lacks_over_5_percent(
    files, tmp_path, failed, wrong, step
):
    both = [files(), files(failed, wrong)][::step]
    printed = vlb("compare", tmp_path / "b", *both)
    assert "there is no verdict" in printed
    assert "beyond noise" not in printed
    with pytest.raises(VlbError, match="cannot judge new against old on 'b'"):
        vlb("compare", tmp_path / "b", *both, "--fail-if-worse")


def test_the_gate_judges_the_shared_answers_if_few_are_missing(files, tmp_path):
    printed = vlb("compare", tmp_path / "b", files(wrong=5), files(5), "--fail-if-worse")
    assert "100.0 against old's 100.0" in printed
    assert "Both answered 95, and 5 more are missing" in printed
    assert "worse beyond noise" in vlb("compare", tmp_path / "b", files(), files(5, 40))


def test_the_report_names_each_way_of_giving_no_answer(tmp_path):
    def reply(model, one):
        number, recipe = number_of(one), recipe_of(one)
        fails = {
            "dead": True,
            "flaky": number < 30,
            "few": number < 3,
            "blank": recipe != "original",
        }
        if fails.get(model):
            return OSError("status 400")
        if model in ("truncated", "refused") and number < 25:
            return Said("", model)
        return answer(one, model != "flaky" or number < 70)

    originals = yes_or_no(100, ramp(workspace_in(tmp_path), (9, 9, 9), shape=(8, 8)))
    variants = {name: as_variants(originals, name) for name in ("V3", "V3+L4")}
    variants |= counterfactuals(originals) | {"blind": None}
    control = Scripted("pope", yes_or_no(100, ramp(workspace_in(tmp_path), (99, 9, 9), (8, 8))))
    results = reported(
        tmp_path,
        {"b": Scripted("pope", originals, variants), "c": control},
        reply,
        {m: {} for m in ("dead", "base", "flaky", "few", "blank", "truncated", "refused")},
        baseline="base",
        leak_tests={"b": "c"},
    )
    said = words(results / "summary.txt")
    assert "25.0% of truncated's are cut off" in said
    assert "25.0% of refused's are refused" in said
    assert "unreadable" not in said
    assert "flaky is not ranked, as 30 of its 100 answers are missing" in said
    assert "100 of its 100 answers are missing. -" in said
    assert "flaky is worse" not in said
    assert "blank's F1 falls" not in said
    board = {row["model"]: row for row in rows(results / "tables/b-leaderboard.csv")}
    assert {name: (row["F1"], row["F1 in words"]) for name, row in board.items()}.items() >= {
        "base": ("100", ""),
        "few": ("100", "3 missing"),
        "flaky (not ranked)": ("57.1", "incomplete, 30 missing"),
        "dead (not ranked)": ("", "incomplete, 100 missing"),
    }.items()
    for suffix in ("md", "tex"):
        assert "incomplete, 30 missing" in words(results / f"tables/overview.{suffix}")
    leaks = rows(results / "leaks.csv", edit="all", model="flaky")
    assert [(row["verdict"] != "evidence of leakage", row["missing"]) for row in leaks] == [
        (True, "30")
    ]


def test_a_host_s_errors_are_no_regression_and_no_drop(project):
    """`new` and `old` give the same replies. The host answers 400 to 63 of `new`'s 200 questions,
    and 413 to a third of the larger pictures of `reframe`."""
    table = []
    for n in range(200):
        Image.new("RGB", (96, 64), (n, 90, 30)).save(project.folder / f"{n}.png")
        question = f"Is there a dog in field #{n}?"
        table.append({"image": f"{n}.png", "question": question, "answer": ("yes", "no")[n % 2]})
    write_lines(project.folder / "table.jsonl", table)

    def script(call):
        if "#" not in call.text:
            return "yes"
        n = int(call.text.partition("#")[2].partition("?")[0])
        if call.body["model"] == "new" and n % 3 == 1 and n < 189:
            return rejection("bad request")
        if call.pixels[0].shape[:2] != (64, 96) and n % 3 == 0:
            return rejection("too large", 413)
        return ("yes", "no")[(n + (n % 5 == 0)) % 2]

    project.server.script = script
    project.config = {
        "benchmarks": {"b": {"format": "jsonl", "path": "table.jsonl"}},
        "models": {name: project.server.settings(model=name) for name in ("old", "new")},
        "variants": ["reframe"],
        "baseline": "old",
    }
    project.save()
    command = [sys.executable, "-m", "vlb", "run", "--fail-if-worse"]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert "error: --fail-if-worse cannot judge new against old on 'b'" in done.stderr
    compared = rows(project.results / "comparisons.csv", scope="all")
    assert {(row["difference"], row["warning"]) for row in compared} == {("0", INCOMPLETE)}
    sizes = {(r["model"], r["variant"], r["against_model"]): r["missing"] for r in compared}
    assert (sizes["new", "original", "old"], sizes["old", "reframe", "old"]) == ("63", "67")
    said = words(project.results / "summary.txt")
    assert "new is not ranked, as 63 of its 200 answers are missing" in said
    assert "The variants do not change" in said
    for false_claim in ("worse than", "lower beyond noise", "memorised", "unreadable"):
        assert false_claim not in said


@pytest.mark.slow
def test_a_study_counts_the_extractor_s_failures_as_missing(project):
    def script(call):
        if call.body["model"] != "reader":
            return "Hm, a ramble." if "Is there a dog" in call.text else "Hm."
        return rejection("too long") if "ramble" in call.text else "yes"

    picture = next(project.shapes.images.iterdir())
    table = [
        {"image": str(picture), "question": f"Is there a {thing}?", "answer": "yes"}
        for thing in ("dog", "cat", "car", "cup")
    ]
    write_lines(project.folder / "table.jsonl", table)
    project.server.script = script
    source = {"format": "jsonl", "path": "table.jsonl", "extractor": "reader"}
    project.config |= {"benchmarks": {"b": source}, "evaluate": "seer"}
    project.config["models"]["reader"] = project.server.settings(model="reader")
    project.run()
    (row,) = rows(project.results / "metrics.csv", subset="all", metric="accuracy")
    assert (row["value"], row["n"], row["missing"]) == ("1", "3", "1")
    assert "The first error: asking the extractor" in words(project.results / "summary.txt")
