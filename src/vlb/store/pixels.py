"""The one place where image files become pixels: upright, opaque, 8-bit RGB."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from vlb.errors import VlbError, first_line

Pixels = NDArray[np.uint8]
Bitmap = NDArray[np.bool_]

MAX_PIXELS = 80_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF")
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif")
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Normalised:
    data: bytes
    """A JPEG or PNG that every decoder reads as the same picture."""
    size: tuple[int, int]
    turn: Image.Transpose | None
    """What was done to the file's pixel grid to stand it upright."""


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    """Yields the image with only its header read. Any damage met while decoding is reported."""
    too_large = VlbError(f"the image has more than {MAX_PIXELS:,} pixels, which is the limit")
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise VlbError(f"not an image in a known format ({', '.join(FORMATS)})") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise VlbError(f"the image is damaged ({first_line(error)})") from None


def normalise(data: bytes) -> Normalised:
    """Keep a plain RGB JPEG or PNG byte for byte, and turn anything else into such a PNG."""
    with _opened(data) as image:
        if image.format == "JPEG" and image.mode == "RGB" and _turn_of(image) is None:
            size = image.size
            # Decoding it at an eighth of its size finds the same damage sooner.
            image.draft("RGB", (1, 1))
            image.load()
            return Normalised(data, size, None)
        image.load()
        turn = _turn_of(image)
        plain_png = image.format == "PNG" and data[24] == 8 and not getattr(image, "is_animated", 0)
        if plain_png and image.mode == "RGB" and not image.has_transparency_data and turn is None:
            return Normalised(data, image.size, None)
        rgb = _to_rgb(image)
        upright = rgb if turn is None else rgb.transpose(turn)
        return Normalised(encode_png(np.asarray(upright)), upright.size, turn)


def upright_pixels(data: bytes) -> Pixels:
    """The pixels that `normalise` would keep, for a file that is not to be stored."""
    with _opened(data) as image:
        image.load()
        turn, rgb = _turn_of(image), _to_rgb(image)
        return np.array(rgb if turn is None else rgb.transpose(turn))


def _turn_of(image: Image.Image) -> Image.Transpose | None:
    return _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        # Pillow's own conversion clips at 255, which turns a 16-bit picture white.
        values = np.nan_to_num(np.asarray(image, dtype=np.float64))
        full_scale = 65535 if image.mode != "F" else 1 if values.max() <= 1 else 255
        image = Image.fromarray(np.clip(np.rint(values * 255 / full_scale), 0, 255).astype("uint8"))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("RGB")


def decode(data: bytes) -> Pixels:
    """The pixels of an already normalised file."""
    with _opened(data) as image:
        return np.array(image.convert("RGB"))


def encode_png(pixels: Pixels) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def is_png(data: bytes) -> bool:
    return data.startswith(b"\x89PNG")
