"""Back ends and editors from other packages, behind our own protocols."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from vlb import plugins
from vlb.config.bootstrap import PluginEditor
from vlb.config.models import PluginModel
from vlb.errors import VlbError
from vlb.models.editors.jobs import EditJob, Refusal
from vlb.models.requests import Picture, Reply, Request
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
    batch_size = 1

    def __init__(self, settings: PluginEditor) -> None:
        self._settings = settings

    @cached_property
    def _editor(self) -> Any:
        return plugins.create("editors", self._settings.plugin, self._settings.options)

    def identity(self, job: EditJob) -> object:
        return plugins.version("editors", self._settings.plugin), self._settings.options

    def paint(self, jobs: Sequence[EditJob]) -> list[Pixels | Refusal]:
        return [self._painted(job) for job in jobs]

    def _painted(self, job: EditJob) -> Pixels | Refusal:
        frame = self._editor.paint(
            job.pixels.copy(), job.mask.copy(), task=job.task, name=job.object, seed=job.seed
        )
        if frame is None:
            return Refusal("the editor declined")
        return same_frame(frame, job.pixels, self._settings.plugin)


def same_frame(frame: Any, given: Pixels, plugin: str) -> Pixels:
    result = np.asarray(frame)
    if result.dtype != np.uint8 or result.shape != given.shape:
        raise VlbError(f"the plug-in '{plugin}' must return uint8 pixels of the shape it was given")
    return result
