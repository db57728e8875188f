"""One figure, its exports, and the look that all figures share.

A model has its own marker as well as its colour, so that no figure depends on colour.
"""

import io
import math
import textwrap
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from vlb.report import latex
from vlb.report.exports import Export

# Okabe and Ito's colours, without the yellow that is faint on white.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "os^Dv<>ph"
_WIDTH = 5.0
LINE_HEIGHT = 0.17
"""Of a line of text, in inches."""
_LABEL_CHARACTERS, _LEGEND_CHARACTERS = 24, 52
_STYLE: Any = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e2e6ec",
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "vlb",
    "pdf.fonttype": 42,
}


@dataclass(frozen=True)
class Plot:
    benchmark: str
    name: str
    caption: str
    alt: str
    """What it shows, with its values, for a reader who cannot see it."""
    height: float
    draw: Callable[[Figure], None]
    examples: Sequence[Mapping[str, Any]] = ()
    """Questions that the page shows beside it."""

    @cached_property
    def exports(self) -> list[Export]:
        """The SVG comes first. The caption is in each file's metadata, and in the LaTeX."""
        label, caption = f"{self.benchmark}-{self.name}", f"{self.benchmark}: {self.caption}"
        stem = f"{label}-figure"
        svg, pdf = io.BytesIO(), io.BytesIO()
        with matplotlib.rc_context(_STYLE):
            figure = Figure((_WIDTH, self.height), layout="constrained")
            self.draw(figure)
            about = {"Title": caption, "Description": self.alt, "Date": None}
            figure.savefig(svg, format="svg", metadata=about)
            figure.set_layout_engine("none")
            about = {"Title": caption, "Subject": self.alt, "CreationDate": None}
            figure.savefig(pdf, format="pdf", metadata=about)
        return [
            Export(stem, "svg", svg.getvalue()),
            Export(stem, "pdf", pdf.getvalue()),
            Export.of_lines(stem, "tex", latex.figure(stem=stem, label=label, caption=caption)),
        ]


def look(place: int) -> dict[str, Any]:
    return {
        "color": _COLOURS[place % len(_COLOURS)],
        "marker": _MARKERS[place % len(_MARKERS)],
        "markersize": 5,
    }


def label(name: str) -> str:
    """Wrapped, so that a long name leaves room for the chart."""
    return textwrap.fill(name, _LABEL_CHARACTERS)


def tallest_label(names: Collection[str]) -> float:
    return LINE_HEIGHT * max(len(label(name).splitlines()) for name in names)


def legend(figure: Figure, lines: Mapping[str, Any]) -> None:
    names = [textwrap.fill(name, _LEGEND_CHARACTERS) for name in lines]
    columns = _legend_columns(lines)
    figure.legend(
        [*lines.values()], names, loc="outside upper center", ncols=columns, frameon=False
    )


def legend_height(names: Collection[str]) -> float:
    lines = sum(len(textwrap.wrap(name, _LEGEND_CHARACTERS)) for name in names)
    return 0.22 * math.ceil(lines / _legend_columns(names))


def _legend_columns(names: Collection[str]) -> int:
    return 2 if max(map(len, names)) <= _LABEL_CHARACTERS else 1
