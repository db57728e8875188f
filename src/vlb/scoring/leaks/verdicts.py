"""Runs the tests that suit each suspect, and gives all of leaks.csv."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from vlb.config.frozen import SealedPair
from vlb.scoring.estimates import LEVEL
from vlb.scoring.leaks.control import control_rows
from vlb.scoring.leaks.evidence import Evidence
from vlb.scoring.leaks.obstacles import why_a_control_is_needed
from vlb.scoring.leaks.order import order_row
from vlb.scoring.leaks.recall import recall_row
from vlb.scoring.leaks.rows import COMBINED, NO_TEST, LeakRow, with_verdicts
from vlb.scoring.leaks.sealed import sealed_row


@dataclass(frozen=True)
class LeakStudy:
    controls: Mapping[str, str | None]
    """By suspect."""
    models: Sequence[str]
    evidence: Mapping[tuple[str, str], Evidence]
    """By model and benchmark. A model that has not finished a benchmark has none."""
    seals: Mapping[str, Sequence[SealedPair]] = field(default_factory=dict)
    """For each suspect whose control is its private half."""
    reference: str | None = None

    def rows(self) -> list[LeakRow]:
        rows: list[LeakRow] = []
        for suspect, control in self.controls.items():
            finished = [
                model
                for model in self.models
                if (model, suspect) in self.evidence
                and (model, control or suspect) in self.evidence
            ]
            for model in finished:
                rows += self._rows_of(model, suspect, models=len(finished))
        return with_verdicts(rows)

    def _rows_of(self, model: str, name: str, models: int) -> Iterator[LeakRow]:
        suspect, control = self.evidence[model, name], self.controls[name]
        can_recall = bool(suspect.without_images and self.reference)
        tests = sum([control is not None, bool(suspect.rotations), can_recall])
        # A p up to this is sure to accuse, whatever the others are.
        level = (1 - LEVEL) / (models * max(tests, 1))
        if control and name in self.seals:
            private, pairs = self.evidence[model, control], self.seals[name]
            yield sealed_row(model=model, public=suspect, private=private, pairs=pairs, level=level)
        elif control:
            fresh = self.evidence[model, control]
            yield from control_rows(model=model, suspect=suspect, control=fresh, level=level)
        if "choice" in suspect.question_kinds:
            yield order_row(model=model, suspect=suspect, level=level)
        if "open" in suspect.question_kinds:
            known = self.evidence.get((self.reference or "", name))
            reference = (self.reference, known) if self.reference and known else None
            yield recall_row(model=model, suspect=suspect, reference=reference, level=level)
        if not control and suspect.question_kinds.isdisjoint({"choice", "open"}):
            note = why_a_control_is_needed(suspect)
            yield LeakRow(model, name, control="", edit=COMBINED, verdict=NO_TEST, note=note)
