"""Progress lines that read well in a terminal and in a job's log."""

import logging
import time
from collections.abc import Collection, Iterator
from typing import TypeVar

T = TypeVar("T")
log = logging.getLogger("vlb")
SECONDS_BETWEEN_LINES = 10


def track(items: Collection[T], what: str) -> Iterator[T]:
    started = last_line = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if now - last_line >= SECONDS_BETWEEN_LINES:
            left = (now - started) / done * (len(items) - done)
            log.info("%s: %d of %d, about %.0f s left", what, done, len(items), left)
            last_line = now
