"""Two ways to run prompts through a model: on one shared prefix, or each on its own."""

import copy
import inspect
from collections.abc import Sequence
from typing import Any, Protocol

import torch
from transformers import DynamicCache

from vlb.models.local.decoding import Decoding
from vlb.models.local.prompting import Inputs, is_per_token

Tokens = Sequence[int]


class Runner(Protocol):
    """Runs tails: token sequences that follow the inputs the runner was made with."""

    def last_logits(self, tails: Sequence[Tokens], count: int) -> torch.Tensor:
        """The logits at each tail's last `count` positions."""

    def generate(self, tails: Sequence[Tokens], decodings: Sequence[Decoding]) -> None: ...


class SharedPrefix:
    """Encodes the images and prefills the common tokens once, then batches the tails."""

    def __init__(self, model: Any, prefix: Inputs) -> None:
        self._model = model
        accepted = inspect.signature(model.forward).parameters
        self._cache_argument = "cache" if "cache" in accepted else "past_key_values"
        self._cache: Any = DynamicCache(config=model.config)
        self._length = prefix["input_ids"].shape[1]
        # Qwen-VL gives an image fewer positions than tokens, and remembers the difference.
        if hasattr(model.base_model, "rope_deltas"):
            model.base_model.rope_deltas = None
        if self._length:
            self._forward(self._cache, 1, **prefix)
        shift = getattr(model.base_model, "rope_deltas", None)
        self._shift = 0 if shift is None else int(shift)

    def _forward(self, cache: Any, count: int, **inputs: Any) -> torch.Tensor:
        inputs[self._cache_argument] = cache
        logits: torch.Tensor = self._model(**inputs, use_cache=True, logits_to_keep=count).logits
        return logits

    def _extend(
        self, cache: Any, ids: torch.Tensor, mask: torch.Tensor, count: int
    ) -> torch.Tensor:
        positions = (mask.cumsum(dim=1)[:, -ids.shape[1] :] - 1 + self._shift).clamp(min=0)
        return self._forward(
            cache, count, input_ids=ids, attention_mask=mask, position_ids=positions
        )

    def _start(self, tails: Sequence[Tokens], count: int) -> tuple[Any, torch.Tensor, torch.Tensor]:
        """Padding sits between prefix and tail, so that all tails end together."""
        width = max(map(len, tails))
        device = self._model.device
        ids = torch.tensor([[t[0]] * (width - len(t)) + list(t) for t in tails], device=device)
        rows = [[1] * self._length + [0] * (width - len(t)) + [1] * len(t) for t in tails]
        mask = torch.tensor(rows, device=device)
        cache = copy.deepcopy(self._cache)
        cache.batch_repeat_interleave(len(tails))
        return cache, mask, self._extend(cache, ids, mask, count)

    def last_logits(self, tails: Sequence[Tokens], count: int) -> torch.Tensor:
        return self._start(tails, count)[2]

    def generate(self, tails: Sequence[Tokens], decodings: Sequence[Decoding]) -> None:
        cache, mask, logits = self._start(tails, 1)
        while True:
            tokens = [d.pick(row[-1]) for d, row in zip(decodings, logits, strict=True)]
            going = [row for row, decoding in enumerate(decodings) if not decoding.done]
            if not going:
                return
            if len(going) < len(decodings):
                cache.batch_select_indices(torch.tensor(going, device=mask.device))
                decodings, mask = [decodings[row] for row in going], mask[going]
            mask = torch.nn.functional.pad(mask, (0, 1), value=1)
            ids = torch.tensor([[tokens[row]] for row in going], device=mask.device)
            logits = self._extend(cache, ids, mask, 1)


class Plain:
    """One whole forward pass or `generate` call per prompt, which every architecture supports."""

    def __init__(self, model: Any, prompt: Inputs) -> None:
        self._model = model
        self._prompt = prompt

    def _with(self, tail: Tokens) -> Inputs:
        """`tail` starts with the prompt's own last token."""
        inputs = dict(self._prompt)
        for name, value in self._prompt.items():
            if is_per_token(value, self._prompt):
                last = value[:, -1:].expand(1, len(tail))
                added = value.new_tensor([tail]) if name == "input_ids" else last
                inputs[name] = torch.cat([value[:, :-1], added], dim=1)
        return inputs

    def last_logits(self, tails: Sequence[Tokens], count: int) -> torch.Tensor:
        return torch.cat([self._model(**self._with(tail)).logits[:, -count:] for tail in tails])

    def generate(self, tails: Sequence[Tokens], decodings: Sequence[Decoding]) -> None:
        for tail, decoding in zip(tails, decodings, strict=True):

            def force(_: Any, logits: torch.Tensor, own: Decoding = decoding) -> torch.Tensor:
                forced = torch.full_like(logits, -torch.inf)
                forced[0, own.pick(logits[0])] = 0
                return forced

            def stop(ids: torch.Tensor, *_: Any, own: Decoding = decoding, **__: Any) -> Any:
                return torch.tensor([own.done], device=ids.device)

            self._model.generate(
                **self._with(tail),
                do_sample=False,
                num_beams=1,
                repetition_penalty=1.0,
                max_new_tokens=decoding.max_tokens,
                logits_processor=[force],
                stopping_criteria=[stop],
            )
