"""The client of any OpenAI-compatible chat API: what is sent when, and what a failure means."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass

from vlb.config.models import Served
from vlb.errors import VlbError
from vlb.models.chat import Chat
from vlb.models.requests import Reply, Request
from vlb.models.served.budget import Budget
from vlb.models.served.chat_format import Fault, ignores_schema
from vlb.models.served.concurrency import FIRST_LIMIT
from vlb.models.served.connection import Connection, Endpoint
from vlb.models.served.triage import Controls, Suspects, counted_reply
from vlb.progress import log

Batch = dict[Request, Reply]
# Text-only requests form one large group, which should reach the cache in parts.
_LARGEST_BATCH = 256


class ApiClient:
    def __init__(self, settings: Served, endpoint: Endpoint, budget: Budget, chat: Chat) -> None:
        self._settings, self._endpoint, self._budget, self._chat = settings, endpoint, budget, chat
        self._warned = False

    def close(self) -> None:
        """No connection outlives a call of `answer`."""

    def answer(self, groups: Sequence[Sequence[Request]]) -> Iterator[Batch]:
        longest = max(request.max_tokens for group in groups for request in group)
        if 0 < self._settings.extra_body_token_limit < longest:
            name = self._chat.name
            log.info("%s: max_tokens raises the limit in extra_body to %d", name, longest)
        connection = Connection(
            self._settings, self._endpoint, self._chat.sent_images, self._budget
        )
        with closing(connection):
            sending = _Sending(_Queue(groups), connection, self._settings, self._chat.controls)
            for batch in sending.batches(self._endpoint.shown):
                self._check_schemas(batch)
                yield batch

    def _check_schemas(self, batch: Batch) -> None:
        if not self._warned and any(ignores_schema(*pair) for pair in batch.items()):
            self._warned = True
            url = self._endpoint.shown
            log.warning("warning: %s ignores JSON schemas, so more plans will be malformed", url)


class _Queue:
    """The requests to send, and the finished batches of replies.

    A group's first request goes alone, so the rest find its image in the prefix cache.
    """

    def __init__(self, groups: Sequence[Sequence[Request]]) -> None:
        self._group_of = {request: n for n, group in enumerate(groups) for request in group}
        self._leaders = deque(group[0] for group in groups)
        self._followers = {group[0]: group[1:] for group in groups}
        self._unanswered = [len(group) for group in groups]
        self._ready: deque[Request] = deque()
        self._partial: dict[int, Batch] = {}
        self._complete: list[Batch] = []

    def pop(self) -> Request | None:
        waiting = self._ready or self._leaders
        return waiting.popleft() if waiting else None

    def repeat(self, request: Request) -> None:
        self._ready.appendleft(request)

    def release_followers(self, request: Request) -> None:
        self._ready.extend(self._followers.pop(request, ()))

    def finish(self, request: Request, reply: Reply) -> None:
        group = self._group_of[request]
        self._partial.setdefault(group, {})[request] = reply
        self._unanswered[group] -= 1
        if not self._unanswered[group] or len(self._partial[group]) == _LARGEST_BATCH:
            self._complete.append(self._partial.pop(group))

    def take_complete(self) -> list[Batch]:
        complete, self._complete = self._complete, []
        return complete

    def rest(self) -> list[Batch]:
        return [*self._complete, *self._partial.values()]


@dataclass(frozen=True)
class _Flight:
    request: Request
    suspects: dict[Request, Fault]
    """The failed requests that a reply to this one decides."""
    is_control: bool


class _Sending:
    """One pass over a queue."""

    def __init__(
        self, queue: _Queue, connection: Connection, settings: Served, controls: Controls
    ) -> None:
        self._queue = queue
        self._connection = connection
        self._settings = settings
        self._controls = controls
        self._suspects = Suspects(most=max(4, settings.concurrency or FIRST_LIMIT))
        self._repeated: set[Request] = set()
        self._flights: dict[Future[Reply | Fault], _Flight] = {}
        self._failure: BaseException | Fault | None = None

    def batches(self, url: str) -> Iterator[Batch]:
        try:
            self._send_more()
            while self._flights:
                landed = wait(self._flights, return_when=FIRST_COMPLETED).done
                for future in [future for future in self._flights if future in landed]:
                    self._receive(self._flights.pop(future), future)
                yield from self._queue.take_complete()
                self._send_more()
        except (KeyboardInterrupt, SystemExit) as interruption:
            self._failure = interruption
        # Replies that were paid for are kept, even though the job fails.
        yield from self._queue.rest()
        if isinstance(self._failure, Fault):
            raise VlbError(f"{url} {self._failure}")
        if self._failure:
            raise self._failure

    def _send_more(self) -> None:
        if self._failure:
            return
        while (
            len(self._flights) < self._connection.concurrency.limit
            and not self._suspects.server_is_in_doubt
            and (request := self._queue.pop())
        ):
            self._send(request, is_control=False)
        if self._suspects.faults and not self._flights:
            suspect = next(iter(self._suspects.faults))
            self._send(self._controls.like(suspect), is_control=True)

    def _send(self, request: Request, is_control: bool) -> None:
        retries = 0 if request in self._repeated and not is_control else self._settings.retries
        flight = _Flight(request, self._suspects.like(request), is_control)
        self._flights[self._connection.send(request, retries)] = flight

    def _receive(self, flight: _Flight, future: Future[Reply | Fault]) -> None:
        if error := future.exception():
            self._failure = self._failure or error
            return
        request, outcome = flight.request, future.result()
        if isinstance(outcome, Reply):
            self._decide(flight.suspects)
            if not flight.is_control:
                self._controls.note(request, outcome)
                self._queue.finish(request, outcome)
        # A rejected key and a rate limit are about the account, whatever the sample.
        elif flight.is_control or outcome.status == 401 or outcome.is_rate_limit:
            self._failure = self._failure or outcome
        else:
            self._suspects.faults[request] = outcome
        self._queue.release_followers(request)

    def _decide(self, suspects: dict[Request, Fault]) -> None:
        """Settles failed requests once the server has answered another.

        A fault that may pass gets one more try, as the server may have been down until just now.
        """
        for request, fault in self._suspects.take(suspects.items()).items():
            if fault.may_pass and request not in self._repeated:
                self._repeated.add(request)
                self._queue.repeat(request)
            else:
                self._queue.finish(request, counted_reply(fault))
