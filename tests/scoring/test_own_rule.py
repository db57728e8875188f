"""A table's `match` and `aggregate`, a plug-in's `credit`, and the extractor of `vlb score`."""

import json
import re
import textwrap
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import pytest
from support.project import ROOT, rows, vlb, write_lines
from support.server import rejection

from vlb import api
from vlb.registry import BENCHMARKS
from vlb.scoring.estimates import mean_of_shares, share_of
from vlb.scoring.matches import math


def imported(folder, references, subsets=None, **settings):
    table = [
        {"id": n, "image": f"{n}.png", "question": "What?", "answer": [answer], "category": subset}
        for n, (answer, subset) in enumerate(
            zip(references, subsets or ["one"] * len(references), strict=True)
        )
    ]
    path = write_lines(folder / "table.jsonl", table)
    flags = (f"--set={key}={value}" for key, value in settings.items())
    vlb("import", "jsonl", path, "--out", folder / "b", *flags)
    return folder / "b"


def saved(path, replies):
    return write_lines(path, [{"id": n, "reply": reply} for n, reply in enumerate(replies)])


def answers(folder, replies):
    return api.answers(folder, {str(n): reply for n, reply in enumerate(replies)})


CASES = {
    None: [
        ("007", "7", 0),
        ("007", "The code is 007.", 1),
        ("007", "On the door I can see the number 7 in white paint.", 0),
        ("007", "On the door I can see the number 007 in white paint.", 1),
        ("7", "7.0", 1),
        ("FRIEND", "The word is FRIEND", 1),
        ("FRIEND", 'The sign says "friend."', 1),
        ("FRIEND", "The word is not FRIEND.", 0),
        ("FRIEND", "The word that I do not see is FRIEND.", 0),
        ("FRIEND", "The word is FRIEND or FIEND.", 0),
        ("NO ENTRY", 'The sign says "No entry".', 1),
        ("The sky is blue", "The sky is blue.", 1),
        (r"$2 \sqrt{3}$", r"\boxed{2\sqrt{3}}", 1),
        ("3 1/2 + x", "31/2 + x", 0),
    ],
    "exact": [
        ("12", "Answer: 12.", 1),
        ("12", "The number is 12", 1),
        ("12", "twelve", 0),
        ("12", "12.0", 0),
        ("1.50", "The price on the tag is 1.50.", 1),
        ("1.5", "The price on the tag is 1.50.", 0),
        ("007", "7", 0),
        ("FRIEND", "The word is **friend**.", 1),
    ],
    "contains": [
        ("12", "I see 12 or 120", 1),
        ("12", "twelve", 0),
        ("main street", "A sign for MAIN\nSTREET hangs there. Answer: a sign", 1),
        ("exit", "<think>Is it exit?</think>Entry", 0),
        ("007", "7", 0),
    ],
    "number": [
        ("1200 m", "It is about 1,200 ft long", 1),
        ("1200 m", "1201", 0),
        ("1500000", "1.5 million", 1),
        ("0.5", r"\boxed{\frac{1}{2}}", 1),
        ("3", "3 or 4", 0),
        ("007", "7", 0),
        ("007", "007", 1),
        ("FRIEND", "friend", 1),
    ],
    "math": [
        (r"$2\sqrt{3}$", r"\boxed{\sqrt{12}}", 1),
        (r"$2\sqrt{3}$", r"Each side is 2. So the area is $\sqrt{12}$.", 1),
        (r"$2\sqrt{3}$", "2√3", 1),
        (r"$2\sqrt{3}$", "3.46", 0),
        (r"\frac{1}{2x}", r"\boxed{\frac{1}{2}x}", 0),
        (r"$0.5\pi$", r"The answer is $\frac{\pi}{2}$.", 1),
        ("10^{-9}", "0.00000001", 0),
        (r"$5 \mathrm{~cm}$", "5 m", 0),
        ("1/2", "1/2 or 1/3", 0),
        ("ABC", "CBA", 0),
        ("007", "7", 0),
    ],
}


@pytest.mark.parametrize("match", CASES)
def test_each_rule_credits_what_its_page_says(match, tmp_path):
    references, replies, _ = zip(*CASES[match], strict=True)
    folder = imported(tmp_path, references, **({"match": match} if match else {}))
    earned = answers(folder, replies)["credit"]
    assert list(zip(references, replies, earned, strict=True)) == CASES[match]


def test_a_formula_neither_hangs_nor_runs_even_off_the_main_thread(tmp_path):
    code = f"__import__('pathlib').Path('{tmp_path}/ran').touch()+1"
    with ThreadPoolExecutor(2) as pool:
        verdicts = pool.map(math, ["9^{9^{9^{9}}}", code, "x+x"], ["1+1", "1+1", "2x"])
    assert list(verdicts) == [False, False, True]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"match": "fuzzy"}, "match: unknown value 'fuzzy'"),
        ({"match": "exact", "protocol": "chartqa"}, "own rule in place of 'match'"),
        ({"aggregate": "mean_of_subsets", "protocol": "docvqa"}, "in place of 'aggregate'"),
        ({"aggregate": "mean_of_subsets"}, "needs two subsets"),
    ],
)
def test_a_key_that_could_have_no_effect_is_refused(settings, message, tmp_path):
    with pytest.raises(api.VlbError, match=message):
        imported(tmp_path, ["cat", "dog"], **settings)


def test_long_references_keep_their_match(tmp_path):
    reference = "a b c d e f g h"
    folder = imported(tmp_path, [reference], match="contains")
    assert answers(folder, [f"I read {reference}"])["credit"].tolist() == [1]


@pytest.fixture
def unequal(tmp_path):
    """Forty questions of one subset and ten of another."""
    subsets = ["large"] * 40 + ["small"] * 10
    return imported(tmp_path, ["cat"] * 50, subsets, aggregate="mean_of_subsets")


def test_the_mean_of_subsets_is_the_headline_of_scores_and_comparisons(unequal, tmp_path):
    old = saved(tmp_path / "old.jsonl", ["cat"] * 40 + ["dog"] * 10)
    new = saved(tmp_path / "new.jsonl", ["dog"] * 20 + ["cat"] * 30)
    (headline,) = json.loads(vlb("score", unequal, old, "--json"))["headlines"]
    assert (headline["metric"], headline["value"], headline["n"]) == ("mean_of_subsets", 0.5, 50)
    assert re.search(r"all +50\.0.* 80\.0", vlb("score", unequal, old))
    (compared,) = json.loads(vlb("compare", unequal, old, new, "--json"))["comparisons"]
    assert (compared["metric"], compared["difference"]) == ("mean_of_subsets", 0.25)


def test_the_mean_has_no_value_without_one_of_its_subsets(unequal, tmp_path):
    path = saved(tmp_path / "r.jsonl", ["cat"] * 40 + ["Failed to obtain answer"] * 10)
    scores = {row.metric: row.value for row in api.score(unequal, path) if row.subset == "all"}
    assert (scores["mean_of_subsets"], scores["accuracy"]) == (None, 1)


def mean_of(*subsets):
    count, parts = sum(map(len, subsets)), []
    for own in subsets:
        start = sum(part.n for part in parts)
        parts.append(share_of(range(start, start + len(own)), own, count))
    return mean_of_shares(parts)


def test_the_interval_is_that_of_stratified_sampling():
    mean = mean_of([1] * 800 + [0] * 200, [1] * 100 + [0] * 100)
    error = (0.8 * 0.2 / 1000 + 0.5 * 0.5 / 200) ** 0.5 / 2
    assert mean.value == pytest.approx(0.65)
    assert mean.variance**0.5 == pytest.approx(error, rel=0.01)


@pytest.mark.parametrize("small", [[1], [1] * 5])
def test_a_small_subset_that_is_all_right_leaves_the_interval_wide(small):
    low, high = mean_of([1] * 450 + [0] * 50, small).interval()
    # At an accuracy of 0.7, five questions are all right 17% of the time.
    assert low < (0.9 + 0.7) / 2 < high


@pytest.mark.slow
def test_a_study_and_its_frozen_copy_keep_the_rule(project, monkeypatch):
    pictures = sorted(project.shapes.images.iterdir())
    table = [
        {"image": str(pictures[n]), "question": "What is it?", "answer": answer, "category": subset}
        for n, (answer, subset) in enumerate(zip(["cat", "dog", "dog", "dog"], "abbb", strict=True))
    ]
    write_lines(project.folder / "table.jsonl", table)
    project.server.script = lambda call: "To me that looks like a cat, of all things."
    own = {"match": "contains", "aggregate": "mean_of_subsets"}
    source = {"format": "jsonl", "path": "table.jsonl", **own}
    project.config |= {"benchmarks": {"b": source}, "variants": ["reframe"]}
    project.run()
    found = rows(
        project.results / "metrics.csv", scope="all", subset="all", metric=own["aggregate"]
    )
    assert {row["variant"]: row["value"] for row in found} == {"original": "0.5", "reframe": "0.5"}
    for name in ("ranks", "comparisons"):
        assert {row["metric"] for row in rows(project.results / f"{name}.csv")} == {
            own["aggregate"]
        }
    assert "mean accuracy of subsets" in (project.results / "summary.txt").read_text()
    monkeypatch.chdir(project.folder)
    vlb("freeze", "b", "--out", "b.zip")
    with ZipFile(project.folder / "b.zip") as bundle:
        assert own.items() <= json.loads(bundle.read("benchmark/benchmark.json")).items()


@pytest.fixture
def install(monkeypatch):
    def as_protocol(definition):
        definition.name = "mine"
        monkeypatch.setitem(BENCHMARKS.built_in, "mine", definition())

    return as_protocol


def test_the_page_s_own_credit_sees_replies_that_the_rules_cannot_read(install, tmp_path):
    page = (ROOT / "docs/how-to/extending.md").read_text()
    names = {"api": api}
    exec(textwrap.dedent(re.search(r" +class Keywords.*?(?= +```)", page, re.DOTALL)[0]), names)
    install(names["Keywords"])
    cases = [
        ("red", "Red", 1, "read"),
        ("red car", "The car is red", 1, "read"),
        ("red car", "The car that you see there is painted red.", 1, "read"),
        ("cat", "The cat is asleep.", 1, "read"),
        ("12", "There are 12 cups and there are 3 plates.", 1, "read"),
        ("red", "Red, I thought. Answer: blue", 0, "read"),
        ("red", "<think>red?</think>The car over there is blue.", 0, "unreadable"),
        ("red", "", 0, "unreadable"),
    ]
    references, replies, *_ = zip(*cases, strict=True)
    table = answers(imported(tmp_path, references, protocol="mine"), replies)
    assert list(zip(references, replies, table["credit"], table["status"], strict=True)) == cases


def test_a_credit_sees_unreadable_choices_too(install, tmp_path):
    class Half(api.Definition):
        def credit(self, sample, reading):
            letters = re.findall(r"\b[A-C]\b", reading)
            return (sample.answers[0] in letters) / max(len(letters), 1)

    install(Half)
    folder = imported(tmp_path, "ABC", protocol="mine")
    assert answers(folder, ["A", "A or B", "A or B"])["credit"].tolist() == [1, 0.5, 0]


@pytest.mark.parametrize("value", [None, 100])
def test_a_credit_that_is_no_share_is_refused(value, install, tmp_path):
    install(type("Odd", (api.Definition,), {"credit": lambda *_: value}))
    with pytest.raises(api.VlbError, match=f"gave '0' the credit {value}"):
        answers(imported(tmp_path, ["cat"], protocol="mine"), ["cat"])


def test_vlb_score_asks_an_extractor_once_for_each_unreadable_reply(server, tmp_path):
    folder = imported(tmp_path, ["Peru", "Peru", "Chile", "Peru"])
    replies = [
        "Peru",
        "Of all these bars I would pick Peru as the lowest one.",
        "Of all these bars I would pick Bolivia as the lowest one.",
        "Of all these bars I would ramble on and on.",
    ]

    def script(call):
        if "ramble" in call.text:
            return rejection("too long")
        return "Peru" if "Peru" in call.text else "Chile"

    server.script = script
    command = ["score", folder, saved(tmp_path / "r.jsonl", replies), "--cache", tmp_path / "cache"]
    command += ["--base-url", server.settings()["base_url"], "--answers", tmp_path / "a.csv"]
    with pytest.raises(api.VlbError, match="name that too"):
        vlb(*command)
    assert "extracted" in vlb(*command, "--extractor", "reader")
    statuses = [(row["reading"], row["status"]) for row in rows(tmp_path / "a.csv")]
    assert statuses == [("Peru", "read"), ("Peru", "read"), ("", "unreadable"), ("", "failed")]
    assert len({call.text for call in server.take() if "Reply:" in call.text}) == 3
    server.script = lambda call: "NONE"
    vlb(*command, "--extractor", "reader")
    assert ["ramble" in call.text for call in server.take()] == [True]
