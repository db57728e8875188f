"""Hides the edge where a model's picture is pasted into the original."""

import cv2
import numpy as np

from vlb.store.masks import grow
from vlb.store.pixels import Bitmap, Pixels

# In the model's pixels: the band that is compared, and how far in its difference is felt.
_RIM, _FADE = 3, 8


def without_seam(painted: Pixels, original: Pixels, mask: Bitmap) -> Pixels:
    """A model also shifts the colours around the mask. That shift is undone, and less so inwards.

    Blending the two pictures would not do: under the mask the original has the very object that is
    to go, or nothing at all.
    """
    rim = (grow(mask, _RIM) & ~mask).astype(np.float32)
    shifts = (original.astype(np.float32) - painted) * rim[..., None]
    weights = cv2.GaussianBlur(rim, (0, 0), _FADE)
    local_shifts = cv2.GaussianBlur(shifts, (0, 0), _FADE) / (weights[..., None] + 1e-6)
    depth = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3)
    fading = np.clip(1 - (depth - 1) / (3 * _FADE), 0, 1)[..., None]
    return np.asarray(np.clip(np.rint(painted + fading * local_shifts), 0, 255), dtype=np.uint8)
