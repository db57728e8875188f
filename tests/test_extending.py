"""Plug-ins, the Python interface, and the workflow as a Snakemake module."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from PIL import Image
from support.project import lines, metrics, rows
from support.samples import config_of

from vlb import api
from vlb.store.images import ImageStore

PLUGIN = Path(__file__).with_name("example_plugin")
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
    groups = tomllib.loads((PLUGIN / "pyproject.toml").read_text())["project"]["entry-points"]
    record = tmp_path / "site/vlb_example-1.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: vlb-example\nVersion: 1.0\n")
    sections = (
        f"[{group}]\n" + "".join(f"{k} = {v}\n" for k, v in own.items())
        for group, own in groups.items()
    )
    (record / "entry_points.txt").write_text("".join(sections))
    monkeypatch.setenv("PYTHONPATH", f"{record.parent}{os.pathsep}{PLUGIN}", prepend=os.pathsep)


@pytest.mark.usefixtures("plugin")
def test_another_package_adds_a_reader_operators_an_editor_and_a_back_end(project):
    (project.shapes.images / "q.txt").write_text("0000.png|Is there a dog in the image?|yes\n")
    project.config = {
        "benchmarks": {
            "toy": {
                "format": "pipes",
                "path": "shapes/images/q.txt",
                "instances": "shapes/instances.json",
            }
        },
        "variants": ["dim", "polite", "V3"],
        "models": {
            "meter": {"backend": "plugin", "plugin": "light_meter", "options": {"threshold": 80}}
        },
        "bootstrap": {"editor": {"backend": "plugin", "plugin": "fill", "options": {"grey": 201}}},
    }
    project.run()
    scores = [
        metrics(project.results / "metrics.csv", variant=v)["all", "accuracy"]
        for v in ("original", "dim", "polite")
    ]
    assert scores == [1, 0, 1]
    assert project.variants("polite")[0]["parts"][1]["text"].startswith("Excuse me. Is there")
    outpainted = ImageStore(project.results / "images").pixels(
        project.variants("V3")[0]["parts"][0]["sha256"]
    )
    assert outpainted[0, 0].tolist() == [201] * 3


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
    del replies[first.id]
    with pytest.raises(api.VlbError, match=r"^replies: 1 missing id: .* Use partial=True"):
        api.score(tmp_path / "b", replies)
    assert api.score(tmp_path / "b", replies, partial=True)[0].n == 11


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
