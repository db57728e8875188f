"""The contract of a back end: its config keys, what it needs and can do, and how it starts.

Each module of `vlb.models.backends` registers one with `@BACKENDS.register`. All of them are
imported to read a config, so a back end imports its libraries in `start`. `Request` and `Reply` are
in `vlb.models.requests`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from vlb.config.models import PROMPT_OVERRIDES, ChatModel, Price
from vlb.registry import BACKENDS

if TYPE_CHECKING:
    from vlb.models.chat import Chat
    from vlb.models.requests import Reply, Request
    from vlb.store.hub import Checkpoint, Hub

S = TypeVar("S", bound=ChatModel)
# The first three only describe a model, and the overrides are part of each request's own key.
_NEVER_IN_IDENTITY = {"family", "series", "step", *PROMPT_OVERRIDES}


@dataclass(frozen=True)
class Resources:
    """What a job needs in order to use a model."""

    loads_model: bool = False
    """The model runs on the job's own machine."""
    is_remote: bool = False
    """The job needs the network, so on a cluster it runs on the login node or `api_partition`."""
    is_rate_limited: bool = False
    """Its jobs share a limit, so they run one at a time."""
    checkpoints: Sequence["Checkpoint"] = ()
    """The weights to download and pin: first the model, then any additions to it."""
    gpus: int = 0
    memory_mb: int | None = None
    """Besides that for the weights. By default it follows from `gpus`."""
    shrinks_weights: bool = False
    """The model is quantised or offloaded, so it may fit a GPU that its weights do not."""
    environment: str = "models"
    """The file in `envs/` for a job that loads the model."""
    uses_torch: bool = True
    """The model runs on the torch of the job's own process."""
    program: str | None = None
    """The server that the job starts. It may have a CUDA of its own, and must get its GPUs."""
    startup_seconds: float = 0


@dataclass(frozen=True)
class Traits:
    """What callers must allow for when they ask a model."""

    can_change_unseen: bool = False
    """The same settings may reach another model on another day."""
    may_drop_pictures: bool = False
    """A server may answer without passing the pictures on to the model."""
    has_fixed_rope: bool = False
    """A LongRoPE model's rope is chosen by `context_length`, and not by each prompt's length."""
    context_length: int | None = None
    max_image_side: int | None = None
    max_image_mb: float | None = None
    price: Price | None = None


class Client(Protocol):
    """A started back end."""

    def answer(self, groups: Sequence[Sequence["Request"]]) -> Iterator[dict["Request", "Reply"]]:
        """Yields one reply for each request, in batches as they finish.

        A group's requests are the same up to their last picture, so they can share that work.
        """

    def close(self) -> None: ...


class Backend(ABC, Generic[S]):
    name: str
    settings_type: type[S]
    """Its keys in the config. The key `backend` must be the literal `name`."""
    version = 1
    """Raise it when the same requests start to get other replies. They are then asked again."""
    unkeyed: set[str] = set()
    """The settings that stay out of the cache's key. All others count, including new ones."""

    @abstractmethod
    def start(self, settings: S, chat: "Chat") -> Client:
        """Loads or connects to the model. It is called at the first request the cache lacks."""

    def resources(self, settings: S) -> Resources:
        return Resources()

    def traits(self, settings: S) -> Traits:
        return Traits()

    def weights_identity(self, settings: S, name: str, hub: "Hub") -> list[str]:
        """Identifies the weights in the cache. `name` is the model's name in the config."""
        return [hub.revision(checkpoint) for checkpoint in self.resources(settings).checkpoints]

    def keyed_settings(self, settings: S, cpu_dtype: str) -> dict[str, Any]:
        """Returns the settings that identify the model in a study with this type on the CPU."""
        return settings.model_dump(exclude=self.unkeyed | _NEVER_IN_IDENTITY, exclude_defaults=True)


def backend_of(model: ChatModel) -> Backend[Any]:
    return BACKENDS.built_in[model.backend]


def traits_of(model: ChatModel) -> Traits:
    return backend_of(model).traits(model)
