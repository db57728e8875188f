"""Image and text embeddings from CLIP, SigLIP or a plain image encoder, cached."""

import base64
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vlb import versions
from vlb.config.models import Encoder
from vlb.errors import VlbError
from vlb.grouping import batches
from vlb.hashing import digest, sha256
from vlb.models.weights import checkpoint_of, loading, pick_device
from vlb.progress import track
from vlb.store.files import read_json
from vlb.store.pixels import Pixels
from vlb.store.workspace import Workspace

Vectors = NDArray[np.float32]
BATCH = 16
_DEFAULT_WIDTH = 768


class Embedder:
    def __init__(self, settings: Encoder, workspace: Workspace, bfloat16: bool = False) -> None:
        self._settings = settings
        self._workspace = workspace
        self._bfloat16 = bfloat16
        # In bfloat16 a row depends on the size of its batch, and a CPU gains nothing from batches.
        self._batch = 1 if bfloat16 else BATCH

    def images(self, source: str, pictures: Sequence[Pixels]) -> Vectors:
        """Returns a row per picture. `source` is the stored image that they are taken from."""
        keys = [digest(sha256(picture.tobytes()), picture.shape) for picture in pictures]
        return self._cached(source, keys, pictures, self._embed_images)

    def texts(self, texts: Sequence[str], source: str | None = None) -> Vectors:
        keys = [digest(text) for text in texts]
        return self._cached(source or digest("texts"), keys, texts, self._embed_texts)

    def uncached(self, pictures: Sequence[Pixels]) -> Vectors:
        return np.concatenate(
            [_pooled(self._embed_images(own)) for own in batches(pictures, self._batch)]
        )

    def stored(self, hashes: Sequence[str]) -> Vectors:
        """Returns a row per stored image, without decoding those that are cached."""
        rows = []
        for batch in track(list(batches(hashes, BATCH)), "embed"):
            shelves = {
                h: self._workspace.cache.shelf("embeddings", self.identity, h) for h in batch
            }
            if missing := [sha for sha, shelf in shelves.items() if sha not in shelf]:
                made = self.uncached([self._workspace.images.pixels(sha) for sha in missing])
                for sha, row in zip(missing, made, strict=True):
                    shelves[sha].put({sha: _as_text(row)})
            rows += [_from_text(shelves[sha][sha]) for sha in batch]
        return np.stack(rows)

    @cached_property
    def family(self) -> str:
        """Names the encoders that share a scale of similarity, as in `clip` or `siglip-768`."""
        config = read_json(self._workspace.hub.path(checkpoint_of(self._settings)) / "config.json")
        kind, width = (
            config.get("model_type"),
            config.get("vision_config", config).get("hidden_size"),
        )
        return "clip" if kind == "clip" else f"{kind}-{width or _DEFAULT_WIDTH}"

    def _cached(
        self, source: str, keys: list[str], items: Sequence[Any], embed: Callable[[list[Any]], Any]
    ) -> Vectors:
        by_key = dict(zip(keys, items, strict=True))

        def run(missing: list[str]) -> list[str]:
            outputs = (embed([by_key[key] for key in own]) for own in batches(missing, self._batch))
            return [_as_text(row) for output in outputs for row in _pooled(output)]

        stored = self._workspace.cache.shelf("embeddings", self.identity, source).fetch(keys, run)
        return np.stack([_from_text(row) for row in stored])

    @cached_property
    def identity(self) -> str:
        weights = self._workspace.hub.revision(checkpoint_of(self._settings))
        dtype = ["bfloat16"] if self._bfloat16 else []
        return " ".join([weights, *versions.cache_key("embedder"), *dtype])

    @cached_property
    def _loaded(self) -> tuple[Any, Any, Any]:
        folder = self._workspace.hub.path(checkpoint_of(self._settings))
        with loading(self._settings.model) as transformers:
            device = pick_device(self._settings.device)
            dtype = "bfloat16" if self._bfloat16 else "auto"
            model = transformers.AutoModel.from_pretrained(folder, dtype=dtype).to(device)
            reads_text = hasattr(model, "get_text_features")
            return (
                model.eval().requires_grad_(False),
                transformers.AutoImageProcessor.from_pretrained(folder),
                transformers.AutoTokenizer.from_pretrained(folder) if reads_text else None,
            )

    def _embed_images(self, pictures: list[Pixels]) -> Any:
        model, processor, _ = self._loaded
        inputs = processor([Image.fromarray(picture) for picture in pictures], return_tensors="pt")
        return getattr(model, "get_image_features", model)(**inputs.to(model.device, model.dtype))

    def _embed_texts(self, texts: list[str]) -> Any:
        model, _, tokenizer = self._loaded
        if tokenizer is None:
            raise VlbError(
                f"{self._settings.model} embeds images only; name a CLIP or SigLIP model"
            )
        # SigLIP reads the last position, so it needs the padding that it was trained with.
        length = model.config.text_config.max_position_embeddings
        inputs = tokenizer(
            texts, padding="max_length", max_length=length, truncation=True, return_tensors="pt"
        )
        return model.get_text_features(**inputs.to(model.device))


def _as_text(row: Vectors) -> str:
    return base64.b64encode(row.astype("<f4").tobytes()).decode()


def _from_text(text: str) -> Vectors:
    return np.frombuffer(base64.b64decode(text), dtype="<f4")


def _pooled(output: Any) -> Vectors:
    return np.asarray(getattr(output, "pooler_output", output).flatten(1).float().cpu())


def cosines(left: Vectors, right: Vectors) -> Vectors:
    lengths = np.outer(np.linalg.norm(left, axis=1), np.linalg.norm(right, axis=1))
    return np.asarray(left @ right.T / lengths, dtype=np.float32)
