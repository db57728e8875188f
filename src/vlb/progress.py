"""Progress lines that read well in a terminal and in a job's log."""

import logging
import re
import time
from collections.abc import Collection, Iterator
from typing import TypeVar

T = TypeVar("T")
log = logging.getLogger("vlb")
SECONDS_BETWEEN_LINES = 10
NEXT_BENCHMARK = "starting on "
"""A job that serves several benchmarks logs this before the name of each."""
_COUNT = re.compile(r"(?<=: )([\d,]+) of ([\d,]+)(?:, about .* left| MB)?$")


class Progress:
    """Counts finished items, and logs the count now and then."""

    def __init__(self, total: int, what: str) -> None:
        self._total, self._what, self._done = total, what, 0
        self._last_line = time.monotonic()
        self._first_line: tuple[float, int] | None = None

    def advance(self, count: int = 1) -> None:
        self._done += count
        now = time.monotonic()
        if now - self._last_line >= SECONDS_BETWEEN_LINES and self._done < self._total:
            self.show()
            self._first_line, self._last_line = self._first_line or (now, self._done), now

    def show(self) -> None:
        """The pace is measured from the first line on, which leaves out a model's loading."""
        line = f"{self._what}: {self._done:,} of {self._total:,}"
        if self._first_line:
            since, done_by_then = self._first_line
            seconds_each = (time.monotonic() - since) / (self._done - done_by_then)
            line += f", about {duration(seconds_each * (self._total - self._done))} left"
        log.info("%s", line)


def track(items: Collection[T], what: str) -> Iterator[T]:
    progress = Progress(len(items), what)
    for item in items:
        yield item
        progress.advance()


def count_in(line: str) -> tuple[float, str] | None:
    """The share that is done and its words, of a line that `Progress` or a download wrote."""
    if not (count := _COUNT.search(line)):
        return None
    done, total = (int(number.replace(",", "")) for number in count.groups())
    return (done / total, count[0]) if total else None


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
