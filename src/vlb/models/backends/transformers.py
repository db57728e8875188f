"""`backend: transformers`: a model in the job's own process. `vlb.models.local` runs it."""

from typing import Any, Literal

from pydantic import NonNegativeInt, PositiveInt

from vlb.config.base import WeightSource
from vlb.config.models import ChatModel, Device, ReasoningEffort, Weights
from vlb.errors import require
from vlb.models.backend import Backend, Client, Resources
from vlb.models.chat import Chat
from vlb.models.local.startup import starting_quickly
from vlb.models.weights import checkpoint_of, gpus_for, runs_on_cpu
from vlb.registry import BACKENDS
from vlb.store.hub import Checkpoint


class TransformersModel(Weights, ChatModel):
    """A model loaded in the job's own process."""

    backend: Literal["transformers"]
    adapter: WeightSource | None = None
    """A PEFT adapter to merge into the model."""
    device: Device = "auto"
    """`auto` uses CUDA where there is one, else the CPU."""
    gpus: NonNegativeInt | None = None
    """GPUs to ask a cluster for, and to spread the model over. By default 1, or 0 on the CPU."""
    dtype: Literal["auto", "float32", "float16", "bfloat16"] = "auto"
    """On a GPU, `auto` is the checkpoint's own type. On the CPU it is bfloat16 if the study was
    started on a processor that has it, and else float32."""
    processor: dict[str, Any] = {}
    """Arguments for the processor, such as `do_image_splitting: false`."""
    trust_remote_code: bool = False
    """Run code that comes with the checkpoint."""
    batch_size: PositiveInt = 32
    """The most questions, about one image or several, that are decoded together."""
    reasoning_effort: ReasoningEffort | None = None
    """Passed to the chat template. A template that has no use for it is refused."""


@BACKENDS.register
class Transformers(Backend[TransformersModel]):
    name = "transformers"
    settings_type = TransformersModel
    # Weights are identified by their content, so a moved folder keeps its replies.
    unkeyed = {"model", "adapter", "revision", "batch_size", "device", "gpus"}

    def resources(self, settings: TransformersModel) -> Resources:
        adapters = [Checkpoint(settings.adapter)] if settings.adapter else []
        return Resources(
            loads_model=True,
            checkpoints=[checkpoint_of(settings), *adapters],
            gpus=gpus_for(settings.device) if settings.gpus is None else settings.gpus,
        )

    def keyed_settings(self, settings: TransformersModel, cpu_dtype: str) -> dict[str, Any]:
        is_cpu_dtype = settings.dtype == "auto" and runs_on_cpu(settings.device)
        keyed = super().keyed_settings(settings, cpu_dtype)
        return keyed | ({"dtype": cpu_dtype} if is_cpu_dtype else {})

    def start(self, settings: TransformersModel, chat: Chat) -> Client:
        folders = [chat.workspace.hub.path(each) for each in self.resources(settings).checkpoints]
        with starting_quickly():
            require("torch", "models")
            require("transformers", "models")
            from vlb.models.local.client import LocalClient

            return LocalClient(settings, folders, chat.workspace)
