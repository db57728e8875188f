"""Progress lines that read well in a terminal and in a job's log."""

import logging
import re
import time
from collections.abc import Collection, Iterator
from typing import TypeVar

T = TypeVar("T")
log = logging.getLogger("vlb")
SECONDS_BETWEEN_LINES = 10
_COUNT = re.compile(r"(?<=: )([\d,]+) of ([\d,]+)(?:, about .* left| MB)?$")


def track(items: Collection[T], what: str) -> Iterator[T]:
    """The pace is measured from the first line on, which leaves out a model's loading."""
    last_line = time.monotonic()
    first_line: tuple[float, int] | None = None
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if now - last_line < SECONDS_BETWEEN_LINES or done == len(items):
            continue
        line = f"{what}: {done:,} of {len(items):,}"
        if first_line:
            since, done_by_then = first_line
            seconds_each = (now - since) / (done - done_by_then)
            line += f", about {duration(seconds_each * (len(items) - done))} left"
        log.info("%s", line)
        first_line, last_line = first_line or (now, done), now


def count_in(line: str) -> tuple[float, str] | None:
    """The share that is done and its words, of a line that `track` or a download wrote."""
    if not (count := _COUNT.search(line)):
        return None
    done, total = (int(number.replace(",", "")) for number in count.groups())
    return (done / total, count[0]) if total else None


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
