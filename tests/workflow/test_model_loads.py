"""A served model loads once per shard and round, for all benchmarks."""

import re
from collections import Counter

import pytest
from support import stand_in_vllm
from support.project import Project, lines

from vlb.config.bootstrap import Bootstrap
from vlb.operators.core.tasks import Context
from vlb.workflow.job import Job, Spec
from vlb.workflow.stages import variants


class Served(Project):
    """Two benchmarks, with a judge and a tested model that the stand-in for vLLM serves."""

    def __init__(self, folder, server):
        super().__init__(folder, server)
        command = stand_in_vllm.install(folder)
        for name in ("referee", "pupil"):
            (folder / name).mkdir()
            (folder / name / "config.json").write_text(f'"{name}"')
        toy = self.config["benchmarks"]["toy"] | {"limit": 2}
        self.config = {
            "benchmarks": {"toy": toy, "other": toy | {"seed": 1, "splits": ["random"]}},
            "variants": ["V3"],
            "models": {
                name: {"backend": "vllm", "model": name, "command": command, "args": ["scripted"]}
                for name in ("referee", "pupil")
            },
            "evaluate": ["pupil"],
            "bootstrap": {"judge": "referee"},
        }

    def take_loads(self):
        starts = self.folder / "starts.jsonl"
        served = [start["arguments"][1] for start in lines(starts)]
        starts.write_text("")
        return Counter(path.rpartition("/")[2] for path in served)

    def due(self):
        """The count of a dry run's jobs by rule."""
        table = self.run("predictions", "--dry-run").partition("total")[0]
        return {rule: int(n) for rule, n in re.findall(r"^(\S+) +(\d+)$", table, re.MULTILINE)}


@pytest.fixture
def study(tmp_path, server):
    study = Served(tmp_path, server)
    study.run("predictions")
    return study


@pytest.mark.slow
def test_each_model_loads_once_and_only_for_what_is_new(study):
    assert study.take_loads() == {"referee": 1, "pupil": 1}
    for name in study.config["benchmarks"]:
        statuses = [sample["variant"]["status"] for sample in study.variants("V3", benchmark=name)]
        assert statuses == ["accepted"] * 12
        replies = lines(study.results / f"predictions/pupil/{name}.jsonl")[:12]
        samples = lines(study.results / f"benchmarks/{name}/samples.jsonl")
        assert [[r["reply"].lower().strip(".")] for r in replies] == [s["answers"] for s in samples]

    benchmarks, calls = study.config["benchmarks"], study.folder / "calls.txt"
    before = calls.read_text()
    benchmarks["twin"] = benchmarks["toy"]
    study.run("predictions")
    assert (study.take_loads(), calls.read_text()) == ({}, before)

    benchmarks["twin"] = benchmarks["toy"] | {"prompt": {"template": "{question} Be brief."}}
    benchmarks["other"] |= {"prompt": {"template": "{question} Be sure."}}
    assert study.due() == {"infer_pupil": 1, "collect": 3, "predictions": 1}
    study.run("predictions")
    assert study.take_loads() == {"pupil": 1}
    assert len(calls.read_text()) - len(before) == 2 * 24

    study.config["models"]["novice"] = study.config["models"]["pupil"]
    study.config["evaluate"] = ["pupil", "novice"]
    assert study.due() == {"infer_novice": 1, "collect": 3, "predictions": 1}


@pytest.mark.parametrize(("backend", "editors"), [("powerpaint", 1), ("composite", 2)])
def test_benchmarks_share_an_editor_unless_it_pastes_their_own_cut_outs(
    backend, editors, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    settings, loaded = Bootstrap(editor=backend), {}
    jobs = [Job(Spec(fingerprints={}, cache="cache"), {}, loaded=loaded) for _ in range(2)]
    used = [
        variants._editor(job, None, settings.editor, Context(settings, job.workspace))
        for job in jobs
    ]
    assert len(set(map(id, used))) == editors
