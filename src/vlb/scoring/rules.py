"""How a benchmark is scored: how replies are read, its metrics, aggregates and headline."""

from collections.abc import Callable, Container, Sequence
from copy import copy

from vlb.language.reasoning import without_reasoning
from vlb.records import BenchmarkInfo, Kind
from vlb.registry import BENCHMARKS
from vlb.scoring.items import Item
from vlb.scoring.matches import MATCHES, Match
from vlb.scoring.metrics import BOTH_RIGHT, COMMON, GRADING, Metrics, Tally, measured
from vlb.scoring.parsers import read_carefully, subject_of
from vlb.scoring.replies.short_answer import matches_any
from vlb.scoring.replies.stated import read_stated
from vlb.scoring.text import FREE_TEXT

ALL, ACCEPTED = "all", "accepted"
NEEDS_EXTRACTIONS = (
    "The official parser expects answers that a language model has extracted, so on whole "
    "replies its score is far below the published one."
)
Summary = dict[str, Metrics]
"""By subset."""


def by_subset(tally: Tally, metrics: Sequence[str]) -> Summary:
    subsets = tally.split(lambda outcome: outcome.sample.subset)
    subsets.pop(ALL, None)
    return {name: measured(part, metrics) for name, part in ({ALL: tally} | subsets).items()}


def by_group(tally: Tally, key: str, metrics: Sequence[str] = COMMON) -> Summary:
    grouped = tally.where(lambda outcome: key in outcome.sample.groups)
    parts = grouped.split(lambda outcome: outcome.sample.groups[key])
    return {f"{key}={name}": measured(part, metrics) for name, part in parts.items()}


class Rules:
    name: str
    metrics: tuple[str, ...] = (*COMMON, *FREE_TEXT, *GRADING)
    """By name. One that does not apply to the samples is left out."""
    headlines: tuple[str, ...] = (
        "circular_accuracy", "accuracy", "rouge_l", "exact_match", "grade_a_or_b",
    )  # fmt: skip
    """The first of these that the samples give is the one that rankings use."""
    official: Callable[[Item, str], str | None] | None = None
    """Its own scorer's way of reading a reply, flaws included."""
    official_note: str = ""
    """What to know before taking the official parser's score for the published one."""
    pooled: Kind | None = None
    """The one kind of sample that the subset `all` holds."""
    groups: tuple[str, ...] = ("l2_category",)
    """The keys of the samples' `groups` by which scores are also given."""
    has_short_answers = True
    """Whether a reply to an open question is right or wrong."""
    has_levels = False
    """Whether its accuracies by level are summed up as `level_50`."""
    allowed_guessing = 0.0
    """The share that its design allows to one fixed answer, in any sort of question."""
    match: Match | None = None
    """The rule for open answers that a table's config chose."""

    @property
    def has_own_credit(self) -> bool:
        return type(self).credit is not Rules.credit

    def has_verdict(self, sample: Item) -> bool:
        return bool(sample.answers) and (sample.kind != "open" or self.has_short_answers)

    def read(self, sample: Item, reply: str, cut_off: bool = False) -> str | None:
        """None where the reply is unreadable."""
        if sample.kind == "open":
            if not self.has_verdict(sample):
                return without_reasoning(reply) or None
            if self.match:
                return self.match.read(reply, sample.answers, cut_off)
            if not self.has_own_credit:
                return read_stated(reply, sample.answers, subject_of(sample), cut_off)
        reading = read_carefully(sample, reply, cut_off)
        if reading is None and self.has_own_credit and self.has_verdict(sample):
            # A benchmark's own rule may know an answer where the readers find none.
            whole = without_reasoning(reply)
            return whole if whole and self.credit(sample, whole) else None
        return reading

    def credit(self, sample: Item, reading: str) -> float:
        """From 0 for a wrong answer to 1 for a right one."""
        if sample.kind == "open" and self.match:
            return any(self.match.is_right(reading, answer) for answer in sample.answers)
        if sample.kind == "open":
            return matches_any(reading, sample.answers)
        return reading.casefold() in map(str.casefold, sample.answers)

    def official_credit(self, sample: Item, reading: str) -> float:
        return self.credit(sample, reading)

    def sorts(self, sample: Item) -> tuple[str, ...]:
        """Returns what a guesser can tell from its wording, from the coarsest to the finest."""
        return ("",)

    def why_not_official(self, samples: Sequence[Item]) -> str | None:
        return None if self.official else f"a {self.name} benchmark has no official parser"

    def summarise(self, tally: Tally) -> Summary:
        grouped = (by_group(tally, key) for key in self.groups)
        return by_subset(tally, self.metrics) | {k: v for each in grouped for k, v in each.items()}

    def is_leading(self, subset: str) -> bool:
        """Whether the subset is shown in the summary."""
        return subset == ALL

    @property
    def takes_grades(self) -> bool:
        return "grade_a_or_b" in self.headlines

    def headline(self, metrics: Container[str]) -> str | None:
        """Returns the metric that leads among these. Accuracy stands in where no headline is."""
        preferred = (BOTH_RIGHT, *self.headlines, "accuracy")
        return next((name for name in preferred if name in metrics), None)


def rules_of(info: BenchmarkInfo) -> Rules:
    """Returns the rules of a benchmark's protocol, with its own `match` and `aggregate`."""
    rules = copy(BENCHMARKS[info.protocol])
    if info.match:
        rules.match = MATCHES[info.match]
    if info.aggregate:
        rules.metrics = (info.aggregate, *rules.metrics)
        rules.headlines = (info.aggregate, *rules.headlines)
    return rules


def as_written(sample: Item, reply: str) -> str | None:
    return reply or None
