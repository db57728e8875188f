"""PNG files of large pictures, which Pillow takes seconds to write."""

import cv2

from vlb.store.pixels import Pixels


def encode_quickly(pixels: Pixels) -> bytes:
    """A PNG with OpenCV's default settings, which are made for speed."""
    return cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes()
