"""Which models and files a config calls for."""

from collections.abc import Iterable
from itertools import product

from vlb.bootstrap.requirements import needs_cutouts, needs_detector, needs_sam
from vlb.config.benchmarks import FoilBuild, Imported, PopeBuild
from vlb.config.bootstrap import RULES, DetectorGate
from vlb.config.frozen import Frozen
from vlb.config.root import Config
from vlb.models.weights import checkpoints_of
from vlb.recipes import VISUAL, operators_of
from vlb.records import TASKS, Operator
from vlb.store.hub import Checkpoint
from vlb.workflow import layout
from vlb.workflow.job import Spec, given


class Needs:
    def __init__(self, config: Config, unfinished: Iterable[tuple[str, str]] = ()) -> None:
        self.config = config
        self._unfinished = set(unfinished)
        self.corpora = list(config.overlap.corpora) if config.overlap else []
        # Snakemake asks for these many times per job.
        self._recipes = {name: config.recipes(name) for name in config.benchmarks}
        self._operators = {name: operators_of(own) for name, own in self._recipes.items()}

    @classmethod
    def of(cls, spec: Spec) -> "Needs":
        return cls(given(spec.config), spec.unfinished)

    def models_on(self, benchmark: str) -> list[str]:
        return [model for model, name in self.pairs() if name == benchmark]

    def pairs(self) -> list[tuple[str, str]]:
        """Each model with each benchmark, apart from the unfinished."""
        every = product(self.config.tested, self.config.benchmarks)
        return [pair for pair in every if pair not in self._unfinished]

    def reported(self) -> list[str]:
        scored = {benchmark for _, benchmark in self.pairs()}
        return [name for name in self.config.benchmarks if name in scored or not self._unfinished]

    def is_frozen(self, benchmark: str) -> bool:
        return isinstance(self.config.benchmarks[benchmark], Frozen)

    def operators(self, benchmark: str) -> list[Operator]:
        """Those that this run has to apply."""
        return [] if self.is_frozen(benchmark) else self._operators[benchmark]

    def edits_images(self, benchmark: str) -> bool:
        return any(operator in TASKS for operator in self.operators(benchmark))

    def has_variants_to_make(self, benchmark: str) -> bool:
        return bool(self._recipes[benchmark]) and not self.is_frozen(benchmark)

    def measures_fidelity(self, benchmark: str) -> bool:
        has_encoder = self.config.bootstrap.fid_encoder is not None
        return has_encoder and any(operator in VISUAL for operator in self.operators(benchmark))

    def grader(self, benchmark: str) -> str | None:
        source = self.config.benchmarks[benchmark]
        return source.grader if isinstance(source, Imported | Frozen) else None

    def needs_labels(self, benchmark: str) -> bool:
        source = self.config.benchmarks[benchmark]
        return isinstance(source, PopeBuild) and source.needs_labels

    def chat_models(self, stage: str, benchmark: str, model: str | None = None) -> list[str]:
        bootstrap, source = self.config.bootstrap, self.config.benchmarks[benchmark]
        name = {
            "plan": None if bootstrap.planner == RULES else bootstrap.planner,
            "judge": bootstrap.judge and bootstrap.judge.model,
            "infer": model,
            "grade": self.grader(benchmark),
            "overlap": self.config.overlap and self.config.overlap.reader,
            "construct": source.miner.captioner
            if isinstance(source, FoilBuild) and source.miner
            else None,
        }.get(stage)
        return [name] if name else []

    def weighted_settings(
        self, stage: str, benchmark: str, model: str | None = None
    ) -> list[object]:
        """The sections of the config whose models a job of this stage may load."""
        bootstrap, operators = self.config.bootstrap, self.operators(benchmark)
        sections: list[object] = [
            self.config.models[n] for n in self.chat_models(stage, benchmark, model)
        ]
        source = self.config.benchmarks[benchmark]
        if (
            stage == "label"
            and isinstance(source, PopeBuild)
            and source.needs_labels
            and not source.objects
        ):
            sections.append(source.labeller.detector(bool(source.categories)))
            sections += [source.labeller.masks] if source.labeller.masks.backend != "boxes" else []
        if stage == "construct" and isinstance(source, FoilBuild):
            sections += [*source.filter_models, source.miner and source.miner.embedder]
        if stage == "survey":
            # An import's annotations may leave some of its images out.
            annotated = not isinstance(source, Imported) and not getattr(source, "objects", None)
            if not annotated and needs_detector(operators, bootstrap):
                sections.append(bootstrap.detector)
            if needs_sam(operators, bootstrap, annotated):
                sections.append(bootstrap.masks)
        if stage == "generate" and self.edits_images(benchmark):
            gates = (
                bootstrap.detector if isinstance(g, DetectorGate) else g for g in bootstrap.gates
            )
            sections += [*bootstrap.all_editors, *gates]
        if stage == "fidelity" and self.measures_fidelity(benchmark):
            sections.append(bootstrap.fid_encoder)
        if stage in ("embed_corpus", "embed_images") and self.config.overlap:
            sections.append(self.config.overlap.encoder)
        return sections

    def checkpoints(self, stage: str, benchmark: str, model: str | None = None) -> list[Checkpoint]:
        sections = self.weighted_settings(stage, benchmark, model)
        return list(dict.fromkeys(c for section in sections for c in checkpoints_of(section)))

    def all_checkpoints(self) -> list[Checkpoint]:
        found = []
        for name in self.config.benchmarks:
            making = (
                ("survey", "plan", "generate", "judge", "fidelity") if self.operators(name) else ()
            )
            found += [
                c
                for stage in ("label", "construct", "grade", "embed_images", "overlap", *making)
                for c in self.checkpoints(stage, name)
            ]
            found += [
                c for model in self.config.tested for c in self.checkpoints("infer", name, model)
            ]
        return list(dict.fromkeys(found))

    def verdicts(self, benchmark: str) -> list[str]:
        """Probes alone need none."""
        shards = layout.shard_names(self.config.shards) if self.operators(benchmark) else []
        return [
            layout.JUDGED.format(benchmark=benchmark, shard=shard, round=number)
            for shard, number in product(shards, (1, 2))
        ]

    def variant_files(self, benchmark: str, *patterns: str) -> list[str]:
        combinations = product(patterns, self._recipes[benchmark], self.config.seeds_of(benchmark))
        return [
            p.format(benchmark=benchmark, recipe=r.name, seed=seed) for p, r, seed in combinations
        ]

    def per_benchmark(self, *patterns: str, benchmarks: Iterable[str] | None = None) -> list[str]:
        names = self.reported() if benchmarks is None else benchmarks
        return [pattern.format(benchmark=name) for name in names for pattern in patterns]

    def variants(self, *patterns: str) -> list[str]:
        return [path for name in self.reported() for path in self.variant_files(name, *patterns)]

    def predictions(self) -> list[str]:
        return [layout.PREDICTIONS.format(model=m, benchmark=name) for m, name in self.pairs()]

    def grades(self) -> list[str]:
        pairs = (pair for pair in self.pairs() if self.grader(pair[1]))
        return [layout.GRADES.format(model=model, benchmark=name) for model, name in pairs]

    def overlap_files(self) -> list[str]:
        pairs = product(self.config.benchmarks, self.corpora)
        matches = [layout.MATCHES.format(benchmark=name, corpus=corpus) for name, corpus in pairs]
        return [*self.per_benchmark(layout.OVERLAP), *matches] if matches else []

    def artifacts(self) -> list[str]:
        """The results that the report reads and the manifest vouches for."""
        measured = filter(self.measures_fidelity, self.config.benchmarks)
        return [
            *self.per_benchmark(layout.SAMPLES, layout.SCENES, layout.INFO),
            *self.variants(layout.VARIANT_SAMPLES, layout.ATTEMPTS),
            *self.per_benchmark(layout.FIDELITY, benchmarks=measured),
            *self.predictions(),
            *self.grades(),
            *layout.SCORES,
            *self.overlap_files(),
            *([layout.REVIEW] if self.config.review.votes else []),
        ]

    def markers(self) -> list[str]:
        found = self.per_benchmark(layout.SOURCE_IMAGES)
        shards = layout.shard_names(self.config.shards)
        for name in filter(self.operators, self.config.benchmarks):
            found += [
                layout.EDITED_IMAGES.format(benchmark=name, shard=shard, seed=seed, round=number)
                for shard, seed, number in product(shards, self.config.seeds, (1, 2))
            ]
            if needs_cutouts(self.operators(name)):
                found.append(layout.CUTOUT_IMAGES.format(benchmark=name))
        return found
