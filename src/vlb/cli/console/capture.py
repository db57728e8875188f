"""Takes over the terminal: what jobs and Snakemake print goes to Snakemake's log instead."""

import io
import logging
import os
import select
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout

from vlb.cli.console.display import Display
from vlb.cli.console.watching import Watcher

_SECONDS_BETWEEN_REDRAWS = 0.5
_STDOUT, _STDERR = 1, 2


class _AboveProgress(io.StringIO):
    def __init__(self, display: Display) -> None:
        super().__init__()
        self._display, self._unfinished_line = display, ""

    def write(self, text: str) -> int:
        lines, newline, self._unfinished_line = (self._unfinished_line + text).rpartition("\n")
        if newline:
            self._display.say(lines)
        return len(text)


class JobOutput:
    """The pipe into which local jobs print."""

    def __init__(self, watcher: Watcher, log_file: logging.Handler | None) -> None:
        self._watcher, self._log_file = watcher, log_file
        self._reading_end, self._writing_end = os.pipe()
        self._unfinished_line = b""
        self._turn = threading.Lock()

    def drain(self) -> None:
        with self._turn:
            while select.select([self._reading_end], [], [], 0)[0]:
                text = self._unfinished_line + os.read(self._reading_end, 1 << 16)
                *lines, self._unfinished_line = text.split(b"\n")
                for line in (line.decode(errors="replace") for line in lines):
                    self._watcher.last_output.append(line)
                    if self._log_file:
                        self._log_file.handle(logging.makeLogRecord({"msg": line}))

    @contextmanager
    def followed(self) -> Iterator[None]:
        """Meanwhile a thread empties the pipe and redraws the progress."""
        is_over = threading.Event()

        def follow() -> None:
            while not is_over.wait(_SECONDS_BETWEEN_REDRAWS):
                self.drain()
                self._watcher.refresh()

        follower = threading.Thread(target=follow, daemon=True)
        originals = {stream: os.dup(stream) for stream in (_STDOUT, _STDERR)}
        for stream in originals:
            os.dup2(self._writing_end, stream)
        follower.start()
        try:
            yield
        finally:
            for stream, original in originals.items():
                os.dup2(original, stream)
                os.close(original)
            is_over.set()
            follower.join()
            self.drain()


@contextmanager
def captured(
    snakemake_log: logging.Logger, display: Display, output: JobOutput, held_back: io.StringIO
) -> Iterator[None]:
    """The Snakefile's own messages stay in view, and its findings wait in `held_back`."""
    for handler in list(snakemake_log.handlers):
        if not isinstance(handler, logging.FileHandler):
            snakemake_log.removeHandler(handler)
    # On a full disk, each line that the log cannot take would print a traceback.
    logging.raiseExceptions = False
    sys.stdout.flush()
    with ExitStack() as stack:
        stack.callback(display.close)
        stack.enter_context(output.followed())
        stack.enter_context(redirect_stdout(held_back))
        stack.enter_context(redirect_stderr(_AboveProgress(display)))
        yield
