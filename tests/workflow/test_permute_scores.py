"""The scores of permute, alone and with another operator, through the real workflow."""

import numpy as np
import pytest
from PIL import Image
from support.project import Project, rows
from support.server import ScriptedServer

CHOICES, QUESTIONS = 18, 24


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The model has learnt that every choice is B, and every other answer yes."""
    with ScriptedServer() as server:
        project = Project(tmp_path_factory.mktemp("permute"), server)
        server.script = lambda call: "B" if "Teal" in call.text else "Yes"
        table = ["image,question,A,B,C,answer"]
        for n in range(QUESTIONS):
            pixels = np.random.default_rng(n).integers(0, 255, (48, 64, 3), dtype=np.uint8)
            Image.fromarray(pixels).save(project.folder / f"{n}.png")
            asked = "What colour is the van?,Red,Teal,Ochre,B"
            table.append(f"{n}.png,{asked if n < CHOICES else 'Is there a van?,,,,yes'}")
        (project.folder / "quiz.csv").write_text("\n".join(table))
        quiz = {"format": "csv", "path": "quiz.csv"}
        project.config = {
            "benchmarks": {
                "alone": quiz | {"variants": ["permute"]},
                "joined": quiz | {"variants": ["beside+reframe+printed", "permute+beside"]},
            },
            "models": {"crammer": server.settings()},
        }
        project.run()
        yield project


@pytest.mark.parametrize(
    ("benchmark", "recipe", "stored"),
    [("alone", "permute", CHOICES), ("joined", "permute+beside", QUESTIONS)],
)
def test_it_is_scored_on_all_questions_and_on_those_that_it_changed(
    study, benchmark, recipe, stored
):
    assert len(study.variants(recipe, benchmark=benchmark)) == stored
    own = {"benchmark": benchmark, "variant": recipe}
    scores = rows(study.results / "metrics.csv", **own, subset="all", metric="accuracy")
    found = {row["scope"]: (float(row["value"]), int(row["n"])) for row in scores}
    assert found == {"all": (0.25, QUESTIONS), "accepted": (0, CHOICES)}


def test_it_stands_in_the_opening_table_with_the_share_that_it_changed(study):
    (row,) = rows(study.results / "tables/overview.csv", benchmark="alone")
    assert (row["score"], row["same questions, changed form"]) == ("100", "25")
    summary = " ".join((study.results / "summary.txt").read_text().split())
    assert "permute (options reordered) on alone (75% of questions changed)" in summary
    assert "a leak may inflate this score" in summary


def test_the_opening_table_prefers_it_to_a_harder_recipe_that_changed_more(study):
    note = " ".join((study.results / "tables/overview.md").read_text().split())
    assert "permute+beside (options reordered, put beside other pictures) on joined (75% of" in note
