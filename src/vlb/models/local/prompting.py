"""From requests to token ids and image tensors."""

from collections.abc import Sequence
from typing import Any

import torch
from PIL import Image

from vlb.errors import VlbError
from vlb.models.requests import Message, Request, spellings

Inputs = dict[str, Any]


class Prompter:
    def __init__(
        self, processor: Any, device: str, dtype: torch.dtype, reasoning_effort: str | None = None
    ) -> None:
        self._processor = processor
        self._template_variables = _effort_variables(processor.chat_template, reasoning_effort)
        self._device = device
        self._dtype = dtype
        self.tokenizer = getattr(processor, "tokenizer", processor)
        self._sees_images = self.tokenizer is not processor
        names = (getattr(processor, name, None) for name in ("image_token", "boi_token"))
        self.placeholders = {str(name) for name in names if name}

    def render(self, request: Request) -> str:
        if request.pictures and not self._sees_images:
            raise VlbError("it is a text-only model, and this request has an image")
        if not self._processor.chat_template or not request.messages:
            if self._sees_images:
                raise VlbError("bare text needs a language model, and images need a chat template")
            lines = (str(item) for message in request.messages for item in message.content)
            return str(self.tokenizer.bos_token or "") + "\n".join(lines)
        messages = [self._message(message) for message in request.messages]
        return str(
            self._processor.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, **self._template_variables
            )
        )

    def _message(self, message: Message) -> dict[str, Any]:
        if not self._sees_images:
            return {"role": message.role, "content": "".join(map(str, message.content))}
        content = [
            {"type": "text", "text": item} if isinstance(item, str) else {"type": "image"}
            for item in message.content
        ]
        return {"role": message.role, "content": content}

    def _needs_special_tokens(self, text: str) -> bool:
        return not (self.tokenizer.bos_token and text.startswith(self.tokenizer.bos_token))

    def ids(self, text: str) -> list[int]:
        """The prompt's tokens, with each image still a single placeholder."""
        special = self._needs_special_tokens(text)
        return list(self.tokenizer(text, add_special_tokens=special)["input_ids"])

    def encode(self, text: str, images: Sequence[Image.Image]) -> Inputs:
        pictures = {"images": [list(images)]} if images else {}
        encoded = self._processor(
            text=[text],
            **pictures,
            add_special_tokens=self._needs_special_tokens(text),
            return_tensors="pt",
        )
        return {name: self._placed(value) for name, value in encoded.items()}

    def _placed(self, value: Any) -> Any:
        if not torch.is_tensor(value):
            return value
        return value.to(self._device, self._dtype if value.is_floating_point() else value.dtype)

    def continuation_ids(self, text: str, continuation: str) -> list[int]:
        starts_a_line = text[-1:].isspace() or text == self.tokenizer.bos_token
        joined = continuation if starts_a_line else f" {continuation}"
        before, after = self.ids(text), self.ids(text + joined)
        if after[: len(before)] == before:
            return after[len(before) :]
        return list(self.tokenizer(joined, add_special_tokens=False)["input_ids"])

    def option_ids(self, option: str) -> list[int]:
        forms = [space + word for word in spellings(option) for space in ("", " ")]
        encoded = self.tokenizer(forms, add_special_tokens=False)["input_ids"]
        return sorted({ids[0] for ids in encoded if len(ids) == 1})

    def split(
        self, texts: Sequence[str], images: Sequence[Image.Image], ends_with_images: bool = False
    ) -> tuple[Inputs, list[list[int]]] | None:
        """The prompts' common start, images included, and each one's own text-only tail.

        With `ends_with_images`, a lone prompt's question is its tail, so that its start has the
        shape of other images' starts. None means that the prompts cannot be split.
        """
        raw = [self.ids(text) for text in texts]
        columns = enumerate(zip(*raw, strict=False))
        differ_at = next((i for i, tokens in columns if len(set(tokens)) > 1), len(raw[0]))
        common = min(differ_at, min(map(len, raw)) - 1)
        markers = set(self.tokenizer.convert_tokens_to_ids(list(self.placeholders)))
        if any(markers.intersection(ids[common:]) for ids in raw):
            return None
        if ends_with_images and len(texts) == 1:
            ends = (i + 1 for i, token in enumerate(raw[0]) if token in markers)
            common = max(ends, default=common)
        tails = [ids[common:] for ids in raw]
        inputs = self.encode(texts[0], images)
        full = inputs["input_ids"][0].tolist()
        prefix = full[: len(full) - len(tails[0])]
        if prefix + tails[0] != full:
            return None
        # Plain text at the end of an image's expansion could merge with a tail's first token.
        if prefix and raw[0][common - 1] in markers:
            may_merge = prefix[-1] not in self.tokenizer.added_tokens_decoder
            for text, tail in zip(texts[1:], tails[1:], strict=True) if may_merge else ():
                if self.encode(text, images)["input_ids"][0].tolist() != prefix + tail:
                    return None
        return {
            name: value[:, : len(prefix)] if is_per_token(value, inputs) else value
            for name, value in inputs.items()
        }, tails


def _effort_variables(template: object, effort: str | None) -> dict[str, Any]:
    """A template ignores a variable that it does not know, so the setting would do nothing."""
    if effort is None:
        return {}
    if "reasoning_effort" in str(template):
        return {"reasoning_effort": effort}
    if "enable_thinking" not in str(template):
        raise VlbError("reasoning_effort: its chat template has no such setting; remove the key")
    if effort != "none":
        raise VlbError(
            "reasoning_effort: its chat template has no levels, and can only turn thinking off; "
            "set 'none', or remove the key"
        )
    return {"enable_thinking": False}


def is_per_token(value: Any, inputs: Inputs) -> bool:
    return bool(torch.is_tensor(value) and value.shape == inputs["input_ids"].shape)
