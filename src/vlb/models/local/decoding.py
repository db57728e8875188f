"""Choosing a reply's tokens: greedy or seeded sampling, optionally held to a JSON schema."""

from functools import cached_property
from typing import Any

import numpy as np
import torch

from vlb.errors import VlbError, require
from vlb.models.requests import Reply, Request


class Vocabulary:
    def __init__(self, tokenizer: Any, model: Any) -> None:
        self.tokenizer = tokenizer
        declared = model.generation_config.eos_token_id
        stops = [*(declared if isinstance(declared, list) else [declared]), tokenizer.eos_token_id]
        self.stops = list(dict.fromkeys(token for token in stops if token is not None))

    @cached_property
    def _for_grammars(self) -> Any:
        return require("llguidance.hf", "models").from_tokenizer(self.tokenizer, None, self.stops)

    def matcher(self, schema: str) -> Any:
        matcher_type = require("llguidance", "models").LLMatcher
        # Free white space lets a weak model spend all its tokens on it.
        layout = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        grammar = matcher_type.grammar_from_json_schema(schema, defaults=layout)
        matcher = matcher_type(self._for_grammars, grammar, log_level=0)
        if matcher.is_error():
            raise VlbError(f"the reply's schema cannot be enforced: {matcher.get_error()}")
        return matcher


def checked_logits(logits: torch.Tensor) -> torch.Tensor:
    """In float32. An overflow in float16 would otherwise read as the vocabulary's first token."""
    if logits.isnan().any():
        raise VlbError("its output is not a number; try dtype bfloat16 or float32")
    return logits.float()


class Decoding:
    """One reply in the making. It has its own generator, so batching does not change its draws."""

    def __init__(self, request: Request, vocabulary: Vocabulary) -> None:
        self._request = request
        self._vocabulary = vocabulary
        self._matcher = vocabulary.matcher(request.schema) if request.schema else None
        self._generator = torch.Generator().manual_seed(request.seed)
        self._tokens: list[int] = []
        self._ended = False
        self.max_tokens = request.max_tokens

    @property
    def done(self) -> bool:
        return self._ended or len(self._tokens) >= self.max_tokens

    def pick(self, logits: torch.Tensor) -> int:
        logits = checked_logits(logits)
        if self._matcher:
            logits = self._allowed_only(logits)
        if self._request.temperature:
            chances = torch.softmax(logits.cpu() / self._request.temperature, dim=-1)
            token = int(torch.multinomial(chances, 1, generator=self._generator))
        else:
            token = int(logits.argmax())
        self._ended = token in self._vocabulary.stops
        if not self._ended:
            self._tokens.append(token)
            if self._matcher:
                self._ended = not self._matcher.consume_token(token) or self._matcher.is_stopped()
        return token

    def _allowed_only(self, logits: torch.Tensor) -> torch.Tensor:
        assert self._matcher
        packed = np.frombuffer(self._matcher.compute_bitmask(), dtype=np.uint8)
        allowed = np.unpackbits(packed, count=len(logits), bitorder="little").astype(bool)
        return logits.masked_fill(~torch.from_numpy(allowed).to(logits.device), -torch.inf)

    def reply(self) -> Reply:
        text = self._vocabulary.tokenizer.decode(self._tokens, skip_special_tokens=True)
        return Reply(
            text=text.strip(),
            status="ok" if self._ended else "truncated",
            reply_tokens=len(self._tokens),
        )
