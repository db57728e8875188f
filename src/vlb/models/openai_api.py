"""The client for any OpenAI-compatible chat API."""

import json
import random
import re
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any

import openai

from vlb.config.models import Served
from vlb.errors import VlbError, first_line
from vlb.models.budget import Budget
from vlb.models.chat_format import ignores_schema, read_response, request_body
from vlb.models.requests import Reply, Request
from vlb.progress import log
from vlb.store.images import ImageStore

# A rejection of one sample is counted. Any other would hit them all and score a silent zero.
_TOO_BIG = re.compile(
    r"context.(length|size|window)|maximum model length|too (long|large|many (images|tokens))"
    r"|at most \d+ image|exceeds? the (max|limit|available)",
    re.IGNORECASE,
)
_AGAINST_POLICY = re.compile(r"content.(policy|filter|management)|safety system", re.IGNORECASE)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 600


@dataclass(frozen=True)
class Endpoint:
    url: str
    model: str
    key: str = field(repr=False)
    is_ours: bool = False
    """A server that this job started, which no proxy setting should reroute."""


class OpenAIBackend:
    def __init__(
        self, settings: Served, endpoint: Endpoint, images: ImageStore, budget: Budget
    ) -> None:
        self._settings, self._endpoint, self._images, self._budget = (
            settings,
            endpoint,
            images,
            budget,
        )
        self._warned = False
        self._client = openai.OpenAI(
            base_url=endpoint.url,
            api_key=endpoint.key or "none",
            timeout=settings.timeout,
            # Retries are ours, so that each one counts against the rate limit and the cap.
            max_retries=0,
            http_client=openai.DefaultHttpxClient(trust_env=not endpoint.is_ours),
        )

    def close(self) -> None:
        self._client.close()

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
        url = self._endpoint.url
        try:
            response = self._post(
                request_body(request, self._endpoint.model, self._settings, self._images)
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
            reply = read_response(request, response)
        except (KeyError, IndexError, TypeError, AttributeError):
            shown = self._without_key(str(response))[:200]
            raise VlbError(f"{url} did not send a chat completion, but {shown}") from None
        if ignores_schema(request, reply) and not self._warned:
            self._warned = True
            log.warning("warning: %s ignores JSON schemas, so more plans will be malformed", url)
        detail = self._without_key(reply.detail) if reply.detail else None
        return reply.model_copy(update={"text": self._without_key(reply.text), "detail": detail})

    def _post(self, body: dict[str, Any]) -> object:
        for attempt in count():
            self._budget.spend()
            try:
                return self._client.post("/chat/completions", body=body, cast_to=object)
            except (openai.APIConnectionError, openai.APIStatusError) as error:
                status = getattr(error, "status_code", 500)
                if attempt == self._settings.retries or (status < 500 and status not in (408, 429)):
                    raise
                backoff = _FIRST_PAUSE * 2**attempt * random.uniform(1, 1.25)
                self._budget.hold(min(_LONGEST_PAUSE, max(backoff, _retry_after(error))))
        raise AssertionError

    def _without_key(self, text: str) -> str:
        # A placeholder such as 'x' or 'EMPTY' is no secret, and could be part of any reply.
        return text.replace(self._endpoint.key, "***") if len(self._endpoint.key) >= 8 else text


def _retry_after(error: Exception) -> float:
    """The header gives seconds or a date."""
    value = (
        error.response.headers.get("Retry-After", "")
        if isinstance(error, openai.APIStatusError)
        else ""
    )
    with suppress(ValueError):
        return float(value)
    with suppress(ValueError):
        return parsedate_to_datetime(value).timestamp() - time.time()
    return 0
