"""One request to a chat API, with its time limit, its retries and the host's quirks.

Requests run on an event loop, since a blocked thread can be neither timed out as a whole nor
interrupted. The loop has a thread of its own, because the caller may be running one already.
OpenAI's library is not used: it is slow to import, and cannot pause all requests on a 429.
"""

import asyncio
import base64
import os
import random
import ssl
import threading
import time
from asyncio import sleep
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from email.utils import parsedate_to_datetime
from itertools import count
from time import monotonic

import anyio
import httpx2
from tenacity import AsyncRetrying, RetryCallState, retry_if_result, wait_exponential

from vlb import credentials
from vlb.config.models import Served
from vlb.errors import first_line
from vlb.models.requests import Reply, Request
from vlb.models.served.budget import Budget
from vlb.models.served.chat_format import Fault, read_response, request_body
from vlb.models.served.concurrency import Concurrency
from vlb.models.served.fallbacks import Body, RequestFallback, fallback_for, with_fallbacks
from vlb.progress import log
from vlb.store.images import ImageStore

_BACKOFF = wait_exponential(multiplier=0.5, max=16)
_LONGEST_RETRY_AFTER = 600
_PATIENCE_PER_RETRY = 30
"""Seconds of nothing but 429s. Rate limits are counted by the minute."""
_HEADER_VARIABLES = {"Openai-Organization": "OPENAI_ORG_ID", "Openai-Project": "OPENAI_PROJECT_ID"}
# The client lets some failures of TLS through as they are.
_NO_ANSWER = (httpx2.RequestError, ssl.SSLError, anyio.EndOfStream)


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)
    model: str
    key: str = field(repr=False)
    is_ours: bool = False
    """A server that this job started, which no proxy setting should reroute."""

    @property
    def shown(self) -> str:
        """Its URL for a message."""
        return str(credentials.masked(self.url))


class Connection:
    def __init__(
        self, settings: Served, endpoint: Endpoint, images: ImageStore, budget: Budget
    ) -> None:
        self._settings = settings
        self._endpoint = endpoint
        self._images = images
        self._budget = budget
        self.concurrency = Concurrency(settings.concurrency, settings.timeout, monotonic())
        self._in_flight, self._landed = 0, asyncio.Event()
        self._fallbacks: list[RequestFallback] = []
        self._last_reply_time = monotonic()
        self._told_of_rate_limit = False
        root, question_mark, query = endpoint.url.partition("?")
        self._url = f"{root.rstrip('/')}/chat/completions{question_mark}{query}"
        headers = _headers(endpoint)
        self._credentials = _credentials_sent(endpoint, headers, settings.extra_body)
        self._client = httpx2.AsyncClient(
            headers={"Accept": "application/json", **headers},
            # The library's limit is for each read, so a trickle of bytes never reaches it.
            timeout=None,
            # `concurrency` is the only limit.
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            follow_redirects=True,
            trust_env=not endpoint.is_ours,
        )
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def send(self, request: Request, retries: int) -> Future[Reply | Fault]:
        return asyncio.run_coroutine_threadsafe(self._ask(request, retries), self._loop)

    def close(self) -> None:
        """Drops the requests in flight."""
        asyncio.run_coroutine_threadsafe(self._hang_up(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _hang_up(self) -> None:
        in_flight = asyncio.all_tasks() - {asyncio.current_task()}
        for task in in_flight:
            task.cancel()
        await asyncio.gather(*in_flight, return_exceptions=True)
        await self._client.aclose()

    async def _ask(self, request: Request, retries: int) -> Reply | Fault:
        """Sends a request with any fallbacks it needs. Later ones keep those that worked."""
        usual_body = await asyncio.to_thread(
            request_body, request, self._endpoint.model, self._settings, self._images
        )
        body, fallbacks = with_fallbacks(usual_body, self._fallbacks)
        while isinstance(outcome := await self._post_with_retries(request, body, retries), Fault):
            fallback = fallback_for(outcome, body, fixed=self._settings.extra_body)
            if fallback is None:
                return outcome
            body = fallback.applied_to(body)
            fallbacks.append(fallback)
        self._fallbacks += [new for new in fallbacks if new not in self._fallbacks]
        warnings = sorted(fallback.warning for fallback in fallbacks)
        return outcome.model_copy(update={"request_fallbacks": warnings})

    async def _post_with_retries(self, request: Request, body: Body, retries: int) -> Reply | Fault:
        started = monotonic()
        failures, rate_limits = count(1), count(1)

        def should_retry(outcome: Reply | Fault) -> bool:
            if isinstance(outcome, Reply):
                self._last_reply_time = monotonic()
                return False
            if not outcome.is_rate_limit:
                return outcome.may_pass and next(failures) <= retries
            # A limit that lets other requests through is no reason to give up.
            waited = monotonic() - max(started, self._last_reply_time)
            allowed = self._settings.retries
            return next(rate_limits) <= allowed or waited < allowed * _PATIENCE_PER_RETRY

        retrying = AsyncRetrying(sleep, retry=retry_if_result(should_retry), wait=self._pause)
        return await retrying(self._post_in_turn, request, body)

    def _pause(self, state: RetryCallState) -> float:
        """Returns the seconds that one request waits. A rate limit pauses all of them instead."""
        assert state.outcome
        fault: Fault = state.outcome.result()
        seconds = max(_BACKOFF(state) * random.uniform(1, 1.25), fault.retry_after or 0)
        if fault.is_rate_limit:
            self._tell_of_rate_limit(fault)
        if fault.is_rate_limit or fault.retry_after:
            self._budget.hold(seconds)
            return 0
        return seconds

    def _tell_of_rate_limit(self, fault: Fault) -> None:
        if not self._told_of_rate_limit:
            self._told_of_rate_limit = True
            log.warning("waiting for a rate limit: %s %s", self._endpoint.shown, fault)

    async def _post_in_turn(self, request: Request, body: Body) -> Reply | Fault:
        """Waits for room under the limit, which may have fallen since the request's last try."""
        while self._in_flight >= self.concurrency.limit:
            self._landed.clear()
            await self._landed.wait()
        self._in_flight += 1
        try:
            outcome = await self._post(request, body)
        finally:
            self._in_flight -= 1
            self._landed.set()
        if isinstance(outcome, Reply):
            self.concurrency.note_reply(monotonic())
        elif outcome.shows_overload:
            self.concurrency.note_refusal(self._in_flight)
        return outcome

    async def _post(self, request: Request, body: Body) -> Reply | Fault:
        await self._budget.spend()
        try:
            async with asyncio.timeout(self._settings.timeout):
                response = await self._client.post(self._url, json=body)
        except TimeoutError:
            event = f"does not answer within the timeout of {self._settings.timeout:g} s"
            return Fault(event, is_timeout=True)
        except httpx2.LocalProtocolError:
            # Its message would quote the header.
            return Fault("cannot be asked", "the key or a header has a character that HTTP forbids")
        except _NO_ANSWER as error:
            return Fault(
                "does not answer", credentials.scrubbed(first_line(error), self._credentials)
            )
        outcome = read_response(request, response)
        if isinstance(outcome, Fault):
            retry_after = _seconds_of(response.headers.get("Retry-After", ""))
            return replace(
                outcome,
                words=credentials.scrubbed(outcome.words, self._credentials),
                retry_after=retry_after and min(max(0, retry_after), _LONGEST_RETRY_AFTER),
            )
        return self._storable(outcome)

    def _storable(self, reply: Reply) -> Reply:
        """Returns the reply without anything that a server echoed of our credentials."""
        fields = {
            name: credentials.scrubbed_reply(text, self._credentials)
            for name in ("text", "detail", "served_model", "fingerprint")
            if (text := getattr(reply, name))
        }
        # Our own server's model is known by its weights, and would be named by a folder's path.
        unnamed = {"served_model": None, "fingerprint": None} if self._endpoint.is_ours else {}
        return reply.model_copy(update=fields | unnamed)


def _headers(endpoint: Endpoint) -> dict[str, str]:
    """Returns the key's header and, for a host, those that OpenAI's library would add."""
    headers = {"Authorization": f"Bearer {endpoint.key or 'none'}"}
    if endpoint.is_ours:
        return headers
    for name, variable in _HEADER_VARIABLES.items():
        if value := os.environ.get(variable):
            headers[name] = value
    for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines():
        name, colon, value = line.partition(":")
        if colon:
            headers[name.strip().title()] = value.strip()
    return headers


def _credentials_sent(endpoint: Endpoint, headers: dict[str, str], extra_body: Body) -> set[str]:
    url = httpx2.URL(endpoint.url)
    login = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
    found = credentials.found_in({"url": endpoint.url, "extra_body": extra_body | headers})
    # Without a key, the header holds the word 'none'.
    return (found | {login}) - {"none"}


def _seconds_of(retry_after: str) -> float | None:
    """Reads a Retry-After header, which gives seconds or a date."""
    with suppress(ValueError):
        return float(retry_after)
    with suppress(ValueError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return None
