"""Which rows go through the model together."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import torch

from vlb.grouping import batches, group_by
from vlb.models.local.rows import Prepared, Row

Bundle = Sequence[Prepared]
"""Requests about several images that are answered, and reach the cache, together."""

_BYTES_OFF_CUDA = 2**30
_SHARE_OF_GPU_MEMORY = 1 / 8
# On a CPU a token of padding costs as much as any other.
_PADDING_ON_CPU, _PADDING_ON_ACCELERATOR = 32, 512
_PREFIX_TOKENS_PER_STEP = 128


@dataclass(frozen=True)
class Batching:
    most_rows: int
    most_bytes: float
    """For a bundle's images, keys and values. One image's questions may take more."""
    bytes_per_token: int
    window: float
    """Of sliding attention, in tokens."""
    is_accelerated: bool
    """Then images are encoded together, and the CPU is free to prepare the next bundle."""

    @classmethod
    def of(cls, model: Any, batch_size: int) -> "Batching":
        text = model.config.get_text_config()
        most_bytes: float = _BYTES_OFF_CUDA
        if model.device.type == "cuda":
            # Not the free memory, so that one kind of GPU always forms the same batches.
            memory = torch.cuda.get_device_properties(model.device).total_memory
            most_bytes = memory * _SHARE_OF_GPU_MEMORY
        return cls(
            most_rows=batch_size,
            most_bytes=most_bytes,
            bytes_per_token=_cached_numbers_per_token(text) * model.dtype.itemsize,
            window=getattr(text, "sliding_window", None) or math.inf,
            is_accelerated=model.device.type != "cpu",
        )

    def bundles(
        self, parts: Iterable[Prepared], reply_length: Callable[[], float]
    ) -> Iterator[Bundle]:
        """`reply_length` gives the mean number of tokens in the latest replies."""
        if self.is_accelerated:
            return _one_ahead(self._filled(parts, lambda: math.inf))
        # A CPU reads one image after another, so a bundle saves only steps of decoding. It need be
        # no larger than makes those cheap, and its replies then arrive in seconds.
        return self._filled(parts, lambda: _PREFIX_TOKENS_PER_STEP * reply_length())

    def _filled(
        self, parts: Iterable[Prepared], enough_tokens: Callable[[], float]
    ) -> Iterator[Bundle]:
        bundle: list[Prepared] = []
        for part in parts:
            if bundle and (
                _prefix_tokens(bundle) >= enough_tokens() or not self._fits([*bundle, part])
            ):
                yield bundle
                bundle = []
            bundle.append(part)
        if bundle:
            yield bundle

    def _fits(self, bundle: Bundle) -> bool:
        rows = [row for part in bundle for row in part.rows]
        inputs = (v for prefix in {row.prefix for row in rows} for v in prefix.inputs.values())
        input_bytes = sum(value.nbytes for value in inputs if torch.is_tensor(value))
        cache_bytes = len(rows) * _padded_length(rows) * self.bytes_per_token
        return len(rows) <= self.most_rows and input_bytes + cache_bytes <= self.most_bytes

    def batches(self, rows: Sequence[Row]) -> Iterator[list[Row]]:
        padding = _PADDING_ON_ACCELERATOR if self.is_accelerated else _PADDING_ON_CPU
        # Padding before a tail would use up part of a sliding window.
        length_step = 1 if _padded_length(rows) > self.window else padding

        def kind(row: Row) -> tuple[bool, bool, bool, int]:
            task = bool(row.request.options), bool(row.targets)
            return *task, bool(row.prefix.length), len(row.tail) // length_step

        for alike in group_by(sorted(rows, key=lambda row: len(row.tail)), kind).values():
            yield from batches(alike, self.most_rows)


def _prefix_tokens(bundle: Bundle) -> int:
    return sum(prefix.length for prefix in {row.prefix for part in bundle for row in part.rows})


def _padded_length(rows: Sequence[Row]) -> int:
    """The most tokens that a batch of these rows can come to hold."""
    prefix = max((row.prefix.length for row in rows), default=0)
    tail = max((len(row.tail) for row in rows), default=0)
    return prefix + tail + max((len(r.lead_in) + r.request.max_tokens for r in rows), default=0)


def _cached_numbers_per_token(text_config: Any) -> int:
    """0 for an architecture without attention heads."""
    heads = getattr(text_config, "num_attention_heads", None)
    if not isinstance(heads, int):
        return 0
    head_size = getattr(text_config, "head_dim", None) or text_config.hidden_size // heads
    cached_heads = getattr(text_config, "num_key_value_heads", None) or heads
    return int(2 * text_config.num_hidden_layers * cached_heads * head_size)


def _one_ahead(bundles: Iterator[Bundle]) -> Iterator[Bundle]:
    """A thread makes the next bundle while the caller works on this one."""
    with ThreadPoolExecutor(max_workers=1) as thread:
        coming = thread.submit(next, bundles, ())
        while bundle := coming.result():
            coming = thread.submit(next, bundles, ())
            yield bundle
