"""A chat model behind the cache: each distinct request is asked once, ever."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from vlb.config.models import ChatModel, Served
from vlb.errors import located
from vlb.grouping import group_by
from vlb.hashing import digest
from vlb.models.backend import Client, backend_of
from vlb.models.pictures import FittedImages, Limits, ShrinkingLog, pixels_that_fit_context
from vlb.models.requests import Reply, Request, Shrinking, require_one_model
from vlb.models.served.triage import Controls
from vlb.progress import Progress, log
from vlb.store.cache import Shelf
from vlb.store.workspace import Workspace


class Chat:
    def __init__(self, name: str, settings: ChatModel, workspace: Workspace) -> None:
        self.name, self.settings, self.workspace = name, settings, workspace
        self.sent_images = FittedImages(workspace, Limits.of(settings))
        """The workspace's images, within the back end's limits."""
        self.controls = Controls()
        self._client: Client | None = None
        self._reported_fallbacks: set[str] = set()
        self._served_models: set[str | None] = set()
        self._images_by_count: dict[int, FittedImages] = {}

    def ask(self, requests: Iterable[Request]) -> list[Reply]:
        replies = self._replies([self._with_own_token_limit(request) for request in requests])
        self._log_shrinkings({s for reply in replies for s in reply.shrinkings})
        return replies

    def ask_within_context(self, requests: Iterable[Request]) -> list[Reply]:
        """Like `ask`, but scales down pictures that would not fit the model's context together.

        It is for planners and judges. The score of a model under test depends on its pictures.
        """
        with located(f"model '{self.name}'"):
            fitted = [self._within_context(self._with_own_token_limit(r)) for r in requests]
        replies = self.ask(request for request, _ in fitted)
        self._log_shrinkings({s for _, shrinkings in fitted for s in shrinkings})
        return replies

    def _within_context(self, request: Request) -> tuple[Request, list[Shrinking]]:
        count = len(request.pictures)
        if not count:
            return request, []
        if count not in self._images_by_count:
            pixels = pixels_that_fit_context(self.settings) // count
            limits = replace(Limits.of(self.settings), pixels=pixels)
            self._images_by_count[count] = FittedImages(self.workspace, limits)
        images = self._images_by_count[count]
        too_large = any(images.has_too_many_pixels(sha) for sha in request.pictures)
        # A cached reply to the whole pictures shows that they fit.
        if not too_large or self._cached(request, self._shelf(_source_of(request))):
            return request, []
        copies = {sha: images.fitted(sha) for sha in request.pictures}
        return request.with_pictures(copies), images.shrinkings_of(request.pictures)

    def _log_shrinkings(self, shrinkings: set[Shrinking]) -> None:
        if shrinkings:
            log.info("%s: %d images were over its limits, and shrunk", self.name, len(shrinkings))
            if folder := self.workspace.shrinkings:
                ShrinkingLog(folder, self.name, self.settings).add(shrinkings)

    def _replies(self, wanted: list[Request]) -> list[Reply]:
        replies: dict[Request, Reply] = {}
        with located(f"model '{self.name}'"):
            for source, filed in group_by(dict.fromkeys(wanted), _source_of).items():
                shelf = self._shelf(source)
                for request in filed:
                    if reply := self._cached(request, shelf):
                        replies[request] = reply
                        self._note(request, reply)
            if missing := [request for request in dict.fromkeys(wanted) if request not in replies]:
                replies |= self._ask_backend(missing)
        return [replies[request] for request in wanted]

    def _with_own_token_limit(self, request: Request) -> Request:
        """Raises the request's limit to the model's `max_tokens`, as a reasoning model needs room
        to think even for a one-word verdict."""
        limit = self.settings.max_tokens
        if limit and request.wants_text and limit > request.max_tokens:
            return replace(request, max_tokens=limit)
        return request

    def _cached(self, request: Request, shelf: Shelf) -> Reply | None:
        entries = (Reply(**entry) for entry in shelf.all_values(request.key))
        return next((r for r in entries if not _is_doubtful(r, request, self.settings)), None)

    def _note(self, request: Request, reply: Reply) -> None:
        self._served_models.add(reply.served_model)
        require_one_model(self._served_models)
        self.controls.note(request, reply)
        for fallback in reply.request_fallbacks:
            if fallback not in self._reported_fallbacks:
                self._reported_fallbacks.add(fallback)
                log.warning("warning: %s: %s", self.name, fallback)

    def close(self) -> None:
        if self._client:
            self._client.close()
            self._client = None

    def _ask_backend(self, requests: list[Request]) -> dict[Request, Reply]:
        groups = list(group_by(requests, lambda request: request.lead).values())
        log.info("%s: %d new requests", self.name, len(requests))
        client = self.client()
        replies: dict[Request, Reply] = {}
        progress = Progress(len(requests), self.name)
        progress.show()
        for batch in client.answer(groups):
            replies |= self._saved(batch)
            progress.advance(len(batch))
        read = sum(reply.prompt_tokens or 0 for reply in replies.values())
        written = sum(reply.reply_tokens or 0 for reply in replies.values())
        log.info("%s: read %s tokens and wrote %s", self.name, f"{read:,}", f"{written:,}")
        if errors := [reply.detail for reply in replies.values() if reply.status == "error"]:
            log.warning("%s: %d requests failed; the first: %s", self.name, len(errors), errors[0])
        return replies

    def _saved(self, batch: dict[Request, Reply]) -> dict[Request, Reply]:
        replies = {r: self._with_shrinkings(r, reply) for r, reply in batch.items()}
        # A reply of another model stops the job here, before it is cached.
        for request, reply in replies.items():
            self._note(request, reply)
        lasting = [request for request, reply in replies.items() if reply.is_lasting]
        for source, filed in group_by(lasting, _source_of).items():
            values = {r.key: replies[r].model_dump(exclude_defaults=True) for r in filed}
            self._shelf(source).put(values)
        return replies

    def _with_shrinkings(self, request: Request, reply: Reply) -> Reply:
        shrinkings = self.sent_images.shrinkings_of(request.pictures)
        return reply.model_copy(update={"shrinkings": shrinkings})

    def _shelf(self, source: str) -> Shelf:
        return self.workspace.cache.shelf("replies", self.identity, source)

    @cached_property
    def identity(self) -> dict[str, Any]:
        """What the model's replies are filed under in the cache."""
        backend = backend_of(self.settings)
        return {
            "settings": backend.keyed_settings(self.settings, self.workspace.cpu_dtype),
            "weights": backend.weights_identity(self.settings, self.name, self.workspace.hub),
            "behaviour": backend.version,
        }

    def client(self) -> Client:
        """Returns the back end's client, and starts it at the first call."""
        self._client = self._client or backend_of(self.settings).start(self.settings, self)
        return self._client


def _is_doubtful(reply: Reply, request: Request, settings: ChatModel) -> bool:
    """Whether a cached reply may have been spoilt by version 0 of the client of chat APIs.

    That stored a failure or a misfiled reply as an empty one, let `extra_body` cut a reply off,
    did not look past a lead-in for an option, and let vLLM move pictures to the front.
    """
    if reply.client_version or not isinstance(settings, Served):
        return False
    if reply.status == "truncated" and not reply.detail:
        return 0 < settings.extra_body_token_limit < request.max_tokens
    if settings.backend == "vllm" and (request.options or request.is_interleaved):
        return True
    return reply.is_empty


def _source_of(request: Request) -> str:
    """Returns what a reply is filed by in the cache: the first picture, or else the text."""
    return next(iter(request.pictures), None) or digest([m.content for m in request.messages])
