"""`build: drawn` as a whole: seeds, marking, the sheet's checks, and the rest of the workflow."""

import json
import os
import subprocess
import sys
import zipfile
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.project import ROOT, lines, metrics, vlb, write_lines
from support.release import install_plugin

from vlb import api
from vlb.benchmarks.drawn.build import places
from vlb.errors import VlbError
from vlb.operators.guards.topics import WRITING
from vlb.scoring.replies.exact_answer import matches_exact, read_exact
from vlb.store.tables import read_table

SECRET = "0123456789abcdef0123456789abcdef"
NAMES = ["007", "7", "FRIEND", "Velmar", "K7APE", "17:31", "Tavdane"]


def built(folder, **settings):
    api.build(folder, build="drawn", **settings)
    return {sample["id"]: sample for sample in lines(folder / "samples.jsonl")}


@given(st.integers(1, 6), st.integers(1, 10), st.integers(1, 200))
def test_questions_are_spread_evenly_and_a_larger_number_only_adds(kinds, levels, count):
    names = list("abcdef"[:kinds])
    found = places(names, range(1, levels + 1), count)
    assert found == places(names, range(1, levels + 1), count + 7)[:count]
    assert len(set(found)) == count
    sizes = Counter((place.kind, place.level) for place in found).values()
    assert max(sizes) - min(sizes) <= 1
    assert len(sizes) == min(count, kinds * levels)


def test_a_seed_gives_the_same_bytes_in_any_process_and_another_seed_none_of_them(tmp_path):
    few = built(tmp_path / "few", questions=12)
    command = [sys.executable, "-m", "vlb", "build", "drawn", "--set", "questions=60"]
    subprocess.run(
        [*command, "--out", tmp_path / "more"], check=True, env=os.environ | {"PYTHONHASHSEED": "7"}
    )
    more = {sample["id"]: sample for sample in lines(tmp_path / "more/samples.jsonl")}
    assert [more[name] for name in few] == list(few.values())
    assert len({(s["subset"], s["groups"]["level"]) for s in more.values()}) == 60
    narrow = built(tmp_path / "narrow", questions=2, kinds="dial", levels="2,9")
    assert [more[name] for name in narrow] == list(narrow.values())
    other = built(tmp_path / "other", questions=12, seed=1)
    assert all(other[name]["parts"][0] != few[name]["parts"][0] for name in few)


@pytest.mark.parametrize(
    ("reply", "answer", "names", "tolerance", "is_right"),
    [
        ("7", "007", NAMES, 0, False),
        ("007.", "007", NAMES, 0, True),
        ("The word is FRIEND.", "FRIEND", NAMES, 0, True),
        ("**velmar**", "Velmar", NAMES, 0, True),
        ("FRIEND or Velmar", "Velmar", NAMES, 0, False),
        ("It is not Velmar.", "Velmar", NAMES, 0, False),
        ("The code is K7APE.", "K7APE", NAMES, 0, True),
        ("You reach Tavdane at 17:31.", "17:31", NAMES, 0, True),
        ("You reach Tavdane at 17:31.", "Tavdane", NAMES, 0, False),
        ("FRIEND is red, and Velmar is blue. So it is Velmar.", "Velmar", NAMES, 0, True),
        ("FRIEND is the largest. Velmar is second.", "Velmar", NAMES, 0, False),
        ("$1,204.50", "1204.5", [], 0, True),
        ("There are twelve circles.", "12", [], 0, True),
        ("12 + 9 = 21", "12", [], 0, False),
        ("About 42.3 km", "42", [], 0.3, True),
        ("42.31", "42", [], 0.3, False),
        ("It is 03:05 pm.", "3:05", [], 0, True),
        ("15:05", "3:05", [], 0, True),
        ("1:00", "12:59", [], 1, True),
        ("1:01", "12:59", [], 1, False),
        ("3:05 or 1:15", "3:05", [], 0, False),
    ],
)
def test_marking(reply, answer, names, tolerance, is_right):
    reading = read_exact(reply, answer, names, "When do you reach Tavdane?")
    assert (reading is not None and matches_exact(reading, answer, names, tolerance)) == is_right


@given(st.text("0123456789:.,-/ e%$abT\n", max_size=12), st.sampled_from(["4.5", "3:05"]))
def test_whatever_is_read_can_be_marked(reply, answer):
    if (reading := read_exact(reply, answer, [])) is not None:
        assert matches_exact(reading, reading, [], 0)
        assert matches_exact(reading, answer, [], 1) == matches_exact(answer, reading, [], 1)


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        ({"at": (110, 55)}, "overlap"),
        ({"at": (100, 85), "angle": 90}, "overlap"),
        ({"at": (290, 100)}, "clipped"),
        ({"at": (100, 150), "size": 9}, "too small"),
        ({"at": (100, 150), "colour": "yellow"}, "too like"),
        ({"at": (205, 150)}, "too like"),
    ],
)
def test_the_sheet_refuses_text_that_cannot_be_read(second, reason):
    sheet = api.Sheet(300, 200)
    sheet.rectangle((220, 130, 260, 170), "navy")
    sheet.text((100, 50), "Harbour", 20)
    with pytest.raises(api.Redraw, match=reason):
        sheet.text(**{"text": "Station", "size": 20} | second)


def test_turned_texts_may_stand_closer_than_their_bounds():
    sheet = api.Sheet(300, 200)
    first, second = (sheet.text((x, 100), "Northern route", 14, angle=45) for x in (100, 130))
    assert first[2] > second[0]


@pytest.mark.slow
def test_a_private_test_leaves_its_secret_in_no_file(project, monkeypatch):
    project.config["benchmarks"] = {"own": {"build": "drawn", "questions": 6, "seed_env": "KEY"}}
    project.config["variants"] = ["blind", "L2", "L4", "reframe", "beside", "printed", "V3"]
    monkeypatch.setenv("KEY", SECRET)
    project.run()
    monkeypatch.chdir(project.folder)
    vlb("freeze", "own", "--out", "own.zip")
    with zipfile.ZipFile("own.zip") as bundle:
        contents = [bundle.read(name) for name in bundle.namelist()]
    contents += [path.read_bytes() for path in project.folder.rglob("*") if path.is_file()]
    assert not any(SECRET.encode() in content for content in contents)
    statuses = {
        recipe: {s["variant"]["status"] for s in project.variants(recipe, benchmark="own")}
        for recipe in project.config["variants"]
    }
    assert statuses.pop("V3") == {"not_applicable"}
    assert all("accepted" in own for own in statuses.values()), statuses

    samples = project.results / "benchmarks/own/samples.jsonl"
    first = lines(samples)
    monkeypatch.delenv("KEY")
    assert "seed_env names is not set" in project.run(fails=True)
    assert lines(samples) == first
    monkeypatch.setenv("KEY", SECRET[::-1])
    project.run("benchmarks")
    assert all(a["parts"][0] != b["parts"][0] for a, b in zip(first, lines(samples), strict=True))

    project.config = {**project.config, "benchmarks": {"thawed": {"frozen": "own.zip"}}}
    project.run("benchmarks")
    assert lines(project.results / "benchmarks/thawed/samples.jsonl") == first


def test_no_question_is_printed_among_the_words_that_it_asks_about(tmp_path):
    built(tmp_path / "b", kinds="text", questions=20)
    assert all(map(WRITING.is_raised_by, api.samples(tmp_path / "b")))


def test_a_secret_that_could_be_guessed_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", "2024")
    with pytest.raises(VlbError, match="could be guessed"):
        built(tmp_path / "b", seed_env="KEY")


EXPORTED = """
import json, sys, pyarrow.parquet
sys.modules["vlb"] = None
sys.path.insert(0, "lmms_eval")
import utils
docs = pyarrow.parquet.read_table("data/test-00000-of-00001.parquet").to_pylist()
replies = json.load(sys.stdin)
print(sum(utils.process_results(doc, [replies[doc["id"]]])["accuracy"] for doc in docs))
"""


def test_the_exports_are_marked_with_the_same_tolerances(tmp_path):
    samples = built(tmp_path / "b", questions=20, kinds="chart,dial")
    replies = {name: sample["answers"][0] for name, sample in samples.items()}
    loose = [n for n, s in samples.items() if s["meta"]["tolerance"] and ":" not in replies[n]]
    for name, share in zip(loose, (0.5, 3), strict=False):
        replies[name] = str(float(replies[name]) + share * samples[name]["meta"]["tolerance"])
    assert len(loose) >= 2
    vlb("export", "parquet", tmp_path / "b", "--out", tmp_path / "x")
    command = [sys.executable, "-c", EXPORTED]
    right = subprocess.check_output(command, cwd=tmp_path / "x", input=json.dumps(replies).encode())
    assert float(right) == 19

    vlb("export", "tsv", tmp_path / "b", "--out", tmp_path / "x.tsv")
    run = [
        {column: row.text(column) for column in ("index", "question", "answer", "sample_id")}
        | {"prediction": replies[row.text("sample_id")]}
        for row in read_table(tmp_path / "x.tsv")
    ]
    vlb(
        "score", tmp_path / "b", write_lines(tmp_path / "r.jsonl", run), "--out", tmp_path / "m.csv"
    )
    assert metrics(tmp_path / "m.csv")["all", "accuracy"] == 19 / 20


def test_a_plug_in_adds_a_kind(tmp_path, monkeypatch):
    paths = install_plugin(tmp_path / "site", ROOT / "tests/example_plugin")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(paths), prepend=os.pathsep)
    settings = ["--set", "kinds=tally", "--set", "levels=4", "--set", "questions=3"]
    command = [sys.executable, "-m", "vlb", "build", "drawn", *settings, "--out", tmp_path / "b"]
    subprocess.run(command, check=True)
    for sample in api.samples(tmp_path / "b"):
        assert (sample.subset, sample.groups) == ("tally", {"level": "4"})
        assert 4 <= int(sample.answers[0]) <= 13


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({}, "its source gives no more, on 8 images"), ({"limit": 2}, "'limit' keeps only 2 images")],
)
def test_a_builder_says_that_it_made_fewer_questions_and_why(shapes, tmp_path, settings, cause):
    api.build(tmp_path / "b", **shapes.settings(splits=["random"], questions=2000, **settings))
    (note,) = json.loads((tmp_path / "b/benchmark.json").read_text())["notes"]
    made = len(lines(tmp_path / "b/samples.jsonl"))
    assert note.startswith(f"It has only {made} of the 2,000 questions asked for, as {cause}")
