"""Runs Snakemake as a child process, and shows progress and causes in place of its output."""

import os
import re
import select
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from vlb.cli.console.display import Display
from vlb.cli.console.failures import why_snakemake_failed
from vlb.cli.console.options import Options, usage_error
from vlb.cli.console.watching import Watcher
from vlb.errors import VlbError
from vlb.workflow import claims, layout
from vlb.workflow.outcome import PARTIAL_REPORT_HINT, findings_and_report

_INTERRUPTED = 128 + signal.SIGINT
_SECONDS_BETWEEN_POLLS = 0.5
# As `-m snakemake`, which spends a sixth of its start in searching its imports for garbage.
_SNAKEMAKE = (
    "import gc, runpy; gc.set_threshold(200_000); "
    "runpy.run_module('snakemake', run_name='__main__', alter_sys=True)"
)


def workflow_arguments(config: Path) -> list[str]:
    return ["--snakefile", str(layout.workflow_root() / "Snakefile"), "--configfile", str(config)]


def run_snakemake(
    arguments: list[str], config: Path, show_snakemake: bool, shows_findings: bool = True
) -> tuple[int, Path | None]:
    """Returns the exit status, and the folder that the workflow ran in, if it really ran."""
    options = Options(arguments)
    display = Display(sys.stderr, shows_progress=not options.is_quiet)
    if claims.unlock_if_all_dead(options.folder, lambda: _follow_up(options, "--unlock").succeeded):
        display.say("Cleared the lock of a run that was killed.")

    show_snakemake |= options.asks_for_output
    watcher = Watcher(relay=display) if show_snakemake else Watcher(display)
    arguments = [*arguments, "--logger", "vlb", *options.loggers]
    if show_snakemake or options.is_dry_run:
        _run([*arguments, "--logger-vlb-keep-output"], watcher, stdout=None)
    else:
        with tempfile.TemporaryFile("w+") as stdout:
            _run(arguments, watcher, stdout)
            stdout.seek(0)
            _conclude(options, watcher, display)
            if shows_findings:
                _print_findings(options, watcher, findings=stdout.read())

    if watcher.is_interrupted:
        return _INTERRUPTED, watcher.folder
    if watcher.succeeded and options.unlocks:
        claims.forget_abandoned(options.folder)
    wanted_report = not watcher.jobs_by_rule.keys().isdisjoint({"report", "partial_report"})
    for line in watcher.last_output:
        if wanted_report and line.endswith(PARTIAL_REPORT_HINT):
            _make_partial_report(options, display, lacks=line.removesuffix(PARTIAL_REPORT_HINT))
    if not (watcher.succeeded or watcher.failed or show_snakemake):
        raise _failure(watcher, options, config)
    return int(not watcher.succeeded), watcher.folder


def count_jobs(config: Path) -> int:
    """Returns the number of jobs in a run from scratch."""
    options = Options(workflow_arguments(config))
    watcher = _follow_up(options, "--dry-run", "--forceall", "--quiet")
    if not watcher.succeeded:
        raise VlbError(f"the dry run failed: {_failure(watcher, options, config)}")
    return watcher.total


def _conclude(options: Options, watcher: Watcher, display: Display) -> None:
    if watcher.total and not (watcher.succeeded and options.is_quiet):
        display.say(watcher.outcome(), "bold")
    elif watcher.folder and watcher.succeeded and not options.is_quiet:
        display.say("Nothing to do: the results are up to date.", "bold")
    if watcher.log_path and not options.is_quiet:
        display.say(f"Snakemake's log: {os.path.relpath(watcher.log_path)}")


def _print_findings(options: Options, watcher: Watcher, findings: str) -> None:
    # Only a run of everything vouches for a report that it did not write.
    is_whole = watcher.succeeded and "all" in watcher.rules and not options.skips_jobs
    if findings:
        sys.stdout.write(findings)
    elif is_whole and watcher.folder and (watcher.folder / layout.SUMMARY).exists():
        print(findings_and_report(watcher.folder))


def _make_partial_report(options: Options, display: Display, lacks: str) -> None:
    """Runs the rule only if no other job is needed, so that no failed job is tried again."""
    plan = _follow_up(options, "partial_report", "--dry-run", "--quiet")
    if not plan.succeeded or plan.jobs_by_rule.keys() - {"partial_report"}:
        return
    if _follow_up(options, "partial_report", "--retries", "0").succeeded:
        display.say(f"{lacks}See {layout.partial(layout.REPORT)}")
    else:
        display.say("The report on the finished models failed too; see logs/partial_report.log")


def _follow_up(options: Options, *arguments: str) -> Watcher:
    """Runs Snakemake on the same study, and shows nothing of it."""
    watcher = Watcher()
    arguments += (*options.study, "--cores", "1", "--logger", "vlb")
    _run(arguments, watcher, subprocess.DEVNULL)
    if watcher.is_interrupted:
        raise SystemExit(_INTERRUPTED)
    return watcher


def _run(arguments: Sequence[str], watcher: Watcher, stdout: IO[str] | int | None) -> None:
    command = [sys.executable, "-P", "-c", _SNAKEMAKE, *arguments]
    process = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.PIPE
    )

    def stop(*_: object) -> None:
        """Ctrl-C reaches Snakemake too, and goes first. SIGTERM lets its running jobs finish."""
        watcher.is_interrupted = True
        delayed = threading.Timer(1, process.terminate)
        delayed.daemon = True
        delayed.start()

    heeded = (n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) != signal.SIG_IGN)
    usual = {number: signal.signal(number, stop) for number in heeded}
    try:
        for lines in _lines_of(process):
            watcher.read(lines)
        watcher.end(succeeded=process.wait() == 0)
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


def _lines_of(process: subprocess.Popen[bytes]) -> Iterator[list[str]]:
    """Yields the new lines of standard error, or none after a pause, until the process ends.

    It does not wait for the pipe to close, which a job that outlives Snakemake would prevent.
    """
    assert process.stderr
    unfinished = b""
    with process.stderr as pipe:
        while True:
            has_ended = process.poll() is not None
            is_ready = bool(select.select([pipe], [], [], _SECONDS_BETWEEN_POLLS)[0])
            chunk = os.read(pipe.fileno(), 1 << 16) if is_ready else b""
            if not chunk and (is_ready or has_ended):
                return
            *lines, unfinished = (unfinished + chunk).split(b"\n")
            yield [line.decode(errors="replace") for line in lines]


def _failure(watcher: Watcher, options: Options, config: Path) -> VlbError:
    """Returns the error to raise for a run that failed, though none of its jobs did."""
    printed = "\n".join(watcher.last_output).strip()
    if not watcher.is_loaded:
        # Hundreds of lines of usage may come first.
        return usage_error(re.split("[Ee]rror: ", printed)[-1].removesuffix("."))
    if not watcher.errors:
        # The Snakefile prints a fault in the config, and exits.
        own = None if watcher.total else printed.removeprefix("error: ")
        return VlbError(own or "Snakemake ended early, and gave no cause")
    exception, message = watcher.errors[0]
    if exception != "LockException":
        return VlbError(why_snakemake_failed(exception, message))
    named = [] if config == Path("config.yaml") else [str(config)]
    folder = ["--directory", options.directory] if options.directory else []
    unlock_command = shlex.join(["vlb", "run", *named, "--", "--unlock", *folder])
    return VlbError(claims.why_locked(options.folder, unlock_command))
