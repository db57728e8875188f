"""Fills a hole with patches of the image's own background, working inwards from its rim."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vlb.store.pixels import Bitmap, Pixels

Floats = NDArray[Any]
_GUIDE_WEIGHT = 0.35
_BUSY_COST, _SIDEWAYS_COST, _UPRIGHT_COST, _REUSE_COST = 0.6, 900.0, 5000.0, 60.0


def fill(pixels: Pixels, hole: Bitmap, usable: Bitmap, seed: int, side: int) -> Pixels:
    """Copy only from `usable`, in patches about `side` pixels wide."""
    random = np.random.default_rng(seed)
    guide = _spread(pixels.astype(np.float32), usable if usable.mean() > 0.005 else ~hole)
    for patch in (side, side // 2):
        quilt = _Quilt(pixels, hole, usable, guide, max(patch, 8))
        if quilt.has_material:
            painted = quilt.sew(random)
            break
    else:
        # Objects fill the frame, so there is nothing to copy: a plain backdrop with grain.
        blurred = cv2.GaussianBlur(guide, (0, 0), side / 2)
        painted = blurred + random.normal(0, 2.5, (*hole.shape, 1))
    return np.where(hole[..., None], np.clip(np.rint(painted), 0, 255), pixels).astype(np.uint8)


def _spread(values: Floats, known: Bitmap) -> Floats:
    """Continue the known values smoothly over the rest, from coarse to fine."""

    def level(weighted: Floats, weight: Floats) -> Floats:
        height, width = weight.shape
        if max(height, width) <= 2:
            return np.broadcast_to(
                weighted.sum((0, 1)) / max(weight.sum(), 1e-9), weighted.shape
            ).copy()
        coarse = cv2.pyrUp(
            level(cv2.pyrDown(weighted), cv2.pyrDown(weight)), dstsize=(width, height)
        )
        trust = np.minimum(1, 3 * weight)[..., None]
        return np.asarray(
            trust * weighted / np.maximum(weight, 1e-6)[..., None] + (1 - trust) * coarse
        )

    weight = known.astype(np.float32)
    return level(values * weight[..., None], weight)


class _Quilt:
    """Matching happens on a small copy, in which a patch is `cells` cells of `cell` pixels."""

    def __init__(
        self, pixels: Pixels, hole: Bitmap, usable: Bitmap, guide: Floats, side: int
    ) -> None:
        self._cells = 8
        self._cell = max(1, side // self._cells)
        self._side = self._cell * self._cells
        self._source, self._hole, self._usable = pixels.astype(np.float32), hole, usable
        self._guide = guide
        self.has_material = min(hole.shape) >= 2 * self._side and self._survey()

    def _shrunk(self, values: Floats) -> Floats:
        rows, columns = (length // self._cell for length in values.shape[:2])
        whole = values[: rows * self._cell, : columns * self._cell].astype(np.float32)
        return cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA)

    def _patch_means(self, small: Floats) -> Floats:
        means = cv2.blur(small, (self._cells, self._cells), anchor=(0, 0))
        return means[: 1 - self._cells, : 1 - self._cells]

    def _survey(self) -> bool:
        clean = self._patch_means(self._shrunk(self._usable)) > 1 - 1e-5
        if clean.sum() < 20:
            return False
        self._small = self._shrunk(self._source)
        # Busy patches tend to hold things that nobody annotated, so they cost more.
        variance = self._patch_means(self._small**2) - self._patch_means(self._small) ** 2
        self._cost = np.where(clean, _BUSY_COST * variance.mean(axis=2), np.inf)
        return True

    def _corners(self) -> list[tuple[int, int]]:
        side, step = self._side, self._side // 2
        tops, lefts = ([*range(0, end - side, step), end - side] for end in self._hole.shape)
        depth = cv2.distanceTransform(self._hole.astype(np.uint8), cv2.DIST_L2, 3)
        depths = {
            (y, x): float(depth[y : y + side, x : x + side].mean()) for y in tops for x in lefts
        }
        return sorted((corner for corner in depths if depths[corner] > 0), key=depths.__getitem__)

    def sew(self, random: np.random.Generator) -> Floats:
        side = self._side
        ramp = np.hanning(side + 2)[1:-1].astype(np.float32)
        feather = (np.outer(ramp, ramp) ** 3 + 1e-9)[..., None]
        canvas = np.where(self._usable[..., None], self._source, self._guide)
        trust = np.where(self._usable, 1, _GUIDE_WEIGHT).astype(np.float32)
        total, weight = np.zeros_like(canvas), np.zeros((*trust.shape, 1), dtype=np.float32)
        for top, left in self._corners():
            at = np.s_[top : top + side, left : left + side]
            y, x = self._best_match(canvas[at], trust[at], top, left, random)
            patch = self._source[y : y + side, x : x + side]
            tint = np.average(canvas[at] - patch, axis=(0, 1), weights=trust[at] ** 2)
            total[at] += feather * (patch + 0.7 * tint)
            weight[at] += feather
            new = ~self._usable[at]
            canvas[at][new], trust[at][new] = (total[at] / weight[at])[new], 0.8
        return canvas + self._seam_correction(total, weight)

    def _best_match(
        self, target: Floats, trust: Floats, top: int, left: int, random: np.random.Generator
    ) -> tuple[int, int]:
        weights = self._shrunk(trust)
        errors = cv2.matchTemplate(self._small, self._shrunk(target), cv2.TM_SQDIFF, mask=weights)
        rows, columns = errors.shape
        down = (np.arange(rows)[:, None] - top / self._cell) / max(rows, columns)
        across = (np.arange(columns) - left / self._cell) / max(rows, columns)
        cost = np.maximum(errors, 0) / (3 * (weights**2).sum()) + self._cost
        cost += _UPRIGHT_COST * down**2 + _SIDEWAYS_COST * across**2
        cost = (cost + 5) * random.uniform(1, 1.35, cost.shape)
        row, column = divmod(int(cost.argmin()), columns)
        self._cost[max(0, row - 2) : row + 3, max(0, column - 2) : column + 3] += _REUSE_COST
        return row * self._cell, column * self._cell

    def _seam_correction(self, total: Floats, weight: Floats) -> Floats:
        """Where patches overlap the kept pixels their error shows; fade it into the hole."""
        depth = cv2.distanceTransform(self._hole.astype(np.uint8), cv2.DIST_L2, 3)
        rim = cv2.dilate(self._hole.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)
        rim &= self._usable & (weight[..., 0] > 0)
        error = self._source - total / np.maximum(weight, 1e-12)
        spread = _spread(np.where(rim[..., None], error, 0).astype(np.float32), rim)
        return np.asarray(spread * np.exp(-depth / (self._side / 4))[..., None])
