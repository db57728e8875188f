"""Settings of the search for a benchmark's images in training corpora."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveInt, model_validator

from vlb.config.base import (
    LocalFile,
    LocalFolder,
    LocalPath,
    Name,
    Settings,
    problem_at,
    shorthand_for,
)
from vlb.config.bootstrap import CLIP
from vlb.config.models import Encoder


class Corpus(Settings):
    """Training images. Give one of `images`, `webdataset` and `embeddings`."""

    images: LocalFolder | None = None
    """A folder of images. A `.txt` file of the same name holds an image's caption."""
    captions: LocalFile | None = None
    """With `images`: a COCO captions file, in place of `.txt` files."""
    webdataset: LocalPath | None = None
    """A `.tar` shard, or a folder of them."""
    embeddings: LocalPath | None = None
    """A `.npy` file of vectors from the same encoder, or a folder of them."""

    @model_validator(mode="after")
    def _one_source(self) -> "Corpus":
        if sum(map(bool, (self.images, self.webdataset, self.embeddings))) != 1:
            raise ValueError("give one of 'images', 'webdataset' and 'embeddings'")
        if self.captions and not self.images:
            raise problem_at("captions", "this key goes with 'images'")
        return self

    @property
    def path(self) -> Path:
        found = self.images or self.webdataset or self.embeddings
        assert found
        return found


class Overlap(Settings):
    """How much of each benchmark, and of its variants, is in a training corpus."""

    corpora: Annotated[dict[Name, Corpus], Field(min_length=1)]
    """Each under a name of your choice, which the results use."""
    encoder: Annotated[Encoder, shorthand_for("model")] = Encoder(model=CLIP)
    """The image encoder. By default CLIP ViT-B/32."""
    threshold: Annotated[float | None, Field(gt=0, lt=1)] = None
    """The cosine above which images match. Known for CLIP, SigLIP base and DINOv2 small; for
    other encoders, `vlb threshold` measures it."""
    reader: Name | None = None
    """An entry of `models` that answers from the matched captions, for the image-text rate."""
    shards: Annotated[PositiveInt, Field(le=10_000)] = 1
    """The number of jobs that each corpus is split into."""
