"""After a run in which jobs failed: a report on the models that finished."""

import subprocess
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

from vlb.config.root import Config
from vlb.errors import some_of
from vlb.workflow import fingerprints, layout
from vlb.workflow.catalogue import STAGES
from vlb.workflow.needs import Needs
from vlb.workflow.study import launcher

_LOG = "logs/partial_report.log"


def after_failure(workflow: Any, config: Config) -> None:
    """Snakemake's exit status stays that of the failure."""
    pending = {str(path) for job in workflow.dag.needrun_jobs() for path in job.output}
    # Ctrl-C leaves jobs that count as running, and whoever pressed it wants no further work.
    is_interrupted = bool(workflow.scheduler.running) or not workflow.scheduler.failed
    wanted_report = not pending.isdisjoint({layout.REPORT, layout.partial(layout.REPORT)})
    if wanted_report and not is_interrupted and (settings := partial_settings(config, pending)):
        print(_write_partial_report(config, settings), file=sys.stderr)


def partial_settings(config: Config, pending: Collection[str]) -> dict[str, Any] | None:
    """None unless some predictions are missing and others are not. `pending` are the files that
    the run had yet to make: one that exists is from an earlier config, and must not be reported."""
    needs = Needs(config)
    replies = (layout.PREDICTIONS, layout.GRADES, layout.EXTRACTIONS)
    unfinished = [
        (model, benchmark)
        for model, benchmark in needs.pairs()
        if (model, benchmark) in needs.lacking
        or any(path.format(model=model, benchmark=benchmark) in pending for path in replies)
    ]
    if len(unfinished) in (0, len(needs.pairs())):
        return None
    inputs = set(Needs(config, unfinished).artifacts()) - set(layout.SCORES)
    has_audits = all(path not in pending and Path(path).exists() for path in inputs)
    # A run of the target 'partial_report' does not say whether the audits are up to date.
    has_audits &= layout.REPORT in pending
    return {"config": config, "unfinished": unfinished, "has_audits": has_audits}


def _write_partial_report(config: Config, settings: dict[str, Any]) -> str:
    """Snakemake schedules nothing after a failure, so the job is started here."""
    spec = fingerprints.write_spec(config, STAGES["partial_report"], settings)
    Path(layout.PARTIAL_STAMP).unlink(missing_ok=True)
    command = [*launcher(sys.executable), "partial_report", spec, _LOG]
    if subprocess.run(command, capture_output=True).returncode:
        return f"The report on the finished models failed too; see {_LOG}"
    missing = some_of(f"{model} on {benchmark}" for model, benchmark in settings["unfinished"])
    return f"The report lacks {missing}. See {layout.partial(layout.REPORT)}"
