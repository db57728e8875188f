"""Settings of the chat models: planners, judges and models under test."""

import re
from pathlib import PurePath
from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from vlb.config.base import Settings, WeightSource, plugin_of, problem_at

Device = Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")]


class Weights(Settings):
    """A pretrained model."""

    model: WeightSource
    """A hub id or a local folder."""
    revision: str | None = None
    """A hub branch, tag or commit. The commit it names is pinned at the first download."""


class Encoder(Weights):
    """A CLIP or SigLIP model or, where no text is embedded, an image encoder such as DINOv2."""

    device: Device = "auto"
    """Where it runs."""


class Described(Settings):
    """What the report says of a chat model. None of it affects a reply."""

    family: str | None = None
    """Tells a judge's relatives. By default the letters that `model` starts with, as in `qwen`."""
    series: str | None = None
    """The training run that it is a checkpoint of."""
    step: NonNegativeInt | None = None
    """The checkpoint's training step. The report plots each series against it."""

    @model_validator(mode="after")
    def _series_has_steps(self) -> "Described":
        if self.series and self.step is None:
            raise problem_at("step", "this key is required with 'series'")
        return self


class TransformersModel(Described, Weights):
    """A model loaded in the job's own process."""

    backend: Literal["transformers"]
    adapter: WeightSource | None = None
    """A PEFT adapter to merge into the model."""
    device: Device = "auto"
    """`auto` uses CUDA where there is one, else the CPU."""
    gpus: NonNegativeInt | None = None
    """GPUs to ask a cluster for, and to spread the model over. By default 1, or 0 on the CPU."""
    dtype: Literal["auto", "float32", "float16", "bfloat16"] = "auto"
    """`auto` is float32 on the CPU and the checkpoint's own type elsewhere."""
    processor: dict[str, Any] = {}
    """Arguments for the processor, such as `do_image_splitting: false`."""
    trust_remote_code: bool = False
    """Run code that comes with the checkpoint."""
    batch_size: PositiveInt = 32
    """The most questions about one image that are decoded together."""


class Served(Described):
    concurrency: PositiveInt = 8
    """Requests in flight per job."""
    timeout: PositiveFloat = 300
    """Seconds allowed per request."""
    retries: NonNegativeInt = 4
    """Further tries after a time-out, a 429 or a 5xx."""
    max_image_side: PositiveInt | None = None
    """Larger images are scaled down to this many pixels before they are sent."""
    extra_body: dict[str, Any] = {}
    """Fields added to each request. A null removes one of ours."""


class Price(Settings):
    """What an API charges, for `vlb estimate`."""

    input: NonNegativeFloat
    """Per million prompt tokens."""
    output: NonNegativeFloat
    """Per million reply tokens."""
    image_tokens: NonNegativeInt = 800
    """What one image counts as."""


class OpenAIModel(Served):
    """A model behind an OpenAI-compatible chat API."""

    backend: Literal["openai"]
    model: str
    """The name that the server knows the model by."""
    base_url: Annotated[str, Field(pattern=r"^https?://")] = "https://api.openai.com/v1"
    """The API's root."""
    api_key_env: Annotated[str | None, Field(pattern=r"^[A-Za-z_]\w*$")] = None
    """The name of the environment variable that holds the key, if the server wants one."""
    revision: str | None = None
    """Identifies the served weights in the cache, in place of the entry's name and URL."""
    requests_per_minute: PositiveFloat | None = None
    """A rate limit for the whole run."""
    max_requests: PositiveInt | None = None
    """The run stops rather than send more. Cached replies do not count."""
    price: Price | None = None
    """For `vlb estimate`."""


class VllmModel(Served, Weights):
    """A model that each job serves with `vllm serve`, on a loopback port."""

    backend: Literal["vllm"]
    gpus: PositiveInt = 1
    """The size of tensor parallelism."""
    max_model_len: PositiveInt | None = None
    """The context length. By default the model's own."""
    trust_remote_code: bool = False
    """Run code that comes with the checkpoint."""
    args: list[str] = []
    """Further arguments of `vllm serve`. Files in them must be absolute paths."""
    command: str = "vllm"
    """The program, when it lives in an environment of its own."""
    startup_timeout: PositiveFloat = 1800
    """Seconds to wait for the server."""
    concurrency: PositiveInt = 64
    """Requests in flight per job."""


class Plugged(Settings):
    backend: Literal["plugin"]
    options: dict[str, Any] = {}
    """The arguments of the plug-in's class."""
    gpus: NonNegativeInt = 0
    """GPUs to ask a cluster for."""


class PluginModel(Described, Plugged):
    """A model behind a back end that another package adds."""

    plugin: Annotated[str, plugin_of("backends")]
    """Its name among the entry points `vlb.backends`."""
    model: str = ""
    """Passed to the plug-in, if set."""


ChatModel = Annotated[
    TransformersModel | OpenAIModel | VllmModel | PluginModel, Field(discriminator="backend")
]


def family_of(model: ChatModel) -> str:
    name = PurePath(model.model or getattr(model, "plugin", "")).name.lower()
    return (model.family or re.split(r"(?<=[a-z])[^a-z]", name)[0]).lower()
