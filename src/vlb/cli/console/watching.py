"""Follows a run through the events that Snakemake logs for its logger plug-ins."""

import logging
import sys
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

from snakemake.logging import LogEvent

from vlb.cli.console.display import Display
from vlb.cli.console.failures import exit_status, why_job_failed
from vlb.cli.console.jobs import RunningJob, job_name
from vlb.errors import some_of
from vlb.progress import duration

_SECONDS_BETWEEN_READS = 2
_WARNINGS_OF_A_JOB = 3
_LINES_KEPT = 40
_STOPPING = "Stopping as soon as the running jobs have."


class Watcher:
    def __init__(self, display: Display) -> None:
        self._display = display
        self.done = self.total = 0
        self.failed: dict[int, str] = {}
        """The names of jobs, by id."""
        self.is_interrupted = False
        self.last_output: deque[str] = deque(maxlen=_LINES_KEPT)
        self._running: dict[int, RunningJob] = {}
        self._said: set[str] = set()
        self._last_read = 0.0
        # Events come from Snakemake's threads, and redrawing from ours.
        self._turn = threading.RLock()

    def note(self, record: logging.LogRecord) -> None:
        fields: dict[str, Any] = vars(record)
        with self._turn:
            match fields.get("event"):
                case LogEvent.RUN_INFO:
                    self.total = fields["stats"]["total"]
                case LogEvent.PROGRESS:
                    self.done, self.total = fields["done"], fields["total"]
                case LogEvent.JOB_INFO:
                    self._start(fields)
                case LogEvent.JOB_FINISHED:
                    self._end(fields["job_id"])
                case LogEvent.JOB_ERROR:
                    self._fail(fields)
                case None:
                    self._note_message(record)

    def refresh(self) -> None:
        with self._turn:
            if time.monotonic() - self._last_read >= _SECONDS_BETWEEN_READS:
                self._last_read = time.monotonic()
                for job in self._running.values():
                    self._read_log(job)
            self._display.show(self.done, self.total, list(self._running.values()))

    def outcome(self) -> str:
        count = f"{self.done:,} of {self.total:,} jobs done in {duration(self._display.seconds)}"
        if self.is_interrupted:
            return f"Interrupted, with {count}. Run again to go on from there."
        return f"{count}; failed: {some_of(self.failed.values())}." if self.failed else f"{count}."

    def _start(self, fields: dict[str, Any]) -> None:
        name = job_name(fields["rule_name"], fields["wildcards"])
        if self.failed.pop(fields["jobid"], None):
            self._display.say(f"Trying {name} again.")
        log_path = Path(fields["log"][0]).absolute() if fields["log"] else None
        self._running[fields["jobid"]] = RunningJob(name, log_path)

    def _end(self, job_id: int) -> RunningJob | None:
        if job := self._running.pop(job_id, None):
            self._read_log(job)
        return job

    def _fail(self, fields: dict[str, Any]) -> None:
        job = self._end(fields["jobid"])
        if job is None or self.is_interrupted:
            return
        if job.log.status == "interrupted":
            self.is_interrupted = True
            return
        self.failed[fields["jobid"]] = job.name
        cause = why_job_failed(
            job.log,
            status=exit_status(sys.exception()),
            executor_message=fields["rule_msg"],
            last_output=list(self.last_output),
        )
        if self._is_news(cause):
            self._display.say(f"error: {job.name}: {cause}", "red")
            if fields["log"]:
                self._display.say(f"  Its log: {', '.join(fields['log'])}")

    def _note_message(self, record: logging.LogRecord) -> None:
        message = record.getMessage().strip()
        if message.startswith(("Terminating processes on user", "Will exit after finishing")):
            self.is_interrupted = True
            if self._is_news(_STOPPING):
                self._display.say(_STOPPING)
        elif message.startswith("Creating conda environment"):
            self._display.say(message)
        elif record.levelno == logging.WARNING and self._is_news(message):
            self._display.say(f"warning: {message}", "yellow")

    def _read_log(self, job: RunningJob) -> None:
        job.read_log()
        for number in range(job.warnings_seen, len(job.log.warnings)):
            warning = job.log.warnings[number]
            if number == _WARNINGS_OF_A_JOB:
                self._display.say(f"warning: {job.name}: more are in {job.log_path}", "yellow")
            elif number < _WARNINGS_OF_A_JOB and self._is_news(warning):
                self._display.say(f"warning: {job.name}: {warning}", "yellow")
        job.warnings_seen = len(job.log.warnings)

    def _is_news(self, text: str) -> bool:
        """Every shard of a model would say the same."""
        is_new = text not in self._said
        self._said.add(text)
        return is_new
