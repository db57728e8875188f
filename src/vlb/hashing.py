"""Stable digests, and randomness derived from them rather than from call order."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def digest(*parts: object) -> str:
    """The hash of JSON-like values, whatever the order of their keys."""
    return sha256(_canonical(parts).encode())


def derive_seed(*key: object) -> int:
    return int(digest(*key)[:8], 16) >> 1


def seeded_order(items: Iterable[T], *key: object, name: Callable[[T], object] = str) -> list[T]:
    """A shuffle in which two items' order does not depend on which others are present."""
    salt = digest(*key)
    return sorted(items, key=lambda item: sha256(f"{salt}/{name(item)}".encode()))


def seeded_pick(items: Sequence[T], *key: object) -> T:
    return items[derive_seed(*key) % len(items)]


def shard_of(cluster: str, shards: int) -> int:
    return derive_seed("shard", cluster) % shards


def code_digest(*modules: str) -> str:
    """The hash of the named files and folders of this package."""
    root = Path(__file__).parent
    files = [
        file
        for module in modules
        for file in ([root / module] if (root / module).is_file() else (root / module).rglob("*"))
        if file.is_file() and "__pycache__" not in file.parts
    ]
    return digest({file.relative_to(root).as_posix(): file_digest(file) for file in files})
