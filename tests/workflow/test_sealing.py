"""Sealed releases, from the draw to the verdict. The study also runs the other leak tests."""

import re
import shutil
import zipfile
from contextlib import chdir

import numpy as np
import pytest
from PIL import Image
from support.project import Project, lines, rows, vlb, write_lines
from support.samples import sample
from support.server import ScriptedServer

from vlb.config.loading import load_config
from vlb.errors import VlbError
from vlb.workflow.sealing import draw_halves

IMAGES = 48


def test_the_key_decides_fairly_and_linked_samples_stay_together():
    samples = [sample(name=str(n), sha=f"{n:064x}") for n in range(6)] + [
        sample(name="copy", sha=f"{0:064x}"),
        sample(name="turn", sha=f"{9:064x}", previous="1"),
    ]
    draws = [draw_halves(samples, bytes([key])).public_clusters for key in range(200)]
    assert all(
        ("0" in shown, "1" in shown) == ("copy" in shown, "turn" in shown) for shown in draws
    )
    assert all(70 < sum(each.id in shown for shown in draws) < 130 for each in samples)
    assert draw_halves(samples, bytes([0])).public_clusters == draws[0]


def write_questions(folder):
    random, questions = np.random.default_rng(0), []
    for number in range(IMAGES):
        pixels = random.integers(0, 255, (40, 40, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(folder / f"secret{number}x.png")
        options = ["".join(random.choice([*"bcdfgklmp"], 6)) for _ in range(3)]
        questions.append(
            {
                "question": f"Which is word {number}?",
                "options": options,
                "answer": "ABC"[number % 3],
            }
            | {"image": f"secret{number}x.png"}
        )
    write_lines(folder / "questions.jsonl", questions)
    return questions


@pytest.fixture(scope="module")
def author(tmp_path_factory):
    with ScriptedServer() as server:
        project = Project(tmp_path_factory.mktemp("author"), server)
        project.questions = write_questions(project.folder)
        project.config["benchmarks"] = {"quiz": {"format": "jsonl", "path": "questions.jsonl"}}
        project.config["variants"] = ["reframe", "beside"]
        project.run("variants")
        with chdir(project.folder):
            project.said = vlb("freeze", "quiz", "--out", "public.zip", "--seal", "private.zip")
        yield project


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def numbers_in(bundle):
    return {int(n) for n in re.findall(rb"Which is word (\d+)", b"".join(bundle.values()))}


def test_the_public_half_holds_nothing_of_the_private_one(author):
    public, private = (contents(author.folder / f"{half}.zip") for half in ("public", "private"))
    assert sorted([*numbers_in(public), *numbers_in(private)]) == list(range(IMAGES))
    assert len(numbers_in(public)) == IMAGES // 2
    key = re.search(rb'"key": "(\w+)"', private["bundle.json"])[1]
    pictures = [name[7:71].encode() for name in private if name.startswith("images/")]
    names = [f"secret{number}x".encode() for number in numbers_in(private)]
    published = (author.folder / "public.zip").read_bytes()
    assert len(pictures) == IMAGES
    assert not [secret for secret in (key, b'"seal"', *pictures, *names) if secret in published]
    assert "Both halves leave out beside" in author.said
    assert "variants/reframe/seed0/samples.jsonl" in public


def test_a_draw_is_never_overwritten(author):
    with chdir(author.folder), pytest.raises(VlbError, match="only record of its draw"):
        vlb("freeze", "quiz", "--out", "again.zip", "--seal", "private.zip")
    assert not (author.folder / "again.zip").exists()
    for sealing in ([], ["--seal", "other.zip"]):
        with chdir(author.folder), pytest.raises(VlbError, match="only record of its draw"):
            vlb("freeze", "quiz", "--out", "private.zip", *sealing)


def test_variants_of_other_samples_are_not_frozen(author, tmp_path):
    shutil.copytree(author.folder, tmp_path / "copy")
    originals = tmp_path / "copy/results/benchmarks/quiz/samples.jsonl"
    originals.write_text(originals.read_text().splitlines(keepends=True)[0])
    with chdir(tmp_path / "copy"), pytest.raises(VlbError, match="is of other samples"):
        vlb("freeze", "quiz", "--out", "stale.zip")


def test_a_private_half_fits_only_its_own_release(author, tmp_path):
    with chdir(author.folder):
        vlb("freeze", "quiz", "--out", tmp_path / "public.zip", "--seal", tmp_path / "other.zip")
    shutil.copy(author.folder / "private.zip", tmp_path)
    lab = Project(tmp_path, author.server)
    lab.config["benchmarks"] = {half: {"frozen": f"{half}.zip"} for half in ("public", "private")}
    lab.config["leak_tests"] = {"public": "private"}
    with pytest.raises(VlbError, match="the private half of another release"):
        load_config(lab.save())


@pytest.mark.slow
def test_a_model_that_learnt_the_public_half_gets_one_verdict_from_both_tests(author, tmp_path):
    learnt = numbers_in(contents(author.folder / "public.zip"))

    def script(call):
        number = int(re.search(r"word (\d+)", call.text)[1])
        question = author.questions[number]
        if call.body["model"] == "memoriser" and number in learnt:
            return question["answer"]
        right = question["options"][number % 3]
        is_known = call.body["model"] == "honest" or number % 4 == 0
        return re.search(rf"(\w)\. {right}", call.text)[1] if is_known else "I do not know."

    author.server.script = script
    lab = Project(tmp_path, author.server)
    lab.config = {
        "benchmarks": {
            h: {"frozen": str(author.folder / f"{h}.zip")} for h in ("public", "private")
        },
        "models": {name: author.server.settings(model=name) for name in ("memoriser", "honest")},
        "leak_tests": {"public": "private"},
    }
    lab.run()
    leaks = rows(lab.results / "leaks.csv")
    assert [(row["model"], row["verdict"]) for row in leaks] == [
        ("memoriser", "evidence of leakage"),
        ("memoriser", "suspicious"),
        ("honest", "no evidence"),
        ("honest", "no evidence"),
    ]
    sealed, order = rows(lab.results / "leaks.csv", model="memoriser")
    assert (sealed["test"], order["test"]) == ("sealed", "option order")
    assert max(float(sealed["p"]), float(order["p"])) < 0.01
    known = np.mean([number % 4 == 0 for number in range(IMAGES) if number not in learnt])
    assert float(sealed["leak_free"]) == pytest.approx(known)
    assert {row["variant"] for row in rows(lab.results / "metrics.csv")} == {"original", "reframe"}
    predictions = lines(lab.results / "predictions/honest/public.jsonl")
    assert sum(each["variant"] == "leak:rotated" for each in predictions) == 3 * len(learnt)
    assert (
        "only chance decided which questions were published"
        in (lab.results / "report.html").read_text()
    )
    with chdir(lab.folder):
        counts = re.findall(r"model calls +honest +(\d+)", vlb("estimate", "config.yaml"))
    asked = [call for call in author.server.calls if call.body["model"] == "honest"]
    assert sum(map(int, counts)) == len(asked)
