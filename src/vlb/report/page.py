"""report.html: what goes on it, and in which order."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import urlencode

from vlb.grouping import group_by
from vlb.language.grammar import listing
from vlb.records import ORIGINAL
from vlb.report import audit_tables, examples, figures, leak_tables, levels, score_tables
from vlb.report.advice import Caveat
from vlb.report.cards import Album, Card
from vlb.report.finding import Finding, Importance
from vlb.report.html import render
from vlb.report.names import named
from vlb.report.plot import Plot
from vlb.report.results import Results
from vlb.report.score_findings import SCORE, score_findings
from vlb.report.table import Table
from vlb.report.terms import terms
from vlb.report.text_findings import text_findings
from vlb.report.variant_findings import variant_findings

_MOST_ROWS, _MOST_OPEN_ROWS = 2000, 12
_FIRST_FINDINGS = 5


@dataclass(frozen=True)
class Section:
    title: str
    plots: list[Plot]
    tables: list[Table]


@dataclass(frozen=True)
class Chapter:
    """The part of the page that is about one benchmark."""

    results: Results
    findings: list[Finding]
    sections: list[Section]
    pairs: Mapping[str, list[Card]]
    """Matched pictures, by corpus."""

    @classmethod
    def of(
        cls,
        results: Results,
        pairs: Mapping[str, list[Card]] | None = None,
        audits: Iterable[Finding] = (),
    ) -> "Chapter":
        findings = [
            *score_findings(results),
            *levels.level_findings(results),
            *variant_findings(results),
            *audits,
            *text_findings(results),
        ]
        return cls(results, findings, list(_sections(results)), pairs or {})

    @cached_property
    def lead(self) -> Finding | None:
        """The finding that sums it up: who ranks first, or a lone model's curve by level."""
        topics = (levels.LEVEL, SCORE) if len(self.results.models) == 1 else (SCORE,)
        found = (own for topic in topics for own in self.findings if own.topic == topic)
        return next(found, self.findings[0] if self.findings else None)

    @property
    def lead_plot(self) -> Plot | None:
        name = "levels" if self.lead and self.lead.topic == levels.LEVEL else "leaderboard"
        plots = (plot for section in self.sections for plot in section.plots)
        return next((plot for plot in plots if plot.name.startswith(name)), None)

    def address(self, filters: Mapping[str, str]) -> str:
        """Returns the link to this benchmark's samples under these filters."""
        filters = {"benchmark": self.results.name, **filters}
        # A benchmark's score may leave out some kinds of question.
        if self.results.rules.pooled and "subset" not in filters:
            filters["kind"] = self.results.rules.pooled
        return f"#samples?{urlencode(filters)}"

    def links(self, finding: Finding) -> Iterator[tuple[str, str]]:
        """Yields the text and the address of each link after a finding."""
        tables = (table for section in self.sections for table in section.tables)
        if table := next((own for own in tables if own.name == finding.table), None):
            yield "Table", f"#table-{table.stem}"
        if finding.samples is not None:
            yield "Samples", self.address(finding.samples)


Found = tuple[Chapter, Finding]


def by_heading(findings: Iterable[Found]) -> dict[str, list[Found]]:
    return group_by(findings, lambda found: found[1].importance.heading)


@dataclass(frozen=True)
class Report:
    overview: Table
    chapters: Sequence[Chapter]
    caveats: Sequence[Caveat]
    is_partial: bool = False
    """In a partial report, the first caveat says what is lacking."""

    @cached_property
    def findings(self) -> list[Found]:
        """Those of all benchmarks, most important first."""
        pairs = ((chapter, finding) for chapter in self.chapters for finding in chapter.findings)
        return sorted(pairs, key=lambda pair: pair[1].rank)

    @cached_property
    def leading(self) -> Chapter | None:
        """The benchmark that opens the page: one with a curve, or the first with a sound score."""

        def demerit(chapter: Chapter) -> tuple[bool, ...]:
            results, lead = chapter.results, chapter.lead
            is_sound = any(not results.is_at_chance(row.model) for row in results.ranking())
            return bool(results.leaked), not (lead and lead.topic == levels.LEVEL), not is_sound

        return min((own for own in self.chapters if own.lead), key=demerit, default=None)

    @cached_property
    def first_findings(self) -> list[Found]:
        """Those beside the lead. Warnings come first, and every topic before a second of any."""
        lead = self.leading and self.leading.lead
        found = [
            p for p in self.findings if p[1].importance <= Importance.EFFECT and p[1] is not lead
        ]
        topics = group_by(found, lambda pair: (pair[1].topic, pair[1].importance)).values()
        turns = sorted((turn for own in topics for turn in enumerate(own)), key=_turn_order)
        chosen = [pair for _, pair in turns[: _FIRST_FINDINGS - 1]]
        return sorted(chosen, key=lambda pair: pair[1].rank)

    @cached_property
    def tables(self) -> list[Table]:
        sections = (section for chapter in self.chapters for section in chapter.sections)
        return [self.overview, *(table for section in sections for table in section.tables)]

    def write_exports(self, figure_folder: Path, table_folder: Path) -> None:
        sections = [section for chapter in self.chapters for section in chapter.sections]
        plots = [plot for section in sections for plot in section.plots]
        for export in (export for plot in plots for export in plot.exports):
            export.write(figure_folder)
        for export in (export for table in self.tables for export in table.exports):
            export.write(table_folder)

    def page(self, chosen: examples.Examples, album: Album, provenance: Mapping[str, str]) -> str:
        benchmarks = [chapter.results for chapter in self.chapters]
        shown = [self.leading and self.leading.lead, *(own for _, own in self.first_findings)]
        others = (pair for pair in self.findings if not any(pair[1] is own for own in shown))
        recipes = {recipe.name: named(recipe.name) for own in benchmarks for recipe in own.recipes}
        return render(
            "report",
            report=self,
            other_findings=by_heading(others),
            first_with_note={table.note: table.stem for table in reversed(self.tables)},
            terms=list(terms(benchmarks)),
            provenance=provenance,
            data={"recipes": {ORIGINAL: ORIGINAL} | recipes} | chosen.data(),
            pictures=album.addresses,
            pairs_per_relation=examples.PAIRS_PER_RELATION,
            most_rows=_MOST_ROWS,
            most_open_rows=_MOST_OPEN_ROWS,
        )


def _turn_order(turn: tuple[int, Found]) -> tuple[bool, int]:
    number, (_, finding) = turn
    return not finding.importance.needs_attention, number


def _sections(results: Results) -> Iterator[Section]:
    scores, audits = score_tables, audit_tables
    plan = {
        "Leaderboard": (
            [figures.leaderboard(results)],
            [scores.leaderboard, scores.between_models, scores.against_baseline, scores.subsets],
        ),
        "Accuracy by level": ([levels.overall_plot(results)], [levels.level_table]),
        "Each kind, with examples": (levels.kind_plots(results), []),
        "Training": ([figures.series(results)], [scores.checkpoints]),
        "Change per recipe": (
            [figures.changes(results), figures.grid(results)],
            [scores.changes],
        ),
        "Difficulty": ([figures.difficulty(results)], [scores.difficulty]),
        "Without the images, and other probes": ([], [scores.probes]),
        "Text-only audit": ([], [audits.text_audit]),
        "Leak test": ([], [leak_tables.leak_tests, leak_tables.recalled]),
        "Answers changed on purpose": ([], [scores.counterfactuals]),
        "Labels to check": ([], [scores.doubted_labels]),
        "Overlap with training data": ([], [audits.overlap]),
        "How the variants were made": (
            [],
            [
                audits.acceptance,
                audits.words_changed,
                audits.rejections,
                audits.fidelity,
                audits.review,
            ],
        ),
        "All scores": ([], [scores.every_metric]),
    }
    gaps = [f"{len(own):,} of {model}'s" for model, own in results.failures.items()]
    lacking = (
        f" Missing answers are left out. Over all variants, they are {listing(gaps)}."
        if gaps
        else ""
    )
    for title, (plots, makers) in plan.items():
        candidates = (make(results) for make in makers)
        tables = [
            replace(table, benchmark=results.name) for table in candidates if len(table.cells)
        ]
        if any(plots) or tables:
            drawn = [replace(plot, caption=plot.caption + lacking) for plot in plots if plot]
            yield Section(title, drawn, tables)
