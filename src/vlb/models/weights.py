"""Finding, loading and placing the weights of local models."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from vlb.config.bootstrap import (
    BrushNetEditor,
    DiffusersEditor,
    Masks,
    PluginEditor,
    PowerPaintEditor,
)
from vlb.config.models import TransformersModel, VllmModel, Weights
from vlb.errors import VlbError, first_line, require
from vlb.progress import log
from vlb.store.hub import Checkpoint


def checkpoint_of(settings: Weights) -> Checkpoint:
    if isinstance(settings, Masks) and settings.checkpoint:
        return Checkpoint(str(settings.checkpoint))
    if isinstance(settings, DiffusersEditor):
        return Checkpoint(settings.model, settings.revision, True, settings.variant)
    return Checkpoint(settings.model, settings.revision, isinstance(settings, PowerPaintEditor))


def checkpoints_of(settings: object) -> list[Checkpoint]:
    """Every checkpoint that a section of the config loads."""
    if isinstance(settings, PowerPaintEditor | BrushNetEditor):
        return [checkpoint_of(settings), Checkpoint(settings.base, None, True, settings.variant)]
    if isinstance(settings, PluginEditor):
        return [checkpoint_of(weights) for weights in settings.weights.values()]
    further = []
    if isinstance(settings, TransformersModel) and settings.adapter:
        further = [settings.adapter]
    if isinstance(settings, VllmModel):
        # A chat template or a LoRA among the arguments is part of the model.
        pieces = (argument.rpartition("=")[2] for argument in settings.args)
        further = [piece for piece in pieces if piece.startswith("/") and os.path.exists(piece)]
    return (
        [checkpoint_of(settings), *map(Checkpoint, further)]
        if isinstance(settings, Weights)
        else []
    )


def can_run_models() -> bool:
    return all(find_spec(package) for package in ("torch", "transformers"))


def runs_on_cpu(device: str) -> bool:
    """Answered without torch, whose import would cost a fully cached job ten seconds."""
    has_gpu = os.path.exists("/dev/nvidiactl") or os.path.exists("/dev/dxg")
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return device == "cpu" or (device == "auto" and (hidden or not has_gpu))


def pick_device(wanted: str) -> str:
    has_cuda = require("torch", "models").cuda.is_available()
    if wanted.startswith("cuda") and not has_cuda:
        raise VlbError(f"device is '{wanted}', but torch finds no CUDA GPU")
    return wanted if wanted != "auto" else "cuda" if has_cuda else "cpu"


@contextmanager
def loading(source: object) -> Iterator[Any]:
    """Give transformers, with its progress bars off, and word a failure to load as one line."""
    log.info("loading %s", source)
    transformers = require("transformers", "models")
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except VlbError:
        raise
    except Exception as error:  # Each file format's reader has exceptions of its own.
        raise VlbError(f"cannot load {source}: {first_line(error)}") from None
