"""The real Snakefile against a scripted server."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from support.project import ROOT, Project, lines, metrics, rows, vlb, write_lines
from support.server import Raw, ScriptedServer, looks_at_shapes

from vlb import api
from vlb.errors import VlbError
from vlb.store.files import write_records
from vlb.store.hub import Checkpoint, Pin
from vlb.store.images import ImageStore

MARKUP = "<script>alert(1)</script>"
STUDY = {
    "variants": ["V1", "L4", "V1+V3+L4"],
    "seeds": [0, 1],
    "bootstrap": {"judge": {"model": "seer"}},
}


def script(call):
    return f"Yes {MARKUP}" if call.body["model"] == "yes-man" else looks_at_shapes(call)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with ScriptedServer(script) as server:
        project = Project(tmp_path_factory.mktemp("a folder's name"), server)
        project.config |= STUDY
        project.config["models"]["nodder"] = server.settings(model="yes-man", series="run", step=0)
        project.output = project.run()
        project.calls = server.take()
        yield project


def test_scores_are_those_of_the_scripted_models(finished):
    for variant in ("original", "V1", "L4", "V1+V3+L4"):
        seer, nodder = (
            metrics(finished.results / "metrics.csv", model=m, variant=variant, scope="all", n="18")
            for m in ("seer", "nodder")
        )
        assert seer["adversarial", "f1"] == 1
        assert [
            nodder["all", m] for m in ("accuracy", "recall", "yes_ratio", "f1")
        ] == pytest.approx([0.5, 1, 1, 2 / 3])
    assert (
        (finished.results / "metrics.csv")
        .read_text()
        .startswith(
            "model,benchmark,variant,scope,subset,metric,value,ci_low,ci_high,sd,n,missing,series,step\n"
        )
    )


def test_the_table_of_answers_gives_every_accuracy(finished):
    table = api.answers(finished.folder)
    assert len(table) == 2 * 18 * (1 + 3 * 2)
    assert set(table[table.model == "nodder"].reply) == {f"Yes {MARKUP}"}
    assert table.equals(api.answers(finished.results))
    assert "answers.parquet" in finished.artifacts()
    accuracy = table.groupby(["model", "variant"]).credit.mean().to_dict()
    stored = rows(finished.results / "metrics.csv", metric="accuracy", scope="all", subset="all")
    assert accuracy == {(row["model"], row["variant"]): float(row["value"]) for row in stored}
    assert {(row["model"], row["series"], row["step"]) for row in stored} == {
        ("seer", "", ""),
        ("nodder", "run", "0"),
    }


def test_the_pandas_lines_of_the_page_on_answers_run(finished, monkeypatch):
    monkeypatch.chdir(finished.folder)
    blocks = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/how-to/answers.md").read_text(), re.DOTALL
    )
    names = {}
    exec(blocks[0], names)
    assert names["accuracy"].loc["toy"].to_dict() == {"nodder": 0.5, "seer": 1}
    assert (len(names["wrong"]), set(names["wrong"].reference)) == (9, {"no"})
    assert len(names["disputed"]) == 9


def test_nothing_is_asked_twice_and_seeds_differ(finished):
    assert Counter(json.dumps(call.body) for call in finished.calls).most_common(1)[0][1] == 1
    for first, second in zip(finished.variants("V1", 0), finished.variants("V1", 1), strict=True):
        assert first["parts"][0]["sha256"] != second["parts"][0]["sha256"]


def test_the_run_ends_with_the_table_the_caveats_and_the_report(finished):
    assert "warning: The judge 'seer' is also under test" in finished.output
    assert "There are very few images" in finished.output
    assert f"Report: {finished.results / 'report.html'}" in finished.output
    assert "same questions, changed form" in finished.output


def test_a_reply_s_markup_reaches_the_page_as_text(finished):
    page = (finished.results / "report.html").read_text()
    assert "alert(1)" in page
    assert MARKUP not in page


def test_the_manifest_has_the_prompts(finished):
    prompts = json.loads((finished.results / "manifest.json").read_text())["prompts"]
    assert (
        prompts["toy"]["yes_no"]["template"]
        == "{hint}\n{question} Please answer YES or NO without an explanation."
    )


def test_snakemake_s_own_report_holds_ours(finished, tmp_path):
    finished.run("--report", tmp_path / "all.zip")
    names = {name.rpartition("/")[2] for name in zipfile.ZipFile(tmp_path / "all.zip").namelist()}
    assert {"toy-changes-figure.svg", "toy-changes.csv", "overview.csv", "report.html"} <= names


def test_a_second_run_does_nothing(finished):
    assert "Nothing to be done" in finished.run()


@pytest.mark.slow
def test_another_folder_and_shard_count_change_no_byte(finished, tmp_path):
    other = Project(tmp_path, finished.server)
    other.config = finished.config | {"shards": 2}
    other.run()
    assert other.artifacts() == finished.artifacts()


@pytest.mark.slow
def test_a_frozen_bundle_scores_the_same_with_no_cache_editor_or_judge(
    finished, tmp_path, monkeypatch
):
    monkeypatch.chdir(finished.folder)
    assert (
        vlb("freeze", "toy", "--out", tmp_path / "toy.zip").split()[-1]
        == vlb("freeze", "toy", "--out", tmp_path / "again.zip").split()[-1]
    )
    other = Project(tmp_path / "lab", finished.server)
    other.config = {
        "benchmarks": {"toy": {"frozen": "../toy.zip"}},
        "models": finished.config["models"],
    }
    finished.server.take()
    other.run()
    assert not any(call.is_verdict for call in finished.server.take())
    assert (other.results / "metrics.csv").read_bytes() == (
        finished.results / "metrics.csv"
    ).read_bytes()
    (tmp_path / "toy.zip").write_bytes(
        (tmp_path / "toy.zip").read_bytes().replace(b'["yes"]', b'["YES"]', 1)
    )
    assert "was changed after freezing" in other.run(fails=True)


def test_verify_notices_a_changed_file_and_a_lost_image(finished, tmp_path):
    copy = shutil.copytree(finished.results, tmp_path / "results")
    assert "files match" in vlb("verify", copy)
    (copy / "metrics.csv").write_text("better scores")
    ImageStore(copy / "images").find(finished.variants("V1")[0]["parts"][0]["sha256"]).unlink()
    with pytest.raises(VlbError, match=r"metrics\.csv has changed, the image \w+ is missing"):
        vlb("verify", copy)


def test_a_variant_s_folder_is_scored_and_exported_like_a_benchmark(finished, tmp_path):
    folder = finished.results / "variants/toy/V1/seed1"
    vlb(
        "score",
        folder,
        finished.results / "predictions/nodder/toy.jsonl",
        "--out",
        tmp_path / "m.csv",
    )
    assert (
        metrics(tmp_path / "m.csv", variant="V1", benchmark="toy", n="18")["all", "accuracy"] == 0.5
    )
    vlb("export", "parquet", folder, "--out", tmp_path / "hub")
    assert (
        "18 samples hold an edit of a photograph whose licence forbids"
        in (tmp_path / "hub/README.md").read_text()
    )


def test_the_estimate_counts_what_the_run_asked(finished, monkeypatch):
    monkeypatch.chdir(finished.folder)
    priced = finished.config["models"]["nodder"] | {"price": {"input": 0, "output": 1000}}
    monkeypatch.setitem(finished.config["models"], "nodder", priced)
    output = vlb("estimate", finished.save())
    fewest = {
        (row[1], row[3]): int(row[4])
        for row in map(str.split, output.splitlines())
        if row[2:3] == ["calls"]
    }
    assert fewest["judge", "seer"] == sum(call.is_verdict for call in finished.calls)
    assert (
        fewest["model", "nodder"]
        == sum(call.body["model"] == "yes-man" for call in finished.calls)
        == 126
    )
    assert "token limit: 2.02 to 2.02" in output
    assert "Jobs: 19" in output


@pytest.mark.slow
def test_a_judge_that_is_down_fails_and_one_that_says_no_gives_fallbacks_after_five(project):
    project.config |= {"variants": ["V3"], "bootstrap": {"judge": "seer"}}
    project.server.script = lambda _: Raw(503, {"error": "down"})
    assert "model 'seer': " in project.run(fails=True)
    assert not (project.folder / "cache/v1/replies").exists()
    assert not (project.results / "variants").exists()
    project.server.take()
    project.server.script = lambda call: "No." if call.is_verdict else looks_at_shapes(call)
    project.run()
    assert Counter(call.is_verdict for call in project.server.calls) == {True: 5 * 18, False: 18}
    for old, new in zip(
        lines(project.results / "benchmarks/toy/samples.jsonl"), project.variants("V3"), strict=True
    ):
        assert new == old | {
            "variant": {"recipe": "V3", "seed": 0, "attempt": 5, "status": "fallback", "steps": []}
        }
    assert not metrics(project.results / "metrics.csv", scope="accepted")


def test_a_wrong_config_stops_before_any_job(project):
    project.config["benchmarks"]["toy"]["limt"] = 2
    errors = [line for line in project.run(fails=True).splitlines() if "error" in line.lower()]
    assert errors == ["error: config.yaml: benchmarks.toy.limt: unknown key; did you mean 'limit'?"]
    assert not project.results.exists()


def test_an_unreadable_image_is_named_and_leaves_no_benchmark(project):
    project.config["benchmarks"]["toy"].pop("limit")
    (project.shapes.images / "0005.png").write_text("not a picture")
    assert "0005.png: not an image" in project.run(fails=True)
    assert not (project.results / "benchmarks/toy/samples.jsonl").exists()


@pytest.mark.slow
def test_one_broken_model_leaves_a_partial_report_that_names_it(project):
    project.config["models"]["broken"] = project.server.settings(model="broken")
    project.server.script = lambda call: Raw(404, {}) if call.body["model"] == "broken" else "No"
    assert "lack broken on toy. The target 'partial_report'" in project.run(fails=True)
    project.run("partial_report")
    assert "It lacks broken on toy." in (project.results / "partial/report.html").read_text()
    assert metrics(project.results / "partial/metrics.csv", model="seer")["all", "recall"] == 0
    assert set(api.answers(project.results / "partial").model) == {"seer"}


@pytest.mark.slow
def test_vlb_run_reports_on_the_rest_without_stale_predictions_or_a_second_try(project):
    def vlb_run(*arguments):
        command = [sys.executable, "-m", "vlb", "run", project.save(), "--", *arguments]
        return subprocess.run(command, cwd=project.folder, capture_output=True, text=True)

    project.config["models"]["changed"] = project.server.settings(model="sound")
    project.server.script = lambda call: Raw(404, {}) if call.body["model"] == "broken" else "No"
    assert vlb_run().stdout.count("Report: ") == 1
    again = vlb_run()
    assert again.stderr == "Nothing to do: the results are up to date.\n"
    assert again.stdout.count("Report: ") == 1
    assert vlb_run("predictions").stdout == ""

    project.config["models"]["changed"]["model"] = "broken"
    failed = vlb_run("--forcerun", "infer_changed")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert failed.stderr.endswith("lack changed on toy. See results/partial/report.html\n")
    assert "It lacks changed on toy." in (project.results / "partial/report.html").read_text()
    assert not metrics(project.results / "partial/metrics.csv", model="changed")
    last_log = max((project.folder / ".snakemake/log").glob("*.snakemake.log")).read_text()
    assert ("partial_report" in last_log, "infer_" in last_log) == (True, False)


def test_imports_labels_and_grading_reach_the_model_as_stored(project):
    Image.fromarray(np.full((40, 40), 100 * 257, np.uint16)).save(
        project.shapes.images / "deep.png"
    )
    write_lines(
        project.folder / "owl.jsonl",
        [{"image": "deep.png", "question_id": 1, "question": "What is this?"}],
    )
    (project.folder / "objects.csv").write_text("image,objects\n0000.png,dog\n0003.png,pizza\n")
    project.config["benchmarks"] = {
        "owl": {
            "format": "owleval",
            "path": "owl.jsonl",
            "images": "shapes/images",
            "grader": "seer",
        },
        "own": {
            "build": "pope",
            "images": "shapes/images",
            "objects": "objects.csv",
            "min_objects": 1,
        },
    }
    project.server.script = lambda call: "B" if "How good" in call.text else "yes"
    project.run()
    assert metrics(project.results / "metrics.csv", benchmark="owl")["all", "grade_b"] == 1
    assert (
        metrics(project.results / "metrics.csv", benchmark="own", n="12")["all", "accuracy"] == 0.5
    )
    assert [
        np.unique(c.pixels[0]).tolist() for c in project.server.calls if "What is this?" in c.text
    ] == [[100], [100]]


def test_the_paper_s_study_is_at_most_350_jobs_with_gpus_where_needed(tmp_path):
    command = [
        sys.executable,
        "-m",
        "vlb",
        "run",
        ROOT / "config/paper.yaml",
        "--",
        "--profile",
        "slurm",
        "--dry-run",
    ]
    output = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    jobs = [job for job in output.split("\n[") if "jobid:" in job]
    gpus = {job.split("rule ")[1].split(":")[0]: job.partition("gres=gpu:")[2][:1] for job in jobs}
    assert len(jobs) <= 350
    rules = Counter(job.split("rule ")[1].split(":")[0] for job in jobs)
    inferring = [count for rule, count in rules.items() if rule.startswith("infer_")]
    # Once for each of 8 shards and 2 rounds, and the editor also for each of 5 seeds.
    assert (rules["plan"], rules["judge"], inferring, rules["generate"]) == (8, 16, [8] * 8, 80)
    assert [
        gpus[rule] for rule in ("plan", "judge", "generate", "infer_qwen2-vl", "construct", "score")
    ] == ["4", "2", "1", "1", "", ""]


def test_a_local_model_that_nothing_uses_is_left_alone(project):
    project.config["models"]["spare"] = {"backend": "transformers", "model": "org/unused"}
    project.config["evaluate"] = ["seer"]
    assert "fetch_weights" not in project.run("--dry-run")


def test_a_pin_outlives_a_rerun_of_its_download(project, monkeypatch, tmp_path):
    checkpoint, commit = Checkpoint("org/model"), "a" * 40
    snapshot = tmp_path / "hub/models--org--model/snapshots" / commit
    snapshot.mkdir(parents=True)
    (snapshot / "model.safetensors").touch()
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    pin = project.folder / f"resources/models/{checkpoint.slug}.json"
    write_records(pin, [Pin(source="org/model", revision=commit)])
    project.config["models"] = {"m": {"backend": "transformers", "model": "org/model"}}
    project.run("download", "--forceall")
    assert lines(pin)[0]["revision"] == commit


@pytest.mark.real_model
def test_a_run_downloads_no_weights_that_it_does_not_load(project, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    (project.folder / "q.csv").write_text("image,question,answer\n0000.png,Which bar is tallest?,A")
    project.config["benchmarks"] = {
        "charts": {"format": "csv", "path": "q.csv", "images": "shapes/images"}
    }
    project.config["variants"] = ["V1", "V2"]
    project.run("variants")
    pinned = [lines(pin)[0]["source"] for pin in project.folder.glob("resources/models/*.json")]
    assert "facebook/sam-vit-base" in pinned
    assert {file.suffix for file in (tmp_path / "hub").glob("*/snapshots/*/*")} == {".json"}


def test_another_workflow_s_figures_are_not_deleted(project):
    (project.results / "figures").mkdir(parents=True)
    (project.results / "figures/mine.pdf").touch()
    assert "holds files that the report would delete" in project.run(fails=True)


def test_a_config_among_snakemake_s_options_is_not_ignored():
    with pytest.raises(VlbError, match="name the config before"):
        vlb("run", "--", "--configfile", "other.yaml")
