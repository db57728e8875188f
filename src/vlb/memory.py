"""For work that holds millions of small objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_cycle_collection() -> Iterator[None]:
    """They form no cycles, and scanning them again and again is slow."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
