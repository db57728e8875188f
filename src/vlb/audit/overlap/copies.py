"""Tells a copy of a photograph from a look-alike, by laying one over the other."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from vlb.audit.overlap.corpus import picture_of
from vlb.audit.overlap.search import Match, Relation, Search
from vlb.config.overlap import Corpus
from vlb.progress import track
from vlb.store.images import ImageStore
from vlb.store.pixels import Pixels, upright_pixels

_SIDE = 320
_FEWEST_POINTS = 12
_LEAST_SHARED = 0.3
_LEAST_CORRELATION = 0.9


def with_relations(found: Search, corpus: Corpus, images: ImageStore) -> Search:
    matches = [
        match.model_copy(update={"relation": _relation(match, corpus, images)})
        for match in track(found.matches, "compare")
    ]
    return found.model_copy(update={"matches": matches})


def _relation(match: Match, corpus: Corpus, images: ImageStore) -> Relation:
    if match.entry.sha256 == match.image:
        return "identical"
    if (data := picture_of(corpus, match.entry)) is None:
        return "unverified"
    own, theirs = images.pixels(match.image), upright_pixels(data)
    if np.array_equal(own, theirs):
        return "identical"
    return "copy" if is_copy(own, theirs) else "look_alike"


def is_copy(first: Pixels, second: Pixels) -> bool:
    """Whether some shift, scaling or turn makes the two show the same light and shade."""
    own, theirs = _grey(first), _grey(second)
    return any(_correlation(own, theirs, fit) >= _LEAST_CORRELATION for fit in _fits(own, theirs))


def _grey(pixels: Pixels) -> Any:
    scale = _SIDE / max(pixels.shape[:2])
    size = [max(2, round(side * scale)) for side in pixels.shape[1::-1]]
    return cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)


def _fits(own: Any, theirs: Any) -> Iterator[Any]:
    """Ways to lay `theirs` over `own`: frame on frame, then by matching corners."""
    yield np.array([[own.shape[1] / theirs.shape[1], 0, 0], [0, own.shape[0] / theirs.shape[0], 0]])
    finder = cv2.SIFT.create(500)
    (points, features), (others, other_features) = (
        finder.detectAndCompute(picture, None) for picture in (own, theirs)
    )
    if min(len(points), len(others)) < _FEWEST_POINTS:
        return
    pairs = cv2.BFMatcher(cv2.NORM_L2, crossCheck=True).match(other_features, features)
    if len(pairs) < _FEWEST_POINTS:
        return
    fit, agreeing = cv2.estimateAffine2D(
        np.array([others[pair.queryIdx].pt for pair in pairs]),
        np.array([points[pair.trainIdx].pt for pair in pairs]),
    )
    if fit is not None and agreeing.sum() >= _FEWEST_POINTS:
        yield fit


def _correlation(own: Any, theirs: Any, fit: Any) -> float:
    size = own.shape[::-1]
    shared = cv2.warpAffine(np.ones_like(theirs), fit, size, flags=cv2.INTER_NEAREST) > 0
    of_theirs = shared.sum() / max(theirs.size * abs(np.linalg.det(fit[:, :2])), 1)
    if max(shared.mean(), of_theirs) < _LEAST_SHARED or shared.mean() < _LEAST_SHARED / 3:
        return 0
    laid = cv2.warpAffine(theirs, fit, size, borderMode=cv2.BORDER_REPLICATE)
    # What lies around the shared part would bleed into it.
    alone = (np.where(shared, picture, picture[shared].mean()) for picture in (own, laid))
    first, second = (_detail(picture)[shared] for picture in alone)
    return float(first @ second / max(np.linalg.norm(first) * np.linalg.norm(second), 1e-6))


def _detail(grey: Any) -> Any:
    """Without the finest grain, which compression alters, or the broad light that scenes share."""
    values = grey.astype(np.float32)
    return cv2.GaussianBlur(values, (0, 0), 2) - cv2.GaussianBlur(values, (0, 0), 12)
