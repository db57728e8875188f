"""Settings of the chat models: planners, judges and models under test."""

from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from vlb.config.base import Settings, WeightSource

Device = Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")]


class Weights(Settings):
    model: WeightSource
    """A hub id or a local folder."""
    revision: str | None = None
    """A hub branch, tag or commit. The commit it names is pinned at the first download."""


class TransformersModel(Weights):
    """A model loaded in the job's own process."""

    backend: Literal["transformers"]
    device: Device = "auto"
    """`auto` uses CUDA where there is one, else the CPU."""
    dtype: Literal["auto", "float32", "float16", "bfloat16"] = "auto"
    """`auto` is float32 on the CPU and the checkpoint's own type elsewhere."""
    processor: dict[str, Any] = {}
    """Arguments for the processor, such as `do_image_splitting: false`."""
    trust_remote_code: bool = False
    """Run code that comes with the checkpoint."""
    batch_size: PositiveInt = 16
    """The most questions about one image that are decoded together."""


class OpenAIModel(Settings):
    """A model behind an OpenAI-compatible chat API."""

    backend: Literal["openai"]
    model: str
    """The name that the server knows the model by."""
    base_url: Annotated[str, Field(pattern=r"^https?://")] = "https://api.openai.com/v1"
    """The API's root."""
    api_key_env: str | None = None
    """The environment variable that holds the key. Without it no key is sent."""
    revision: str | None = None
    """Identifies the served weights in the cache, in place of the entry's name and URL."""
    concurrency: PositiveInt = 8
    """Requests in flight per job."""
    timeout: PositiveFloat = 300
    """Seconds allowed per request."""
    retries: Annotated[int, Field(ge=0)] = 4
    """Further tries after a time-out, a 429 or a 5xx."""
    extra_body: dict[str, Any] = {}
    """Fields added to each request. A null removes one of ours."""


ChatModel = Annotated[TransformersModel | OpenAIModel, Field(discriminator="backend")]
