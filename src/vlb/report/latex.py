"""Tables and figures as LaTeX floats, which fit the page and compile whatever their text."""

import math
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from vlb.grouping import batches

Lines = Sequence[str]
"""What stands in one cell, top to bottom."""

_MOST_LINES, _MOST_COLUMNS = 36, 9
_ESCAPES = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\`{}",
    "–": "--",
    "≤": r"\ensuremath{\le}",
    "×": r"\ensuremath{\times}",
}
_NEEDS_NO_FONT = re.compile(r"[ -~À-ÏÑ-Ýß-ïñ-ýÿ‘’“”…—]")
_MINUS = re.compile(r"(?<![^ (])-(?=\d)")


def escaped(text: str) -> str:
    return _MINUS.sub(r"\\ensuremath{-}", "".join(map(_character, " ".join(text.split()))))


def _character(character: str) -> str:
    if character in _ESCAPES or _NEEDS_NO_FONT.match(character):
        return _ESCAPES.get(character, character)
    # pdfLaTeX stops at a script that it has no font for, so it gets the code point.
    code = f"{{[}}U+{ord(character):04X}{{]}}"
    return (
        rf"\ifdefined\Umathcode {character}\else{code}\fi{{}}" if character.isprintable() else code
    )


def wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width) or [""]


def table(
    *,
    label: str,
    title: str,
    note: str,
    alignment: str,
    header: Sequence[Lines],
    rows: Sequence[Sequence[Lines]],
    names: int,
) -> Iterator[str]:
    """A long or wide table continues in further floats, each with the first `names` columns."""
    yield r"% Needs \usepackage{booktabs,graphicx}."
    yield "% Inside a table environment of your own, it gives the tabular alone."
    parts = product(_column_groups(names, len(header)), _pages(rows))
    for number, (columns, page) in enumerate(parts):
        sides = {column: alignment[column] for column in columns}
        yield rf"\def\vlbtabular{{\begin{{tabular}}{{{''.join(sides.values())}}}"
        yield from (r"\toprule", _row(header, sides, anchor="b"), r"\midrule")
        yield from (_row(row, sides, anchor="t") for row in page)
        yield from (r"\bottomrule", r"\end{tabular}}%")
        yield r"\ifcsname @captype\endcsname\vlbtabular\par\else"
        if number:
            yield r"\clearpage\begin{table}[htbp]\centering\addtocounter{table}{-1}"
            yield rf"\caption[]{{{escaped(title)} (continued)}}"
        else:
            yield r"\begin{table}[htbp]\centering"
            yield rf"\caption{{{escaped(title)}}}\label{{tab:{label}}}"
        yield r"\setlength{\tabcolsep}{4pt}"
        yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\small\vlbtabular}"
        if note:
            yield rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {escaped(note)}}}"
        yield r"\end{table}\fi"


def figure(*, stem: str, caption: str) -> list[str]:
    return [
        rf"% Needs \usepackage{{graphicx}}, and {stem}.pdf on the graphics path.",
        r"\begin{figure}[htbp]\centering",
        r"\includegraphics[width=\linewidth,height=.8\textheight,keepaspectratio]"
        f"{{{stem}.pdf}}",
        rf"\caption{{{escaped(caption)}}}\label{{fig:{stem}}}",
        r"\end{figure}",
    ]


def _column_groups(names: int, columns: int) -> list[list[int]]:
    others = range(names, columns)
    if len(others) <= _MOST_COLUMNS:
        return [list(range(columns))]
    size = math.ceil(len(others) / math.ceil(len(others) / _MOST_COLUMNS))
    return [[*range(names), *group] for group in batches(others, size)]


def _pages(rows: Sequence[Sequence[Lines]]) -> Iterator[list[Sequence[Lines]]]:
    part: list[Sequence[Lines]] = []
    height = 0
    for row in rows:
        lines = max(map(len, row))
        if part and height + lines > _MOST_LINES:
            yield part
            part, height = [], 0
        part.append(row)
        height += lines
    yield part


def _row(cells: Sequence[Lines], sides: Mapping[int, str], anchor: str) -> str:
    """`sides` holds the alignment of each column that is wanted."""

    def cell(lines: Lines, side: str) -> str:
        text = r"\\".join(map(escaped, lines))
        stack = rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
        return stack if len(lines) > 1 else text

    return " & ".join(cell(cells[column], side) for column, side in sides.items()) + r" \\"
