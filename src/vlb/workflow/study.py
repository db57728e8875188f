"""The Snakefile's view of a config: each rule's inputs, place and settings."""

import gc
import re
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from vlb.benchmarks.core.downloads import check_manual_download, dataset_of
from vlb.bootstrap.requirements import as_installed
from vlb.bootstrap.templates import Templates
from vlb.config.base import validate
from vlb.config.benchmarks import Build
from vlb.config.loading import load_config, read_yaml
from vlb.config.root import Config
from vlb.errors import VlbError, located, some_of
from vlb.models.gpus import gpus_of
from vlb.workflow import fingerprints, layout
from vlb.workflow.catalogue import STAGES, Target, all_checkpoints
from vlb.workflow.claims import Claim
from vlb.workflow.job import given
from vlb.workflow.needs import Needs
from vlb.workflow.outcome import PARTIAL_REPORT_HINT, findings_and_report
from vlb.workflow.placement import Placement, run_limits
from vlb.workflow.specs import Setting

Wildcards = Any


def open_study(workflow: Any, overrides: dict[str, Any]) -> "Study":
    """Returns the study, or stops with one message. The demo's config loads if no other is given.

    This is the only code that uses Snakemake's `workflow` object. No documented interface gives a
    Snakefile the same facts, which is why pyproject.toml bounds Snakemake's version.
    """
    claim = Claim() if workflow.is_main_process else None

    def on_cluster() -> bool:
        """Snakemake settles its executor late, but before it asks for any job's resources."""
        if claim and workflow.non_local_exec:
            claim.note_cluster()
        return bool(workflow.non_local_exec)

    try:
        if workflow.modifier.path_modifier.prefix:
            raise VlbError("vlb does not support a module's 'prefix'; it writes to results/")
        config = _config(list(map(Path, workflow.config_settings.configfiles)), overrides)
        with located("bootstrap.prompts"):
            Templates(config.bootstrap.prompts)
        for name, benchmark in config.benchmarks.items():
            if isinstance(benchmark, Build):
                # Without its secret a job would fail, after Snakemake had deleted its files.
                with located(f"benchmarks.{name}"):
                    benchmark.secrets()
            if benchmark.dataset:
                with located(f"benchmarks.{name}.dataset"):
                    check_manual_download(benchmark.dataset, Path(layout.DATASETS))
        _spare_others_files()
        uses_conda = any(m.name == "CONDA" for m in workflow.deployment_settings.deployment_method)
        if not uses_conda:
            config = config.model_copy(update={"bootstrap": as_installed(config.bootstrap)})
        study = Study(config, "python" if uses_conda else sys.executable, on_cluster)
    except VlbError as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(1) from None
    for name, amount in run_limits(study).items():
        if name not in workflow.global_resources:
            workflow.register_resource(name, amount)
    if workflow.is_main_process:
        fingerprints.drop_stale_markers(study.markers())
    # All that is imported by now lives to the end, so the garbage collector can skip it.
    gc.freeze()
    return study


def _spare_others_files() -> None:
    """Snakemake empties the report's folders, and another workflow may have used their names."""
    if Path(layout.BENCHMARK).parent.exists():
        return
    for folder in map(Path, (layout.FIGURES, layout.TABLES)):
        if any(folder.glob("*")) and not Path(layout.MANIFEST).exists():
            raise VlbError(f"{folder} holds files that the report would delete; move them first")


def _config(files: list[Path], merged: dict[str, Any]) -> Config:
    for file in files:
        read_yaml(file)
    if files:
        # Snakemake has made the path absolute, and messages should name it as the user did.
        path, here = files[0], Path.cwd()
        return load_config(path.relative_to(here) if path.is_relative_to(here) else path, merged)
    if "benchmarks" in merged:
        return validate(Config, merged)
    demo = layout.workflow_root() / "config" / "config.yaml"
    return load_config(demo, read_yaml(demo) | merged)


def one_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names)) or "(?!)"


class StageJobs(Placement):
    """One rule's jobs: where they run, and their settings."""

    def settings(self, *settings: Setting) -> Callable[[Wildcards], list[str]]:
        """Returns a parameter that gives a job these settings, and those of its chat models."""

        @cache
        def spec(target: Target) -> str:
            needs, stage = self._needs, self._stage
            fields = {
                "benchmark": target.benchmark,
                "models": {c: needs.config.models[c] for c in stage.chat_models(needs, target)},
                "needs_gpu": any(map(gpus_of, stage.sections(needs, target))),
            }
            for setting in settings:
                fields |= setting(needs, target)
            return fingerprints.write_spec(needs.config, stage, fields)

        return lambda wildcards: [spec(target) for target in self._targets(wildcards)]


class Study(Needs):
    def __init__(self, config: Config, python: str, on_cluster: Callable[[], bool]) -> None:
        super().__init__(config)
        self._on_cluster = on_cluster
        self.own_benchmarks = [name for name in config.benchmarks if not self.is_frozen(name)]
        self.edited_benchmarks = [name for name in config.benchmarks if self.operators(name)]
        """Those that operators are applied to. Probes, such as `blind`, need none."""
        self.saved_models = [name for name in config.tested if name not in config.asked]
        self.shards = layout.shard_names(config.shards)
        self.corpus_parts = layout.shard_names(config.overlap.shards) if config.overlap else []
        # A broken file of votes stops the run before any job.
        _ = self.votes
        self.launcher = [python, "-P", str(Path(__file__).with_name("launch.py"))]
        self._started = time.time()

    def stage(self, name: str, benchmarks: Sequence[str] = (), model: str = "") -> "StageJobs":
        """Describes the jobs of one rule. Each serves all of `benchmarks`, if they are given."""
        return StageJobs(self, self._on_cluster, STAGES[name], benchmarks, model)

    def all_weights(self) -> list[str]:
        return [layout.PIN.format(checkpoint=each.slug) for each in all_checkpoints(self)]

    def downloads_ahead(self, _: Wildcards) -> int:
        """1 on a cluster, whose nodes may be offline. Elsewhere a job downloads what it loads."""
        return int(self._on_cluster())

    def downloads(self) -> list[str]:
        data = (path for name in self.config.benchmarks for path in self._source_files(name))
        weights = [layout.FETCHED_WEIGHTS.format(checkpoint=c.slug) for c in all_checkpoints(self)]
        return [*weights, *(path for path in data if path.startswith(layout.DATASETS))]

    def dataset_files(self, wildcards: Wildcards) -> list[str]:
        return self._source_files(wildcards.benchmark)[:1]

    def source_files(self, wildcards: Wildcards) -> list[str]:
        return self._source_files(wildcards.benchmark)

    def _source_files(self, name: str) -> list[str]:
        """The downloads or the labels that a benchmark is made from."""
        source = self.config.benchmarks[name]
        dataset = dataset_of(source)
        if dataset is None or not (dataset.files or dataset.hub):
            return [layout.LABELS.format(benchmark=name)] if source.needs_labels else []
        fetches_images = dataset.images and not getattr(source, "images", None)
        images = [layout.FETCHED_IMAGES.format(benchmark=name)] if fetches_images else []
        return [layout.DOWNLOADED.format(dataset=dataset.folder), *images]

    def cutouts(self) -> list[str]:
        names = [name for name in self.config.benchmarks if "cutouts" in self.of_operators(name)]
        return self.per_benchmark(layout.CUTOUTS, layout.CUTOUT_IMAGES, benchmarks=names)

    def corpus_vectors(self, wildcards: Wildcards) -> list[str]:
        is_precomputed = given(self.config.overlap).corpora[wildcards.corpus].embeddings
        return [] if is_precomputed else [layout.CORPUS_VECTORS.format_map(dict(wildcards.items()))]

    def variant_samples(self, wildcards: Wildcards) -> list[str]:
        return self.variant_files(wildcards.benchmark, layout.VARIANT_SAMPLES)

    def finished_files(self, _: Wildcards) -> list[str]:
        finished = Needs(self.config, self.lacking)
        return [
            *finished.predictions(),
            *finished.grades(),
            *finished.extractions(),
            *finished.variants(layout.ATTEMPTS),
            *self.finished_audits(),
        ]

    def before_run(self) -> None:
        shutil.rmtree(layout.LEDGERS, ignore_errors=True)
        for reason in filter(None, map(self.config.why_control_is_unused, self.config.leak_tests)):
            print(f"warning: {reason}", file=sys.stderr)
        if not self.config.relatives_of_the_judge:
            return
        # It brings in scipy and the audits, which most runs should not wait for.
        from vlb.report.caveats import judge_caveat

        if caveat := judge_caveat(self.config):
            print(f"warning: {caveat}", file=sys.stderr)

    def after_success(self) -> None:
        # Snakemake would idle for a second, until its timer for scheduling more jobs has run out.
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()
        if self._has_written(layout.SUMMARY):
            print(findings_and_report(Path()))
        elif self._has_written(partial_report := layout.partial(layout.REPORT)):
            print(f"Report on the finished models: {Path(partial_report).resolve()}")

    def after_failure(self) -> None:
        lacking = Needs(self.config).lacking
        if 0 < len(lacking) < len(self.pairs()):
            missing = some_of(f"{model} on {benchmark}" for model, benchmark in lacking)
            print(f"The results lack {missing}. {PARTIAL_REPORT_HINT}", file=sys.stderr)

    def _has_written(self, path: str) -> bool:
        return Path(path).exists() and Path(path).stat().st_mtime >= self._started
