"""One progress display: redrawn in place in a terminal, and a line now and then in a log."""

import re
import time
from collections.abc import Sequence
from typing import IO

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from vlb.cli.console.jobs import RunningJob
from vlb.progress import count_in

_MOST_ROWS, _MOST_COLUMNS = 8, 110
_JOBS_IN_A_LINE = 2
_LEAST_SECONDS_BETWEEN_LINES, _MOST_SECONDS_BETWEEN_LINES = 20, 300
_BAR_WIDTH, _LEAST_COLUMNS_FOR_BARS = 12, 70
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """The run outlives a reader that has gone, such as `head`."""
        self.quiet = True


class Display:
    def __init__(self, stream: IO[str], shows_progress: bool = True) -> None:
        self._console = _Console(file=stream, highlight=False)
        self._shows_progress = shows_progress
        self._started = time.monotonic()
        self._next_line = 0.0
        self._live: Live | None = None

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def say(self, text: str, style: str = "") -> None:
        """Above the progress, where it stays. Lines are not broken, so commands can be copied."""
        self._console.print(_text(text, style), soft_wrap=True)

    def show(self, done: int, total: int, running: Sequence[RunningJob]) -> None:
        if not self._shows_progress:
            return
        count = f"{done:,} of {total:,} jobs done" if total else "Finding the jobs to run"
        if self._console.is_interactive:
            self._draw(Group(self._heading(count, done, total), self._rows(running)))
        elif running and self.seconds >= self._next_line:
            self.say(f"[{_clock(self.seconds)}] {count}; running: {_in_one_line(running)}")
            # A run of days leaves a log that can still be read.
            pause = max(_LEAST_SECONDS_BETWEEN_LINES, self.seconds / 10)
            self._next_line = self.seconds + min(pause, _MOST_SECONDS_BETWEEN_LINES)

    def close(self) -> None:
        if self._live:
            self._live.stop()

    @property
    def _width(self) -> int:
        """With room for the ^C that a terminal echoes, which would push a line down."""
        return min(self._console.width - len("^C"), _MOST_COLUMNS)

    def _draw(self, progress: RenderableType) -> None:
        if self._live is None:
            self._live = Live(console=self._console, auto_refresh=False, transient=True)
            self._live.start()
            # A run that is killed could not bring the cursor back.
            self._console.show_cursor()
        self._live.update(progress, refresh=True)

    def _heading(self, count: str, done: int, total: int) -> Table:
        heading = Table.grid(Column(no_wrap=True), Column(ratio=1), Column(), padding=(0, 2))
        heading.width = self._width
        bar = _bar(done / total) if total else ""
        heading.add_row(Text(count, "bold"), bar, _clock(self.seconds))
        return heading

    def _rows(self, running: Sequence[RunningJob]) -> Table:
        width = self._width
        # Jobs that wait in a cluster's queue have said nothing yet, and come last.
        ordered = sorted(running, key=lambda job: not job.log.status)
        shown = ordered[: max(1, min(_MOST_ROWS, self._console.height - 4))]
        rows = Table.grid(
            Column(no_wrap=True, max_width=width // 2),
            Column(ratio=1, no_wrap=True),
            Column(no_wrap=True, justify="right"),
            padding=(0, 2),
        )
        rows.width = width
        for job in shown:
            elapsed = Text(_clock(time.monotonic() - job.started), "dim")
            rows.add_row(_text(f"  {job.title}"), _status(job.log.status, width), elapsed)
        if len(running) > len(shown):
            rows.add_row(f"  and {len(running) - len(shown):,} more")
        return rows


def _status(line: str, width: int) -> RenderableType:
    if not (count := count_in(line)):
        return _text(line, "dim")
    share, words = count
    if width < _LEAST_COLUMNS_FOR_BARS:
        return words
    status = Table.grid(
        Column(width=_BAR_WIDTH), Column(ratio=1, no_wrap=True), padding=(0, 1), expand=True
    )
    status.add_row(_bar(share), words)
    return status


def _bar(share: float) -> ProgressBar:
    return ProgressBar(total=1, completed=share, complete_style="cyan", finished_style="cyan")


def _text(words: str, style: str = "") -> Text:
    """A server's or a file's words may not steer the terminal."""
    return Text(_CONTROL_CHARACTERS.sub(" ", words), style)


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def _in_one_line(running: Sequence[RunningJob]) -> str:
    described = []
    for job in running[:_JOBS_IN_A_LINE]:
        count = count_in(job.log.status)
        status = count[1] if count else job.log.status
        described.append(f"{job.title} ({status})" if status else job.title)
    if len(running) > len(described):
        described.append(f"{len(running) - len(described):,} more")
    return "; ".join(described)
