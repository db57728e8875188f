"""Plug-ins, the Python interface, and the workflow as a Snakemake module."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image
from support.project import lines, metrics, rows
from support.release import install_plugin
from support.samples import config_of

from vlb import api, plugins
from vlb.models.plugin import PluginPainter
from vlb.store.images import ImageStore

PLUGIN = Path(__file__).parents[1] / "example_plugin"
HOST = """
from vlb.api import snakefile

module bench:
    snakefile: snakefile()
    config: config["vlb"]
    {more}

use rule * from bench as vlb_*

rule mine:
    default_target: True
    input: "results/metrics.csv"
    output: "copy.csv"
    shell: "cp {{input}} {{output}}"
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """Installed for the commands that the test starts."""
    paths = install_plugin(tmp_path / "site", PLUGIN)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(paths), prepend=os.pathsep)


@pytest.mark.usefixtures("plugin")
@pytest.mark.slow
def test_another_package_adds_one_of_everything(project):
    (project.shapes.images / "q.txt").write_text("0000.png|How many objects?|4\n")
    (project.folder / "palette").mkdir()
    (project.folder / "palette/grey.txt").write_text("200")
    counts = {"near": "5", "exact": "4", "far": "9"}
    project.server.script = lambda call: counts[call.body["model"]]
    shapes = {"instances": "shapes/instances.json", "images": "shapes/images"}
    project.config = {
        "benchmarks": {
            "toy": {"build": "census", **shapes, "variants": ["stripe"]},
            "read": {"format": "pipes", "path": "shapes/images/q.txt", "protocol": "census"},
            "pope": project.config["benchmarks"]["toy"] | {"variants": ["V3"], "limit": 4},
        },
        "models": {name: project.server.settings(model=name) for name in counts},
        "bootstrap": {
            "editor": {"backend": "plugin", "plugin": "fill", "weights": {"palette": "palette"}}
        },
    }
    output = " ".join(project.run().split())
    assert "exact ranks first: its objects miscounted is 0.00" in output
    ranking = rows(project.results / "tables/toy-leaderboard.csv")
    assert [(r["model"], r["objects miscounted"]) for r in ranking] == [
        ("exact", "0"),
        ("near", "1"),
        ("far", "5"),
    ]
    assert (
        metrics(project.results / "metrics.csv", benchmark="read", model="far")["all", "miscount"]
        == 5
    )

    attempts = project.variants("stripe", name="attempts")
    assert any("the stripe crosses" in a["checks"][0].get("reason", "") for a in attempts)
    store = ImageStore(project.results / "images")
    striped = [s for s in project.variants("stripe") if s["variant"]["status"] == "accepted"]
    for sample in striped:
        pixels = store.pixels(sample["parts"][0]["sha256"])
        assert not pixels[sample["variant"]["steps"][0]["top"]].any()
        assert (pixels[..., 0] == 250).sum() == 4 * 400
    assert striped
    assert "a stripe blacked out" in (project.results / "report.html").read_text()

    # The editor got its pinned folder, and four jobs at once.
    outpainted = project.variants("V3", benchmark="pope")[0]["parts"][0]["sha256"]
    assert store.pixels(outpainted)[0, 0].tolist() == [204] * 3
    assert list((project.folder / "resources/models").glob("palette-*.json"))


def test_a_plug_in_that_is_not_installed_is_named():
    with pytest.raises(api.VlbError, match=r"no installed package adds 'x' to vlb\.backends"):
        config_of(models={"m": {"backend": "plugin", "plugin": "x"}})


def test_the_python_interface_builds_prompts_and_scores(shapes, tmp_path):
    api.build(tmp_path / "b", **shapes.settings(splits=["random"], limit=2))
    first, (picture, text) = next(api.prompts(tmp_path / "b", template="{question} Say!"))
    assert (isinstance(picture, Image.Image), text) == (True, f"{first.text} Say!")
    replies = {own.id: "yes" for own in api.samples(str(tmp_path / "b"))}
    scores = {
        row.metric: row.value for row in api.score(tmp_path / "b", replies) if row.subset == "all"
    }
    assert (scores["accuracy"], scores["recall"]) == (0.5, 1)
    with pytest.raises(api.VlbError, match="'parser' is not stored"):
        api.build(tmp_path / "c", **shapes.settings(parser="official"))
    with pytest.raises(api.VlbError, match="no replies"):
        api.score(tmp_path / "b", {})
    del replies[first.id]
    with pytest.raises(api.VlbError, match=r"^replies: 1 missing id: .* Use partial=True"):
        api.score(tmp_path / "b", replies)
    assert api.score(tmp_path / "b", replies, partial=True)[0].n == 11


@pytest.mark.slow
def test_the_workflow_is_a_snakemake_module(project):
    def run(more=""):
        (project.folder / "Snakefile").write_text(HOST.format(more=more))
        command = [
            sys.executable,
            "-m",
            "snakemake",
            "--cores",
            "2",
            "--configfile",
            project.save(),
        ]
        return subprocess.run(command, cwd=project.folder, capture_output=True, text=True).stderr

    project.config = {"vlb": project.config | {"variants": ["L4"]}}
    assert "does not support a module's 'prefix'" in run('prefix: "sub"')
    assert "rule vlb_infer_seer" in run()
    assert rows(project.folder / "copy.csv", variant="L4", metric="f1")[0]["value"] == "1"
    assert len(lines(project.results / "predictions/seer/toy.jsonl")) == 36


def test_help_loads_no_heavy_library():
    check = (
        "import sys, vlb.cli; print(sorted({'numpy', 'pydantic', 'snakemake'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "[]\n"


def test_an_editor_s_own_identity_is_part_of_its_cache_key(monkeypatch):
    class Copier(api.Editor):
        def identity(self, job):
            return job.cutout

    monkeypatch.setattr(plugins, "load", lambda *_: Copier)
    monkeypatch.setattr(plugins, "version", lambda *_: "1")
    painter = PluginPainter(SimpleNamespace(plugin="copier", weights={}, options={}), hub=None)
    first, second = (painter.identity(SimpleNamespace(cutout=name)) for name in "ab")
    assert first != second
