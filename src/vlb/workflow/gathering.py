"""Reads one benchmark's results for the report."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path, PurePath
from typing import TypeVar

from vlb.audit.fidelity import FidelityRow
from vlb.audit.overlap.rates import OverlapRow
from vlb.audit.overlap.search import Search
from vlb.audit.review.agreement import ReviewRow
from vlb.audit.text.rows import TextAuditRow
from vlb.leaks.contract import LeakRow
from vlb.leaks.recall import Hit
from vlb.recipes import Recipe
from vlb.records import NOT_SAVED, ORIGINAL, Attempt, History, Sample, by_unit
from vlb.report.advice import remedy
from vlb.report.cards import Album, Card
from vlb.report.examples import Example, Examples, Outcomes, matched_pairs
from vlb.report.levels import level_examples
from vlb.report.meaningful import meaningful_comparisons, meaningful_rows
from vlb.report.numbers import counted
from vlb.report.results import Failure, Results, Yield
from vlb.scoring.analysis import has_other_answer
from vlb.scoring.comparisons import Comparison
from vlb.scoring.doubts import Doubt
from vlb.scoring.guessing import best_fixed_accuracy
from vlb.scoring.items import item_of
from vlb.scoring.levels import level_curves
from vlb.scoring.metrics import Outcome
from vlb.scoring.ranks import Rank
from vlb.scoring.rules import rules_of
from vlb.scoring.table import Row, Scorer
from vlb.store.files import read_record
from vlb.store.spreadsheets import read_rows
from vlb.workflow import layout
from vlb.workflow.job import Job
from vlb.workflow.needs import Needs
from vlb.workflow.stages.scores import read_items, read_replies

T = TypeVar("T")
Key = tuple[str, int | None, str]
"""A recipe, a seed and a sample's id."""


class Gatherer:
    def __init__(self, job: Job, name: str, scores: Callable[[str], Path]) -> None:
        """`scores` gives the path of each table of scores."""
        self._job, self._name, self._scores, self._needs = job, name, scores, Needs.of(job.spec)
        self._config, info = self._needs.config, job.info(benchmark=name)
        self._originals = list(job.read(layout.SAMPLES, Sample, benchmark=name))
        self.kinds = sorted({sample.kind for sample in self._originals})
        self._scorer = Scorer(name, rules_of(info), self._config.benchmarks[name].parser, [])
        recipes, rows = self._config.recipes(name), self._own(layout.METRICS, Row)
        self.results = Results(
            name,
            info,
            recipes,
            meaningful_rows(rows, paired={r.name for r in recipes if not r.is_scored_on_all}),
            meaningful_comparisons(self._own(layout.COMPARISONS, Comparison), rows),
            self._own(layout.ROBUSTNESS, Row),
            self._own(layout.LEAKS, LeakRow, column="suspect"),
            len({sample.cluster for sample in self._originals}),
            best_fixed_accuracy(map(item_of, self._originals), self._scorer.rules),
            baseline=self._config.baseline,
            hits=self._own(layout.LEAK_HITS, Hit),
            ranks=self._own(layout.RANKS, Rank),
            checkpoints=meaningful_comparisons(self._own(layout.CHECKPOINTS, Comparison), rows),
            doubts=self._own(layout.DOUBTED_LABELS, Doubt),
            curves=level_curves([row for row in rows if row.variant == ORIGINAL]),
            superseded=self._config.superseded,
        )
        for model in self.results.unranked:
            self.results.remedies[model] = remedy(self._config, self.results, model)

    def _own(self, pattern: str, kind: type[T], column: str = "benchmark") -> list[T]:
        """Reads this benchmark's rows of a table of scores."""
        rows = read_rows(self._scores(pattern), kind)
        return [row for row in rows if getattr(row, column) == self._name]

    def add_samples(self, examples: Examples, album: Album) -> None:
        if self.results.curves:
            self.results.level_examples = level_examples(self._originals, album)
        originals = {sample.id: sample for sample in self._originals}
        outcomes = self._read_outcomes()
        own = (Example(s, outcomes[ORIGINAL, None, s.id]) for s in self._originals)
        examples.add(self._name, own)
        for recipe in self.results.recipes:
            made = self.results.yields[recipe.name] = Yield()
            for seed in self._config.seeds_of(self._name):
                where = {"benchmark": self._name, "recipe": recipe.name, "seed": seed}
                samples = list(self._job.read(layout.VARIANT_SAMPLES, Sample, **where))
                attempts = list(self._job.read(layout.ATTEMPTS, Attempt, **where))
                made.count(len(originals), samples, attempts)
                if recipe.rewords and not recipe.probe:
                    made.words.count((originals[s.id], s) for s in samples)
                examples.add(self._name, self._variants(recipe, seed, samples, attempts, outcomes))

    def _variants(
        self,
        recipe: Recipe,
        seed: int,
        samples: Sequence[Sample],
        attempts: Sequence[Attempt],
        outcomes: Mapping[Key, Outcomes],
    ) -> Iterator[Example]:
        """Yields the samples that the recipe is scored on, each with what it is compared with."""
        by_id, last = {s.id: s for s in samples}, {attempt.unit: attempt for attempt in attempts}
        units, counterpart = by_unit(self._originals), self.results.counterpart(recipe)
        unapplied = History(recipe=recipe.name, seed=seed, attempt=0, status="not_applicable")
        for original in self._originals:
            before = outcomes[ORIGINAL, None, original.id]
            if variant := by_id.get(original.id):
                after = outcomes[recipe.name, seed, original.id]
                against = outcomes.get((counterpart, seed, original.id), before)
                if not recipe.is_scored_on_all and recipe.changes_answer:
                    shared = (model for model in after if model in against)
                    against = {
                        m: against[m] for m in shared if has_other_answer(after[m], against[m])
                    }
                attempt = last.get(variant.unit)
                yield Example(
                    original, after, variant, before, against, attempt, units[original.unit]
                )
            elif recipe.is_scored_on_all:
                unchanged = original.model_copy(update={"variant": unapplied})
                yield Example(original, before, unchanged, before)

    def _read_outcomes(self) -> Mapping[Key, Outcomes]:
        """Marks every reply, and notes the failures and the hosts on the way."""
        samples = read_items(self._job, self._needs, self._name)
        outcomes: dict[Key, dict[str, Outcome]] = {}
        for model in self._needs.models_on(self._name):
            replies = read_replies(self._job, self._needs, model, self._name, samples)
            for sample, said in zip(samples, replies, strict=True):
                by_model = outcomes.setdefault((*sample.variant, sample.id), {})
                recipe = sample.variant[0]
                if said.detail == NOT_SAVED and not self.results.has_run(model, recipe):
                    continue
                by_model[model] = self._scorer.outcome(sample, said)
                if said.served_by:
                    self.results.served_by.setdefault(model, set()).add(said.served_by)
                if said.status == "error":
                    failure = Failure(sample.id, said.detail)
                    self.results.failures.setdefault(model, []).append(failure)
        return outcomes

    def add_audits(self, album: Album) -> dict[str, list[Card]]:
        """Returns the matched pairs of each corpus."""
        results, job, name, pairs = self.results, self._job, self._name, {}
        results.text_audit = read_rows(job.path(layout.TEXT_AUDIT, benchmark=name), TextAuditRow)
        if self._needs.measures_fidelity(name):
            results.fidelity = read_rows(job.path(layout.FIDELITY, benchmark=name), FidelityRow)
        if self._config.review.votes:
            results.review = self._own(layout.REVIEW, ReviewRow)
        if (settings := self._config.overlap) is None:
            return {}
        results.overlap = read_rows(job.path(layout.OVERLAP, benchmark=name), OverlapRow)
        for corpus in settings.corpora:
            found = read_record(job.path(layout.MATCHES, benchmark=name, corpus=corpus), Search)
            skipped = f" ({found.unreadable:,} more could not be read)" if found.unreadable else ""
            results.corpora[corpus] = (
                f"{corpus} has {counted(found.searched, 'image')}{skipped}. A match has a cosine "
                f"similarity above {found.threshold}, in the embeddings of "
                f"{PurePath(settings.encoder.model).name}."
            )
            pairs[corpus] = list(
                matched_pairs(found, settings.corpora[corpus], self._originals, album)
            )
        return pairs
