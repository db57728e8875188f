"""Runs Snakemake in this process, and shows progress and causes in place of its chatter."""

import io
import logging
import os
import shlex
import signal
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, redirect_stderr
from pathlib import Path

from snakemake import cli
from snakemake.exceptions import LockException, format_exception_to_string
from snakemake.logging import LogEvent
from snakemake.logging import logger as snakemake_log
from snakemake.settings.enums import Quietness

from vlb.cli.console.capture import JobOutput, captured
from vlb.cli.console.display import Display
from vlb.cli.console.failures import exit_status, why_snakemake_failed
from vlb.cli.console.locks import FolderLock
from vlb.cli.console.watching import Watcher
from vlb.errors import VlbError
from vlb.workflow import layout
from vlb.workflow.study import findings_and_report

# Snakemake's options that ask for its own output.
_ASK_FOR_OUTPUT = ("verbose", "printshellcmds", "debug", "debug_dag", "show_failed_logs", "logger")
_SKIP_JOBS = ("dryrun", "touch", "until", "omit_from", "allowed_rules", "unlock", "summary")
_INTERRUPTED = 128 + signal.SIGINT


def run_snakemake(arguments: list[str], config: Path, show_snakemake: bool) -> int:
    """Returns the exit status."""
    sys.argv = ["snakemake", *arguments]
    parser, options, on_profiles = _parsed(arguments)
    show_snakemake |= any(getattr(options, name) for name in _ASK_FOR_OUTPUT)
    if show_snakemake:
        sys.stderr.write(on_profiles)
    run = _Run(options, config, show_snakemake)
    snakemake_log.addFilter(run.sees)
    with run.takeover:
        try:
            is_success = cli.args_to_api(options, parser)
        except Exception as error:
            raise VlbError(_cause(error)) from None
        except KeyboardInterrupt:
            is_success, run.watcher.is_interrupted = False, True
    return run.conclude(is_success)


def folder_of_whole_run(arguments: list[str]) -> Path | None:
    """None if the arguments leave jobs undone."""
    _, options, _ = _parsed(arguments)
    skips_jobs = any(getattr(options, name) for name in _SKIP_JOBS)
    only_reports = options.report and not options.report_after_run
    return None if skips_jobs or only_reports else Path(options.directory or ".").absolute()


def _parsed(arguments: list[str]) -> tuple[ArgumentParser, Namespace, str]:
    """Also what Snakemake says of the profiles that it read."""
    with redirect_stderr(io.StringIO()) as said:
        try:
            parser, options = cli.parse_args(arguments)
        except SystemExit as stop:
            if not stop.code:
                raise
            # Hundreds of lines of usage come first.
            problem = said.getvalue().rpartition("error: ")[2].strip()
            raise VlbError(f"{problem}. For Snakemake's options: vlb run -- --help") from None
        except Exception as error:
            raise VlbError(_cause(error)) from None
    return parser, options, said.getvalue()


def _cause(error: Exception) -> str:
    return why_snakemake_failed(error, format_exception_to_string(error))


class _Run:
    """Dry runs and the likes of --summary print as ever: the display opens when jobs are due."""

    def __init__(self, options: Namespace, config: Path, show_snakemake: bool) -> None:
        self._options, self._config, self._show_snakemake = options, config, show_snakemake
        self._folder = Path(options.directory or ".").absolute()
        self._is_quiet = bool({Quietness.ALL, Quietness.PROGRESS} & set(options.quiet or ()))
        terminal = open(os.dup(2), "w", errors="replace", closefd=False)  # noqa: SIM115
        self._display = Display(terminal, shows_progress=not self._is_quiet)
        self.watcher = Watcher(self._display)
        self.takeover = ExitStack()
        self._output: JobOutput | None = None
        self._log_file: logging.FileHandler | None = None
        self._findings = io.StringIO()
        self._errors: list[str] = []
        self._lock = FolderLock(self._folder)
        if self._lock.clear_if_dead():
            self._display.say("Cleared the lock of a run that was killed.")

    def sees(self, record: logging.LogRecord) -> bool:
        """A logging filter, since it comes before the handlers: whether they get the record."""
        event, is_real = getattr(record, "event", None), not self._options.dryrun
        if event == LogEvent.RUN_INFO and is_real and not self._options.debug:
            self._lock.claim(on_cluster=self._options.executor != "local")
        if self._show_snakemake:
            return True
        if event == LogEvent.WORKFLOW_STARTED and is_real:
            self._open_display()
        if event == LogEvent.ERROR:
            self._note_error(sys.exception(), record.getMessage())
        if self._output is None:
            is_chatter = str(record.msg).startswith("Assuming unrestricted shared filesystem")
            return not (is_chatter or event == LogEvent.ERROR)
        if event == LogEvent.JOB_ERROR:
            self._output.drain()
        elif event is None and record.levelno >= logging.ERROR:
            self._note_error(None, record.getMessage())
        self.watcher.note(record)
        return True

    def conclude(self, is_success: bool) -> int:
        watcher = self.watcher
        if watcher.total and not (is_success and self._is_quiet):
            self._display.say(watcher.outcome(), "bold")
        elif self._output and is_success and not self._is_quiet:
            self._display.say("Nothing to do: the results are up to date.", "bold")
        if self._log_file and watcher.total and not self._is_quiet:
            self._display.say(f"Snakemake's log: {os.path.relpath(self._log_file.baseFilename)}")
        if findings := self._findings.getvalue():
            sys.stdout.write(findings)
        elif self._output and is_success and self._has_current_report():
            print(findings_and_report(self._folder))
        if watcher.is_interrupted:
            return _INTERRUPTED
        if not is_success and self._errors:
            raise VlbError(self._errors[0])
        return 0 if is_success else 1

    def _open_display(self) -> None:
        files = (h for h in snakemake_log.handlers if isinstance(h, logging.FileHandler))
        self._log_file = next(files, None)
        self._output = JobOutput(self.watcher, self._log_file)
        self.takeover.enter_context(
            captured(snakemake_log, self._display, self._output, self._findings)
        )

    def _note_error(self, error: BaseException | None, message: str) -> None:
        """A failed job is the watcher's to explain, and Snakemake's words after it add nothing."""
        if isinstance(error, LockException):
            self._errors.append(self._lock.why_locked(self._unlock_command()))
        elif not (self.watcher.failed or (self.watcher.total and exit_status(error))):
            self._errors.append(why_snakemake_failed(error, message))

    def _unlock_command(self) -> str:
        config = [] if self._config == Path("config.yaml") else [str(self._config)]
        folder = ["--directory", str(self._options.directory)] if self._options.directory else []
        return shlex.join(["vlb", "run", *config, "--", "--unlock", *folder])

    def _has_current_report(self) -> bool:
        """Only a run of everything vouches for a report that it did not write."""
        options = self._options
        is_whole = set(options.targets) <= {"all"} and not (options.until or options.omit_from)
        return is_whole and (self._folder / layout.SUMMARY).exists()
