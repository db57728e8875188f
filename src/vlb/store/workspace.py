"""The stores that a job works with."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from vlb.store.cache import Cache
from vlb.store.cpu_dtype import pinned_cpu_dtype
from vlb.store.hub import Hub
from vlb.store.images import ImageStore


@dataclass(frozen=True)
class Workspace:
    images: ImageStore
    """Images that results refer to. Reads fall back to the cache's scratch images."""
    cache: Cache
    hub: Hub
    ledgers: Path | None = None
    """Where a run counts its requests to hosted models."""
    shrinkings: Path | None = None
    """Where a run notes the images that it shrank for a model."""
    job_log: Path | None = None
    """The logs of the servers that a job starts go beside its own."""
    cpu_dtype: str = "float32"
    """The type of models that run on the CPU."""

    @classmethod
    def at(cls, images: Path, cache: Path, pins: Path, ledgers: Path | None = None) -> "Workspace":
        results = Cache(cache)
        return cls(ImageStore(images, fallback=results.images), results, Hub(pins), ledgers)

    def with_pinned_cpu_dtype(self) -> "Workspace":
        return replace(self, cpu_dtype=pinned_cpu_dtype(self.hub.pins, self.cache))

    @classmethod
    @contextmanager
    def scratch(cls, images: Path | None = None, pins: Path | None = None) -> Iterator["Workspace"]:
        """With an empty cache. What is not named is gone afterwards."""
        with tempfile.TemporaryDirectory() as folder:
            yield cls.at(images or Path(folder, "images"), Path(folder), pins or Path(folder))
