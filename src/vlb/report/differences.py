"""Why two sides differ, as tables: the parts, the parts by subset, and examples of each."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

import pandas as pd

from vlb.benchmarks.answers.comparison import SideBySide
from vlb.errors import some_of
from vlb.hashing import seeded_order
from vlb.report.finding import Finding, Importance
from vlb.report.numbers import Format, count, counted, percent, shortened, statistic_name
from vlb.report.table import Cell, Table
from vlb.scoring.comparisons import Comparison
from vlb.scoring.differences import CHANGED, CREDITED, READ, Explanation, Part
from vlb.scoring.metrics import Outcome
from vlb.scoring.rules import ALL
from vlb.scoring.setups import SetupDifference

_CAUSES = {
    "cut_off": "cut off in {}",
    "seems_cut_off": "seems cut off in {}",
    "refused": "refused in {}",
    "seems_refused": "seems refused in {}",
    "unreadable": "unreadable in {}",
    READ: "same answer, read differently",
    CREDITED: "same answer, credited differently",
    CHANGED: "changed answer",
}
_SHORT = 60
_points = Format(2, scale=100, signed=True)


def _name(part: Part) -> str:
    return _CAUSES[part.cause].format(part.side)


def explanation_tables(
    compared: SideBySide, examples: int, width: int, subsets: int | None = None
) -> list[Table]:
    """Shows up to so many examples of each part, characters of each text, and subsets."""
    tables = []
    if explanation := compared.explanation:
        tables = [
            _parts(explanation, compared.comparisons[0]),
            _by_subset(explanation, subsets),
            _examples(explanation, compared.outcomes, examples, width),
        ]
    tables.insert(1, _setups(compared.setups, width))
    return [table for table in tables if len(table.cells)]


def explanation_finding(explanation: Explanation) -> Finding:
    total, parts = explanation.totals[0], explanation.parts_of(ALL)
    text = f"{explanation.old} and {explanation.new} give every question the same credit."
    if parts:
        largest = max(parts, key=lambda part: abs(part.difference))
        text = (
            f"From {explanation.old} to {explanation.new}, mean credit changes by "
            f"{_points(total.difference)} points. The largest part is “{_name(largest)}”, with "
            f"{_points(largest.difference)}."
        )
    return Finding("Why", text, Importance.SCORE, table="differences")


def _parts(explanation: Explanation, headline: Comparison) -> Table:
    parts, total = explanation.parts_of(ALL), explanation.totals[0]

    def line(name: str, own: Sequence[Part], difference: float) -> list[Cell | str]:
        lost, gained = sum(len(p.lost) for p in own), sum(len(p.gained) for p in own)
        return [name, Cell(lost, count), Cell(gained, count), Cell(difference, _points)]

    lines = [line(_name(part), [part], part.difference) for part in parts]
    cells = pd.DataFrame(
        [*lines, line("total", parts, total.difference)],
        columns=["part", "lost", "gained", "points"],
    )
    title = f"Why {explanation.new} differs from {explanation.old}"
    return Table("differences", title, " ".join(_notes(explanation, headline)), cells)


def _notes(explanation: Explanation, headline: Comparison) -> Iterator[str]:
    total, old, new = explanation.totals[0], explanation.old, explanation.new
    yield (
        f"The parts add up to the change in mean credit on {counted(total.n, 'question')}, from "
        f"{percent(total.old)} in {old} to {percent(total.new)} in {new}. “Lost” counts those with "
        f"less credit in {new}."
    )
    is_the_same = math.isclose(headline.difference, total.difference, abs_tol=1e-9)
    if headline.metric != "accuracy" or not is_the_same:
        yield f"The headline, {statistic_name(headline)}, is another measure, and is not split."
    if any(part.cause.startswith("seems") for part in explanation.parts):
        yield "“Seems” is a guess from the text of a reply in which no answer was found."
    for own in explanation.one_sided:
        yield (
            f"Counted apart: only {own.side} answered {counted(len(own.ids), 'question')} "
            f"({some_of(own.ids)}), with a mean credit of {percent(own.mean_credit)}."
        )


def _by_subset(explanation: Explanation, most: int | None) -> Table:
    """Lists the subsets that have a part, by how much each moves the whole."""
    names = [_name(part) for part in explanation.parts_of(ALL)]
    totals = sorted(explanation.totals[1:], key=lambda total: -abs(total.difference * total.n))
    lines = [
        [
            total.subset,
            Cell(total.n, count),
            Cell(total.old),
            Cell(total.new),
            Cell(total.difference, _points),
            *(Cell(own.get(name), _points) for name in names),
        ]
        for total in totals
        if (own := {_name(part): part.difference for part in explanation.parts_of(total.subset)})
    ]
    note = "In percentage points within each subset. Those that move the total most come first."
    if most is not None and len(lines) > most:
        note += f" --report and --json have all {len(lines):,}."
    columns = ["subset", "n", explanation.old, explanation.new, "change", *names]
    cells = pd.DataFrame(lines[:most], columns=columns)
    return Table("differences-by-subset", "The parts by subset", note, cells)


def _examples(
    explanation: Explanation, sides: Mapping[str, Sequence[Outcome]], most: int, width: int
) -> Table:
    by_id = {name: {o.sample.id: o for o in own} for name, own in sides.items()}
    lines = []
    for part in explanation.parts_of(ALL):
        for name in seeded_order([*part.lost, *part.gained], "differences")[:most]:
            old, new = by_id[explanation.old][name], by_id[explanation.new][name]
            reference = _one_line(" / ".join(dict.fromkeys(old.sample.answers)), _SHORT)
            is_same = new.reply == old.reply
            replies = _one_line(old.reply, width), "" if is_same else _one_line(new.reply, width)
            read = f"{_reading(old)} in {explanation.old}, {_reading(new)} in {explanation.new}"
            lines.append([name, _name(part), f"{read}; the label is {reference}", *replies])
    columns = ["id", "part", "read as"]
    is_one_run = not any(line[-1] for line in lines)
    columns += ["reply" if is_one_run else f"reply in {explanation.old}"]
    columns += [f"reply in {explanation.new}"]
    note = (
        f"Up to {most} random examples of each part. "
        "--json lists every id, and --answers every reply."
    )
    cells = pd.DataFrame(lines, columns=columns)
    return Table("differences-examples", "Examples", note, cells, len(columns), name_columns=2)


def _setups(differences: Sequence[SetupDifference], width: int) -> Table:
    def line(row: SetupDifference) -> list[str]:
        # Long prompts often open alike, so each is shown from near where they part.
        start = max(len([*takewhile(bool, map(str.__eq__, row.old, row.new))]) - 40, 0)
        values = (_one_line("…" * bool(start) + x[start:], width) for x in (row.old, row.new))
        return [row.name, f"on {counted(row.questions, 'question')}", row.id, *values]

    cells = pd.DataFrame(
        map(line, differences), columns=["what", "differs", "example", "old", "new"]
    )
    note = "Only what both files record is compared."
    return Table("setups", "Asked differently", note, cells, text_columns=5, name_columns=2)


def _reading(outcome: Outcome) -> str:
    reading = "nothing" if outcome.reading is None else _one_line(outcome.reading, _SHORT)
    return f"{reading or 'unknown'} (credit {float(outcome.credit or 0):.2g})"


def _one_line(text: str, width: int) -> str:
    return shortened("".join(filter(str.isprintable, " ".join(text.split()))), width)
