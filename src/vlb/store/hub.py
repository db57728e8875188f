"""Model weights: where they lie, and what identifies them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vlb.errors import VlbError, first_line
from vlb.hashing import digest, file_digest
from vlb.records import Stored
from vlb.store.files import files_under, read_json, read_record, write_records

_DESCRIPTIONS = ("*.json", "*.txt", "*.model", "*.jinja", "*.py", "*.tiktoken")
_OTHER_RUNTIMES = ("onnx/*", "openvino/*", "original/*", "*non_ema*", "training_args.bin")


@dataclass(frozen=True)
class Checkpoint:
    source: str
    """A hub id, or the absolute path of a folder or file."""
    revision: str | None = None
    pipeline: bool = False
    """Whether the weights lie in subfolders, as diffusers keeps them."""
    variant: str | None = None

    @property
    def is_local(self) -> bool:
        return Path(self.source).is_absolute()

    @property
    def slug(self) -> str:
        readable = re.sub(r"[^A-Za-z0-9.-]+", "-", Path(self.source).name)
        return f"{readable}-{digest(self.source, self.revision, self.pipeline, self.variant)[:8]}"


class Pin(Stored):
    source: str
    revision: str
    """The hub commit, or a hash of all local files."""
    stamp: str | None = None


def stamp_of(files: Iterable[Path]) -> str:
    """A cheap digest that changes whenever one of the files is written, added or removed."""
    stats = {str(file): file.stat() for file in files}
    return digest({name: (s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats.items()})


class Hub:
    """Resolves each checkpoint once and pins the result, so that all jobs use the same weights."""

    def __init__(self, pins: Path) -> None:
        self.pins = pins

    def pin_path(self, checkpoint: Checkpoint) -> Path:
        return self.pins / f"{checkpoint.slug}.json"

    def revision(self, checkpoint: Checkpoint) -> str:
        """Returns the pinned revision, and pins it at the first call. It downloads no weights."""
        path = self.pin_path(checkpoint)
        stamp = stamp_of(files_under(Path(checkpoint.source))) if checkpoint.is_local else None
        if path.exists() and (pin := read_record(path, Pin)).stamp == stamp:
            return pin.revision
        if checkpoint.is_local:
            root = Path(checkpoint.source)
            revision = digest(
                {file.relative_to(root).as_posix(): file_digest(file) for file in files_under(root)}
            )
        else:
            revision = _commit_of(checkpoint)
        write_records(path, [Pin(source=checkpoint.source, revision=revision, stamp=stamp)])
        return revision

    def path(self, checkpoint: Checkpoint) -> Path:
        """Returns the folder of the weights, and downloads them if they are not there."""
        if checkpoint.is_local:
            return Path(checkpoint.source)
        return _snapshot(checkpoint, self.revision(checkpoint))

    def architecture(self, checkpoint: Checkpoint) -> dict[str, Any]:
        """Its config.json, if any. A job that the cache answers must not need the weights."""
        path = Path(checkpoint.source, "config.json")
        if not checkpoint.is_local:
            from huggingface_hub import hf_hub_download

            commit = self.revision(checkpoint)
            try:
                path = Path(hf_hub_download(checkpoint.source, path.name, revision=commit))
            except Exception:  # The hub client raises its own and its HTTP library's.
                return {}
        return dict(read_json(path)) if path.exists() else {}

    def weight_files(self, checkpoint: Checkpoint) -> list[Path]:
        """One copy of the weights, as far as they are on this disk. Nothing is downloaded."""
        folder = Path(checkpoint.source)
        if not checkpoint.is_local:
            if not self.pin_path(checkpoint).exists():
                return []
            from huggingface_hub.constants import HF_HUB_CACHE

            repository = "--".join(["models", *checkpoint.source.split("/")])
            commit = read_record(self.pin_path(checkpoint), Pin).revision
            folder = Path(HF_HUB_CACHE, repository, "snapshots", commit)
        if folder.is_file():
            return [folder]
        for pattern in _weight_patterns(checkpoint):
            files = [f for f in folder.glob(pattern) if checkpoint.variant or ".fp16" not in f.name]
            # Mistral's repositories hold their weights twice.
            files = [f for f in files if not f.name.startswith("consolidated")] or files
            if files:
                return sorted(filter(Path.exists, files))
        return []


def _weight_patterns(checkpoint: Checkpoint) -> tuple[str, str]:
    stem = ("*/*" if checkpoint.pipeline else "*") + (
        f".{checkpoint.variant}*" if checkpoint.variant else ""
    )
    return f"{stem}.safetensors", f"{stem}.bin"


def _commit_of(checkpoint: Checkpoint) -> str:
    """Downloads only the model's description, which also shows that the user may have it."""
    from huggingface_hub import snapshot_download

    try:
        folder = snapshot_download(
            checkpoint.source, revision=checkpoint.revision, allow_patterns="*config.json"
        )
    except Exception as error:  # The hub client raises its own and its HTTP library's.
        raise VlbError(f"cannot get the model '{checkpoint.source}': {first_line(error)}") from None
    return Path(folder).name


def _snapshot(checkpoint: Checkpoint, revision: str) -> Path:
    """Fetch one copy of the weights: safetensors where the repository has them."""
    from huggingface_hub import snapshot_download

    def fetch(patterns: Sequence[str], offline: bool) -> Path:
        ignored = [*_OTHER_RUNTIMES, *([] if checkpoint.variant else ["*.fp16.*"])]
        return Path(
            snapshot_download(
                checkpoint.source,
                revision=revision,
                allow_patterns=[*_DESCRIPTIONS, *patterns],
                ignore_patterns=ignored,
                local_files_only=offline,
            )
        )

    failure = "it holds no weights" + (
        f" of variant {checkpoint.variant}" if checkpoint.variant else ""
    )
    for offline in (True, False):
        for pattern in _weight_patterns(checkpoint):
            try:
                folder = fetch([pattern], offline)
            except Exception as error:  # The hub client raises its own and its HTTP library's.
                failure = first_line(error)
                break
            if any(folder.glob(pattern)):
                return folder
    raise VlbError(f"cannot get the model '{checkpoint.source}': {failure}")
