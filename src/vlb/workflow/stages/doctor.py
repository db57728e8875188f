"""The stage that runs one of the doctor's trials."""

from vlb.progress import log
from vlb.store.files import write_records
from vlb.workflow import layout
from vlb.workflow.doctor.examination import examine_trial
from vlb.workflow.doctor.rehearsal import TrialResult
from vlb.workflow.doctor.trials import trials_of
from vlb.workflow.job import Job
from vlb.workflow.needs import Needs


def doctor(job: Job) -> None:
    """A failed check is its result, so the job succeeds."""
    needs, findings = Needs.of(job.spec), []
    trials = {trial.name: trial for trial in trials_of(needs)}
    for finding in examine_trial(trials[job.wildcards["trial"]], needs):
        log.info("%s", finding.line)
        findings.append(finding)
    result = TrialResult(trials=list(trials), findings=findings)
    write_records(job.path(layout.TRIAL_RESULT), [result])
