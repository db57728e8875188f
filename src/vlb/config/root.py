"""The whole config, and the checks between its sections."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveInt, model_validator

from vlb.config.base import AnyPath, Name, OneOrMany, Settings, problem_at
from vlb.config.benchmarks import Benchmark, CocoBuild, FoilBuild, Imported
from vlb.config.bootstrap import RULES, Bootstrap
from vlb.config.cluster import Cluster
from vlb.config.frozen import Frozen
from vlb.config.models import ChatModel
from vlb.errors import VlbError, did_you_mean
from vlb.recipes import PAPER, Recipe


class Config(Settings):
    """A study: which benchmarks, which variants of them, and which models."""

    benchmarks: Annotated[dict[Name, Benchmark], Field(min_length=1)]
    """By the name that results use."""
    models: Annotated[dict[Name, ChatModel], Field(min_length=1)]
    """Models under test, judges and planners, by name."""
    evaluate: Annotated[list[Name] | None, OneOrMany] = None
    """The models under test. By default, all."""
    variants: Annotated[list[str], OneOrMany] = []
    """Recipes such as `V1` or `V1+V3+L4`. `paper` stands for the paper's twenty."""
    seeds: Annotated[list[Annotated[int, Field(ge=0)]], OneOrMany, Field(min_length=1)] = [0]
    """Each recipe is made once per seed."""
    bootstrap: Bootstrap = Bootstrap()
    """How variants are made and checked."""
    shards: PositiveInt = 1
    """The jobs that each benchmark is split into. It changes no result."""
    cache: AnyPath | None = None
    """The cache of model calls, which projects can share. By default `cache` beside `results`."""
    mirror: str | dict[str, str] | None = None
    """For data sets: a root URL that holds `HOST/PATH`, or a table of URL prefixes to replace."""
    cluster: Cluster = Cluster()
    """Account, partitions and GPU type on SLURM."""

    @model_validator(mode="before")
    @classmethod
    def _blank_keys_are_unset(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {k: v for k, v in data.items() if v is not None or k not in cls.model_fields}

    @model_validator(mode="after")
    def _references_resolve(self) -> "Config":
        for key, name in self._model_references():
            if name not in self.models:
                raise problem_at(key, f"unknown model '{name}'; {did_you_mean(name, self.models)}")
        if len(set(self.seeds)) < len(self.seeds):
            raise problem_at("seeds", "a seed is listed twice")
        self._expand(self.variants, "variants")
        for name, benchmark in self.benchmarks.items():
            if isinstance(benchmark, Frozen):
                continue
            self._expand(benchmark.variants or [], f"benchmarks.{name}.variants")
            if isinstance(benchmark, CocoBuild) and not (benchmark.images or benchmark.dataset):
                raise problem_at(f"benchmarks.{name}.images", "this key is required")
            rewords = any(len(r.visual) < len(r.operators) for r in self.recipes(name))
            if rewords and benchmark.prompt.method in ("likelihood", "occlusion"):
                problem = (
                    "it does not read the question, so give this benchmark visual 'variants' only"
                )
                raise problem_at(f"benchmarks.{name}.prompt.method", problem)
        return self

    def _model_references(self) -> list[tuple[str, str]]:
        references = [("evaluate", name) for name in self.evaluate or ()]
        if self.bootstrap.planner != RULES:
            references.append(("bootstrap.planner", self.bootstrap.planner))
        if self.bootstrap.judge:
            references.append(("bootstrap.judge.model", self.bootstrap.judge.model))
        for name, benchmark in self.benchmarks.items():
            if isinstance(benchmark, Imported | Frozen) and benchmark.grader:
                references.append((f"benchmarks.{name}.grader", benchmark.grader))
            if isinstance(benchmark, FoilBuild) and benchmark.miner and benchmark.miner.captioner:
                references.append((f"benchmarks.{name}.miner.captioner", benchmark.miner.captioner))
        return references

    def _expand(self, names: list[str], key: str) -> list[Recipe]:
        editors = self.bootstrap.editors
        recipes = []
        for name in (word for each in names for word in (PAPER if each == "paper" else (each,))):
            try:
                recipe = Recipe.parse(name)
            except VlbError as error:
                raise problem_at(key, str(error)) from None
            if recipe.editor and (recipe.editor not in editors or not recipe.visual):
                raise problem_at(key, f"'{name}' needs a visual operator and an entry of 'editors'")
            recipes.append(recipe)
            if recipe.visual and not recipe.editor:
                recipes += [Recipe(recipe.operators, editor) for editor in editors]
        return list(dict.fromkeys(recipes))

    def recipes(self, benchmark: str) -> list[Recipe]:
        own = self.benchmarks[benchmark]
        if isinstance(own, Frozen):
            return [Recipe.parse(name) for name in own.header.recipes]
        return self._expand(self.variants if own.variants is None else own.variants, "variants")

    def seeds_of(self, benchmark: str) -> list[int]:
        own = self.benchmarks[benchmark]
        return own.header.seeds if isinstance(own, Frozen) else self.seeds

    @property
    def tested(self) -> list[str]:
        return list(dict.fromkeys(self.models if self.evaluate is None else self.evaluate))

    @property
    def cache_folder(self) -> Path:
        return self.cache or Path("cache")
