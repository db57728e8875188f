"""The chat-completions format: our requests as its bodies, and its responses as our replies."""

import base64
import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from vlb.config.models import Served
from vlb.errors import VlbError
from vlb.models.requests import Content, Message, Reply, Request, option_reply, spellings
from vlb.records import ReplyStatus
from vlb.store.images import ImageStore
from vlb.store.pixels import decode, encode_png, is_png


def request_body(
    request: Request, model: str, settings: Served, images: ImageStore
) -> dict[str, Any]:
    if request.continuations:
        raise VlbError("a chat API cannot score given text; use the transformers back end")

    def part(item: Content) -> dict[str, Any]:
        if isinstance(item, str):
            return {"type": "text", "text": item}
        return {
            "type": "image_url",
            "image_url": {"url": _data_url(images.read(item.sha256), settings.max_image_side)},
        }

    def message(own: Message) -> dict[str, Any]:
        is_text = len(own.content) == 1 and isinstance(own.content[0], str)
        return {
            "role": own.role,
            "content": own.content[0] if is_text else [*map(part, own.content)],
        }

    body: dict[str, Any] = {
        "model": model,
        "messages": [*map(message, request.messages)],
        "max_tokens": request.max_tokens,
        "temperature": request.temperature,
    }
    if request.temperature:
        body["seed"] = request.seed
    if request.options:
        body |= {"logprobs": True, "top_logprobs": 20}
    if request.schema:
        schema = {"name": "reply", "strict": True, "schema": json.loads(request.schema)}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return {
        name: value for name, value in (body | settings.extra_body).items() if value is not None
    }


def _data_url(data: bytes, max_side: int | None) -> str:
    if max_side and max((pixels := decode(data)).shape[:2]) > max_side:
        image = Image.fromarray(pixels)
        image.thumbnail((max_side, max_side), Image.Resampling.LANCZOS)
        data = encode_png(np.asarray(image))
    return (
        f"data:image/{'png' if is_png(data) else 'jpeg'};base64,{base64.b64encode(data).decode()}"
    )


def read_response(request: Request, response: Any) -> Reply:
    """Reasoning that a server sends in a field of its own is not part of the reply."""
    choice = response["choices"][0]
    message, usage = choice["message"], response.get("usage") or {}
    if message.get("refusal") or choice.get("finish_reason") == "content_filter":
        reply = Reply(status="refused", detail=message.get("refusal") or "content filter")
    elif request.options:
        reply = _read_options(request.options, choice)
    else:
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(
                part.get("text", "") for part in content if part.get("type") == "text"
            )
        status: ReplyStatus = "truncated" if choice.get("finish_reason") == "length" else "ok"
        # A reply cut off inside an emoji holds half a character, which no file can store.
        reply = Reply(text=content.encode(errors="replace").decode().strip(), status=status)
    counts = {
        "prompt_tokens": usage.get("prompt_tokens"),
        "reply_tokens": usage.get("completion_tokens"),
    }
    return reply.model_copy(update=counts)


def _read_options(options: Sequence[str], choice: Any) -> Reply:
    tokens = (choice.get("logprobs") or {}).get("content")
    if not tokens or not tokens[0].get("top_logprobs"):
        raise VlbError(
            "the server ignores logprobs, which option scoring and the paired judge need"
        )
    likely = [(t["token"].strip(), math.exp(t["logprob"])) for t in tokens[0]["top_logprobs"]]
    masses = [sum(p for token, p in likely if token in spellings(option)) for option in options]
    return option_reply(options, masses)


def ignores_schema(request: Request, reply: Reply) -> bool:
    """Held to a schema, even a reply that is cut off opens with a brace."""
    return bool(request.schema and reply.text and not reply.text.startswith(("{", "<think>")))
