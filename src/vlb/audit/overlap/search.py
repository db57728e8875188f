"""The nearest corpus vectors of each image, by exact search in bounded memory."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from vlb.audit.overlap.corpus import Entry
from vlb.audit.overlap.vectors import Block, unit_length
from vlb.errors import VlbError
from vlb.grouping import group_by
from vlb.models.embedder import Vectors
from vlb.records import Stored

NEIGHBOURS = 5
Relation = Literal["identical", "copy", "look_alike", "unverified"]


class Match(Stored):
    image: str
    """The hash of the benchmark's image."""
    similarity: float
    entry: Entry
    relation: Relation = "unverified"

    @property
    def is_copy(self) -> bool:
        return self.relation in ("identical", "copy")


class Search(Stored):
    threshold: float
    searched: int
    unreadable: int
    matches: list[Match]


def search(
    hashes: Sequence[str], vectors: Vectors, blocks: Iterable[Block], threshold: float
) -> Search:
    import faiss

    queries, searched, unreadable = unit_length(vectors), 0, 0
    found: dict[int, list[Match]] = {}
    to_beat = np.full(len(hashes), threshold)
    for block in blocks:
        searched, unreadable = searched + len(block.vectors), unreadable + block.unreadable
        if not len(block.vectors) or not len(hashes):
            continue
        if block.vectors.shape[1] != queries.shape[1]:
            raise VlbError(
                f"its vectors have {block.vectors.shape[1]} dimensions, and those of "
                f"overlap.encoder have {queries.shape[1]}; name the encoder that made them"
            )
        exact, rows = faiss.knn(queries, block.vectors, NEIGHBOURS, faiss.METRIC_INNER_PRODUCT)
        # The last digits depend on the block's size.
        cosines = np.maximum(exact, -1).astype(np.float64).round(4)
        for query, place in np.argwhere(
            (cosines > threshold) & (cosines >= to_beat[:, None])
        ).tolist():
            entry, cosine = block.entry(int(rows[query, place])), min(1, cosines[query, place])
            match = Match(image=hashes[query], similarity=cosine, entry=entry)
            own = found[query] = _nearest([*found.get(query, ()), match])
            if len(own) == NEIGHBOURS:
                to_beat[query] = own[-1].similarity
    matches = [match for own in found.values() for match in own]
    return Search(threshold=threshold, searched=searched, unreadable=unreadable, matches=matches)


def _nearest(matches: Iterable[Match]) -> list[Match]:
    return sorted(matches, key=lambda m: (-m.similarity, m.entry.to_json()))[:NEIGHBOURS]


def merged(shards: Sequence[Search]) -> Search:
    by_image = group_by((m for shard in shards for m in shard.matches), lambda match: match.image)
    if not (searched := sum(shard.searched for shard in shards)):
        raise VlbError("it holds no image that can be read")
    return Search(
        threshold=shards[0].threshold,
        searched=searched,
        unreadable=sum(shard.unreadable for shard in shards),
        matches=[match for image in sorted(by_image) for match in _nearest(by_image[image])],
    )
