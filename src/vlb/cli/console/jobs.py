"""A running job, as its log tells of it. Logs reach us from a cluster's nodes too."""

import math
import re
import time
from collections.abc import Mapping
from pathlib import Path

from vlb.progress import NEXT_BENCHMARK

_LABELLED = re.compile(r"\[[^\]]*\] (.*)")


def job_name(rule: str, wildcards: Mapping[str, str]) -> str:
    """Such as `generate pope, seed 0, round 1`."""
    details = [
        f"{name} {value}" if re.fullmatch(r"\d+(of\d+)?", value) else value
        for name, value in wildcards.items()
        if value != "1of1"
    ]
    return f"{rule} {', '.join(details)}".strip()


class JobLog:
    """What a job has said so far, in the lines that `workflow.dispatch` formats."""

    def __init__(self) -> None:
        self.status = self.benchmark = ""
        self.warnings: list[str] = []
        self._error_lines: list[str] = []

    def add(self, line: str) -> None:
        labelled = _LABELLED.fullmatch(line)
        if not labelled:
            if self._error_lines:
                self._error_lines.append(line)
        elif labelled[1].startswith("error: "):
            self._error_lines = [labelled[1].removeprefix("error: ")]
        elif labelled[1].startswith("warning: "):
            self.warnings.append(labelled[1].removeprefix("warning: "))
        elif labelled[1].startswith(NEXT_BENCHMARK):
            self.status, self.benchmark = "starting", labelled[1].removeprefix(NEXT_BENCHMARK)
        else:
            self.status = labelled[1]

    @property
    def error(self) -> str:
        """Of a traceback, only the last line."""
        lines = [line for line in self._error_lines if line.strip()]
        if any(line.startswith("Traceback") for line in lines[1:2]):
            exception = next(line for line in reversed(lines) if not line.startswith(" "))
            return f"{lines[0]}: {exception}"
        return "\n".join(lines)


class RunningJob:
    def __init__(self, name: str, log_path: Path | None, announced: float = math.inf) -> None:
        self.name, self.log_path = name, log_path
        self.started = time.monotonic()
        self.log = JobLog()
        self.warnings_seen = 0
        self._bytes_read = 0
        # Snakemake announces a job just before it deletes the log of an earlier run.
        modified = self._modified()
        self._earlier_log = modified if (modified or 0) < announced else None

    @property
    def title(self) -> str:
        """Its name, and the benchmark that its counts are of."""
        return f"{self.name} on {self.log.benchmark}" if self.log.benchmark else self.name

    def _modified(self) -> float | None:
        try:
            return self.log_path.stat().st_mtime if self.log_path else None
        except OSError:
            return None

    def read_log(self) -> None:
        if self.log_path is None or self._modified() == self._earlier_log:
            return
        try:
            with self.log_path.open("rb") as file:
                file.seek(self._bytes_read)
                whole_lines, newline, _ = file.read().rpartition(b"\n")
        except OSError:
            return
        self._bytes_read += len(whole_lines + newline)
        for line in whole_lines.decode(errors="replace").splitlines():
            self.log.add(line)
