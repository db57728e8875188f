"""What an editor is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from vlb.records import EditTask, Size
from vlb.store.pixels import Bitmap, Pixels


@dataclass(frozen=True)
class EditJob:
    task: EditTask
    pixels: Pixels
    mask: Bitmap
    """The pixels to paint."""
    objects: Bitmap
    """Known objects, which an editor that copies from the image must not repeat."""
    seed: int
    object: str | None = None
    cutout: str | None = None

    @property
    def size(self) -> Size:
        return self.mask.shape[1], self.mask.shape[0]


@dataclass(frozen=True)
class Refusal:
    reason: str


class Editor(Protocol):
    batch_size: int = 1

    def identity(self, job: EditJob) -> object:
        """All that determines the result besides the job's task, pixels, mask, object and seed."""

    def paint(self, jobs: Sequence[EditJob]) -> list[Pixels | Refusal]:
        """Whole frames. The caller keeps only the pixels under each mask."""
