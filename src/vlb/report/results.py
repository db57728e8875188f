"""One benchmark's results, as the findings, tables and figures ask for them."""

from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from vlb.audit.fidelity import FidelityRow
from vlb.audit.overlap.rates import OverlapRow
from vlb.audit.review.agreement import ReviewRow
from vlb.audit.text.changes import WordChanges
from vlb.audit.text.rows import TextAuditRow
from vlb.bootstrap.verification import unverified_objects
from vlb.leaks.contract import DECIDES, EVIDENCE, LeakRow
from vlb.leaks.recall import Hit
from vlb.recipes import Recipe
from vlb.records import ORIGINAL, Attempt, BenchmarkInfo, Sample
from vlb.report.cards import Card
from vlb.scoring.comparisons import OTHER_REFERENCES, Comparison, Statistic
from vlb.scoring.doubts import Doubt
from vlb.scoring.levels import LevelCurve
from vlb.scoring.metrics import FAILURES, metric_named
from vlb.scoring.ranks import MOST_UNREADABLE, Rank
from vlb.scoring.rules import ACCEPTED, ALL, Rules, rules_of
from vlb.scoring.table import Row


@dataclass(frozen=True)
class Failure:
    """A request that ended in an error."""

    id: str
    detail: str | None


@dataclass
class Yield:
    """What became of one recipe's samples and attempts, over all seeds."""

    statuses: Counter[str] = field(default_factory=Counter)
    verdicts: Counter[str] = field(default_factory=Counter)
    """The judge's checks by name, whether they passed or not."""
    rejections: Counter[str] = field(default_factory=Counter)
    inapplicable: Counter[str] = field(default_factory=Counter)
    words: WordChanges = field(default_factory=WordChanges)
    unverified: Counter[str] = field(default_factory=Counter)
    """Accepted counterfactuals that no detector checked, by object."""

    def count(self, originals: int, samples: Iterable[Sample], attempts: Iterable[Attempt]) -> None:
        histories = [sample.variant for sample in samples if sample.variant]
        self.statuses.update(history.status for history in histories)
        self.statuses["left_out"] += originals - len(histories)
        self.inapplicable.update(history.reason for history in histories if history.reason)
        for attempt in attempts:
            self.unverified.update(unverified_objects(attempt))
            if (failure := attempt.failure) and attempt.attempt:
                self.rejections[failure.name] += 1
            elif failure and len(histories) < originals:
                self.inapplicable[failure.reason or failure.name] += 1
            self.verdicts.update(c.name for c in attempt.checks if c.name.startswith("judge"))

    @property
    def acceptance(self) -> float:
        return self.statuses["accepted"] / self.statuses.total()


@dataclass
class Results:
    name: str
    info: BenchmarkInfo
    recipes: list[Recipe]
    rows: list[Row]
    comparisons: list[Comparison]
    robustness: list[Row]
    leaks: list[LeakRow]
    """The leak tests in which this benchmark is the suspect."""
    images: int
    guessing: float | None
    """The accuracy of always giving the best fixed answer."""
    yields: dict[str, Yield] = field(default_factory=dict)
    served_by: dict[str, set[str]] = field(default_factory=dict)
    """By model: the names and fingerprints in its host's responses."""
    failures: dict[str, list[Failure]] = field(default_factory=dict)
    """The failed requests of each model."""
    fidelity: list[FidelityRow] = field(default_factory=list)
    overlap: list[OverlapRow] = field(default_factory=list)
    corpora: dict[str, str] = field(default_factory=dict)
    """For each corpus, a sentence on how it was searched."""
    review: list[ReviewRow] = field(default_factory=list)
    text_audit: list[TextAuditRow] = field(default_factory=list)
    baseline: str | None = None
    hits: list[Hit] = field(default_factory=list)
    """Unguessable answers that a model gave without the image."""
    curves: list[LevelCurve] = field(default_factory=list)
    """Accuracy against level on the original. Each model's first is that of `all`."""
    level_examples: dict[str, list[Card]] = field(default_factory=dict)
    """An easy and a hard question of each subset that has a curve."""
    ranks: list[Rank] = field(default_factory=list)
    checkpoints: list[Comparison] = field(default_factory=list)
    """Each against the best earlier one of its series."""
    doubts: list[Doubt] = field(default_factory=list)
    """The labels to check, the most doubted first."""
    superseded: Container[str] = ()
    """The checkpoints that are not the latest of their series."""
    remedies: dict[str, str] = field(default_factory=dict)
    """For each unranked model, what to change in the config."""

    @cached_property
    def _index(self) -> dict[tuple[str, ...], Row]:
        rows = (r for r in (*self.rows, *self.robustness) if r.value is not None or r.missing)
        return {(r.model, r.variant, r.scope, r.subset, r.metric): r for r in rows}

    def row(self, model: str, variant: str, statistic: Statistic, scope: str = ALL) -> Row | None:
        return self._index.get((model, variant, scope, *statistic))

    @cached_property
    def models(self) -> list[str]:
        return list(dict.fromkeys(row.model for row in self.rows))

    @cached_property
    def _runs(self) -> set[tuple[str, str]]:
        return {(row.model, row.variant) for row in self.rows}

    def has_run(self, model: str, variant: str) -> bool:
        """A model whose replies are saved may have none to a recipe."""
        return (model, variant) in self._runs

    @cached_property
    def headline(self) -> Statistic | None:
        """The subset and metric that rankings use."""
        originals = [row for row in self.rows if row.variant == ORIGINAL]
        subset = ALL if any(row.subset == ALL for row in originals) else originals[0].subset
        metrics = {row.metric for row in originals if row.subset == subset}
        headline = self.rules.headline(metrics)
        return (subset, headline) if headline else None

    @cached_property
    def rules(self) -> Rules:
        return rules_of(self.info)

    def score(self, model: str, variant: str = ORIGINAL) -> Row | None:
        return self.row(model, variant, self.headline) if self.headline else None

    def accuracy(self, model: str, variant: str = ORIGINAL) -> Row | None:
        return self.row(model, variant, (ALL, "accuracy"))

    def is_at_chance(self, model: str, variant: str = ORIGINAL) -> bool | None:
        """Whether its accuracy's interval fails to clear guessing. None if that is unknown."""
        row = self.accuracy(model, variant)
        if self.guessing is None or row is None or row.value is None:
            return None
        # At worst, the missing answers are just those that the best fixed answer gets wrong.
        if row.ci_low is not None and row.ci_low > self.guessing * (1 + row.missing / row.n):
            return False
        return None if row.is_incomplete else True

    def share(self, model: str, metric: str, variant: str = ORIGINAL) -> float:
        """Of its replies in the headline's subset, or 0 if there is no such figure."""
        row = self.row(model, variant, (self.headline[0] if self.headline else ALL, metric))
        return (row.value or 0) if row else 0

    def faults(self, model: str, variant: str = ORIGINAL) -> dict[str, float]:
        """The shares of its replies that hold no answer, by the name of the cause."""
        named = {name.replace("_", " "): self.share(model, name, variant) for name in FAILURES}
        return named | {
            "unreadable": self.share(model, "unreadable", variant) - sum(named.values())
        }

    def main_fault(self, model: str) -> str:
        """Returns the commonest reason why its replies to the originals hold no answer."""
        faults = self.faults(model)
        return max(faults, key=faults.__getitem__)

    @cached_property
    def incomplete(self) -> list[str]:
        """The models that lack too many answers to the originals."""
        return [m for m in self.models if (row := self.score(m)) and row.is_incomplete]

    @cached_property
    def unranked(self) -> list[str]:
        """Their scores say more about the host or the settings than about the models."""
        return [
            model
            for model in self.models
            if model in self.incomplete or self.share(model, "unreadable") > MOST_UNREADABLE
        ]

    @cached_property
    def rank_of(self) -> dict[str, Rank]:
        """By ranked model, for the headline. It is empty unless there are two to rank."""
        own = {row.model: row for row in self.ranks if (row.subset, row.metric) == self.headline}
        return own if len(own) > 1 else {}

    def ranking(self) -> list[Row]:
        """Best first."""
        ranked = (model for model in self.models if model not in self.unranked)
        rows = map(self.score, ranked)
        sign = -1 if self.headline and metric_named(self.headline[1]).higher_is_better else 1
        return sorted(filter(None, rows), key=lambda row: sign * (row.value or 0))

    @property
    def models_in_order(self) -> list[str]:
        """By rank, and then the unranked."""
        return list(dict.fromkeys([*(row.model for row in self.ranking()), *self.models]))

    @property
    def verdicts(self) -> list[LeakRow]:
        """One for each model that was tested for a leak."""
        return [row for row in self.leaks if row.edit == DECIDES]

    @property
    def leaked(self) -> list[str]:
        """The models with evidence of leakage."""
        return [row.model for row in self.verdicts if row.verdict == EVIDENCE]

    def between_models(self, variants: Container[str]) -> list[Comparison]:
        return [r for r in self.comparisons if r.is_between_models and r.variant in variants]

    def changes(
        self, variants: Iterable[str], scope: str = ALL, against: str | None = ORIGINAL
    ) -> list[Comparison]:
        """Each model against itself."""
        wanted, subset = set(variants), self.headline[0] if self.headline else ALL
        return [
            row
            for row in self.comparisons
            if not row.is_between_models
            and row.variant in wanted
            and (row.scope, row.subset) == (scope, subset)
            and against in (None, row.against_variant)
        ]

    def counterpart(self, recipe: Recipe) -> str:
        """Returns the variant with which the report compares a model's answers to this recipe."""
        own = (r for r in self.comparisons if r.variant == recipe.name and not r.is_between_models)
        others = (row.against_variant for row in own if row.against_variant != ORIGINAL)
        return next(others, ORIGINAL)

    @cached_property
    def changed_forms(self) -> list[str]:
        """The recipes that ask the benchmark's questions in another form."""
        return [r.name for r in self.recipes if r.is_scored_on_all and not r.probe]

    @cached_property
    def with_other_references(self) -> list[str]:
        """The recipes whose scores rest on other references than the originals' do."""
        rows = (row for row in self.comparisons if row.warning == OTHER_REFERENCES)
        return list(dict.fromkeys(row.variant for row in rows))

    @cached_property
    def comparable(self) -> list[str]:
        """The changed forms whose change can be put down to the recipe."""
        return [name for name in self.changed_forms if name not in self.with_other_references]

    def share_changed(self, recipe: str) -> float:
        """Of the questions in the headline score, which need not be all of the benchmark's."""
        for model in self.models:
            accepted = self.row(model, recipe, self.headline, ACCEPTED) if self.headline else None
            if accepted and (scored := self.score(model, recipe)):
                return (accepted.n + accepted.missing) / (scored.n + scored.missing)
        return self.yields[recipe].acceptance

    @cached_property
    def leading_recipe(self) -> str | None:
        """The recipe of the opening table. No score sways the choice.

        Those that changed most samples come first. Of these, one with `permute` is preferred, as
        that removes most of a leak, and then the hardest.
        """

        def merit(recipe: Recipe) -> tuple[bool, bool, int, float]:
            changed = self.share_changed(recipe.name)
            is_broad = changed >= 0.5
            return is_broad, is_broad and recipe.permutes, recipe.difficulty, changed

        comparable = (recipe for recipe in self.recipes if recipe.name in self.comparable)
        run = (r for r in comparable if any(self.has_run(model, r.name) for model in self.models))
        applied = [recipe for recipe in run if self.yields[recipe.name].acceptance]
        return max(applied, key=merit).name if applied else None
