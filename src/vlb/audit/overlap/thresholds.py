"""The similarity above which two images match, and how it is measured for an encoder."""

import io
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from vlb.config.overlap import Overlap
from vlb.errors import VlbError, located
from vlb.hashing import derive_seed, file_digest, seeded_order, sha256
from vlb.models.embedder import Embedder, Vectors, cosines
from vlb.progress import track
from vlb.store.files import files_under
from vlb.store.pixels import IMAGE_SUFFIXES, Pixels, decode, upright_pixels

# 0.9 is the paper's figure. docs/methods/overlap.md says how the others were set.
_KNOWN = {"clip": 0.9, "siglip-768": 0.87, "dinov2-384": 0.7}
FEWEST_PHOTOGRAPHS = 50
KEPT_COPIES = 0.99


def threshold_of(settings: Overlap, embedder: Embedder) -> float:
    if threshold := settings.threshold or _KNOWN.get(embedder.family):
        return threshold
    raise VlbError(
        f"overlap.threshold: none is known for {settings.encoder.model}; "
        f"measure one with: vlb threshold PHOTOS --encoder {settings.encoder.model}"
    )


def worn_copy(pixels: Pixels, seed: int = 0) -> bytes:
    """Up to 5% off each edge, 256 to 512 pixels long, and a JPEG of quality 50 to 90."""
    random = np.random.default_rng(derive_seed(sha256(pixels.tobytes()), seed))
    height, width = pixels.shape[:2]
    left, top, right, bottom = (random.uniform(0, 0.05, 4) * ([width, height] * 2)).astype(int)
    image = Image.fromarray(pixels[top : height - bottom, left : width - right])
    side = int(random.integers(256, 513))
    image.thumbnail((side, side))
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=int(random.integers(50, 91)))
    return buffer.getvalue()


@dataclass(frozen=True)
class Separation:
    copies: Vectors
    """Each photograph's similarity to its own copy."""
    strangers: Vectors
    """And to the nearest copy of any other."""

    @property
    def threshold(self) -> float:
        """As high as the copies allow, since a larger corpus holds closer strangers."""
        return math.floor(100 * float(np.quantile(self.copies, 1 - KEPT_COPIES))) / 100


def photographs_in(folder: Path, limit: int) -> Iterator[Pixels]:
    """A file that is there twice would pass for a stranger, so it counts once."""
    files = (file for file in files_under(folder) if file.suffix.lower() in IMAGE_SUFFIXES)
    chosen = seeded_order(files, "threshold", name=lambda file: file.name)[:limit]
    for file in track([*{file_digest(file): file for file in chosen}.values()], "embed"):
        with located(file):
            pixels = upright_pixels(file.read_bytes())
        yield pixels


def separation(photographs: Iterable[Pixels], embedder: Embedder) -> Separation:
    pairs = [embedder.uncached([pixels, decode(worn_copy(pixels))]) for pixels in photographs]
    if len(pairs) < FEWEST_PHOTOGRAPHS:
        raise VlbError(
            f"it needs {FEWEST_PHOTOGRAPHS} different photographs, and there are {len(pairs)}"
        )
    table = cosines(np.stack(pairs)[:, 0], np.stack(pairs)[:, 1])
    copies = table.diagonal().copy()
    np.fill_diagonal(table, -1)
    return Separation(copies, table.max(axis=1))
