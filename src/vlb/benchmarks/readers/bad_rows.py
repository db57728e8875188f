"""Collects what is wrong with a table's rows, so that one run names them all."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from vlb.errors import VlbError


def _in_reading_order(problem: str) -> tuple[str, int]:
    """They are found in several passes."""
    place = re.match(r"(.*?), (?:line|row|item|record) (\d+)", problem)
    return (place[1], int(place[2])) if place else (problem, 0)


class BadRows:
    def __init__(self) -> None:
        self.problems: list[str] = []

    def add(self, error: VlbError) -> None:
        self.problems.append(str(error))

    @contextmanager
    def caught(self) -> Iterator[None]:
        try:
            yield
        except VlbError as error:
            self.add(error)

    def refuse(self) -> None:
        remedy = "The setting 'bad_rows: skip' leaves out, and counts,"
        if len(self.problems) == 1:
            raise VlbError(f"{self.problems[0]}. {remedy} such rows")
        if self.problems:
            listed = "\n  ".join(sorted(self.problems, key=_in_reading_order))
            raise VlbError(f"{len(self.problems):,} rows are bad. {remedy} them.\n  {listed}")
