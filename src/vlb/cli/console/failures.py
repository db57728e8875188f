"""The cause of a failure, in words that say what to do."""

import re
import signal
from collections.abc import Iterator, Sequence
from subprocess import CalledProcessError

from vlb.cli.console.jobs import JobLog
from vlb.errors import VlbError, explain

_LINES_OF_OUTPUT = 8
_LESS_MEMORY = "Lower the model's batch_size, or run fewer jobs at once: vlb run -- --cores 1"
_ON_A_CLUSTER = {
    "OUT_OF_MEMORY": "Give it more memory, with --set-resources RULE:mem_mb=NUMBER.",
    "TIMEOUT": "Raise `shards`, or give it more time, with --set-resources RULE:runtime=MINUTES.",
}


def causes_of(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def exit_status(error: BaseException | None) -> int | None:
    """Of the job's command, if that is what failed."""
    failed = (cause for cause in causes_of(error) if isinstance(cause, CalledProcessError))
    return next((command.returncode for command in failed), None)


def why_job_failed(
    log: JobLog, status: int | None, executor_message: str | None, last_output: Sequence[str]
) -> str:
    """`last_output` is that of all local jobs, and helps where this one could write no log."""
    if log.error:
        return log.error
    if executor_message:
        advice = [text for state, text in _ON_A_CLUSTER.items() if state in executor_message]
        return " ".join([executor_message.strip(), *advice])
    if status in (-signal.SIGKILL, 128 + signal.SIGKILL):
        return f"it was killed, which most often means that memory ran out. {_LESS_MEMORY}"
    printed = JobLog()
    for line in last_output:
        printed.add(line)
    if printed.error:
        return printed.error
    ending = f"it ended with status {status}" if status else "it failed"
    unlabelled = [f"    {line}" for line in last_output if line.strip() and line[0] != "["]
    return "\n".join([f"{ending}, and its log gives no cause", *unlabelled[-_LINES_OF_OUTPUT:]])


def why_snakemake_failed(error: BaseException | None, message: str) -> str:
    for cause in causes_of(error):
        if isinstance(cause, VlbError) or (isinstance(cause, OSError) and cause.strerror):
            return explain(cause)
    if target := re.search(r"No rule to produce (.*?)(?: \(if you use|$)", message, re.MULTILINE):
        return f"there is no target '{target[1]}'. To list them: vlb run -- --list-target-rules"
    return message.strip().removeprefix("Error: ")
