"""Everything that is computed from the replies to one benchmark and its variants."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations

from vlb.recipes import BLIND, SHAM_OF, Recipe, can_reverse
from vlb.records import ORIGINAL
from vlb.scoring.comparisons import Cell, Comparison, Scored, Side, compare
from vlb.scoring.estimates import Estimate, mean_over_seeds
from vlb.scoring.items import Item, Said
from vlb.scoring.leaks import Pairs
from vlb.scoring.metrics import Outcome
from vlb.scoring.protocols import ACCEPTED, ALL, Summary
from vlb.scoring.table import Row, Scorer

Replies = Callable[[Item], Said]
"""Gives a model's reply to each sample. It is asked in the order of the samples."""
EVERY_VARIANT, ALWAYS_RIGHT, LEVEL_PREFIX = "every", "always_right", "difficulty="
_ACCURACY: Cell = (ALL, "accuracy")


class Analysis:
    """Give it one recipe at a time. It keeps only what later comparisons need."""

    def __init__(
        self,
        scorer: Scorer,
        originals: Sequence[Item],
        replies: Mapping[str, Replies],
        baseline: str | None = None,
    ) -> None:
        self._scorer, self._baseline = scorer, baseline
        self._models = {name: _Model(name, scorer, originals, own) for name, own in replies.items()}
        self.comparisons = list(
            self._between_models({name: model.original for name, model in self._models.items()})
        )

    def add(self, recipe: Recipe, seeds: Sequence[Sequence[Item]]) -> None:
        sides = {}
        for name, model in self._models.items():
            if recipe.is_paired:
                self.comparisons += model.add_paired(recipe, seeds)
            else:
                sides[name], against_original = model.add(recipe, seeds)
                self.comparisons += against_original
        self.comparisons += self._between_models(sides)

    def _between_models(self, sides: Mapping[str, Side]) -> Iterator[Comparison]:
        for first, second in combinations(sides, 2):
            own, against = (first, second) if second == self._baseline else (second, first)
            if self._baseline in (None, against):
                yield from compare(self._scorer.benchmark, ALL, sides[own], sides[against])

    def metrics(self, model: str) -> list[Row]:
        return self._models[model].rows

    def robustness(self, model: str) -> list[Row]:
        return list(self._models[model].robustness())

    def leak_evidence(self, model: str) -> dict[str, Pairs]:
        return self._models[model].pairs


class _Model:
    def __init__(
        self, name: str, scorer: Scorer, originals: Sequence[Item], replies: Replies
    ) -> None:
        self._name, self._scorer, self._replies = name, scorer, replies
        self._originals = self._read(originals)
        summary = scorer.summary(self._originals)
        self._cells = scorer.headline_cells(summary)
        self._has_accuracy = "accuracy" in summary.get(ALL, {})
        self._level_cells = [_ACCURACY] if self._has_accuracy else self._cells[:1]
        self.rows = list(scorer.rows(name, ORIGINAL, ALL, [summary]))
        self.original = Side(name, ORIGINAL, [self._scored(self._originals, summary, self._cells)])
        self._before_probes = self._scored(self._originals, summary, self._level_cells)
        self._blind: dict[str, Side] = {}
        self.pairs: dict[str, Pairs] = {}
        self._levels: dict[tuple[int, str], list[Estimate]] = {}
        self._ever_wrong: set[str] = set()
        self._twins: dict[Recipe, list[list[Outcome]]] = {}

    def _read(self, items: Sequence[Item]) -> list[Outcome]:
        return [self._scorer.outcome(item, self._replies(item)) for item in items]

    def _scored(
        self, outcomes: Sequence[Outcome], summary: Summary, wanted: Sequence[Cell]
    ) -> Scored:
        return Scored(
            {(s, m): summary[s][m] for s, m in wanted if m in summary.get(s, {})},
            {subset: self._scorer.right_in(subset, outcomes) for subset, _ in wanted},
        )

    def _originals_of(self, outcomes: Sequence[Outcome]) -> list[Outcome]:
        ids = {outcome.sample.id for outcome in outcomes}
        return [outcome for outcome in self._originals if outcome.sample.id in ids]

    def add(self, recipe: Recipe, seeds: Sequence[Sequence[Item]]) -> tuple[Side, list[Comparison]]:
        """Its side for comparisons with other models, and its comparisons with the original."""
        scorer = self._scorer
        # A blind model that always says no has an F1 of 0, so probes are compared by accuracy.
        cells = self._level_cells if recipe.probe else self._cells
        unchanged = self._before_probes if recipe.probe else self.original.seeds[0]
        summaries: dict[str, list[Summary]] = {ALL: [], ACCEPTED: []}
        sides: dict[str, tuple[list[Scored], list[Scored]]] = {ALL: ([], []), ACCEPTED: ([], [])}
        for items in seeds:
            outcomes = self._read(items)
            summary = scorer.summary(outcomes)
            whole = (summary, self._scored(outcomes, summary, cells), unchanged)
            accepted, part = [o for o in outcomes if o.sample.is_accepted], whole
            if len(accepted) < len(outcomes):
                own, before = scorer.summary(accepted), self._originals_of(accepted)
                part = (
                    own,
                    self._scored(accepted, own, cells),
                    self._scored(before, scorer.summary(before), cells),
                )
            for scope, (found, scored, against) in ((ALL, whole), (ACCEPTED, part)):
                summaries[scope].append(found)
                sides[scope][0].append(scored)
                sides[scope][1].append(against)
            if recipe.is_bootstrapped:
                self._ever_wrong.update(o.sample.id for o in accepted if not o.correct)
        comparisons: list[Comparison] = []
        for scope, (after, originals) in sides.items():
            self.rows += scorer.rows(self._name, recipe.name, scope, summaries[scope])
            pair = Side(self._name, recipe.name, after), Side(self._name, ORIGINAL, originals)
            comparisons += compare(scorer.benchmark, scope, *pair)
            if recipe.is_bootstrapped:
                self._count_towards_level(recipe.difficulty, scope, summaries[scope])
        side = Side(self._name, recipe.name, sides[ALL][0])
        return side, [*comparisons, *(self._against_blind(side) if recipe.probe == BLIND else ())]

    def _against_blind(self, side: Side) -> Iterator[Comparison]:
        """What a rewording or a context gives away, beyond the bare question."""
        self._blind[side.variant] = side
        for name in [name for name in self._blind if name != BLIND and BLIND in self._blind]:
            yield from compare(
                self._scorer.benchmark, ALL, self._blind.pop(name), self._blind[BLIND]
            )

    def _count_towards_level(self, level: int, scope: str, seeds: Sequence[Summary]) -> None:
        for subset, metric in self._level_cells:
            found = (seed[subset][metric] for seed in seeds if metric in seed.get(subset, {}))
            if defined := [estimate for estimate in found if not math.isnan(estimate.value)]:
                self._levels.setdefault((level, scope), []).append(mean_over_seeds(defined))

    def add_paired(self, recipe: Recipe, seeds: Sequence[Sequence[Item]]) -> list[Comparison]:
        """A counterfactual is compared with its sham, and `permute` with the original order."""
        outcomes = self._twins[recipe] = [self._read(items) for items in seeds]
        summaries = [self._scorer.summary(own) for own in outcomes]
        self.rows += self._scorer.rows(self._name, recipe.name, ACCEPTED, summaries)
        if recipe.twin is None:
            shams = [self._originals_of(own) for own in outcomes]
            return self._contrast(recipe, ORIGINAL, self._twins.pop(recipe), shams)
        if recipe.twin not in self._twins:
            return []
        real, sham = (
            (recipe, recipe.twin) if recipe.operators[0] in SHAM_OF else (recipe.twin, recipe)
        )
        return self._contrast(real, sham.name, self._twins.pop(real), self._twins.pop(sham))

    def _contrast(
        self, real: Recipe, sham: str, edited: list[list[Outcome]], shams: list[list[Outcome]]
    ) -> list[Comparison]:
        samples = (outcome.sample for outcome in self._originals)
        reversible = sum(can_reverse(real.operators[0], s.kind, s.answers) for s in samples)
        pairs = self.pairs[real.name] = Pairs(possible=reversible * len(edited))
        changed = [
            [(a, b) for a, b in zip(*seed, strict=True) if a.sample.answers != b.sample.answers]
            for seed in zip(edited, shams, strict=True)
        ]
        for new, old in (pair for seed in changed for pair in seed):
            # A favourite letter helps as often as it is the answer, which differs between sets.
            stratum = f"{old.sample.answers} of {len(old.sample.options)}"
            pairs.add(new.sample.cluster, old.correct, new.correct, stratum)

        def side(name: str, place: int) -> Side:
            seeds = ([pair[place] for pair in seed] for seed in changed)
            scored = [self._scored(own, self._scorer.summary(own), [_ACCURACY]) for own in seeds]
            return Side(self._name, name, scored)

        return list(compare(self._scorer.benchmark, ACCEPTED, side(real.name, 0), side(sham, 1)))

    def robustness(self) -> Iterator[Row]:
        """A level is the unweighted mean of its recipes."""
        row = self._scorer.row
        for (level, scope), recipes in sorted(self._levels.items()):
            name = f"{LEVEL_PREFIX}{level}"
            yield row(self._name, name, scope, self._level_cells[0], mean_over_seeds(recipes))
        if self._levels and self._has_accuracy:
            closed = self._scorer.tally(self._scorer.closed_in(ALL, self._originals))
            steady = (o.correct and o.sample.id not in self._ever_wrong for o in closed.outcomes)
            yield row(self._name, EVERY_VARIANT, ALL, (ALL, ALWAYS_RIGHT), closed.mean(steady))
