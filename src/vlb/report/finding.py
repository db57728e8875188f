"""A finding, its rank among the others, and the phrases that findings share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

from vlb.audit.overlap.rates import OverlapRow
from vlb.audit.review.agreement import ReviewRow
from vlb.language.grammar import listing
from vlb.report.numbers import format_of, lacks, number, span
from vlb.scoring.comparisons import Comparison
from vlb.scoring.metrics import metric_named
from vlb.scoring.rules import ALL
from vlb.scoring.table import Row


class Importance(IntEnum):
    """Most important first."""

    LEAK = 0
    REGRESSION = 1
    UNSOUND = 2
    """A score says little about the model, as when it guesses or cannot be read."""
    WARNING = 3
    SCORE = 4
    EFFECT = 5
    NO_EFFECT = 6
    UNTESTED = 7

    @property
    def needs_attention(self) -> bool:
        return self <= Importance.WARNING

    @property
    def heading(self) -> str:
        if self.needs_attention:
            return "Needs attention"
        if self <= Importance.EFFECT:
            return "Results"
        return "No effect found" if self == Importance.NO_EFFECT else "Not tested"


@dataclass(frozen=True)
class Finding:
    topic: str
    text: str
    """At most two sentences: what was found, and how that is known or what to do."""
    importance: Importance = Importance.EFFECT
    size: float = 0
    """Among findings of one importance, the larger comes first."""
    table: str = ""
    """The name of the one that holds its figures."""
    samples: Mapping[str, str] | None = None
    """The filters under which the page shows its samples."""

    @property
    def rank(self) -> tuple[int, float]:
        return self.importance, -self.size


def with_verb(models: Sequence[str], singular: str, plural: str) -> str:
    return f"{listing(models)} {singular if len(models) == 1 else plural}"


def flipped(row: Comparison) -> dict[str, str]:
    """Returns the filters under which the page shows the questions of `row.right_to_wrong`."""
    filters = {"recipe": row.variant, "model": row.model}
    if row.subset != ALL:
        filters["subset"] = row.subset
    if row.is_between_models:
        return filters | {"against": row.against_model, "outcome": "behind"}
    return filters | {"outcome": "lost"}


def samples_of(row: Comparison) -> dict[str, str]:
    """Returns the filters of a finding's link: the questions that were lost, if it is a loss."""
    is_loss = loss(row) > 0 and row.right_to_wrong
    return flipped(row) if is_loss else {"recipe": row.variant, "model": row.model}


def amount(value: float | None, metric: str) -> str:
    return number(value, metric) + "%" * metric_named(metric).is_share


def _aside(interval: str, row: object) -> str:
    """The brackets after a figure: its interval, and how many answers it lacks."""
    missing = f"; {lacks(row)}" if isinstance(row, Row | Comparison) and row.missing else ""
    return f"({interval or 'no interval'}{missing})"


def with_interval(row: Row | OverlapRow | ReviewRow) -> str:
    interval = format_of(row.metric).span(row.ci_low, row.ci_high)
    return f"{amount(row.value, row.metric)} {_aside(interval, row)}"


def change(row: Comparison) -> str:
    """Such as "-4.0 points (-6.0 to -2.0)"."""
    return f"{number(row.difference, row.metric, signed=True)} points {_aside(span(row), row)}"


def gap(row: Comparison) -> str:
    """Such as "4.0 points (2.0 to 6.0)", for a sentence whose words give the direction."""
    sign = -1 if row.difference < 0 else 1
    bounds = sorted(sign * bound for bound in (row.ci_low, row.ci_high) if bound is not None)
    interval = format_of(row.metric).span(*bounds) if bounds else ""
    return f"{number(abs(row.difference), row.metric)} points {_aside(interval, row)}"


def loss(row: Comparison) -> float:
    """How much worse it got, as a share, so that different metrics can be ranked together."""
    metric = metric_named(row.metric)
    whole = 1 if metric.is_share else abs(row.against_value) or 1
    return (-row.difference if metric.higher_is_better else row.difference) / whole


def could_hide(row: Comparison) -> str:
    """Returns the sentence that follows a difference within noise, with a space before it."""
    if (row.ci_low or 0) * (row.ci_high or 0) > 0:
        return (
            " The interval excludes zero, but with so few images or so many comparisons "
            "that can happen by chance."
        )
    if not row.detectable:
        return ""
    if metric_named(row.metric).is_share and row.detectable >= 1:
        return " With so few images, a real difference of any size could have been missed."
    size = number(row.detectable, row.metric)
    return f" A real difference of under {size} points could have been missed."
