"""Settings of the chat models: planners, judges and models under test."""

import re
from functools import cache, reduce
from operator import or_
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SerializeAsAny,
    TypeAdapter,
    ValidationInfo,
    WrapValidator,
    model_validator,
)

from vlb.config.base import Settings, WeightSource, problem_at
from vlb.config.prompt import ChainOfThought, Prompt, Temperature
from vlb.registry import BACKENDS

Device = Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")]
ReasoningEffort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
_IMAGE_MB = 5
TOKEN_LIMIT_FIELDS = ("max_tokens", "max_completion_tokens")
PROMPT_OVERRIDES = {"max_tokens", "temperature", "system", "chain_of_thought"}
"""The keys of a model that take the place of the same keys in each benchmark's `prompt`."""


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


class ChatModel(Settings):
    """The keys that every back end has. Each module of `vlb.models.backends` adds its own."""

    backend: str
    model: str
    family: str | None = None
    """vlb warns if the judge is of a tested model's family. By default `model`'s first word."""
    series: str | None = None
    """The training run that it is a checkpoint of."""
    step: NonNegativeInt | None = None
    """The checkpoint's training step. Each is tested against the best earlier one of its series."""
    max_tokens: PositiveInt | None = None
    """The longest reply, reasoning included, in place of the benchmark's. It also raises the
    limit of this model's plans, verdicts and grades."""
    temperature: Temperature | None = None
    """In place of the benchmark's."""
    system: str | None = None
    """A system prompt in place of the benchmark's. An empty one removes it."""
    chain_of_thought: ChainOfThought | None = None
    """In place of the benchmark's: `true`, `false` or your own instruction."""

    @model_validator(mode="after")
    def _series_has_steps(self) -> "ChatModel":
        if self.series and self.step is None:
            raise problem_at("step", "this key is required with 'series'")
        return self

    @property
    def source(self) -> str:
        """The name that the model's family is read from."""
        return self.model

    @property
    def saved_replies(self) -> dict[str, Path]:
        """By benchmark, the files that take the place of asking. Empty for a model that answers."""
        return {}

    @property
    def least_token_limit(self) -> int:
        """No reply gets a lower limit, whether as an answer, plan, verdict or grade."""
        return self.max_tokens or 0


class Served(ChatModel):
    """The keys of the back ends that use a chat API."""

    concurrency: PositiveInt | None = None
    """Requests in flight per job. By default vlb finds how many the server keeps up with, from 8
    up to 128."""
    timeout: PositiveFloat = 300
    """Seconds allowed per request, from connecting to the last byte."""
    retries: NonNegativeInt = 4
    """Further tries after a time-out, a 5xx or an unfinished reply. A 429 is waited out for 30 s
    per retry."""
    reasoning_effort: ReasoningEffort | None = None
    """Sent with every request, whatever the model's role."""
    max_image_side: PositiveInt | None = None
    """Larger images are scaled down to this many pixels before they are sent."""
    max_image_mb: Annotated[float, Field(ge=1, allow_inf_nan=False)] = Field(
        default=_IMAGE_MB, exclude_if=lambda megabytes: megabytes == _IMAGE_MB
    )
    """The most that one image may take in a request. A larger one is sent as a JPEG, and scaled
    down if that is not enough."""
    extra_body: dict[str, Any] = {}
    """Fields added to each request. A null removes one of ours."""

    @model_validator(mode="after")
    def _extra_body_undoes_no_key(self) -> "Served":
        undone: list[str] = [
            key for key in ("temperature", "reasoning_effort") if key in self.extra_body
        ]
        if "max_tokens" in self.extra_body and not self.extra_body_token_limit:
            undone.append("max_tokens")
        for key in undone:
            if getattr(self, key) is not None:
                raise problem_at(key, f"'extra_body' would undo it; remove '{key}' there")
        return self

    @property
    def extra_body_token_limit(self) -> int:
        """The token limit that `extra_body` sets, or 0."""
        limits = (self.extra_body.get(name) for name in TOKEN_LIMIT_FIELDS)
        return max((limit for limit in limits if isinstance(limit, int)), default=0)

    @property
    def least_token_limit(self) -> int:
        return max(self.max_tokens or 0, self.extra_body_token_limit)


class Price(Settings):
    """What an API charges, for `vlb estimate`."""

    input: NonNegativeFloat
    """Per million prompt tokens."""
    output: NonNegativeFloat
    """Per million reply tokens."""
    image_tokens: NonNegativeInt = 800
    """What one image counts as."""


class Plugged(Settings):
    backend: Literal["plugin"]
    options: dict[str, Any] = {}
    """The arguments of the plug-in's class."""
    gpus: NonNegativeInt = 0
    """GPUs to ask a cluster for."""


@cache
def _union_of_backends() -> TypeAdapter[ChatModel]:
    kinds = [backend.settings_type for _, backend in sorted(BACKENDS.built_in.items())]
    union: Any = Annotated[reduce(or_, kinds), Field(discriminator="backend")]
    return TypeAdapter(union)


def _settings_of(keys: Any, _: Any, info: ValidationInfo) -> ChatModel:
    return _union_of_backends().validate_python(keys, context=info.context)


class _EveryBackend:
    def __get_pydantic_json_schema__(self, _: Any, handler: Any) -> Any:
        return handler(_union_of_backends().core_schema)


AnyChatModel = Annotated[SerializeAsAny[ChatModel], WrapValidator(_settings_of), _EveryBackend()]
"""A key that holds a model. It gets the class of settings that its `backend` registered."""


def prompt_for(model: ChatModel, prompt: Prompt) -> Prompt:
    """Returns a benchmark's `prompt` with this model's overrides."""
    overrides = model.model_dump(include=PROMPT_OVERRIDES, exclude_none=True)
    if prompt.method != "generate":
        # The other methods read probabilities, so there is no reply to think in.
        overrides.pop("chain_of_thought", None)
    return prompt.model_copy(update=overrides)


def family_of(model: ChatModel) -> str:
    name = PurePath(model.source).name.lower()
    return (model.family or re.split(r"(?<=[a-z])[^a-z]", name)[0]).lower()
