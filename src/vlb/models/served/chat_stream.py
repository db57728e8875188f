"""Joins a streamed chat completion into the form of one that was sent whole."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import httpx2

_END = "[DONE]"
_TEXT_FIELDS = ("content", "reasoning_content", "reasoning", "refusal")


def is_stream(response: "httpx2.Response") -> bool:
    return response.headers.get("Content-Type", "").startswith("text/event-stream")


def joined_stream(response: "httpx2.Response") -> dict[str, Any]:
    """Raises ValueError if the stream is malformed."""
    # Every job imports this module, and most send no request.
    import httpx2

    completion: dict[str, Any] = {}
    message: dict[str, str] = defaultdict(str)
    logprobs: list[Any] = []
    reason = None
    try:
        events = [each for each in httpx2.EventSource(response) if each.data not in ("", _END)]
    except httpx2.SSEError as fault:
        raise ValueError(str(fault)) from None
    for event in events:
        chunk: Any = event.json()
        choice = (chunk.get("choices") or [{}])[0]
        if error := chunk.get("error") or choice.get("error") or (event.event == "error" and chunk):
            return {"error": error}
        completion |= {name: value for name, value in chunk.items() if value}
        for name in _TEXT_FIELDS:
            message[name] += text_in((choice.get("delta") or choice.get("message") or {}).get(name))
        logprobs += (choice.get("logprobs") or {}).get("content") or []
        reason = choice.get("finish_reason") or reason
    # A gateway may close a stream properly though the model behind it failed.
    if not reason:
        return {"error": "the stream broke off"}
    whole = {"message": message, "logprobs": {"content": logprobs}, "finish_reason": reason}
    return completion | {"choices": [whole]}


def text_in(content: Any) -> str:
    """Returns a field's text. Of a list of parts, those that hold thinking are left out."""
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content if part.get("type") == "text")
    return content or ""
