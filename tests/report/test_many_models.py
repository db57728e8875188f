"""What the report, the gate and the review do with ranks, checkpoints and doubted labels."""

import pytest
import yaml
from support.project import rows
from support.reporting import Scripted, answer, number_of, ramp, reported, workspace_in, yes_or_no
from typer.testing import CliRunner

from vlb.cli import app
from vlb.cli.console import running
from vlb.report import figures


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Each model gets the first so many of 300 questions right. Commands then use its results."""
    monkeypatch.setattr(figures, "series", lambda *_: None)
    monkeypatch.setattr(figures, "leaderboard", lambda _: None)
    monkeypatch.setattr(running, "run_snakemake", lambda *_: (0, tmp_path))
    monkeypatch.chdir(tmp_path)
    samples = yes_or_no(300, ramp(workspace_in(tmp_path), (9, 9, 9), shape=(8, 8)))

    def run(right, steps=(), failing=None, **keys):
        def reply(model, one):
            if model == failing and number_of(one) >= 270:
                return OSError("down")
            return answer(one, number_of(one) < right[model])

        models = {m: {"series": "run", "step": steps[m]} if m in steps else {} for m in right}
        config = {
            "benchmarks": {"b": {"build": "pope", "dataset": "demo"}},
            "models": {m: {"backend": "openai", "model": m, **own} for m, own in models.items()},
        }
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(config | keys))
        return reported(tmp_path, {"b": Scripted("generic", samples)}, reply, models, **keys)

    return run


def summary(results):
    return " ".join((results / "summary.txt").read_text().split())


def vlb(*arguments):
    return CliRunner().invoke(app, arguments)


def test_the_leaderboard_has_ranges_in_place_of_pairs_and_the_finding_agrees(study):
    results = study({"c": 268, "a": 270, "d": 200, "b": 269, "down": 300}, failing="down")
    table = rows(results / "tables/b-leaderboard.csv")
    assert [(row["model"], row["rank"], row["rank low"], row["rank high"]) for row in table] == [
        ("a", "1", "1", "3"),
        ("b", "2", "1", "3"),
        ("c", "3", "1", "3"),
        ("d", "4", "4", "4"),
        ("down (not ranked)", "", "", ""),
    ]
    assert "b and c could be first too." in summary(results)
    assert not (results / "tables/b-models.csv").exists()
    assert len(rows(results / "comparisons.csv")) == 10


def test_a_lead_is_tested_although_only_the_baseline_is_compared(study):
    said = summary(study({"old": 200, "a": 290, "b": 250}, baseline="old"))
    assert "Its lead over b, which has 83.3% (78.7 to 87.1), is beyond noise." in said
    assert "could be first" not in said


@pytest.mark.parametrize("keys", [{"baseline": "base"}, {}])
def test_a_fall_from_the_best_checkpoint_fails_the_gate(study, keys):
    results = study({"base": 170, "early": 230, "late": 198}, {"early": 1, "late": 2}, **keys)
    done = vlb("run", "--fail-if-worse")
    assert done.exit_code == 3
    assert "late's accuracy is 66.0 against early's 76.7" in done.output
    assert (
        "Needs attention - b: late, the latest checkpoint of run, is worse than the best earlier "
        "one, early, by 10.7 points" in summary(results)
    )


def test_only_the_latest_checkpoint_is_gated(study):
    right, steps = {"base": 220, "a": 240, "dip": 180, "c": 239}, {"a": 1, "dip": 2, "c": 3}
    results = study(right, steps, baseline="base")
    assert vlb("run", "--fail-if-worse").exit_code == 0
    assert float(rows(results / "checkpoints.csv", model="dip")[0]["p_adjusted"]) < 0.001


def test_a_best_checkpoint_that_lacks_answers_lets_nothing_pass(study):
    study({"a": 170, "best": 230, "c": 198}, {"a": 1, "best": 2, "c": 3}, failing="best")
    assert "cannot judge c against best" in str(vlb("run", "--fail-if-worse").exception)


def test_doubted_labels_are_listed_and_can_be_reviewed_first(study, tmp_path):
    results = study({"a": 298, "b": 298, "c": 298})
    assert [row["sample"] for row in rows(results / "tables/b-doubted-labels.csv")] == [
        "298",
        "299",
    ]
    for option, count in ((["--doubted"], 2), ([], 0)):
        assert vlb("review", "--task", "labels", "--size", "2", *option).exit_code == 0
        page = (tmp_path / "review.html").read_text()
        assert sum(f"kite {n} " in page for n in (298, 299)) == count
    assert "needs --task labels" in str(vlb("review", "--doubted").exception)
    assert "a 'series' with two steps" in str(vlb("run", "--fail-if-worse").exception)
