"""Vote files, and the keys that tie a vote to exactly what its reviewer saw."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from vlb.errors import VlbError
from vlb.grouping import group_by
from vlb.hashing import digest
from vlb.records import Sample, Stored
from vlb.scoring.items import Item
from vlb.store.files import read_records

Task = Literal["variants", "labels", "grades"]
_NEEDED = {"variants": ("consistent", "holds"), "labels": (), "grades": ("grade",)}


class Vote(Stored):
    reviewer: str = Field(pattern=r"\S")
    task: Task
    benchmark: str
    id: str
    key: str
    consistent: bool | None = None
    holds: bool | None = None
    answer: str | None = None
    """For a label: yes, no, or an option's text. Without it, the question cannot be answered."""
    grade: Literal["A", "B", "C", "D"] | None = None
    withdrawn: bool = False
    """Whether this line only takes back the reviewer's earlier vote."""

    @model_validator(mode="after")
    def _fits_its_task(self) -> "Vote":
        needed = () if self.withdrawn else _NEEDED[self.task]
        if missing := [name for name in needed if getattr(self, name) is None]:
            raise ValueError(f"a vote on {self.task} needs '{missing[0]}'")
        return self

    @property
    def passes(self) -> bool:
        return bool(self.consistent and self.holds)


def label_key(sample: Sample) -> str:
    """Shared by a question's rotations, and by its repeats in other splits."""
    return digest(sample.image_hashes, sample.text, sample.hint, sorted(sample.options))[:32]


def variant_key(recipe: str, sample: Sample) -> str:
    return digest(recipe, label_key(sample), sample.answer_texts)[:32]


def grade_key(item: Item, reply: str) -> str:
    """It names no model or recipe, so one reply to one sample has one grade wherever it occurs."""
    return digest(item.id, item.images, item.text, reply)[:32]


def most_pass(votes: Sequence[Vote]) -> bool:
    return 2 * sum(vote.passes for vote in votes) > len(votes)


class Votes:
    def __init__(self, votes: Iterable[Vote]) -> None:
        latest = {(v.task, v.benchmark, v.key, v.reviewer.strip().casefold()): v for v in votes}
        self._votes = [vote for vote in latest.values() if not vote.withdrawn]

    @classmethod
    def read(cls, files: Iterable[Path]) -> "Votes":
        by_file = {file: list(read_records(file, Vote)) for file in files}
        if empty := [file for file, own in by_file.items() if not own]:
            raise VlbError(f"{empty[0]} holds no vote")
        return cls(vote for own in by_file.values() for vote in own)

    @property
    def benchmarks(self) -> set[str]:
        return {vote.benchmark for vote in self._votes}

    def on(self, task: Task, benchmark: str) -> dict[str, list[Vote]]:
        own = (vote for vote in self._votes if (vote.task, vote.benchmark) == (task, benchmark))
        return dict(sorted(group_by(own, lambda vote: vote.key).items()))

    def vetoes(self, benchmark: str) -> list[str]:
        return [key for key, own in self.on("variants", benchmark).items() if not most_pass(own)]

    def corrections(self, benchmark: str) -> dict[str, str | None]:
        """None where most cannot answer the question, or no answer has a majority."""
        found = {}
        for key, own in self.on("labels", benchmark).items():
            answer, count = Counter(vote.answer for vote in own).most_common(1)[0]
            found[key] = answer if 2 * count > len(own) else None
        return found

    def grades(self, benchmark: str) -> dict[str, str]:
        """The median, or the worse of the two in the middle."""
        given = self.on("grades", benchmark).items()
        return {key: sorted(str(v.grade) for v in own)[len(own) // 2] for key, own in given}
