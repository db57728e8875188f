"""The whole config, and the checks between its sections."""

from dataclasses import replace
from operator import not_
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveInt, model_validator

from vlb.config.base import AnyPath, Name, OneOrMany, Settings, problem_at
from vlb.config.benchmarks import Build, CocoBuild
from vlb.config.bootstrap import RULES, Bootstrap
from vlb.config.cluster import Slurm
from vlb.config.frozen import Frozen, Seal
from vlb.config.models import AnyChatModel, family_of
from vlb.config.overlap import Overlap
from vlb.config.review import Review
from vlb.config.sources import Benchmark
from vlb.errors import VlbError, did_you_mean
from vlb.recipes import SHORTHANDS, Recipe, with_companions

_SEEDS = {"seed", "seed_env"}
_FREE_IN_A_DRAW = {*_SEEDS, "questions", "limit", "variants"}


class Config(Settings):
    """A study: which benchmarks, which variants of them, and which models."""

    benchmarks: Annotated[dict[Name, Benchmark], Field(min_length=1)]
    """Each under a name of your choice, which the results use."""
    models: Annotated[dict[Name, AnyChatModel], Field(min_length=1)]
    """Models under test, judges and planners, by name."""
    evaluate: Annotated[list[Name] | None, OneOrMany] = None
    """The models under test. By default, all."""
    baseline: Name | None = None
    """The model that the others are compared with. By default every pair is compared."""
    variants: Annotated[list[str], OneOrMany] = []
    """Recipes such as `V1+V3+L4` or `permute+beside`, the probes `blind` and `shuffle`, and the
    counterfactuals `erase`, `add` and `none_right`. `reframe`, `beside` and `printed` suit any
    benchmark. `paper` and `counterfactuals` stand for their sets."""
    seeds: Annotated[list[Annotated[int, Field(ge=0)]], OneOrMany, Field(min_length=1)] = [0]
    """Each recipe is made once per seed."""
    bootstrap: Bootstrap = Bootstrap()
    """How variants are made and checked."""
    leak_tests: dict[Name, Name | None] = {}
    """Each suspect benchmark, with its sealed half, with a second draw of `build: drawn`, or with
    `null` for the tests that need neither."""
    leak_reference: Name | None = Field(default=None, exclude_if=not_)
    """A model under test that knows as much as the others, and cannot have seen the suspects. Open
    answers that it recalls too are then not suspicious."""
    overlap: Overlap | None = None
    """Training corpora to look for the benchmarks in."""
    review: Review = Review()
    """Votes from human review."""
    shards: Annotated[PositiveInt, Field(le=1_000)] = 1
    """The number of jobs that each benchmark is split into. It changes no result."""
    cache: AnyPath | None = None
    """The cache of model calls, which projects can share. By default `cache` beside `results`."""
    mirror: str | dict[str, str] | None = None
    """For data sets: a root URL that holds `HOST/PATH`, or a table of URL prefixes to replace."""
    cluster: Slurm = Slurm()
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
            if key != "evaluate" and self.models[name].saved_replies:
                raise problem_at(key, f"'{name}' has only saved replies, and cannot be asked")
        for name, model in self.models.items():
            if unknown := [each for each in model.saved_replies if each not in self.benchmarks]:
                problem = f"unknown benchmark; {did_you_mean(unknown[0], self.benchmarks)}"
                raise problem_at(f"models.{name}.replies.{unknown[0]}", problem)
        if len(set(self.seeds)) < len(self.seeds):
            raise problem_at("seeds", "a seed is listed twice")
        self._expand(self.variants, "variants")
        for name, benchmark in self.benchmarks.items():
            if isinstance(benchmark, Frozen):
                continue
            self._expand(benchmark.variants or [], f"benchmarks.{name}.variants")
            if isinstance(benchmark, CocoBuild) and not (benchmark.images or benchmark.dataset):
                raise problem_at(f"benchmarks.{name}.images", "this key is required")
            rewords = any(recipe.rewords for recipe in self.recipes(name))
            if rewords and benchmark.prompt.method in ("likelihood", "occlusion"):
                problem = (
                    "it does not read the question, so give this benchmark visual 'variants' only"
                )
                raise problem_at(f"benchmarks.{name}.prompt.method", problem)
        return self

    @model_validator(mode="after")
    def _comparisons_are_fair(self) -> "Config":
        for key, name in (("baseline", self.baseline), ("leak_reference", self.leak_reference)):
            if name and name not in self.tested:
                hint = did_you_mean(name, self.tested)
                raise problem_at(key, f"'{name}' is not under test; {hint}")
        for suspect, control in self.leak_tests.items():
            if problem := self._why_not_testable(suspect, control):
                raise problem_at(f"leak_tests.{suspect}", problem)
        return self

    def _why_not_testable(self, suspect: str, control: str | None) -> str | None:
        for name in filter(None, (suspect, control)):
            if name not in self.benchmarks:
                return f"unknown benchmark '{name}'; {did_you_mean(name, self.benchmarks)}"
        if control is None:
            return None
        if suspect == control:
            return "a benchmark cannot be its own control"
        public, private = self.benchmarks[suspect], self.benchmarks[control]
        if self.seal_of(suspect):
            is_read_alike = public.extractor == private.extractor
            return None if is_read_alike else f"it and '{control}' need the same extractor"
        if isinstance(private, Frozen) and private.header.seal:
            return f"'{control}' is the private half of another release"
        if isinstance(public, Frozen) and public.header.seal:
            return "it is a private half; name the public one first"
        if self.has_second_draw(suspect):
            ours, theirs = (each.model_dump(exclude=_FREE_IN_A_DRAW) for each in (public, private))
            if differing := [key for key in ours if ours[key] != theirs[key]]:
                return f"a second draw needs the same settings, but '{differing[0]}' differs"
            if public.model_dump(include=_SEEDS) == private.model_dump(include=_SEEDS):
                return f"'{control}' has the same questions; give it another 'seed'"
        return None

    def has_second_draw(self, suspect: str) -> bool:
        both = (self.benchmarks.get(name or "") for name in (suspect, self.leak_tests[suspect]))
        return all(isinstance(each, Build) and each.is_drawn for each in both)

    def why_control_is_unused(self, suspect: str) -> str | None:
        control = self.leak_tests.get(suspect)
        if not control or self.seal_of(suspect) or self.has_second_draw(suspect):
            return None
        return (
            f"'{control}' proves nothing about a leak of '{suspect}', as two benchmarks can differ "
            "in difficulty for many reasons. Only a sealed half or a second draw of "
            "'build: drawn' differs by chance alone."
        )

    def seal_of(self, suspect: str) -> Seal | None:
        """If its control is its own private half."""
        public, private = (
            self.benchmarks.get(n or "") for n in (suspect, self.leak_tests[suspect])
        )
        if isinstance(public, Frozen) and isinstance(private, Frozen):
            return private.header.seal if private.header.is_private_half_of(public.header) else None
        return None

    @property
    def relatives_of_the_judge(self) -> list[str]:
        """Among the models under test, the judge itself included."""
        judge = self.bootstrap.judge
        family = judge and family_of(self.models[judge.model])
        return [name for name in self.tested if family_of(self.models[name]) == family]

    def _model_references(self) -> list[tuple[str, str]]:
        references = [("evaluate", name) for name in self.evaluate or ()]
        if self.overlap and self.overlap.reader:
            references.append(("overlap.reader", self.overlap.reader))
        if self.bootstrap.planner != RULES:
            references.append(("bootstrap.planner", self.bootstrap.planner))
        if self.bootstrap.judge:
            references.append(("bootstrap.judge.model", self.bootstrap.judge.model))
        for name, benchmark in self.benchmarks.items():
            if benchmark.extractor:
                references.append((f"benchmarks.{name}.extractor", benchmark.extractor))
            references += [(f"benchmarks.{name}.{k}", m) for k, m in benchmark.chat_models.items()]
        return references

    def _expand(self, names: list[str], key: str) -> list[Recipe]:
        editors = self.bootstrap.editors
        recipes = []
        for name in (word for each in names for word in SHORTHANDS.get(each, (each,))):
            try:
                recipe = Recipe.parse(name)
            except VlbError as error:
                raise problem_at(key, str(error)) from None
            if recipe.editor and (recipe.editor not in editors or not recipe.needs_editor):
                raise problem_at(key, f"'{name}' needs a visual operator and an entry of 'editors'")
            recipes.append(recipe)
            if recipe.needs_editor and not recipe.editor:
                recipes += [replace(recipe, editor=editor) for editor in editors]
        return with_companions(recipes)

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
    def asked(self) -> list[str]:
        """The models under test, without those whose replies are saved."""
        return [name for name in self.tested if not self.models[name].saved_replies]

    def takes(self, model: str, benchmark: str) -> bool:
        saved = self.models[model].saved_replies
        return not saved or benchmark in saved

    @property
    def earlier_checkpoints(self) -> dict[str, list[str]]:
        """For each tested checkpoint, in order of step: those of its series with a lower step."""
        models = self.models
        steps = {name: models[name].step or 0 for name in self.tested if models[name].series}
        return {
            name: [m for m in steps if models[m].series == models[name].series and steps[m] < step]
            for name, step in sorted(steps.items(), key=lambda pair: pair[1])
        }

    @property
    def superseded(self) -> set[str]:
        """The checkpoints that are not the latest of their series."""
        return {name for earlier in self.earlier_checkpoints.values() for name in earlier}

    @property
    def cache_folder(self) -> Path:
        return self.cache or Path("cache")
