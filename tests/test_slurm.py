"""The workflow on the one-node cluster that tests/slurm.sh starts."""

import subprocess
import time

import pytest
from support import stand_in_vllm
from support.project import ROOT, lines, metrics

pytestmark = pytest.mark.slurm
# A real cluster has an accounting database, and is not polled so often.
QUICK = [
    "--slurm-status-command",
    "squeue",
    "--slurm-init-seconds-before-status-checks",
    "2",
    "--seconds-between-status-checks",
    "2",
]


def queue(fields, *options):
    return subprocess.run(
        ["squeue", "--noheader", f"--format={fields}", *options],
        capture_output=True,
        text=True,
        check=True,
    ).stdout.splitlines()


def test_a_cancelled_gpu_job_resumes_with_more_time_and_memory(project, tmp_path):
    (tmp_path / "weights").mkdir()
    (tmp_path / "stall").touch()
    served = {
        "backend": "vllm",
        "model": str(tmp_path / "weights"),
        "command": stand_in_vllm.install(tmp_path),
        "args": ["scripted"],
        "concurrency": 1,
    }
    project.config["models"]["served"] = served
    project.config |= {
        "variants": ["V3"],
        "cluster": {"partition": "plain", "gpu_partition": "accelerated", "gpu_type": "toy"},
    }
    with (tmp_path / "output").open("w") as output:
        run = subprocess.Popen(
            project.command("--profile", "slurm", *QUICK),
            cwd=ROOT,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        deadline = time.monotonic() + 400
        while not (tmp_path / "stalled").exists():
            assert run.poll() is None, (tmp_path / "output").read_text()
            assert time.monotonic() < deadline
            time.sleep(0.2)
        subprocess.run(["scancel", *queue("%i", "--partition=accelerated")], check=True)
        while queue("%i", "--partition=accelerated", "--states=RUNNING,COMPLETING"):
            time.sleep(0.2)
        (tmp_path / "stall").unlink()
        assert run.wait(400) == 0, (tmp_path / "output").read_text()
    finally:
        run.kill()

    jobs = sorted(line.split() for line in queue("%k %T %P %b %m %l", "--states=all"))
    assert [job[1:] for job in jobs if "infer" in job[0]] == [
        ["CANCELLED", "accelerated", "gres:gpu:toy:1", "16000M", "4:00:00"],
        ["COMPLETED", "accelerated", "gres:gpu:toy:1", "32000M", "8:00:00"],
    ]
    # The hosted model and the small steps stayed on the login node, and only vLLM had the GPU.
    assert [(job[0].split("_")[1], *job[2:4]) for job in jobs if "infer" not in job[0]] == [
        ("generate", "plain", "N/A")
    ] * 2 + [("plan", "plain", "N/A")]
    assert [start["gpus"] for start in lines(tmp_path / "starts.jsonl")] == ["0", "0"]
    assert len((tmp_path / "calls.txt").read_text()) == 36
    for model in ("seer", "served"):
        assert (
            metrics(project.results / "metrics.csv", model=model, variant="V3", scope="all")[
                "all", "accuracy"
            ]
            == 1
        )
