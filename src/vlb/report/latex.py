"""Tables and figures as LaTeX floats, which fit the page and compile whatever their text."""

import re
from collections.abc import Iterable, Iterator
from itertools import product, repeat

import pandas as pd
from tabulate import LATEX_ESCAPE_RULES

_MOST_LINES = 36
# In points: the line of LaTeX's `article`, the gap between columns, and letters of an 8 pt font.
_LINE, _GAP, _NARROW, _LETTER, _CAPITAL = 345, 6, 3.1, 4.4, 6.5
# Libraries leave out these, which a row takes for options or LaTeX's default font prints wrongly.
_ESCAPES: dict[str, str] = LATEX_ESCAPE_RULES | {
    **{mark: f"{{{mark}}}" for mark in "[]*"},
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


def table(
    texts: pd.DataFrame, *, label: str, title: str, note: str, alignment: str, names: int
) -> Iterator[str]:
    """Yields the lines of a float. A newline in `texts` breaks the line within a cell.

    The type is never scaled. A long or wide table continues in further floats, each with the first
    `names` columns.
    """
    yield r"% Needs \usepackage{booktabs}."
    yield "% Inside a table environment of your own, it gives the tabular alone."
    parts = product(_column_groups(names, texts), _pages(texts))
    for number, (columns, rows) in enumerate(parts):
        tabular = _tabular(texts.iloc[rows, columns], [alignment[column] for column in columns])
        yield rf"\def\vlbtabular{{{tabular}}}%"
        yield r"\ifcsname @captype\endcsname\vlbtabular\par\else"
        if number:
            yield r"\clearpage\begin{table*}[htbp]\centering\addtocounter{table}{-1}"
            yield rf"\caption[]{{{escaped(title)} (continued)}}"
        else:
            yield r"\begin{table*}[htbp]\centering"
            yield rf"\caption{{{escaped(title)}}}\label{{tab:{label}}}"
        yield r"\setlength{\tabcolsep}{3pt}\fontsize{8}{10}\selectfont\vlbtabular"
        if note and not number:
            yield rf"\par\smallskip\parbox{{\linewidth}}{{{escaped(note)}}}"
        yield r"\end{table*}\fi"


def figure(*, stem: str, label: str, caption: str) -> list[str]:
    return [
        rf"% Needs \usepackage{{graphicx}}, and {stem}.pdf on the graphics path.",
        r"\begin{figure}[htbp]\centering",
        r"\includegraphics[width=\linewidth,height=.8\textheight,keepaspectratio]"
        f"{{{stem}.pdf}}",
        rf"\caption{{{escaped(caption)}}}\label{{fig:{label}}}",
        r"\end{figure}",
    ]


def _column_groups(names: int, texts: pd.DataFrame) -> Iterator[list[int]]:
    """Yields the columns of each part: the names, and as many others as fit on the line."""
    widths = [_GAP + max(map(_width, [name, *cells])) for name, cells in texts.items()]
    group = list(range(names))
    for column in range(names, len(widths)):
        if len(group) > names and sum(widths[each] for each in (*group, column)) > _LINE:
            yield group
            group = list(range(names))
        group.append(column)
    yield group


def _width(text: object) -> float:
    """Estimates the width of a cell's longest line, in points."""

    def of_character(character: str) -> float:
        if character not in _ESCAPES and not _NEEDS_NO_FONT.match(character):
            return len("[U+0000]") * _LETTER
        if character in " ().,:;fijlrst":
            return _NARROW
        return _CAPITAL if character.isupper() or character in "mw%+&#" else _LETTER

    return max(sum(map(of_character, line)) for line in str(text).split("\n"))


def _pages(texts: pd.DataFrame) -> Iterator[slice]:
    start = height = 0
    for row, lines in enumerate(texts.map(lambda text: text.count("\n") + 1).max(axis=1)):
        if height and height + lines > _MOST_LINES:
            yield slice(start, row)
            start, height = row, 0
        height += lines
    yield slice(start, None)


def _tabular(texts: pd.DataFrame, sides: list[str]) -> str:
    def stacked(text: str, side: str, anchor: str) -> str:
        lines = r"\\".join(map(escaped, text.split("\n")))
        stack = rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{lines}\end{{tabular}}"
        return stack if "\n" in text else lines

    def line(cells: Iterable[str], anchor: str) -> str:
        return " & ".join(map(stacked, cells, sides, repeat(anchor))) + r" \\"

    return "\n".join(
        [
            rf"\begin{{tabular}}{{{''.join(sides)}}}\toprule",
            line(texts.columns, "b"),
            r"\midrule",
            *(line(row, "t") for row in texts.to_numpy()),
            r"\bottomrule\end{tabular}",
        ]
    )
