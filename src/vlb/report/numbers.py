"""How numbers, metrics and long texts are written."""

import math
from dataclasses import dataclass

from vlb.scoring.comparisons import Comparison
from vlb.scoring.levels import LevelCurve
from vlb.scoring.metrics import metric_named
from vlb.scoring.rules import ALL
from vlb.scoring.table import Row

NONE, UNCLEAR = "–", "unclear"


@dataclass(frozen=True)
class Format:
    """How a number is rounded and written. Calling it returns the text."""

    digits: int
    scale: int = 1
    signed: bool = False
    pattern: str = ""
    """A format specification, if the number is not written with all its digits."""
    least: float = -math.inf
    """A smaller number is only said to be below this one."""
    beyond: tuple[str, str] | None = None
    """The words for -inf and for inf."""

    def rounded(self, value: float | None) -> float | str | None:
        """Returns what a spreadsheet gets."""
        if value is None or math.isnan(value):
            return None
        if self.beyond and math.isinf(value):
            return self.beyond[value > 0]
        if value < self.least:
            return f"< {self.least}"
        return round(value * self.scale, self.digits) + 0.0

    def __call__(self, value: float | None) -> str:
        shown = self.rounded(value)
        if not isinstance(shown, float):
            return shown or NONE
        sign = "+" if self.signed and shown else ""
        return format(shown, self.pattern or f"{sign}.{self.digits}f")

    def span(self, low: float | None, high: float | None) -> str:
        if self.beyond and low is not None and low == high and math.isinf(low):
            return f"wholly {self(low)}"
        return "" if low is None else f"{self(low)} to {self(high)}"


percent = Format(1, scale=100)
points = Format(1, scale=100, signed=True)
p_value = Format(3, least=0.001)
count = Format(1, pattern=",.10g")
"""A mean over seeds need not be whole."""


def format_of(metric: str, signed: bool = False) -> Format:
    """Returns the format of a metric's scores, or if `signed` of their differences."""
    if metric_named(metric).is_share:
        return points if signed else percent
    return Format(2, signed=signed)


def level_format(curve: LevelCurve) -> Format:
    """Returns the format of a curve's `level_50`, which has words for what is off its ends."""
    lowest, highest = min(curve.points, default=0), max(curve.points, default=0)
    return Format(1, beyond=(f"below {lowest}", f"above {highest}"))


def metric_name(metric: str) -> str:
    return metric_named(metric).title


def statistic_name(row: Row | Comparison) -> str:
    return metric_name(row.metric) + ("" if row.subset == ALL else f" on {row.subset}")


def number(value: float | None, metric: str = "", signed: bool = False) -> str:
    return format_of(metric, signed)(value)


def span(row: Row | Comparison) -> str:
    """Returns the interval of a score or of a difference, which is empty if it has none."""
    return format_of(row.metric, isinstance(row, Comparison)).span(row.ci_low, row.ci_high)


def lacks(row: Row | Comparison) -> str:
    """Such as "3 missing" or "incomplete, 63 missing". Empty if no answer is."""
    return (
        f"{'incomplete, ' * row.is_incomplete}{count(row.missing)} missing" if row.missing else ""
    )


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'s' * (amount != 1)}"


def shortened(text: str, width: int) -> str:
    """Keeps the start and more of the end, where a long reply has its answer."""
    if len(text) <= width:
        return text
    return f"{text[: width // 4]} … {text[-(width - width // 4 - 3) :]}"
