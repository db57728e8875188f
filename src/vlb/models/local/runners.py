"""Two ways to run rows through a model: in batches on shared prefixes, or each on its own."""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch.nn.functional import pad
from transformers import DynamicCache

from vlb.grouping import group_by
from vlb.models.local.decoding import Decoding
from vlb.models.local.prompting import Inputs, is_per_token
from vlb.models.local.rows import Prefix, Row


class Runner(Protocol):
    def last_logits(self, rows: Sequence[Row], count: int) -> torch.Tensor:
        """The logits at each tail's last `count` positions: (rows, count, vocabulary)."""

    def generate(self, rows: Sequence[Row], decodings: Sequence[Decoding]) -> Iterator[Decoding]:
        """Yields each decoding as soon as it is done."""


@dataclass(frozen=True)
class _Prefilled:
    keys: list[torch.Tensor]
    """For each layer, and on that layer's device: (heads, tokens, head size)."""
    values: list[torch.Tensor]
    position_shift: int
    """Qwen-VL gives an image fewer positions than tokens."""


@dataclass
class _Batch:
    """Each row is padding, prefix, padding and tail, so that all rows end together."""

    cache: Any
    mask: torch.Tensor
    """(rows, tokens), with 0 for padding."""
    position_shifts: torch.Tensor
    """(rows, 1)"""

    def keep(self, rows: list[int]) -> None:
        # Unlike `batch_select_indices`, this moves the indices to each layer's own GPU.
        self.cache.reorder_cache(torch.tensor(rows))
        self.mask, self.position_shifts = self.mask[rows], self.position_shifts[rows]


class SharedPrefixes:
    """Encodes each prefix, images included, once. A batch then holds tails of any of them."""

    def __init__(self, model: Any, prefixes: Sequence[Prefix], together: bool) -> None:
        """With `together`, prefixes of one shape are encoded as one batch."""
        self._model = model
        accepted = inspect.signature(model.forward).parameters
        self._cache_argument = "cache" if "cache" in accepted else "past_key_values"
        self._prefilled = {prefix: _Prefilled([], [], 0) for prefix in prefixes}
        with_tokens = (prefix for prefix in prefixes if prefix.length)
        for alike in group_by(with_tokens, _shape_of if together else id).values():
            self._prefill(alike)

    def _prefill(self, alike: list[Prefix]) -> None:
        inputs = alike[0].inputs
        if len(alike) > 1:
            inputs = {name: torch.cat([prefix.inputs[name] for prefix in alike]) for name in inputs}
        if hasattr(self._model.base_model, "rope_deltas"):
            self._model.base_model.rope_deltas = None
        # Without the config, a sliding window's layer keeps all tokens too, so all pad alike.
        cache: Any = DynamicCache()
        self._forward(cache, 1, **inputs)
        shifts = getattr(self._model.base_model, "rope_deltas", None)
        for number, prefix in enumerate(alike):
            self._prefilled[prefix] = _Prefilled(
                keys=[layer.keys[number] for layer in cache.layers],
                values=[layer.values[number] for layer in cache.layers],
                position_shift=0 if shifts is None else int(shifts[number]),
            )

    def _forward(self, cache: Any, count: int, **inputs: Any) -> torch.Tensor:
        inputs[self._cache_argument] = cache
        logits: torch.Tensor = self._model(**inputs, use_cache=True, logits_to_keep=count).logits
        return logits

    def _extend(self, batch: _Batch, ids: list[list[int]], count: int) -> torch.Tensor:
        """The batch's mask already covers `ids`."""
        positions = batch.mask.cumsum(dim=1)[:, -len(ids[0]) :] - 1 + batch.position_shifts
        return self._forward(
            batch.cache,
            count,
            input_ids=torch.tensor(ids, device=self._model.device),
            attention_mask=batch.mask,
            position_ids=positions.clamp(min=0),
        )

    def _start(self, rows: Sequence[Row], count: int) -> tuple[_Batch, torch.Tensor]:
        prefix_width = max(row.prefix.length for row in rows)
        tail_width = max(len(row.tail) for row in rows)
        prefilled = [self._prefilled[row.prefix] for row in rows]
        cache = DynamicCache(config=self._model.config)
        for layer in range(len(prefilled[0].keys)):
            keys = _stacked([prefix.keys[layer] for prefix in prefilled], prefix_width)
            values = _stacked([prefix.values[layer] for prefix in prefilled], prefix_width)
            cache.update(keys, values, layer)
        mask = [
            _ones_at_end(row.prefix.length, prefix_width) + _ones_at_end(len(row.tail), tail_width)
            for row in rows
        ]
        shifts = [[prefix.position_shift] for prefix in prefilled]
        device = self._model.device
        batch = _Batch(
            cache, torch.tensor(mask, device=device), torch.tensor(shifts, device=device)
        )
        ids = [row.tail[:1] * (tail_width - len(row.tail)) + row.tail for row in rows]
        return batch, self._extend(batch, ids, count)

    def last_logits(self, rows: Sequence[Row], count: int) -> torch.Tensor:
        return self._start(rows, count)[1]

    def generate(self, rows: Sequence[Row], decodings: Sequence[Decoding]) -> Iterator[Decoding]:
        batch, logits = self._start(rows, 1)
        while True:
            tokens = [d.pick(row[-1]) for d, row in zip(decodings, logits, strict=True)]
            yield from (decoding for decoding in decodings if decoding.done)
            going = [row for row, decoding in enumerate(decodings) if not decoding.done]
            if not going:
                return
            if len(going) < len(decodings):
                batch.keep(going)
                decodings = [decodings[row] for row in going]
            batch.mask = pad(batch.mask, (0, 1), value=1)
            logits = self._extend(batch, [[tokens[row]] for row in going], 1)


def _shape_of(prefix: Prefix) -> object:
    """Equal for prefixes whose inputs can be joined without padding."""
    if not all(map(torch.is_tensor, prefix.inputs.values())):
        return prefix
    return tuple((name, tensor.shape) for name, tensor in prefix.inputs.items())


def _stacked(states: list[torch.Tensor], width: int) -> torch.Tensor:
    """From (heads, tokens, head size) each to (rows, heads, width, head size)."""
    return torch.stack([pad(state, (0, 0, width - state.shape[1], 0)) for state in states])


def _ones_at_end(count: int, width: int) -> list[int]:
    return [0] * (width - count) + [1] * count


class Plain:
    """One whole forward pass or `generate` call per row, which every architecture supports."""

    def __init__(self, model: Any) -> None:
        self._model = model

    def _inputs(self, row: Row) -> Inputs:
        prompt = row.prefix.inputs
        inputs = dict(prompt)
        for name, value in prompt.items():
            if is_per_token(value, prompt):
                last = value[:, -1:].expand(1, len(row.tail))
                added = value.new_tensor([row.tail]) if name == "input_ids" else last
                inputs[name] = torch.cat([value[:, :-1], added], dim=1)
        return inputs

    def last_logits(self, rows: Sequence[Row], count: int) -> torch.Tensor:
        return torch.cat([self._model(**self._inputs(row)).logits[:, -count:] for row in rows])

    def generate(self, rows: Sequence[Row], decodings: Sequence[Decoding]) -> Iterator[Decoding]:
        for row, decoding in zip(rows, decodings, strict=True):
            self._generate(row, decoding)
            yield decoding

    def _generate(self, row: Row, decoding: Decoding) -> None:
        def force(_: Any, logits: torch.Tensor) -> torch.Tensor:
            forced = torch.full_like(logits, -torch.inf)
            forced[0, decoding.pick(logits[0])] = 0
            return forced

        def stop(ids: torch.Tensor, *_: Any, **__: Any) -> Any:
            return torch.tensor([decoding.done], device=ids.device)

        self._model.generate(
            **self._inputs(row),
            do_sample=False,
            num_beams=1,
            repetition_penalty=1.0,
            max_new_tokens=decoding.max_tokens,
            logits_processor=[force],
            stopping_criteria=[stop],
        )
