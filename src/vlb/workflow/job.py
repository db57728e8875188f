"""What a job is given. It sees only the settings in its spec, and the spec's hash is a rule
parameter, so no setting can affect a result without also causing a rerun."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from vlb.config.benchmarks import HubTable
from vlb.config.bootstrap import Bootstrap
from vlb.config.models import AnyChatModel
from vlb.config.overlap import Overlap
from vlb.config.prompt import Prompt
from vlb.config.root import Config
from vlb.config.sources import Benchmark
from vlb.hashing import shard_of
from vlb.models import gpus
from vlb.models.chat import Chat
from vlb.operators.core.operator import AnyOperator
from vlb.recipes import Recipe, operators_of
from vlb.records import BenchmarkInfo, Record, Sample
from vlb.store.files import read_record, read_records, write_lines, write_records
from vlb.store.hub import Checkpoint
from vlb.store.workspace import Workspace
from vlb.workflow import layout

R = TypeVar("R", bound=Record)
T = TypeVar("T")


class Spec(BaseModel):
    fingerprints: dict[str, str]
    """What Snakemake cannot see: the user's files, and the versions of plug-ins and back ends."""
    cache: Path
    benchmark: str = ""
    """A job that serves several benchmarks gets one spec for each."""
    config: Config | None = None
    source: Benchmark | None = None
    mirror: str | dict[str, str] | None = None
    hub: HubTable | None = None
    bootstrap: Bootstrap | None = None
    overlap: Overlap | None = None
    prompt: Prompt | None = None
    checkpoint: Checkpoint | None = None
    models: dict[str, AnyChatModel] = {}
    needs_gpu: bool = False
    recipes: list[str] = []
    seeds: list[int] = []
    shards: list[str] = []
    is_suspect: bool = False
    """Whether the leak tests put their further questions."""
    needs_images: bool = True
    replies: Path | None = None
    """The file of a model whose replies are saved."""
    corrections: dict[str, str | None] = {}
    vetoes: list[str] = []
    """Jobs get what reviewers decided, so a vote that changes nothing reruns nothing."""
    unfinished: list[tuple[str, str]] = []
    """For a partial report: each model and benchmark whose predictions are missing."""
    has_audits: bool = False
    """For a partial report: whether the audits' files are up to date."""


def given(setting: T | None) -> T:
    assert setting is not None, "the job's spec lacks a setting that it uses"
    return setting


@dataclass(frozen=True)
class Job:
    spec: Spec
    wildcards: dict[str, str]
    log_path: Path | None = None
    loaded: dict[Hashable, object] = field(default_factory=dict, kw_only=True)
    """The models, which all the benchmarks of a job share."""

    def path(self, pattern: str, **wildcards: Any) -> Path:
        return Path(pattern.format_map(self.wildcards | wildcards))

    def read(self, pattern: str, kind: type[R], **wildcards: Any) -> Iterator[R]:
        return read_records(self.path(pattern, **wildcards), kind)

    def info(self, **wildcards: Any) -> BenchmarkInfo:
        return read_record(self.path(layout.INFO, **wildcards), BenchmarkInfo)

    def own_samples(self) -> list[Sample]:
        """The originals of this job's shard."""
        number, count = layout.shard_number(self.wildcards["shard"])
        samples = self.read(layout.SAMPLES, Sample)
        return [sample for sample in samples if shard_of(sample.cluster, count) == number]

    def all_samples(self) -> Iterator[Sample]:
        """The originals, then each recipe's variants by seed."""
        yield from self.read(layout.SAMPLES, Sample)
        for recipe, seed in product(self.spec.recipes, self.spec.seeds):
            yield from self.read(layout.VARIANT_SAMPLES, Sample, recipe=recipe, seed=seed)

    def own_with_variants(self) -> Iterator[Sample]:
        own = {sample.id for sample in self.own_samples()}
        return (sample for sample in self.all_samples() if sample.id in own)

    def mark(self, pattern: str, hashes: Iterable[str]) -> None:
        """Writes the list of the images that this job stored."""
        write_lines(self.path(pattern), sorted(set(hashes)))

    def write_variant_info(self, info: BenchmarkInfo, recipe: str, seed: int) -> None:
        """Writes the file with which a variant's folder is scored and exported like a benchmark."""
        folder = self.path(layout.VARIANT, recipe=recipe, seed=seed)
        targets = {"images": layout.IMAGES, "original": layout.BENCHMARK}
        links = {key: os.path.relpath(self.path(target), folder) for key, target in targets.items()}
        write_records(
            self.path(layout.VARIANT_INFO, recipe=recipe, seed=seed),
            [info.model_copy(update=links)],
        )

    def load_once(self, key: Hashable, load: Callable[[], T]) -> T:
        """Returns a model that is the same for every benchmark, and loads it the first time."""
        if key not in self.loaded:
            self.loaded[key] = load()
        return cast(T, self.loaded[key])

    def require_gpus(self) -> None:
        """Off a cluster, `device: auto` may choose the CPU. A job that holds GPUs may not."""
        if self.spec.needs_gpu and gpus.slurm_granted_gpus():
            gpus.require_gpus(self.spec.models.values())

    def chat(self, name: str) -> Chat:
        settings = self.spec.models[name]
        return self.load_once(("chat", name), lambda: Chat(name, settings, self.workspace))

    @cached_property
    def workspace(self) -> Workspace:
        stores = Workspace.at(
            Path(layout.IMAGES), self.spec.cache, Path(layout.PINS), Path(layout.LEDGERS)
        ).with_pinned_cpu_dtype()
        return replace(stores, shrinkings=Path(layout.SHRINKINGS), job_log=self.log_path)

    @cached_property
    def recipes(self) -> list[Recipe]:
        return [Recipe.parse(name) for name in self.spec.recipes]

    @cached_property
    def operators(self) -> list[AnyOperator]:
        return operators_of(self.recipes)
