"""How numbers and metrics are written."""

_IN_POINTS = ("score", "cider")
_NAMES = {
    "f1": "F1",
    "cider": "CIDEr",
    "bleu_4": "BLEU-4",
    "rouge_l": "ROUGE-L",
    "grade_a_or_b": "grade A or B",
}
NONE = "–"


def scale(metric: str) -> int:
    """Shares are shown in percent."""
    return 1 if metric in _IN_POINTS else 100


def metric_name(metric: str) -> str:
    return _NAMES.get(metric, metric.replace("_", " "))


def number(value: float | None, metric: str = "", signed: bool = False) -> str:
    if value is None:
        return NONE
    digits = 2 if metric in _IN_POINTS else 1
    shown = round(value * scale(metric), digits) + 0.0
    return f"{shown:{'+' if signed and shown else ''}.{digits}f}"


def span(low: float | None, high: float | None, metric: str = "", signed: bool = False) -> str:
    return "" if low is None else f"{number(low, metric, signed)} to {number(high, metric, signed)}"


def count(value: float | None) -> str:
    """A mean over seeds need not be whole."""
    return NONE if value is None else f"{round(value, 1):,.10g}"


def p_value(p: float | None) -> str:
    return NONE if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'s' * (amount != 1)}"
