"""Finding, loading and placing the weights of local models."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from vlb.config.bootstrap import (
    BrushNetEditor,
    DiffusersEditor,
    DiffusionEditor,
    Masks,
    PluginEditor,
    PowerPaintEditor,
)
from vlb.config.models import ChatModel, Weights
from vlb.errors import VlbError, first_line, require
from vlb.models.backend import Resources, backend_of
from vlb.models.local.startup import starting_quickly
from vlb.progress import log
from vlb.store.hub import Checkpoint


def checkpoint_of(settings: Weights) -> Checkpoint:
    if isinstance(settings, Masks) and settings.checkpoint:
        return Checkpoint(str(settings.checkpoint))
    if isinstance(settings, DiffusersEditor):
        return Checkpoint(settings.model, settings.revision, True, settings.variant)
    return Checkpoint(settings.model, settings.revision, isinstance(settings, PowerPaintEditor))


def checkpoints_of(section: object) -> list[Checkpoint]:
    """Returns every checkpoint that a section of the config loads."""
    if isinstance(section, ChatModel):
        return list(resources_of(section).checkpoints)
    if isinstance(section, PowerPaintEditor | BrushNetEditor):
        return [checkpoint_of(section), Checkpoint(section.base, None, True, section.variant)]
    if isinstance(section, PluginEditor):
        return [checkpoint_of(weights) for weights in section.weights.values()]
    return [checkpoint_of(section)] if isinstance(section, Weights) else []


def resources_of(section: object) -> Resources:
    """Returns what a job needs in order to use the model that a section of the config names."""
    if isinstance(section, ChatModel):
        return backend_of(section).resources(section)
    if not isinstance(section, Weights | PluginEditor):
        return Resources()
    needs_edit_extra = isinstance(section, DiffusionEditor) or getattr(section, "checkpoint", None)
    return Resources(
        loads_model=True,
        checkpoints=checkpoints_of(section),
        gpus=getattr(section, "gpus", gpus_for(getattr(section, "device", "auto"))),
        shrinks_weights=getattr(section, "offload", "none") != "none",
        environment="edit" if needs_edit_extra else "models",
    )


def gpus_for(device: str) -> int:
    """Returns how many GPUs to ask a cluster for."""
    return int(device not in ("cpu", "mps"))


def can_run_models() -> bool:
    return all(find_spec(package) for package in ("torch", "transformers"))


def runs_on_cpu(device: str) -> bool:
    """Whether `device` means the CPU here. Importing torch would cost a cached job ten seconds."""
    has_gpu = os.path.exists("/dev/nvidiactl") or os.path.exists("/dev/dxg")
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return device == "cpu" or (device == "auto" and (hidden or not has_gpu))


def uses_bfloat16(device: str, cpu_dtype: str) -> bool:
    return cpu_dtype == "bfloat16" and runs_on_cpu(device)


def pick_device(wanted: str) -> str:
    has_cuda = require("torch", "models").cuda.is_available()
    if wanted.startswith("cuda") and not has_cuda:
        raise VlbError(f"device is '{wanted}', but torch finds no CUDA GPU")
    return wanted if wanted != "auto" else "cuda" if has_cuda else "cpu"


@contextmanager
def loading(source: object) -> Iterator[Any]:
    """Give transformers, with its progress bars off, and word a failure to load as one line."""
    log.info("loading %s", source)
    with starting_quickly():
        transformers = require("transformers", "models")
        transformers.logging.disable_progress_bar()
        try:
            yield transformers
        except VlbError:
            raise
        except Exception as error:  # Each file format's reader has exceptions of its own.
            raise VlbError(f"cannot load {source}: {first_line(error)}") from None
