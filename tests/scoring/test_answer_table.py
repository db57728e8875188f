"""The table of answers, and what `vlb score` says of its parser."""

import json

import pytest
from support.project import metrics, rows, vlb, write_lines
from support.samples import sample

from vlb import api
from vlb.recipes import Recipe
from vlb.records import History
from vlb.registry import BENCHMARKS
from vlb.scoring.answers import answers_frame, parquet_writer
from vlb.scoring.items import Said, items_of
from vlb.scoring.metrics import Outcome
from vlb.scoring.outcomes import OutcomeTable
from vlb.scoring.table import Scorer

# The reply and its request's status; then the reading, credit and status that it must get.
WORKED = [
    ("Yes", "ok", "yes", "1", "read"),
    ("No.", "ok", "no", "0", "read"),
    ("Yes, there is a dog on the", "truncated", "yes", "1", "read"),
    ("Let me look at the", "truncated", "", "0", "cut_off"),
    ("", "refused", "", "0", "refused"),
    ("Perhaps", "ok", "", "0", "unreadable"),
    ("Failed to obtain answer", "error", "", "", "failed"),
]


@pytest.fixture
def pope(tmp_path):
    questions = [
        {"question_id": n, "image": f"{n}.jpg", "text": "Is there a dog in the image?"}
        | {"label": "yes"}
        for n in range(len(WORKED))
    ]
    api.build(tmp_path / "b", format="pope", path=write_lines(tmp_path / "random.jsonl", questions))
    return tmp_path / "b"


@pytest.fixture
def replies(pope):
    pairs = zip(api.samples(pope), WORKED, strict=True)
    lines = [{"id": s.id, "reply": reply, "status": status} for s, (reply, status, *_) in pairs]
    return write_lines(pope.parent / "run.jsonl", lines)


def same_reply(pope, text):
    lines = [{"id": s.id, "reply": text} for s in api.samples(pope)]
    return write_lines(pope.parent / "same.jsonl", lines)


def test_each_reply_has_a_row_and_the_metrics_count_those_rows(pope, replies, tmp_path):
    vlb("score", pope, replies, "--answers", tmp_path / "a.csv", "--out", tmp_path / "m.csv")
    table = rows(tmp_path / "a.csv")
    assert " ".join(table[0]) == (
        "model benchmark variant seed id subset reference reply reading credit status"
    )
    assert [(r["reply"], r["reading"], r["credit"], r["status"]) for r in table] == [
        (reply, *expected) for reply, _, *expected in WORKED
    ]
    assert {(r["model"], r["benchmark"], r["variant"], r["reference"]) for r in table} == {
        ("run", "b", "original", "yes")
    }
    found = metrics(tmp_path / "m.csv", n="6", missing="1")
    shares = [found["all", name] for name in ("accuracy", "unreadable", "cut_off", "refused")]
    assert shares == pytest.approx([2 / 6, 3 / 6, 1 / 6, 1 / 6])


def test_the_table_can_be_scored_again_and_a_failure_stays_missing(pope, replies, tmp_path):
    vlb("score", pope, replies, "--answers", tmp_path / "a.csv")
    first, again = (api.answers(pope, file) for file in (replies, tmp_path / "a.csv"))
    assert {"failed", "cut_off"} <= set(first.status)
    assert list(again.status) == list(first.status)


def test_the_api_gives_the_table_for_a_file_and_for_replies_by_id(pope, replies):
    table = api.answers(pope, replies)
    assert list(table.status) == [row[-1] for row in WORKED]
    assert table.credit.mean() == pytest.approx(2 / 6)
    one = {next(api.samples(pope)).id: "Perhaps"}
    assert list(api.answers(pope, one, parser="official", partial=True).reading) == ["yes"]


@pytest.mark.parametrize(
    ("reply", "in_csv", "in_frame"),
    [("=1+1", "'=1+1", "=1+1"), ('a,"b"\nc',) * 3, ("Yes \ud83d", "Yes ?", "Yes ?")],
)
def test_a_reply_stays_text(pope, tmp_path, reply, in_csv, in_frame):
    file = same_reply(pope, reply)
    vlb("score", pope, file, "--answers", tmp_path / "a.csv")
    assert {row["reply"] for row in rows(tmp_path / "a.csv")} == {in_csv}
    assert set(api.answers(pope, file).reply) == {in_frame}


def test_the_table_is_not_written_over_the_replies_or_under_another_format_s_name(pope, tmp_path):
    (file := tmp_path / "run.csv").write_text("id,reply\n")
    with pytest.raises(api.VlbError, match="would overwrite the replies"):
        vlb("score", pope, file, "--answers", file)
    with pytest.raises(api.VlbError, match=r"must end in \.csv"):
        vlb("score", pope, file, "--answers", tmp_path / "a.xlsx")


def test_a_folder_without_a_sound_table_is_refused(pope):
    with pytest.raises(api.VlbError, match="give the replies too"):
        api.answers(pope)
    (pope / "answers.parquet").write_text("PAR1")
    with pytest.raises(api.VlbError, match="is damaged"):
        api.answers(pope)
    with pytest.raises(api.VlbError, match="apply to replies"):
        api.answers(pope, parser="official")


def test_a_study_s_table_keeps_fallbacks_but_no_recipe_that_made_nothing(tmp_path):
    def variant(name, recipe, status):
        history = History(recipe=recipe, seed=3, attempt=1, status=status, steps=[])
        return sample(id=name, variant=history)

    samples = [sample(id="a"), sample(id="b")]
    samples += [variant("a", "L4", "accepted"), variant("b", "L4", "fallback")]
    samples += [variant("a", "V1", "fallback"), variant("b", "V1", "fallback")]
    items, recipes = list(items_of(samples)), [Recipe.parse("L4"), Recipe.parse("V1")]
    scorer = Scorer("b", BENCHMARKS["pope"], "careful", items)
    table = OutcomeTable.of(scorer, items, {"m": [Said("Yes")] * 6}, recipes, [3])
    with parquet_writer(tmp_path / "answers.parquet") as add:
        add("b", {"m": table.of_every_variant("m")})
    stored = api.answers(tmp_path)
    assert list(stored.variant) == ["original", "original", "L4", "L4"]
    assert list(stored.seed.astype("string").fillna("")) == ["", "", "3", "3"]
    assert stored.equals(answers_frame("b", {"m": table.of_every_variant("m")}))


def test_several_references_are_a_json_list():
    (item,) = items_of([sample("Which brand?", kind="open", answers=["café", "cafe"])])
    outcome = Scorer("b", BENCHMARKS["textvqa"], "careful", [item]).outcome(item, Said("cafe"))
    assert list(answers_frame("b", {"m": [outcome]}).reference) == ['["café", "cafe"]']


@pytest.mark.parametrize(
    "reply", ["", "null", "2024-01-01", 'a\n"b"\\\0\u2028 猫🐈', "x" * 2**21], ids=len
)
def test_a_reply_and_its_credit_are_kept_exactly(reply):
    (item,) = items_of([sample("Which brand?", kind="open", answers=["cafe"])])
    frame = answers_frame("b", {"m": [Outcome(item, "ok", None, None, 1 / 3, reply=reply)]})
    assert (list(frame.reply), list(frame.credit)) == ([reply], [1 / 3])


def test_the_official_figure_is_given_only_where_it_differs(pope):
    """POPE's own scorer takes anything but a no for a yes."""
    output = vlb("score", pope, same_reply(pope, "Perhaps"))
    assert output.startswith("same on b, read by the careful parser\n")
    assert "With --parser official, F1 is 100.0 instead of 0.0." in output
    official = vlb("score", pope, same_reply(pope, "Perhaps"), "--parser", "official")
    assert "read by the official parser" in official
    assert "instead of" not in official + vlb("score", pope, same_reply(pope, "Yes"))


def test_json_is_all_that_is_printed(pope):
    printed = json.loads(vlb("score", pope, same_reply(pope, "Perhaps"), "--json"))
    assert (printed["model"], printed["benchmark"], printed["parser"]) == ("same", "b", "careful")
    first = [printed[key][0] for key in ("headlines", "official")]
    assert [(row["metric"], row["value"]) for row in first] == [("f1", 0), ("f1", 1)]
    values = {(row["subset"], row["metric"]): row["value"] for row in printed["metrics"]}
    assert (values["all", "unreadable"], values["all", "precision"]) == (1, None)


def test_mmmu_pro_s_published_figure_stands_beside_ours(data, tmp_path):
    file = data / "mmmu/pro/gpt-4o_standard_direct.jsonl"
    api.build(tmp_path / "b", format="jsonl", path=file, protocol="mmmu_pro")
    assert "accuracy is 40.1 instead of 42.8." in vlb("score", tmp_path / "b", file)
    assert api.answers(tmp_path / "b", file, parser="official").credit.sum() == 694
