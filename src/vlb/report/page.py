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
        cls, results: Results, pairs: Mapping[str, list[Card]], audits: Iterable[Finding] = ()
    ) -> "Chapter":
        findings = [
            *score_findings(results),
            *levels.level_findings(results),
            *variant_findings(results),
            *audits,
            *text_findings(results),
        ]
        return cls(results, findings, list(_sections(results)), pairs)

    @property
    def plots(self) -> list[Plot]:
        return [plot for section in self.sections for plot in section.plots]

    @property
    def tables(self) -> list[Table]:
        return [table for section in self.sections for table in section.tables]

    @cached_property
    def lead(self) -> Finding | None:
        """The finding that sums it up: who ranks first, or a lone model's curve by level."""
        topics = (levels.LEVEL, SCORE) if len(self.results.models) == 1 else (SCORE,)
        found = (own for topic in topics for own in self.findings if own.topic == topic)
        return next(found, self.findings[0] if self.findings else None)

    @property
    def lead_plot(self) -> Plot | None:
        name = "levels" if self.lead and self.lead.topic == levels.LEVEL else "leaderboard"
        return next((plot for plot in self.plots if plot.name.startswith(name)), None)

    def address(self, filters: Mapping[str, str]) -> str:
        """Returns the link to this benchmark's samples under these filters."""
        filters = {"benchmark": self.results.name, **filters}
        # A benchmark's score may leave out some kinds of question.
        if self.results.rules.pooled and "subset" not in filters:
            filters["kind"] = self.results.rules.pooled
        return f"#samples?{urlencode(filters)}"

    def links(self, finding: Finding) -> Iterator[tuple[str, str]]:
        """Yields the text and the address of each link after a finding."""
        for table in (own for own in self.tables if own.name == finding.table):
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
    def tables(self) -> list[Table]:
        return [self.overview, *(table for chapter in self.chapters for table in chapter.tables)]

    def write_exports(self, figure_folder: Path, table_folder: Path) -> None:
        plots = (plot for chapter in self.chapters for plot in chapter.plots)
        for export in (export for plot in plots for export in plot.exports):
            export.write(figure_folder)
        for export in (export for table in self.tables for export in table.exports):
            export.write(table_folder)

    def page(self, chosen: examples.Examples, album: Album, provenance: Mapping[str, str]) -> str:
        benchmarks = [chapter.results for chapter in self.chapters]
        lead = self.leading and self.leading.lead
        others = [pair for pair in self.findings if pair[1] is not lead]
        first = [p for p in others[: _FIRST_FINDINGS - 1] if p[1].importance <= Importance.EFFECT]
        recipes = {recipe.name: named(recipe.name) for own in benchmarks for recipe in own.recipes}
        return render(
            "report",
            report=self,
            first_findings=first,
            other_findings=by_heading(others[len(first) :]),
            first_with_note={table.note: table.stem for table in reversed(self.tables)},
            terms=list(terms(benchmarks)),
            provenance=provenance,
            data={"recipes": {ORIGINAL: ORIGINAL} | recipes} | chosen.data(),
            pictures=album.addresses,
            pairs_per_relation=examples.PAIRS_PER_RELATION,
            most_rows=_MOST_ROWS,
            most_open_rows=_MOST_OPEN_ROWS,
        )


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
        "Change per recipe": ([figures.changes(results), figures.grid(results)], [scores.changes]),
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
