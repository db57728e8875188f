"""Each multiple-choice question in every rotation of its options."""

from collections.abc import Iterator, Sequence

from vlb.benchmarks.core.circular import rotated
from vlb.benchmarks.readers.inline_options import inline_options
from vlb.leaks.natural_orders import in_arbitrary_order
from vlb.operators.permute import why_not_permutable
from vlb.records import ROTATED, History, Part, Sample, TextPart


def rotations(originals: Sequence[Sample], is_shuffled: bool) -> Iterator[Sample]:
    """A rotation's seed is the number of letters by which every option moves, from 0."""
    parts_by_id = {sample.id: _parts_by_turn(sample) for sample in originals}
    movable = [sample for sample in originals if parts_by_id[sample.id]]
    for sample in in_arbitrary_order(movable, is_shuffled):
        for turn, parts in enumerate(parts_by_id[sample.id]):
            history = History(recipe=ROTATED, seed=turn, attempt=1, status="accepted")
            yield rotated(sample, turn).model_copy(update={"parts": parts, "variant": history})


def _parts_by_turn(sample: Sample) -> list[list[Part]]:
    """Returns the question's parts in each rotation, or none if its options cannot be moved."""
    if sample.kind != "choice" or len(sample.answers) != 1 or sample.rotation or sample.previous:
        return []
    options = sample.options
    if not sample.has_options_in_text:
        return [] if why_not_permutable(sample) else [sample.parts] * len(options)
    inline = inline_options(sample.text)
    if inline is None or inline.options != options:
        return []
    apart = {
        "parts": [*sample.images, TextPart(text=f"{inline.stem} {inline.closing}")],
        "meta": {},
    }
    if why_not_permutable(sample.model_copy(update=apart)):
        return []
    orders = [options[-turn:] + options[:-turn] for turn in range(len(options))]
    shown = list(_parts_showing(orders, sample))
    # An option such as "B" can be taken for a label, so each new text is read back.
    return shown if all(map(_shows, orders, shown)) else []


def _parts_showing(orders: Sequence[Sequence[str]], sample: Sample) -> Iterator[list[Part]]:
    """The last text keeps its labels and layout, with each order in the places of the options."""
    parts = sample.parts
    index, last = [(i, part) for i, part in enumerate(parts) if isinstance(part, TextPart)][-1]
    inline = inline_options(last.text)
    end = len(last.text.rstrip()) - len(inline.closing if inline else "")
    for options in orders:
        head, tail = last.text[:end], last.text[end:]
        for old, new in zip(reversed(sample.options), reversed(options), strict=True):
            head, _, between = head.rpartition(old)
            tail = new + between + tail
        yield [*parts[:index], TextPart(text=head + tail), *parts[index + 1 :]]


def _shows(options: Sequence[str], parts: Sequence[Part]) -> bool:
    inline = inline_options(" ".join(part.text for part in parts if isinstance(part, TextPart)))
    return inline is not None and inline.options == options
