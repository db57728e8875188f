"""Back ends and editors from other packages, behind our own protocols."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from vlb import plugins
from vlb.config.bootstrap import PluginEditor
from vlb.config.models import PluginModel
from vlb.errors import VlbError
from vlb.models.editors.jobs import EditJob, Editor, Refusal
from vlb.models.requests import Picture, Reply, Request
from vlb.models.weights import checkpoint_of
from vlb.store.hub import Hub
from vlb.store.images import ImageStore
from vlb.store.pixels import Pixels


class PluginBackend:
    def __init__(self, settings: PluginModel, images: ImageStore) -> None:
        named = {"model": settings.model} if settings.model else {}
        self._model = plugins.create("backends", settings.plugin, named | settings.options)
        self._images = images

    def answer(self, groups: Sequence[Sequence[Request]]) -> Iterator[dict[Request, Reply]]:
        for group in groups:
            pictures = {h: Image.fromarray(self._images.pixels(h)) for h in group[0].pictures}
            yield {request: self._reply(request, pictures) for request in group}

    def _reply(self, request: Request, pictures: dict[str, Image.Image]) -> Reply:
        if request.options or request.continuations:
            raise VlbError("a plug-in gives no probabilities; use the method generate or verdict")
        messages = [
            {
                "role": message.role,
                "content": [
                    pictures[item.sha256] if isinstance(item, Picture) else item
                    for item in message.content
                ],
            }
            for message in request.messages
        ]
        text = self._model.reply(
            messages,
            max_tokens=request.max_tokens,
            temperature=request.temperature,
            seed=request.seed,
        )
        return Reply(status="refused") if text is None else Reply(text=text)

    def close(self) -> None:
        del self._model


class PluginPainter:
    """For a `vlb.api.Editor`, or a plain class that paints one frame at a time."""

    def __init__(self, settings: PluginEditor, hub: Hub) -> None:
        self._settings, self._hub = settings, hub
        self._checkpoints = {name: checkpoint_of(x) for name, x in settings.weights.items()}
        plugin_class = plugins.load("editors", settings.plugin)
        self._takes_jobs = Editor in getattr(plugin_class, "__mro__", ())
        self._has_identity = self._takes_jobs and plugin_class.identity is not Editor.identity
        self.batch_size: int = plugin_class.batch_size if self._takes_jobs else 1

    @cached_property
    def _editor(self) -> Any:
        folders = {
            name: self._hub.path(checkpoint) for name, checkpoint in self._checkpoints.items()
        }
        return plugins.create("editors", self._settings.plugin, self._settings.options | folders)

    @cached_property
    def _identity(self) -> list[object]:
        pins = [(name, self._hub.revision(x)) for name, x in sorted(self._checkpoints.items())]
        return [plugins.version("editors", self._settings.plugin), self._settings.options, *pins]

    def identity(self, job: EditJob) -> object:
        if self._has_identity:
            return [*self._identity, self._editor.identity(job)]
        return self._identity

    def paint(self, jobs: Sequence[EditJob]) -> list[Pixels | Refusal]:
        copies = [replace(job, pixels=job.pixels.copy(), mask=job.mask.copy()) for job in jobs]
        frames = list(
            self._editor.paint(copies) if self._takes_jobs else map(self._painted, copies)
        )
        if len(frames) != len(jobs):
            raise VlbError(f"the plug-in '{self._settings.plugin}' must return one frame per job")
        return [
            frame
            if isinstance(frame, Refusal)
            else same_frame(frame, job.pixels, self._settings.plugin)
            for frame, job in zip(frames, jobs, strict=True)
        ]

    def _painted(self, job: EditJob) -> Any:
        frame = self._editor.paint(
            job.pixels, job.mask, task=job.task, name=job.object, seed=job.seed
        )
        return Refusal("the editor declined") if frame is None else frame


def same_frame(frame: Any, given: Pixels, plugin: str) -> Pixels:
    result = np.asarray(frame)
    if result.dtype != np.uint8 or result.shape != given.shape:
        raise VlbError(f"the plug-in '{plugin}' must return uint8 pixels of the shape it was given")
    return result
