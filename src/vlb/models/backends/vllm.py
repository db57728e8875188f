"""`backend: vllm`: a server that each job starts. `vlb.models.served.vllm_server` runs it."""

import os
from typing import Any, Literal

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from vlb.config.models import Served, Weights
from vlb.models.backend import Backend, Client, Resources, Traits
from vlb.models.chat import Chat
from vlb.models.weights import checkpoint_of
from vlb.registry import BACKENDS
from vlb.store.hub import Checkpoint

_MB_PER_GPU = 16000
_SHRINKING_ARGUMENTS = ("--quantization", "-q", "--cpu-offload", "--offload")


class VllmModel(Weights, Served):
    """A model that each job serves with `vllm serve`, on a loopback port."""

    backend: Literal["vllm"]
    gpus: NonNegativeInt = 1
    """The size of tensor parallelism. With 0 it runs on the CPU, which takes vLLM's CPU build."""
    max_model_len: PositiveInt | None = None
    """The context length. By default the model's own, or as much of that as fits in memory."""
    trust_remote_code: bool = False
    """Run code that comes with the checkpoint."""
    args: list[str] = []
    """Further arguments of `vllm serve`. Files in them must be absolute paths."""
    command: str = "vllm"
    """The program, when it lives in an environment of its own."""
    startup_timeout: PositiveFloat = 1800
    """Seconds to wait for the server."""
    concurrency: PositiveInt | None = None
    """Requests in flight per job. By default vlb finds how many the server keeps up with. With
    `gpus: 0` the default is 2, as more could time out."""

    @model_validator(mode="before")
    @classmethod
    def _default_concurrency_on_a_cpu(cls, data: Any) -> Any:
        is_on_cpu = isinstance(data, dict) and data.get("gpus") == 0
        return {"concurrency": 2} | data if is_on_cpu else data


@BACKENDS.register
class Vllm(Backend[VllmModel]):
    name = "vllm"
    settings_type = VllmModel
    unkeyed = {
        "command", "concurrency", "gpus", "model", "retries", "revision", "startup_timeout",
        "timeout",
    }  # fmt: skip

    def resources(self, settings: VllmModel) -> Resources:
        # A chat template or a LoRA among the arguments is part of the model.
        values = (argument.rpartition("=")[2] for argument in settings.args)
        files = [value for value in values if value.startswith("/") and os.path.exists(value)]
        return Resources(
            loads_model=True,
            checkpoints=[checkpoint_of(settings), *map(Checkpoint, files)],
            gpus=settings.gpus,
            memory_mb=_MB_PER_GPU * (settings.gpus or 1),
            shrinks_weights=any(each.startswith(_SHRINKING_ARGUMENTS) for each in settings.args),
            environment="vllm",
            program=settings.command,
            startup_seconds=settings.startup_timeout,
        )

    def traits(self, settings: VllmModel) -> Traits:
        return Traits(
            may_drop_pictures=True,
            has_fixed_rope=True,
            context_length=settings.max_model_len,
            max_image_side=settings.max_image_side,
            max_image_mb=settings.max_image_mb,
        )

    def keyed_settings(self, settings: VllmModel, cpu_dtype: str) -> dict[str, Any]:
        keyed = super().keyed_settings(settings, cpu_dtype)
        return keyed | ({} if settings.gpus else {"dtype": cpu_dtype})

    def start(self, settings: VllmModel, chat: Chat) -> Client:
        from vlb.models.served.vllm_server import VllmClient

        return VllmClient(settings, chat.workspace.hub.path(checkpoint_of(settings)), chat)
