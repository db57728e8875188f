"""Joint jobs, in which a model loads once for several benchmarks.

Snakemake reruns all that follows a job, so a job for every benchmark would tie their reruns
together. A joint job is therefore only for the benchmarks that are due when the run starts. It
writes to a staging folder, and a job per benchmark copies the files into place. The copy has the
inputs, tracked parameter, environment and shell text of the benchmark's own job, so Snakemake takes
one for the other. Hence a wrong guess at what is due costs loads or time, and never a result.
"""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from vlb.hashing import digest
from vlb.store.files import read_json
from vlb.workflow import fingerprints, layout
from vlb.workflow.catalogue import STAGES
from vlb.workflow.roster import Member, Roster
from vlb.workflow.specs import Target
from vlb.workflow.study import Study, Wildcards, one_of

Files = str | Sequence[str] | Callable[[Wildcards], Sequence[str]]
Due = dict[str, str]
"""Benchmarks, each with the digest of its specs up to the rule's stage."""

_DUE_VARIABLE = "VLB_DUE_BENCHMARKS"
_MAKING = ("survey", "plan", "generate", "judge")
# Of its arguments, the last is the log and the others are pairs of source and target.
_COPY = ["sh", "-c", 'while [ $# -gt 1 ]; do cp "$1" "$2" || exit; shift 2; done', "copy"]


class _Wildcards(dict[str, str]):
    def __getattr__(self, name: str) -> str:
        return self[name]


class JointRules:
    """All the rules whose jobs can be joined, in the order of the stages."""

    def __init__(self, study: Study, workflow: Any) -> None:
        self._study, self._workflow = study, workflow
        self.rules: list[JointRule] = []
        # A cluster's job reads the Snakefile again, later, and must come to the same rules.
        inherited = None if workflow.is_main_process else os.environ.get(_DUE_VARIABLE)
        self._inherited: dict[str, Due] | None = read_json(Path(inherited)) if inherited else None

    def add(
        self,
        stage: str,
        *,
        inputs: Sequence[Files],
        outputs: Sequence[str],
        log: str,
        **fixed: str,
    ) -> None:
        """The patterns are those of one benchmark's job. Its weights are an input too."""
        rule = JointRule(self._study, stage, inputs, outputs, log, fixed)
        if self._inherited is None:
            earlier = (other for other in self.with_due_benchmarks if other.stage != stage)
            rule.due = rule.find_due(due_earlier={name for other in earlier for name in other.due})
        else:
            rule.due = self._inherited.get(rule.joint_name, {})
        self.rules.append(rule)

    @property
    def with_due_benchmarks(self) -> list["JointRule"]:
        return [rule for rule in self.rules if rule.due]

    def tell_remote_jobs(self) -> None:
        due = {rule.joint_name: rule.due for rule in self.with_due_benchmarks}
        os.environ[_DUE_VARIABLE] = fingerprints.write_by_hash(json.dumps(due))
        self._workflow.register_envvars(_DUE_VARIABLE)


class JointRule:
    """One rule per benchmark, and the joint and copying rules that can take its place."""

    def __init__(
        self,
        study: Study,
        stage: str,
        inputs: Sequence[Files],
        outputs: Sequence[str],
        log: str,
        fixed: dict[str, str],
    ) -> None:
        self._study, self._inputs, self._fixed = study, inputs, fixed
        self.stage, self.outputs, self.log = stage, list(outputs), log
        self.joint_name = "_".join([stage, *fixed.values()])
        self.place = study.place(stage, **fixed)
        self.command = study.command(stage, **fixed)
        self.due: Due = {}
        self._receipt = layout.receipt(log)

    @property
    def single_name(self) -> str:
        """Users' options name the rule that does the work, which is the joint one if it exists."""
        return f"single_{self.joint_name}" if self.due else self.joint_name

    @property
    def not_due(self) -> str:
        return one_of(name for name in self._study.config.benchmarks if name not in self.due)

    def find_due(self, due_earlier: set[str]) -> Due:
        if self.stage == "infer" and self._fixed["model"] not in self._study.config.tested:
            return {}
        with_weights = filter(self.place.has_weights, self._study.config.benchmarks)
        lineages = {name: self._lineage(name) for name in with_weights}
        return {
            name: lineage
            for name, lineage in lineages.items()
            if name in due_earlier or not self._is_staged(name, lineage)
        }

    def _lineage(self, benchmark: str) -> str:
        study = self._study
        stages = [
            "thaw" if study.is_frozen(benchmark) else "construct",
            *(_MAKING if study.operators(benchmark) else ()),
            *(["select"] if study.has_variants_to_make(benchmark) else ()),
        ]
        earlier = stages[: stages.index(self.stage)] if self.stage in stages else stages
        target = Target(benchmark, **self._fixed)
        checkpoints = STAGES[self.stage].checkpoints(study, target)
        return digest(
            [study.spec(stage, Target(benchmark)) for stage in earlier],
            [study.spec("fetch_weights", Target(checkpoint=each.slug)) for each in checkpoints],
            study.spec(self.stage, target),
        )

    def _is_staged(self, benchmark: str, lineage: str) -> bool:
        return all(
            all(map(os.path.exists, [*self._staged(job), *self.place.weights(job)]))
            and Path(self._receipt.format_map(job)).read_text() == lineage
            for job in self._jobs_of(benchmark)
        )

    def _jobs_of(self, benchmark: str) -> Iterator[_Wildcards]:
        values: dict[str, Sequence[object]] = {
            "shard": self._study.shards,
            "seed": self._study.config.seeds,
            "round": layout.ROUNDS,
        }
        names = [name for name in values if f"{{{name}}}" in self.log]
        for chosen in product(*(values[name] for name in names)):
            yield _Wildcards(zip(names, map(str, chosen), strict=True), benchmark=benchmark)

    @property
    def _staged_patterns(self) -> list[str]:
        return [*map(layout.staged, self.outputs), self._receipt]

    def _staged(self, job: _Wildcards) -> list[str]:
        return [pattern.format_map(job) for pattern in self._staged_patterns]

    def _read_by(self, job: _Wildcards) -> Iterator[str]:
        for files in [*self._inputs, self.place.weights]:
            if callable(files):
                yield from files(job)
            else:
                patterns = [files] if isinstance(files, str) else files
                yield from (pattern.format_map(job) for pattern in patterns)

    def inputs(self, wildcards: Wildcards) -> list[str]:
        """Of one benchmark's job, whether it works or copies."""
        job = _Wildcards(wildcards.items())
        staged = self._staged(job) if self.place.has_weights(job.benchmark) else []
        return [*self._read_by(job), *staged]

    # Snakemake does not track a parameter that takes `output`, so these two can differ.
    def work(self, wildcards: Wildcards, output: Sequence[str]) -> list[str]:
        return self.command(wildcards)

    def copy(self, wildcards: Wildcards, output: Sequence[str]) -> list[str]:
        return [*_COPY, *(path for final in output for path in (layout.staged(final), final))]

    def joint_inputs(self, wildcards: Wildcards) -> list[str]:
        jobs = (_Wildcards(wildcards.items(), benchmark=name) for name in self.due)
        return list(dict.fromkeys(path for job in jobs for path in self._read_by(job)))

    @property
    def joint_outputs(self) -> list[str]:
        pairs = product(self.due, self._staged_patterns)
        return [pattern.replace("{benchmark}", name) for name, pattern in pairs]

    @property
    def joint_log(self) -> str:
        return self.log.replace("{benchmark}", layout.JOINT_NAME)

    def joint_command(self, wildcards: Wildcards) -> list[str]:
        members = [
            Member(
                benchmark=name,
                spec=Path(self._study.spec(self.stage, Target(name, **self._fixed))),
                lineage=lineage,
            )
            for name, lineage in self.due.items()
        ]
        roster = Roster(members=members, outputs=self.outputs, receipt=self._receipt)
        path = fingerprints.write_by_hash(roster.model_dump_json(), layout.ROSTER_SUFFIX)
        return self._study.launch(self.stage, path, dict(wildcards.items()) | self._fixed)
