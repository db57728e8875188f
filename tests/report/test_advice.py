"""What a run says when replies go wrong, and that following it mends the score."""

import re
import subprocess
import sys

import pytest
from support.project import lines, metrics, rows, write_lines
from support.server import completion, looks_at_shapes, rejection

from vlb import api
from vlb.report.results import Results
from vlb.report.score_tables import every_metric, leaderboard
from vlb.store.benchmark import Benchmark


def summary(project):
    return " ".join((project.results / "summary.txt").read_text().split())


@pytest.mark.slow
def test_a_model_that_is_cut_off_is_not_ranked_and_failed_samples_can_be_asked_again(project):
    def script(call):
        if call.is_verdict:
            return "It is a picture."
        if call.body["model"] == "thinker":
            return completion("<think>Let me look", "length")
        return rejection("too many images") if refused(call) else looks_at_shapes(call)

    def refused(call):
        return bool(call.pixels) and asked.setdefault("first", call.body) == call.body

    asked = {}
    project.server.script = script
    project.config["models"]["thinker"] = project.server.settings(model="thinker")
    project.config |= {"variants": ["V3"], "bootstrap": {"judge": "seer", "attempts": 1}}
    project.run()
    said = summary(project)
    assert "thinker is not ranked: 100.0% of its replies are cut off." in said
    assert "Raise `models.thinker.max_tokens`." in said
    assert "ranks first" not in said
    assert "No verdict of the judge could be read on 'toy'" in said
    board = rows(project.results / "tables/toy-leaderboard.csv")
    assert [row["model"] for row in board] == ["seer (not ranked)", "thinker (not ranked)"]
    assert re.search(r"seer is not ranked, as \d+ of its \d+ answers are missing", said)
    predictions = lines(project.results / "predictions/seer/toy.jsonl")
    (failed,) = {p["id"] for p in predictions if p["status"] == "error"}
    assert re.search(f"failed, for {failed}[.] .* too many images", said)

    asked["first"] = None
    command = re.search(r"^ +(vlb run .*)$", (project.results / "summary.txt").read_text(), re.M)
    subprocess.run([sys.executable, "-m", *command[1].split()], cwd=project.folder, check=True)
    scores = metrics(project.results / "metrics.csv", model="seer", variant="original")
    assert scores["all", "accuracy"] == 1
    assert "failed, for" not in summary(project)


def test_a_figure_over_other_samples_has_an_n_of_its_own(tmp_path):
    table = [
        {"question": "Is there a cat in the image?", "answer": "yes"},
        {"question": "How many bars?", "answer": "4"},
        {"question": "How many dots?", "answer": "12"},
    ]
    api.build(tmp_path / "b", format="jsonl", path=str(write_lines(tmp_path / "t.jsonl", table)))
    scores = api.score(tmp_path / "b", {"1": "Yes", "2": "four", "3": "11"})
    results = Results("b", Benchmark(tmp_path / "b").info(), [], scores, [], [], [], 3, None)
    for shown in (leaderboard(results), every_metric(results)):
        line = shown.cells.iloc[0]
        assert (line["accuracy"].text, line["n"].value, line["n of F1"].value) == ("66.7", 3, 1)
