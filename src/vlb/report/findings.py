"""What the results say, in sentences."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from vlb.audit.overlap.rates import BY_CHANCE, COPIES, IMAGE_ONLY, IMAGE_TEXT, OverlapRow
from vlb.audit.review.agreement import EVERY_RECIPE, PASSED, UNMATCHED, ReviewRow
from vlb.config.frozen import Frozen
from vlb.config.root import Config
from vlb.grouping import group_by
from vlb.language.grammar import listing
from vlb.records import ORIGINAL
from vlb.registry import OPERATORS
from vlb.report.advice import why_unranked
from vlb.report.caveats import control_caveats, finding_caveats
from vlb.report.leak_finding import leak_text
from vlb.report.numbers import counted, metric_name, number, scale, span
from vlb.report.results import Results
from vlb.scoring.comparisons import Comparison
from vlb.scoring.leaks import COMBINED, LeakRow
from vlb.scoring.leaks.rows import WITH_CONTROL
from vlb.scoring.metrics import metric_named
from vlb.scoring.paired import is_significant
from vlb.scoring.rules import ACCEPTED
from vlb.scoring.table import Row


@dataclass(frozen=True)
class Finding:
    topic: str
    text: str
    caveats: list[str]


def _with_interval(row: Row | OverlapRow | ReviewRow) -> str:
    unit = "%" if scale(row.metric) == 100 else ""
    return (
        f"{number(row.value, row.metric)}{unit} "
        f"({span(row.ci_low, row.ci_high, row.metric) or 'no interval'})"
    )


def _change(row: Comparison, sign: int = 1) -> str:
    bounds = sorted(sign * bound for bound in (row.ci_low, row.ci_high) if bound is not None)
    interval = span(bounds[0], bounds[1], row.metric, signed=True) if bounds else "no interval"
    return f"{number(sign * row.difference, row.metric, signed=True)} points ({interval})"


def _could_hide(rows: Sequence[Comparison]) -> str:
    """What is left to say of differences that are not beyond noise."""
    if any((row.ci_low or 0) * (row.ci_high or 0) > 0 for row in rows):
        return " An interval here excludes zero, but not surely enough for this many comparisons."
    sizes = [row.detectable for row in rows if row.detectable]
    if not sizes:
        return ""
    if scale(rows[0].metric) == 100 and median(sizes) >= 1:
        return " A difference of any size could be missed."
    return (
        f" A difference under about {number(median(sizes), rows[0].metric)} points could be missed."
    )


class Findings:
    def __init__(self, config: Config, results: Results) -> None:
        self._config, self._results = config, results

    def __iter__(self) -> Iterator[Finding]:
        results = self._results
        for model in results.unranked:
            yield Finding("Not ranked", why_unranked(self._config, results, model), [])
        if results.ranking() or not results.unranked:
            yield self._ranking()
        yield from self._unapplied()
        for model, rows in group_by(results.changes(results.comparable), lambda r: r.model).items():
            yield self._variants(model, rows)
        for recipe in (recipe for recipe in results.recipes if not recipe.operators):
            if recipe.drops_images:
                yield from map(self._without_images, results.changes([recipe.name]))
            else:
                yield from map(self._probe, results.changes([recipe.name], ACCEPTED))
        yield from (self._leak(row) for row in results.leaks if row.edit == COMBINED)
        for corpus, own in group_by(results.overlap, lambda row: row.corpus).items():
            yield self._overlap(corpus, own)
        yield from self._review()

    def _finding(
        self,
        topic: str,
        text: str,
        models: Sequence[str] = (),
        variants: Sequence[str] = (),
        more: Iterable[str] = (),
        images: int | None = None,
    ) -> Finding:
        usual = finding_caveats(self._config, self._results, models, variants, images)
        return Finding(topic, text, [*usual, *more])

    def _ranking(self) -> Finding:
        if not (ranking := self._results.ranking()):
            return self._finding("Score", "There is none: the samples have no answers or grades.")
        best, *rest = ranking
        part = "" if best.subset == "all" else f" on {best.subset}"
        score = f"{metric_name(best.metric)}{part} is {_with_interval(best)}"
        score += "" if metric_named(best.metric).higher_is_better else ", where lower is better"
        if not rest:
            return self._finding("Score", f"{best.model}'s {score}.", [best.model])
        baseline = self._config.baseline
        other = baseline if baseline and baseline in (row.model for row in rest) else rest[0].model
        tied = [row.model for row in ranking if row.value == best.value]
        text = f"{best.model} ranks first: its {score}."
        if len(tied) > 1:
            text = f"{listing(tied)} share first place: their {score}."
        for row in self._results.comparisons:
            pair = {row.model, row.against_model}
            if (row.variant, row.subset, pair) == (ORIGINAL, best.subset, {best.model, other}):
                gap = _change(row, 1 if row.model == best.model else -1)
                lead = f" The gap from {other} to {best.model}, {gap},"
                text += (
                    f"{lead} is beyond noise."
                    if is_significant(row.p_adjusted)
                    else f"{lead} cannot be told from noise.{_could_hide([row])}"
                )
        return self._finding("Score", text, [best.model, other])

    def _unapplied(self) -> Iterator[Finding]:
        for recipe in self._results.recipes:
            outcome, is_sham = self._results.yields[recipe.name], not recipe.changes_answer
            if outcome.statuses["accepted"] or (recipe.twin and is_sham):
                continue
            if outcome.rejections:
                check = outcome.rejections.most_common(1)[0][0]
                text = f"No variant was accepted for {recipe.name}, so it has no score."
                text += f" Most attempts failed the check '{check}'."
            else:
                text = f"{recipe.name} applied to no sample, so it has no score."
                for reason, _ in outcome.inapplicable.most_common(1):
                    text += f" The main reason: {reason.removeprefix(f'{recipe.name}: ')}."
            yield Finding("Variants", text, [])

    def _variants(self, model: str, rows: list[Comparison]) -> Finding:
        subject, names = f"{model}'s {metric_name(rows[0].metric)}", [row.variant for row in rows]
        real = [row for row in rows if is_significant(row.p_adjusted)]
        largest = max(real or rows, key=lambda row: abs(row.difference))
        if not real:
            seen = f" The largest change is {largest.variant}'s, {_change(largest)}." * bool(
                largest.difference
            )
            text = f"No recipe changes {subject} beyond noise.{seen}{_could_hide(rows)}"
        else:
            falls = sum(row.difference < 0 for row in real)
            ways = ((falls, "lower"), (len(real) - falls, "raise"))
            moves = listing(f"{n} {verb}{'s' * (n == 1)}" for n, verb in ways if n)
            text = (
                f"Of {counted(len(rows), 'recipe')}, {moves} {subject} beyond noise. The largest "
                f"change is {largest.variant}'s, {_change(largest)}."
            )
            worse = falls if metric_named(rows[0].metric).higher_is_better else len(real) - falls
            leak_tested = {row.model for row in self._results.leaks if row.p is not None}
            if worse and model not in leak_tested:
                text += " Without a leak test, harder questions and memorised ones look the same."
        return self._finding("Variants", text, [model], names)

    def _without_images(self, row: Comparison) -> Finding:
        results = self._results
        blind = results.row(row.model, row.variant, (row.subset, row.metric))
        assert blind
        text = (
            f"Without the images, {row.model}'s {metric_name(row.metric)} is "
            f"{_with_interval(blind)}, a change of {_change(row)}."
        )
        if results.guessing and row.metric == "accuracy":
            is_above = blind.ci_low is not None and blind.ci_low > results.guessing
            how = "better than" if is_above else "not clearly better than"
            text += (
                f" That is {how} always giving the commonest answer ({number(results.guessing)}%)."
            )
        for own in results.changes(
            [recipe.name for recipe in results.recipes], against=row.variant
        ):
            if own.model == row.model and is_significant(own.p_adjusted):
                text += f" Blind, {own.variant.rpartition('+')[0]} changes it by {_change(own)}."
        return self._finding("Blind", text, [row.model], [row.variant])

    def _probe(self, row: Comparison) -> Finding:
        probe = OPERATORS[row.variant]
        text = (
            f"With the {probe.title}, {row.model}'s {metric_name(row.metric)} changes by "
            f"{_change(row)}, "
            + (
                f"so it uses {probe.probes_for}."
                if is_significant(row.p_adjusted)
                else f"which does not show that it uses {probe.probes_for}.{_could_hide([row])}"
            )
        )
        topic = probe.name.capitalize()
        return self._finding(topic, text, [row.model], [row.variant], images=row.images)

    def _leak(self, row: LeakRow) -> Finding:
        if row.p is None:
            return Finding("Leak test", leak_text(row, self._results), [])
        paired = [recipe.name for recipe in self._results.recipes if recipe.is_paired]
        has_control = row.test == WITH_CONTROL
        unlike = control_caveats(self._config, row.suspect, row.control) if has_control else ()
        return self._finding(
            "Leak test",
            leak_text(row, self._results),
            [row.model],
            paired,
            unlike,
            min(row.suspect_images, row.control_images or row.suspect_images),
        )

    def _overlap(self, corpus: str, rows: list[OverlapRow]) -> Finding:
        original = {row.metric: row for row in rows if row.variant == ORIGINAL}
        text = f"{_with_interval(original[IMAGE_ONLY])} of the images have a match in {corpus}"
        text += f", and {_with_interval(original[COPIES])} a copy." if COPIES in original else "."
        if IMAGE_TEXT in original:
            text += (
                f" For {_with_interval(original[IMAGE_TEXT])}, a reader gets the answer from "
                "the match's caption; "
                f"with an empty caption it gets {number(original[BY_CHANCE].value)}%."
            )
        if lower := [row for row in rows if row.metric == IMAGE_ONLY and (row.change or 0) < 0]:
            best = min(lower, key=lambda row: row.value)
            text += f" Matches are fewest under {best.variant}, at {_with_interval(best)}."
        unchecked = (
            [] if COPIES in original else ["vectors alone cannot tell copies from look-alikes"]
        )
        return self._finding("Overlap", text, more=unchecked)

    def _review(self) -> Iterator[Finding]:
        rows = {row.metric: row for row in self._results.review if row.variant == EVERY_RECIPE}
        stale = (
            [f"votes on {counted(int(rows[UNMATCHED].value), 'item')} fit no present variant"]
            if UNMATCHED in rows
            else []
        )
        if row := rows.get(PASSED):
            text = (
                f"{counted(row.reviewers, 'reviewer')} passed {_with_interval(row)} of "
                f"{counted(row.n, 'accepted variant')}."
            )
            if row.value < 1:
                is_frozen = isinstance(self._config.benchmarks[self._results.name], Frozen)
                is_vetoed = self._config.review.veto and not is_frozen
                text += " The rest were vetoed." if is_vetoed else " The rest are still scored."
            yield self._finding("Review", text, more=stale)
        elif stale:
            yield Finding("Review", "No accepted variant has a vote.", stale)
