"""Fills a hole with patches of the image's own background, working inwards from its rim.

Floats are height by width by 3 unless said otherwise. Weights are repeated for each colour, since
numpy is many times slower where it must broadcast along so short an axis. Whole frames are changed
in place, since a fresh one costs more than the arithmetic on it.
"""

from functools import lru_cache

import cv2
import numpy as np

from vlb.models.editors.matching import CELLS, Emphasis, Floats, Matcher, patch_means
from vlb.store.pixels import Bitmap, Pixels

# A pixel is usable (0), guessed (1) or sewn (2), and a patch is matched to it with this trust.
_TRUST = (1, 0.35, 0.8)
_TINT, _FEWEST_PATCHES = 0.7, 20


def fill(pixels: Pixels, hole: Bitmap, usable: Bitmap, seed: int, side: int) -> Pixels:
    """Copy only from `usable`, in patches about `side` pixels wide."""
    random = np.random.default_rng(seed)
    known = usable if np.count_nonzero(usable) > 0.005 * usable.size else ~hole
    source = pixels.astype(np.float32)
    for patch in (side, side // 2):
        cell = max(1, patch // CELLS)
        if min(hole.shape) < 2 * cell * CELLS:
            continue
        clean = patch_means(_shrunk(usable.astype(np.float32), cell)) > 1 - 1e-5
        if clean.sum() >= _FEWEST_PATCHES:
            matcher = Matcher(_shrunk(source, cell), clean, random)
            painted = _guess(source, known)
            _Quilt(pixels, hole, usable, cell).sew(painted, matcher, spare=source)
            break
    else:
        # Objects fill the frame, so there is nothing to copy: a plain backdrop with grain.
        blurred = cv2.GaussianBlur(_guess(source, known), (0, 0), side / 2)
        painted = blurred + cv2.merge([random.normal(0, 2.5, hole.shape)] * 3)
    rounded = cv2.add(painted, np.zeros(4), dtype=cv2.CV_8U)
    return _copy(pixels, rounded, where=~hole)


def _copy(source: Floats, target: Floats, where: Bitmap) -> Floats:
    return cv2.copyTo(source, where.view(np.uint8), target)


def _per_colour(plane: Floats, out: Floats | None = None) -> Floats:
    return cv2.cvtColor(plane, cv2.COLOR_GRAY2RGB, out)


def _shrunk(values: Floats, cell: int) -> Floats:
    rows, columns = (length // cell for length in values.shape[:2])
    whole = values[: rows * cell, : columns * cell]
    return cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA)


def _guess(values: Floats, known: Bitmap) -> Floats:
    """The known values, continued smoothly over the rest. It clears the rest in `values`."""
    weight = known.astype(np.float32)
    spare = _per_colour(weight)
    values *= spare
    return _copy(values, _spread(values, weight, out=spare), where=known)


def _spread(weighted: Floats, weight: Floats, out: Floats | None = None) -> Floats:
    """What the values say at half the size, and where that is little, at a quarter and so on."""
    halved: Floats = cv2.pyrDown(weighted)
    halved_weight = cv2.pyrDown(weight)
    if max(halved_weight.shape) <= 2:
        halved[:] = halved.sum((0, 1)) / max(halved_weight.sum(), 1e-9)
    else:
        coarser, trust = _spread(halved, halved_weight), np.minimum(1, 3 * halved_weight)
        per_colour = _per_colour(trust)
        halved *= per_colour
        coarser *= np.subtract(1, per_colour, out=per_colour)
        halved /= _per_colour(np.maximum(halved_weight, 1e-6), out=per_colour)
        halved += coarser
    return cv2.pyrUp(halved, out, weight.shape[::-1])


class _Quilt:
    def __init__(self, pixels: Pixels, hole: Bitmap, usable: Bitmap, cell: int) -> None:
        self._pixels, self._hole, self._usable = pixels, hole.astype(np.uint8), usable
        self._cell, self._side = cell, cell * CELLS
        self._depth = cv2.distanceTransform(self._hole, cv2.DIST_L2, 3)

    def _corners(self) -> list[tuple[int, int]]:
        """Of the patches to sew, from the rim inwards."""
        side, step = self._side, self._side // 2
        left, top, width, height = cv2.boundingRect(self._hole)
        tops, lefts = ([*range(0, end - side, step), end - side] for end in self._hole.shape)
        depths = {
            (y, x): np.add.reduce(self._depth[y : y + side, x : x + side], axis=None) / side**2
            for y in tops
            if top - side < y < top + height
            for x in lefts
            if left - side < x < left + width
        }
        return sorted((corner for corner in depths if depths[corner] > 0), key=depths.__getitem__)

    def sew(self, canvas: Floats, matcher: Matcher, spare: Floats) -> None:
        """`canvas` has the usable pixels, and a guess at the others, which is painted over."""
        side, cell = self._side, self._cell
        ramp = np.hanning(side + 2)[1:-1].astype(np.float32)
        feather = np.outer(ramp, ramp) ** 3 + 1e-9
        feather_per_colour, trusts = _per_colour(feather), np.array(_TRUST, dtype=np.float32)
        paintable = (~self._usable).astype(np.uint8)
        states, sewn_states = paintable.copy(), 2 * paintable
        total, weight = spare, np.zeros_like(self._depth)
        total.fill(0)

        # Away from the rim, the same few patterns of trust recur.
        @lru_cache(maxsize=16)
        def weighing(pattern: bytes) -> tuple[Emphasis, Floats, np.float32]:
            trust = trusts.take(np.frombuffer(pattern, np.uint8)).reshape(side, side)
            squares = trust**2
            return matcher.emphasis(_shrunk(trust, cell)), _per_colour(squares), squares.sum()

        for top, left in self._corners():
            at = slice(top, top + side), slice(left, left + side)
            target, total_here, weight_here = canvas[at], total[at], weight[at]
            emphasis, tint_weights, tint_weight = weighing(states[at].tobytes())
            small_target = cv2.resize(target, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
            row, column = matcher.take(small_target, emphasis, at=(top / cell, left / cell))
            y, x = row * cell, column * cell
            patch = self._pixels[y : y + side, x : x + side].astype(np.float32)
            gaps = cv2.subtract(target, patch)
            gaps *= tint_weights
            tint = cv2.reduce(gaps.reshape(-1, 3), 0, cv2.REDUCE_SUM) / tint_weight
            patch += (_TINT * tint).repeat(side, axis=0)
            patch *= feather_per_colour
            cv2.accumulate(patch, total_here)
            cv2.accumulate(feather, weight_here)
            blend = cv2.divide(total_here, _per_colour(weight_here, out=gaps), gaps)
            cv2.copyTo(blend, paintable[at], target)
            states[at] = sewn_states[at]
        self._mend_seam(canvas, total, weight)

    def _mend_seam(self, canvas: Floats, total: Floats, weight: Floats) -> None:
        """Where patches overlap the kept pixels their error shows; fade it into the hole."""
        rim = cv2.dilate(self._hole, np.ones((3, 3), np.uint8)).view(bool) & self._usable
        rim &= weight > 0
        at = np.unravel_index(np.flatnonzero(rim), rim.shape)
        errors = self._pixels[at] - total[at] / weight[at][:, None]
        total.fill(0)
        total[at] = errors
        correction = _spread(total, rim.astype(np.float32), out=total)
        fading = np.exp(self._depth / (-self._side / 4), out=weight)
        # In bands, so that the fading needs no whole frame in three colours.
        for top in range(0, len(canvas), self._side):
            band = slice(top, top + self._side)
            canvas[band] += correction[band] * _per_colour(fading[band])
