"""summary.txt: the opening table, the findings and the caveats, for the terminal."""

from collections.abc import Iterator

from vlb.report.advice import Caveat
from vlb.report.page import Report, by_heading
from vlb.report.terminal import table_lines, wrapped

_MOST_IN_VIEW = 5


def summary_lines(report: Report) -> Iterator[str]:
    yield from table_lines(report.overview)
    yield wrapped("“Beyond noise” means too large to put down to chance (p ≤ 0.05).")
    for heading, findings in by_heading(report.findings).items():
        yield from ("", heading)
        yield from (_bullet(f"{chapter.results.name}: {own.text}") for chapter, own in findings)
    if report.caveats:
        yield from ("", "Caveats")
        yield from map(_caveat, report.caveats)
    # A long summary scrolls out of a terminal, so it ends with what the report opens with.
    chapter = report.leading
    if len(report.findings) > _MOST_IN_VIEW and chapter and chapter.lead:
        yield from ("", wrapped(f"Main result ({chapter.results.name}): {chapter.lead.text}"))


def _caveat(caveat: Caveat) -> str:
    """A command keeps a line of its own, so that it can be copied."""
    return _bullet(caveat.text) + (f"\n    {caveat.command}" if caveat.command else "")


def _bullet(text: str) -> str:
    return wrapped(text, first="- ", others="  ")
