"""Spreading a benchmark's samples and images over the machine's cores."""

import multiprocessing
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import Any, Generic, TypeVar

from vlb.records import Sample

T = TypeVar("T")
R = TypeVar("R")
_CHUNK, _CHUNKS_WORTH_SHARING, _MOST_WORKERS = 500, 10, 4
# Workers inherit the work by forking, which spares pickling a whole annotation file.
_inherited: list[Callable[[int], Any]] = []


@dataclass(frozen=True)
class LazySamples(Generic[T]):
    """Samples that are made only when they are written, a few per item."""

    items: Sequence[T]
    expand: Callable[[T], Iterable[Sample]]

    def __iter__(self) -> Iterator[Sample]:
        return (sample for item in self.items for sample in self.expand(item))


def _workers() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, _MOST_WORKERS)


def in_threads(function: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, Future[R]]]:
    """Yields each item in order with its coming result. Only a few are read ahead."""
    workers, pending = _workers(), deque[tuple[T, Future[R]]]()
    with ThreadPoolExecutor(workers) as pool:
        for item in items:
            pending.append((item, pool.submit(function, item)))
            if len(pending) > 2 * workers:
                yield pending.popleft()
        yield from pending


def _in_worker(position: int) -> Any:
    return _inherited[-1](position)


def mapped(function: Callable[[T], R], items: Sequence[T], chunk: int) -> Iterator[R]:
    """Yields the function's result for each item in order. Workers take `chunk` at a time."""
    if len(items) < _CHUNKS_WORTH_SHARING * chunk or sys.platform != "linux":
        yield from map(function, items)
        return
    _inherited.append(lambda position: function(items[position]))
    try:
        with ProcessPoolExecutor(_workers(), multiprocessing.get_context("fork")) as pool:
            yield from pool.map(_in_worker, range(len(items)), chunksize=chunk)
    finally:
        _inherited.pop()


def serialised(
    samples: Iterable[Sample], finish: Callable[[Sample], Sample]
) -> Iterator[tuple[str, str]]:
    """Yields each sample's id and its line of JSON, in order."""

    def lines(own: Iterable[Sample]) -> Iterator[tuple[str, str]]:
        return ((sample.id, finish(sample).to_json()) for sample in own)

    if not isinstance(samples, LazySamples):
        return lines(samples)
    expand = samples.expand
    return chain.from_iterable(mapped(lambda x: list(lines(expand(x))), samples.items, _CHUNK))
