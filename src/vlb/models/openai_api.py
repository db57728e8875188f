"""The client for any OpenAI-compatible chat API."""

import base64
import json
import math
import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

import openai

from vlb.config.models import OpenAIModel
from vlb.errors import VlbError, first_line
from vlb.models.requests import Content, Message, Reply, Request, option_reply, spellings
from vlb.records import ReplyStatus
from vlb.store.images import ImageStore
from vlb.store.pixels import is_png

# A rejection of one sample is counted. Any other would hit them all and score a silent zero.
_TOO_BIG = re.compile(
    r"context.(length|size|window)|maximum model length|too (long|large|many (images|tokens))"
    r"|at most \d+ image|exceeds? the (max|limit|available)",
    re.IGNORECASE,
)
_AGAINST_POLICY = re.compile(r"content.(policy|filter|management)|safety system", re.IGNORECASE)


class OpenAIBackend:
    def __init__(self, settings: OpenAIModel, images: ImageStore) -> None:
        self._settings = settings
        self._images = images
        self._key = os.environ.get(settings.api_key_env, "").strip() if settings.api_key_env else ""
        if settings.api_key_env and not self._key:
            raise VlbError(f"api_key_env names {settings.api_key_env}, which is not set")
        self._client = openai.OpenAI(
            base_url=settings.base_url,
            api_key=self._key or "none",
            timeout=settings.timeout,
            max_retries=settings.retries,
        )

    def answer(self, groups: Sequence[Sequence[Request]]) -> Iterator[dict[Request, Reply]]:
        """A group's first request goes alone, so the rest find its image in the prefix cache."""
        unopened = iter(enumerate(groups))
        ready: list[tuple[int, Request]] = []
        running: dict[Future[Reply], tuple[int, Request]] = {}
        finished: dict[int, dict[Request, Reply]] = {}
        failure: BaseException | None = None
        with ThreadPoolExecutor(self._settings.concurrency) as pool:
            while True:
                while not failure and len(running) < self._settings.concurrency:
                    if not ready and (opened := next(unopened, None)):
                        ready.append((opened[0], opened[1][0]))
                    if not ready:
                        break
                    item = ready.pop(0)
                    running[pool.submit(self._reply, item[1])] = item
                if not running:
                    break
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    number, request = running.pop(future)
                    if error := future.exception():
                        failure = failure or error
                        continue
                    if number not in finished:
                        ready.extend((number, later) for later in groups[number][1:])
                    finished.setdefault(number, {})[request] = future.result()
                    if len(finished[number]) == len(groups[number]):
                        yield finished.pop(number)
        # Replies that were paid for are kept, even though the job fails.
        yield from finished.values()
        if failure:
            raise failure

    def _reply(self, request: Request) -> Reply:
        url = self._settings.base_url
        try:
            response = self._client.post(
                "/chat/completions", body=self._body(request), cast_to=object
            )
        except openai.APIStatusError as error:
            message = self._without_key(first_line(error))[:400]
            if error.status_code in (400, 413, 422):
                if _AGAINST_POLICY.search(message):
                    return Reply(status="refused", detail=message)
                if error.status_code == 413 or _TOO_BIG.search(message):
                    return Reply(status="error", detail=message)
            raise VlbError(f"{url} answered with status {error.status_code}: {message}") from None
        except openai.APIConnectionError as error:
            raise VlbError(f"{url} does not answer: {first_line(error)}") from None
        except json.JSONDecodeError:
            response = "a body that is not JSON"
        try:
            return self._read(request, response)
        except (KeyError, IndexError, TypeError, AttributeError):
            shown = self._without_key(str(response))[:200]
            raise VlbError(f"{url} did not send a chat completion, but {shown}") from None

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "***") if self._key else text

    def _body(self, request: Request) -> dict[str, Any]:
        if request.continuations:
            raise VlbError("a chat API cannot score given text; use the transformers back end")
        body: dict[str, Any] = {
            "model": self._settings.model,
            "messages": [self._message(message) for message in request.messages],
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
        body |= self._settings.extra_body
        return {name: value for name, value in body.items() if value is not None}

    def _message(self, message: Message) -> dict[str, Any]:
        if len(message.content) == 1 and isinstance(message.content[0], str):
            return {"role": message.role, "content": message.content[0]}
        return {"role": message.role, "content": [self._part(item) for item in message.content]}

    def _part(self, item: Content) -> dict[str, Any]:
        if isinstance(item, str):
            return {"type": "text", "text": item}
        data = self._images.read(item.sha256)
        kind = "png" if is_png(data) else "jpeg"
        url = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
        return {"type": "image_url", "image_url": {"url": url}}

    def _read(self, request: Request, response: Any) -> Reply:
        choice = response["choices"][0]
        message, usage = choice["message"], response.get("usage") or {}
        if message.get("refusal") or choice.get("finish_reason") == "content_filter":
            reply = Reply(status="refused", detail=message.get("refusal") or "content filter")
        elif request.options:
            reply = self._read_options(request.options, choice)
        else:
            content = message.get("content") or ""
            if isinstance(content, list):
                content = "".join(part.get("text", "") for part in content)
            status: ReplyStatus = "truncated" if choice.get("finish_reason") == "length" else "ok"
            reply = Reply(text=content.strip(), status=status)
        return reply.model_copy(
            update={
                "prompt_tokens": usage.get("prompt_tokens"),
                "reply_tokens": usage.get("completion_tokens"),
            }
        )

    def _read_options(self, options: Sequence[str], choice: Any) -> Reply:
        tokens = (choice.get("logprobs") or {}).get("content")
        if not tokens or not tokens[0].get("top_logprobs"):
            raise VlbError(
                f"{self._settings.base_url} ignores logprobs, which option scoring and the "
                "paired judge need"
            )
        likely = [(t["token"].strip(), math.exp(t["logprob"])) for t in tokens[0]["top_logprobs"]]
        masses = [sum(p for token, p in likely if token in spellings(option)) for option in options]
        return option_reply(options, masses)
