"""Settings of the process that make a model start sooner and run faster, with the same results."""

import ctypes
import gc
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

from vlb.memory import without_cycle_collection

# Parameters of glibc's `mallopt`, with the largest block that it will keep on its heap.
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_LARGEST_REUSED_BLOCK = 32 * 2**20
_MOST_UNUSED_BYTES = 512 * 2**20


@contextmanager
def starting_quickly() -> Iterator[None]:
    """For importing torch and loading a model, which make millions of lasting objects."""
    if os.path.exists("/sys/kernel/mm/transparent_hugepage"):
        # torch then asks for huge pages, which spares most of the page faults of loading.
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    with without_cycle_collection():
        yield
        # This moves them to the oldest generation, without a scan for each one on the way.
        gc.freeze()
        gc.unfreeze()


def reuse_freed_memory() -> None:
    """glibc gives each large tensor back to the kernel, and the next one faults it in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, _LARGEST_REUSED_BLOCK)
        mallopt(_TRIM_THRESHOLD, _MOST_UNUSED_BYTES)
