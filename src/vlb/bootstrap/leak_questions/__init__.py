"""The further questions that a suspect benchmark's leak tests put to each model."""

from collections.abc import Iterator, Sequence

from vlb.bootstrap.leak_questions.rotations import rotations
from vlb.bootstrap.leak_questions.unguessable import without_images
from vlb.records import Sample


def leak_questions(originals: Sequence[Sample]) -> Iterator[Sample]:
    """Each keeps its original's id. `originals` are the whole benchmark's, whatever the shard."""
    yield from rotations(originals)
    yield from without_images(originals)
