"""`vlb compare` on why two runs differ, on two readings of one run, and on many files."""

import json

import pytest
from support.project import rows, vlb, write_lines
from typer.testing import CliRunner

from vlb import api
from vlb.cli import app
from vlb.errors import VlbError
from vlb.scoring.replies.silence import seems_cut_off

RAMBLING = "First we look at every part of the picture in turn. " * 4 + "Then we compare the"
FAILED = {"reply": "", "status": "error"}


@pytest.fixture
def folder(tmp_path):
    """40 questions whose answer is A, of which the first 10 are in the subset x."""
    table = [
        {"id": n, "image": f"{n}.png", "question": f"Which is {n}?", "A": "cat", "B": "dog"}
        | {"answer": "A", "category": "x" if n < 10 else "y"}
        for n in range(40)
    ]
    api.build(tmp_path / "b", format="jsonl", path=str(write_lines(tmp_path / "t.jsonl", table)))
    return tmp_path / "b"


@pytest.fixture
def run(tmp_path):
    """Writes a file with the given replies first, and right ones after them."""

    def write(name, *first, count=40, **cells):
        given = [x if isinstance(x, dict) else {"reply": x} for x in first]
        replies = [*given, *[{"reply": "A"}] * (count - len(given))]
        (tmp_path / name).parent.mkdir(exist_ok=True)
        return write_lines(tmp_path / name, [{"id": n} | cells | x for n, x in enumerate(replies)])

    return write


def as_json(*arguments):
    return json.loads(CliRunner().invoke(app, ["compare", *map(str, arguments), "--json"]).stdout)


def parts(result, subset="all"):
    own = (part for part in result["explanation"]["parts"] if part["subset"] == subset)
    return {(part["cause"], part["side"]): (part["lost"], part["gained"]) for part in own}


def test_each_difference_has_one_cause_and_the_parts_add_up(folder, run):
    old = run("old.jsonl", *"AAAAAABB", "Hm.", "B", "B")
    new = run(
        "new.jsonl",
        {"reply": "Let me", "status": "truncated"},
        RAMBLING,
        {"reply": "", "status": "refused"},
        "I'm unable to view this image.",
        f"{RAMBLING} two.\nAnswer: A or B",
        *("B", "A", "Hm."),
    )
    result = as_json(folder, old, new)
    assert parts(result) == {
        ("cut_off", "new"): (["0"], []),
        ("seems_cut_off", "new"): (["1"], []),
        ("refused", "new"): (["2"], []),
        ("seems_refused", "new"): (["3"], []),
        ("unreadable", "new"): (["4"], []),
        ("unreadable", "old"): ([], ["8"]),
        ("changed_answer", None): (["5"], ["6", "9", "10"]),
    }
    for subset, change in {"all": -2 / 40, "x": -3 / 10, "y": 1 / 30}.items():
        own = [p["difference"] for p in result["explanation"]["parts"] if p["subset"] == subset]
        assert sum(own) == pytest.approx(change)
    assert result["comparisons"][0]["difference"] == pytest.approx(-2 / 40)
    printed = " ".join(vlb("compare", folder, old, new).split())
    assert "changed answer 1 3 +5.00 total 6 4 -5.00" in printed
    assert "3: seems refused in new" in printed
    assert "another measure" not in printed


@pytest.mark.parametrize("end", ["two.", "two.\nFinal value: 0.8", "two:\n(C) Octopus", "x = 47%"])
def test_a_finished_reply_does_not_seem_cut_off(end):
    assert not seems_cut_off(f"{RAMBLING} {end}")


def test_a_list_of_options_that_breaks_off_seems_cut_off():
    assert seems_cut_off(f"{RAMBLING} two:\nA. A cat - It has whiskers.\nB. A dog - This is the")


def test_questions_that_one_side_lacks_are_counted_apart(folder, run):
    old, new = run("old.jsonl", FAILED, "B"), run("new.jsonl", "B", count=38)
    explanation = as_json(folder, old, new, "--partial")["explanation"]
    assert explanation["one_sided"] == [
        {"side": "old", "ids": ["38", "39"], "mean_credit": 1},
        {"side": "new", "ids": ["0"], "mean_credit": 0},
    ]
    assert explanation["parts"][0]["difference"] == pytest.approx(1 / 37)


def test_the_same_answer_in_other_words_is_no_changed_answer(tmp_path, run):
    table = [{"id": n, "image": f"{n}.png", "question": "Sum?", "answer": "42"} for n in range(2)]
    path = str(write_lines(tmp_path / "t.jsonl", table))
    api.build(tmp_path / "c", format="jsonl", path=path, protocol="chartqa")
    old, new = run("o.jsonl", "42", "42", count=2), run("n.jsonl", "Answer: 42", "7", count=2)
    assert parts(as_json(tmp_path / "c", old, new, "--parser", "official")) == {
        ("read_differently", None): (["0"], []),
        ("changed_answer", None): (["1"], []),
    }
    marked = run("m.jsonl", "42.0", "42", count=2, res="42", hit=0)
    result = as_json(tmp_path / "c", marked, "--against", "saved")
    assert parts(result) == {("credited_differently", None): ([], ["0", "1"])}


def test_two_parsers_are_two_sides(folder, run):
    replies = run("r.jsonl", "A. It is clearly not a dog, as it has whiskers and it purrs.")
    result = as_json(folder, replies, "--against", "official")
    assert parts(result) == {("unreadable", "official"): ([], ["0"])}


def test_saved_marks_are_a_side(folder, run, tmp_path):
    marked = [{"reply": "A", "hit": 0, "res": "Z"}, {"reply": "A", "hit": 0}]
    replies = run("r.jsonl", *marked, RAMBLING, "B", FAILED, hit=1)
    result = as_json(folder, replies, "--against", "saved", "--answers", tmp_path / "a.csv")
    assert parts(result) == {
        ("unreadable", "saved"): ([], ["0"]),
        ("read_differently", None): (["3"], ["1"]),
        ("seems_cut_off", "careful"): (["2"], []),
    }
    assert result["explanation"]["one_sided"][0]["ids"] == ["4"]
    marks = [float(row["credit"]) for row in rows(tmp_path / "a.csv") if row["model"] == "saved"]
    assert sum(marks) == 38


def test_a_headline_that_is_no_mean_credit_is_named(tmp_path, run):
    table = [{"id": n, "image": f"{n}.png", "question": "Is it?", "answer": "yes"} for n in (0, 1)]
    path = str(write_lines(tmp_path / "t.jsonl", table))
    api.build(tmp_path / "p", format="jsonl", path=path, protocol="pope")
    old, new = run("o.jsonl", "yes", "yes", count=2), run("n.jsonl", "yes", "no", count=2)
    assert "F1, is another measure" in " ".join(vlb("compare", tmp_path / "p", old, new).split())


def test_recorded_prompts_and_settings_that_differ_are_named(folder, run):
    old = run(
        "old.jsonl", prompt="Be brief.", served_model="m", settings={"temperature": 0, "top_p": 1}
    )
    new = run(
        "new.jsonl",
        prompt="Think first.",
        served_model="n",
        settings={"temperature": 1, "top_p": 1},
    )
    found = [(x["name"], x["questions"], x["new"]) for x in as_json(folder, old, new)["setups"]]
    assert found == [
        ("prompt", 40, "Think first."),
        ("served model", 40, "n"),
        ("temperature", 40, "1"),
    ]
    assert "new: Think first." in vlb("compare", folder, old, new)
    assert as_json(folder, old, run("bare.jsonl"))["setups"] == []


def test_three_files_are_ranked_and_the_first_is_the_gate_s_baseline(folder, run, tmp_path):
    files = [run(f"{x}/r.jsonl", *"B" * n) for x, n in (("good", 1), ("fair", 2), ("bad", 30))]
    result = as_json(folder, *files, "--report", tmp_path / "r.html")
    ranks = [(row["model"], row["rank_low"], row["rank_high"]) for row in result["ranks"]]
    assert ranks == [("good", 1, 2), ("fair", 1, 2), ("bad", 3, 3)]
    assert [row["id"] for row in result["doubted_labels"]] == ["0"]
    assert "good ranks first" in (tmp_path / "r.html").read_text()
    assert "3 (3 to 3)" in vlb("compare", folder, *files)
    for order, status in ((files, 3), (files[::-1], 0)):
        arguments = ["compare", *map(str, (folder, *order)), "--fail-if-worse"]
        assert CliRunner().invoke(app, arguments).exit_code == status


@pytest.mark.parametrize("count", [29, 30])
def test_the_page_warns_of_very_few_images(folder, run, tmp_path, count):
    files = run("old.jsonl", count=count), run("new.jsonl", "B", count=count)
    vlb("compare", folder, *files, "--partial", "--report", tmp_path / "r.html")
    assert ("There are very few images" in (tmp_path / "r.html").read_text()) == (count < 30)


def test_replies_stay_text_in_the_terminal_and_on_the_page(folder, run, tmp_path):
    files = run("old.jsonl"), run("new.jsonl", "<b onclick=x>\x1b]0;title\x07 [red]")
    printed = vlb("compare", folder, *files, "--report", tmp_path / "r.html")
    assert "<b onclick=x>]0;title [red]" in printed
    page = (tmp_path / "r.html").read_text()
    assert "The largest part is “unreadable in new”, with -2.50." in page
    assert "<b onclick" not in page


@pytest.mark.parametrize(
    ("copies", "options", "message"),
    [
        (1, [], "give a second file"),
        (3, [], "is given twice"),
        (2, ["--against", "official"], "give only one"),
        (1, ["--against", "careful"], "must differ"),
        (1, ["--against", "save"], "saved"),
        (1, ["--against", "saved"], "holds no marks"),
        (2, ["--report", "r.jsonl"], "must end in .html"),
    ],
)
def test_a_wrong_command_line_gets_a_message(folder, run, copies, options, message):
    with pytest.raises(VlbError, match=message):
        vlb("compare", folder, *[run("r.jsonl")] * copies, *options)


def test_the_authors_marks_on_mmmu_pro_are_the_published_count(data, tmp_path):
    replies = data / "mmmu/pro/gpt-4o_standard_direct.jsonl"
    api.build(tmp_path / "b", format="jsonl", path=str(replies), protocol="mmmu_pro")
    total = as_json(tmp_path / "b", replies, "--against", "saved")["explanation"]["totals"][0]
    assert total["old"] == pytest.approx(694 / 1730)
