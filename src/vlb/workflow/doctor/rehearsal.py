"""Runs the trials as jobs of the workflow, and gathers what they found."""

import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from vlb.models.remedies import known_remedy
from vlb.records import Stored
from vlb.store.files import read_record
from vlb.workflow import layout
from vlb.workflow.doctor.findings import Finding


class TrialResult(Stored):
    trials: list[str]
    """All of the study's. Only the workflow knows them, as its arguments can change the config."""
    findings: list[Finding]


def rehearse(config_file: Path, snakemake_arguments: Sequence[str]) -> Iterator[Finding]:
    for pattern in (layout.TRIAL_RESULT, layout.TRIAL_LOG):
        for stale in Path().glob(pattern.format(trial="*")):
            stale.unlink()
    ours = ["doctor", "--keep-going", "--retries", "0"]
    command = [sys.executable, "-m", "vlb", "run", str(config_file), "--"]
    with subprocess.Popen([*command, *ours, *snakemake_arguments]) as snakemake:
        # Snakemake gets Ctrl-C too, and needs time to cancel its jobs.
        usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
        snakemake.wait()
        signal.signal(signal.SIGINT, usual)
    return gathered_findings()


def gathered_findings() -> Iterator[Finding]:
    paths = Path().glob(layout.TRIAL_RESULT.format(trial="*"))
    results = {path.stem: read_record(path, TrialResult) for path in paths}
    if not results:
        yield Finding(
            subject="workflow",
            status="FAILED",
            detail="no job finished",
            remedy="see Snakemake's message above. A dry run tries nothing, and --sdm conda needs "
            "conda on the PATH",
        )
    for name in dict.fromkeys(name for result in results.values() for name in result.trials):
        yield from results[name].findings if name in results else [_lost(name)]


def _lost(trial: str) -> Finding:
    path = Path(layout.TRIAL_LOG.format(trial=trial))
    if not path.exists():
        detail = "it did not start"
        remedy = "see Snakemake's message above, and check the config's 'cluster' section"
    else:
        lines = path.read_text(errors="replace").splitlines()
        detail = "\n  ".join([f"it was stopped. {path} ends:", *lines[-3:]])
        remedy = known_remedy(detail) or (
            f"if it ran out of memory or time, try --set-resources doctor_{trial}:mem_mb=N or "
            f":runtime=N, and give the study's jobs as much"
        )
    return Finding(job=trial, subject="job", status="FAILED", detail=detail, remedy=remedy)
