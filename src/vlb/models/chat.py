"""A chat model behind the cache: each distinct request is asked once, ever."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from vlb.config.models import ChatModel, OpenAIModel
from vlb.errors import located, require
from vlb.hashing import digest
from vlb.models.requests import Backend, Reply, Request
from vlb.models.weights import checkpoint_of
from vlb.progress import log, track
from vlb.records import group_by
from vlb.store.cache import Shelf
from vlb.store.workspace import Workspace

# Raise this when a back end starts to give other replies to the same requests.
_BEHAVIOUR = 1


class Chat:
    def __init__(self, name: str, settings: ChatModel, workspace: Workspace) -> None:
        self.name = name
        self._settings = settings
        self._workspace = workspace

    def ask(self, requests: Iterable[Request]) -> list[Reply]:
        wanted = list(requests)
        replies: dict[Request, Reply] = {}
        for source, filed in group_by(dict.fromkeys(wanted), _source_of).items():
            shelf = self._shelf(source)
            replies |= {r: Reply(**shelf[key]) for r in filed if (key := r.key) in shelf}
        if missing := [request for request in dict.fromkeys(wanted) if request not in replies]:
            with located(f"model '{self.name}'"):
                replies |= self._ask_backend(missing)
        return [replies[request] for request in wanted]

    def _ask_backend(self, requests: list[Request]) -> dict[Request, Reply]:
        groups = list(group_by(requests, lambda request: request.lead).values())
        log.info("%s: %d new requests", self.name, len(requests))
        finished = self._saved(self._backend.answer(groups))
        return dict(pair for _, pair in zip(track(requests, self.name), finished, strict=True))

    def _saved(self, batches: Iterable[dict[Request, Reply]]) -> Iterator[tuple[Request, Reply]]:
        for batch in batches:
            # An error may be the server's settings rather than the model, so it is asked again.
            lasting = [request for request, reply in batch.items() if reply.status != "error"]
            for source, filed in group_by(lasting, _source_of).items():
                values = {r.key: batch[r].model_dump(exclude_defaults=True) for r in filed}
                self._shelf(source).put(values)
            yield from batch.items()

    def _shelf(self, source: str) -> Shelf:
        return self._workspace.cache.shelf("replies", self.identity, source)

    @cached_property
    def identity(self) -> dict[str, Any]:
        """All settings count, apart from those that only say how requests travel."""
        settings = self._settings
        if isinstance(settings, OpenAIModel):
            transport = {"api_key_env", "concurrency", "timeout", "retries", "base_url"}
            served_by = settings.revision or [self.name, settings.base_url.rstrip("/")]
        else:
            transport = {"model", "revision", "device", "batch_size"}
            served_by = self._workspace.hub.revision(checkpoint_of(settings))
        chosen = settings.model_dump(exclude=transport, exclude_defaults=True)
        return {"settings": chosen, "weights": served_by, "behaviour": _BEHAVIOUR}

    @cached_property
    def _backend(self) -> Backend:
        images = self._workspace.images
        if isinstance(self._settings, OpenAIModel):
            from vlb.models.openai_api import OpenAIBackend

            return OpenAIBackend(self._settings, images)
        require("transformers", "models")
        from vlb.models.local.backend import TransformersBackend

        folder = self._workspace.hub.path(checkpoint_of(self._settings))
        return TransformersBackend(self._settings, folder, images)


def _source_of(request: Request) -> str:
    return next(iter(request.pictures), None) or digest([m.content for m in request.messages])
