"""The keys of a FOIL benchmark in the config."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from vlb.config.base import Name, OneOrMany, Settings, WeightSource, problem_at, shorthand_for
from vlb.config.benchmarks import CocoBuild, Imported
from vlb.config.models import Device, Encoder, Weights
from vlb.models.backends.transformers import TransformersModel

FoilTask = Literal["T1", "T2_nouns", "T2_words", "T3"]
FoilTasks = Annotated[list[FoilTask], OneOrMany, Field(min_length=1)]
FOIL_TASKS: tuple[FoilTask, ...] = ("T1", "T2_nouns", "T2_words", "T3")


class Miner(Settings):
    """Picks the hardest foil of each caption. Give one of the two."""

    captioner: Name | None = None
    """An entry of `models`, on the transformers back end, whose likelihood ranks the foils."""
    embedder: Annotated[Encoder | None, shorthand_for("model")] = None
    """A CLIP or SigLIP model whose similarity ranks them."""

    @model_validator(mode="after")
    def _exactly_one(self) -> "Miner":
        if (self.captioner is None) == (self.embedder is None):
            raise ValueError("give either 'captioner' or 'embedder'")
        return self


class FoilBuild(CocoBuild):
    """FOIL, built from annotated and captioned photographs."""

    build: Literal["foil"]
    splits: Annotated[
        list[Literal["train", "test", "balanced"]], OneOrMany, Field(min_length=1)
    ] = ["test"]
    """`train` and `test` share no word pair. `balanced` is filtered against text-only scorers."""
    tasks: FoilTasks = list(FOIL_TASKS)
    """Detect the foil, find its word among nouns or among all words, and correct it."""
    miner: Miner | None = None
    """Without one, each caption's foil is chosen at random."""
    filters: Annotated[list[WeightSource], OneOrMany] = ["openai-community/gpt2"]
    """The language models that `balanced` is filtered against, beside a trigram model."""
    filter_device: Device = "auto"
    """Where they run."""

    @model_validator(mode="after")
    def _has_captions(self) -> "FoilBuild":
        if not (self.dataset or self.captions):
            raise problem_at("captions", "FOIL needs 'instances' and this key")
        return self

    @property
    def filter_models(self) -> list[TransformersModel]:
        names = self.filters if "balanced" in self.splits else []
        return [
            TransformersModel(
                backend="transformers", model=name, device=self.filter_device, batch_size=64
            )
            for name in names
        ]

    @property
    def weights(self) -> list[Weights]:
        embedders = [self.miner.embedder] if self.miner and self.miner.embedder else []
        return [*self.filter_models, *embedders]

    @property
    def chat_models(self) -> dict[str, str]:
        captioner = self.miner and self.miner.captioner
        return {"miner.captioner": captioner} if captioner else {}

    def without_models(self) -> Self:
        """`balanced` keeps a part of what the other two splits find."""
        splits = ["train", "test"] if "balanced" in self.splits else self.splits
        return self.model_copy(update={"miner": None, "splits": splits})


class FoilImport(Imported):
    """FOIL's or VALSE's files."""

    tasks: FoilTasks = list(FOIL_TASKS)
    """Which tasks to ask."""
