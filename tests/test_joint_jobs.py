"""A served model loads once per shard and round, and benchmarks still rerun one by one."""

import re
from collections import Counter

import pytest
from support import stand_in_vllm
from support.project import Project, lines
from support.server import ScriptedServer

from vlb.config.bootstrap import Bootstrap
from vlb.operators.core.tasks import Kit
from vlb.workflow.job import Job, Spec
from vlb.workflow.roster import Member, Roster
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

    def written_for(self, benchmark):
        """When each of its files was written."""
        files = (path for path in self.results.rglob("*") if path.is_file())
        return {p: p.stat().st_mtime_ns for p in files if {benchmark} & {p.stem, *p.parts}}

    def due(self):
        """The count of a dry run's jobs by rule."""
        table = self.run("predictions", "--dry-run").partition("total")[0]
        return {rule: int(n) for rule, n in re.findall(r"^(\S+) +(\d+)$", table, re.MULTILINE)}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    with ScriptedServer() as server:
        study = Served(tmp_path_factory.mktemp("joint"), server)
        study.run("predictions")
        study.first_loads = study.take_loads()
        yield study


def test_each_model_loads_once_for_two_benchmarks(study):
    assert study.first_loads == {"referee": 1, "pupil": 1}
    for name in study.config["benchmarks"]:
        statuses = [sample["variant"]["status"] for sample in study.variants("V3", benchmark=name)]
        assert statuses == ["accepted"] * 12
        replies = lines(study.results / f"predictions/pupil/{name}.jsonl")[:12]
        samples = lines(study.results / f"benchmarks/{name}/samples.jsonl")
        assert [[r["reply"].lower().strip(".")] for r in replies] == [s["answers"] for s in samples]


def test_a_new_benchmark_and_a_new_prompt_share_a_load_and_leave_the_third_alone(study):
    benchmarks, before = study.config["benchmarks"], study.written_for("toy")
    calls_before = len((study.folder / "calls.txt").read_text())
    benchmarks["twin"] = benchmarks["toy"] | {"prompt": {"template": "{question} Be brief."}}
    benchmarks["other"] |= {"prompt": {"template": "{question} Be sure."}}
    study.run("predictions")
    assert study.written_for("toy") == before
    # The twin's variants were judged before, so only the questions in a new prompt are asked.
    assert study.take_loads() == {"pupil": 1}
    assert len((study.folder / "calls.txt").read_text()) - calls_before == 2 * 24


def test_a_new_recipe_and_a_new_model_rerun_nothing_else(study, monkeypatch):
    benchmarks, models = study.config["benchmarks"], study.config["models"]
    monkeypatch.setitem(benchmarks, "toy", benchmarks["toy"] | {"variants": ["V3", "L4"]})
    monkeypatch.setitem(models, "novice", models["pupil"])
    monkeypatch.setitem(study.config, "evaluate", ["pupil", "novice"])
    for_toy = {"survey": 1, "plan": 1, "generate": 2, "select_toy": 1}
    for_toy |= {"judge": 2, "copy_judge": 2, "infer_pupil": 1, "copy_infer_pupil": 1}
    for_novice = {"infer_novice": 1, "copy_infer_novice": len(benchmarks)}
    assert study.due() == for_toy | for_novice | {"collect": 1 + len(benchmarks), "predictions": 1}


def test_what_no_spec_foretells_reruns_one_benchmark_s_own_job(study):
    (study.results / "predictions/pupil/toy.jsonl").unlink()
    (study.results / "work/toy/1of1/predictions/pupil.jsonl").unlink()
    before = study.written_for("other")
    assert "benchmark=toy" in study.run("predictions").partition("rule infer_pupil")[2]
    assert study.written_for("other") == before
    assert study.take_loads() == {}
    assert len(lines(study.results / "predictions/pupil/toy.jsonl")) == 24


@pytest.mark.parametrize(("backend", "editors"), [("powerpaint", 1), ("composite", 2)])
def test_benchmarks_share_an_editor_unless_it_pastes_their_own_cut_outs(
    backend, editors, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    settings, used = Bootstrap(editor=backend), []

    def stage(job):
        used.append(variants._editor(job, None, settings.editor, Kit(settings, job.workspace)))

    members = [Member(benchmark=name, spec="", lineage="") for name in ("one", "two")]
    jobs = [Job(Spec(fingerprints={}, cache="cache"), {}) for _ in members]
    Roster(members=members, outputs=[], receipt="{benchmark}").run(stage, jobs)
    assert len(set(map(id, used))) == editors
