"""The chat-completions format: our requests as its bodies, and its responses as our replies."""

import base64
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from vlb.config.models import TOKEN_LIMIT_FIELDS, Served
from vlb.errors import VlbError, printable
from vlb.models.requests import (
    LEAD_IN,
    Content,
    Message,
    Picture,
    Reply,
    Request,
    option_reply,
    spellings,
)
from vlb.models.served.chat_stream import is_stream, joined_stream, text_in
from vlb.store.images import ImageStore
from vlb.store.pixels import encode_png, is_png

if TYPE_CHECKING:
    import httpx2

CLIENT_VERSION = 1
"""Stored with each reply, so that those which a mended fault had spoilt can be asked again."""
BLANK_PICTURE = Picture("blank")
"""A grey square, which no store needs to hold."""
# Values of `finish_reason`, in the words of various servers. Any other means an unfinished reply.
_FINISHED = re.compile(r"(stop|eos|end)(_\w+)?|completed?|finished|tool_(calls|use)|function_call")
_AT_TOKEN_LIMIT = re.compile(r"length|max_(\w+_)?tokens")
_FILTERED = re.compile(
    r"filter(?!_error)|safety|prohibited|blocklist|recitation|spii|sensitive|refusal"
)
# Servers count a reply's tokens in slightly different ways.
_TOKEN_COUNT_SLACK = 64
_TOKENS_FOR_LEAD_IN_AND_OPTION = 4


@dataclass(frozen=True)
class Fault:
    """A request that got no reply. It does not say whether the sample or the server is to blame."""

    event: str
    """What the server did, as the predicate of a sentence."""
    words: str = ""
    status: int | None = None
    retry_after: float | None = None
    is_timeout: bool = False

    @property
    def is_rate_limit(self) -> bool:
        """Some hosts use another status for it, such as 402, and say when to come back."""
        is_rejection = self.status is not None and 401 < self.status < 500
        return self.status == 429 or (is_rejection and self.retry_after is not None)

    @property
    def shows_overload(self) -> bool:
        return self.is_rate_limit or self.is_timeout or self.status in (503, 504)

    @property
    def may_pass(self) -> bool:
        return self.status is None or self.status >= 500 or self.status in (408, 429)

    def __str__(self) -> str:
        return f"{self.event}: {self.words[:400]}" if self.words else self.event


def request_body(
    request: Request, model: str, settings: Served, images: ImageStore
) -> dict[str, Any]:
    if request.continuations:
        raise VlbError("a chat API cannot score given text; use the transformers back end")

    def part(item: Content) -> dict[str, Any]:
        if isinstance(item, str):
            return {"type": "text", "text": item}
        data = _grey_square() if item == BLANK_PICTURE else images.read(item.sha256)
        return {"type": "image_url", "image_url": {"url": _data_url(data)}}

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
    if settings.reasoning_effort:
        body["reasoning_effort"] = settings.reasoning_effort
    if request.options:
        body |= {"logprobs": True, "top_logprobs": 20, "max_tokens": _TOKENS_FOR_LEAD_IN_AND_OPTION}
    if request.schema:
        schema = {"name": "reply", "strict": True, "schema": json.loads(request.schema)}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    body |= settings.extra_body
    for name in TOKEN_LIMIT_FIELDS:
        if isinstance(body.get(name), int):
            body[name] = max(body[name], request.max_tokens)
    return {name: value for name, value in body.items() if value is not None}


def _grey_square() -> bytes:
    return encode_png(np.full((224, 224, 3), 128, np.uint8))


def _data_url(data: bytes) -> str:
    return (
        f"data:image/{'png' if is_png(data) else 'jpeg'};base64,{base64.b64encode(data).decode()}"
    )


def read_response(request: Request, response: "httpx2.Response") -> Reply | Fault:
    try:
        body = response.json()
    except ValueError:
        body = response.text
    if response.status_code >= 300:
        return _status_fault(response.status_code, body)
    try:
        return _read_completion(request, joined_stream(response) if is_stream(response) else body)
    except (LookupError, TypeError, AttributeError, ValueError):
        return Fault("did not send a chat completion", _words_in(str(body)))


def _read_completion(request: Request, response: Any) -> Reply | Fault:
    if isinstance(response, list):
        # Gemini wraps an error in a list.
        response = response[0]
    if response.get("error") and not response.get("choices"):
        return _reported_fault(response["error"])
    choice, usage = response["choices"][0], response.get("usage") or {}
    reply = _read_choice(request, choice)
    if isinstance(reply, Fault):
        return reply
    details = {
        "served_model": _words_in(response.get("model")) or None,
        "fingerprint": _words_in(response.get("system_fingerprint")) or None,
        "client_version": CLIENT_VERSION,
        "prompt_tokens": usage.get("prompt_tokens"),
        "reply_tokens": usage.get("completion_tokens"),
    }
    written = _tokens_written(usage)
    if reply.status == "truncated" and 0 < written < request.max_tokens - _TOKEN_COUNT_SLACK:
        detail = f"the server cut it off after {written} of the {request.max_tokens} tokens allowed"
        reply = reply.model_copy(update={"detail": detail, "stopped_early": True})
    return Reply(**reply.model_dump() | details)


def _tokens_written(usage: Any) -> int:
    """0 if unknown. Gemini counts reasoning only in the total."""
    prompt, total = usage.get("prompt_tokens"), usage.get("total_tokens")
    return int(max(usage.get("completion_tokens") or 0, total - prompt if prompt and total else 0))


def _read_choice(request: Request, choice: Any) -> Reply | Fault:
    message, reason = choice.get("message") or {}, _words_in(choice.get("finish_reason") or "")
    if message.get("refusal") or _FILTERED.search(reason.lower()):
        return Reply(status="refused", detail=_words_in(message.get("refusal") or reason))
    if choice.get("error"):
        return _reported_fault(choice["error"])
    text = _storable(text_in(message.get("content")))
    is_cut_off = _AT_TOKEN_LIMIT.fullmatch(reason.lower())
    # Some servers never give a reason.
    is_finished = _FINISHED.fullmatch(reason.lower()) if reason else text
    if not is_cut_off and not (is_finished and message):
        return Fault(f"did not finish its reply (finish_reason: {reason[:80] or 'none'})")
    if request.options:
        return _read_options(request.options, choice)
    if is_cut_off:
        return Reply(text=text, status="truncated", detail="cut off at the token limit")
    # A server that waits in vain for the end of the thinking files a whole reply as reasoning.
    reasoning = text_in(message.get("reasoning_content") or message.get("reasoning"))
    return Reply(text=text or _storable(reasoning))


def _storable(text: str) -> str:
    # A reply cut off inside an emoji holds half a character, which no file can store.
    return text.encode(errors="replace").decode().strip()


def _read_options(options: Sequence[str], choice: Any) -> Reply | Fault:
    """Adds up each option's probability as the first token, and after a written lead-in."""
    tokens = (choice.get("logprobs") or {}).get("content")
    if not tokens or not tokens[0].get("top_logprobs"):
        return Fault("ignores logprobs, which option scoring and the paired judge need", status=200)
    likely, written, logprob = [], "", 0.0
    for token in tokens:
        if not written or written.strip() == LEAD_IN:
            top = token.get("top_logprobs") or []
            likely += [(t["token"].strip(), math.exp(logprob + t["logprob"])) for t in top]
        written, logprob = written + token["token"], logprob + token["logprob"]
    masses = [sum(p for token, p in likely if token in spellings(option)) for option in options]
    return option_reply(options, masses)


def _reported_fault(error: Any) -> Fault:
    """A gateway that has already sent 200 puts the real status in the body."""
    fields = error if isinstance(error, dict) else {}
    codes = [str(fields.get(name)) for name in ("code", "status", "status_code", "type")]
    for code in codes:
        if re.fullmatch(r"[45]\d\d", code):
            return _status_fault(int(code), error)
    if any(code.startswith("rate_limit") for code in codes):
        return _status_fault(429, error)
    return Fault("reported an error", _words_in(error))


def _status_fault(status: int, body: Any) -> Fault:
    return Fault(f"answered with status {status}", _words_in(body), status)


def _words_in(body: Any) -> str:
    """Every text in an error's body, on one line, since servers nest their message differently."""
    if isinstance(body, dict):
        body = [body[name] for name in sorted(body, key=lambda name: name != "message")]
    if isinstance(body, list):
        return "; ".join(dict.fromkeys(filter(None, map(_words_in, body))))
    return printable(" ".join(_storable(body).split())) if isinstance(body, str) else ""


def ignores_schema(request: Request, reply: Reply) -> bool:
    """Held to a schema, even a reply that is cut off opens with a brace."""
    return bool(request.schema and reply.text and not reply.text.startswith(("{", "<think>")))
