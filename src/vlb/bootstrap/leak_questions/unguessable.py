"""Open questions whose answer no one could guess or work out, asked without their images."""

import re
from collections.abc import Iterator, Sequence

from vlb.language.unguessable import unguessable_number
from vlb.operators.blind import Blind
from vlb.records import WITHOUT_IMAGE, History, Sample

_YEAR = re.compile(r"\b(?:1[89]|20)\d\d\b")
_EXAMPLES = re.compile(r"e\.g\.,? [\d., ]+")


def without_images(originals: Sequence[Sample]) -> Iterator[Sample]:
    history = History(recipe=WITHOUT_IMAGE, seed=0, attempt=1, status="accepted")
    asked = set()
    for sample in originals:
        if sample.kind != "open" or not sample.images or sample.previous:
            continue
        number = unguessable_number(sample.answers)
        # An answer that recurs is a likely guess, and is asked for once.
        if number is not None and not _has_givens(sample) and number not in asked:
            asked.add(number)
            yield Blind().probed(sample, history)


def _has_givens(sample: Sample) -> bool:
    """Any number but one year may be enough to work the answer out."""
    text = _EXAMPLES.sub("", f"{sample.text} {sample.hint or ''}")
    return any(map(str.isdigit, _YEAR.sub("", text, count=1)))
