"""Checks a results folder against its manifest."""

from collections.abc import Iterator
from pathlib import Path

from vlb.errors import VlbError
from vlb.hashing import file_digest
from vlb.records import Sample
from vlb.store.benchmark import SAMPLES
from vlb.store.files import inside, read_json, read_records
from vlb.store.images import ImageStore


def verify(results: Path) -> tuple[int, list[str]]:
    """The number of files checked, and what is wrong. Samples vouch for their images."""
    manifest = read_json(results / "manifest.json")
    if not isinstance(manifest, dict) or manifest.get("version") != 1:
        raise VlbError(f"{results / 'manifest.json'} is damaged, or needs a newer vlb")
    problems, images = [], set()
    for name, expected in manifest["artifacts"].items():
        path = inside(results, name)
        if not path.is_file() or file_digest(path) != expected:
            problems.append(f"{name} {'has changed' if path.is_file() else 'is missing'}")
        elif path.name == SAMPLES:
            images |= {sha for sample in read_records(path, Sample) for sha in sample.image_hashes}
    problems += _image_problems(ImageStore(results / "images"), images)
    return len(manifest["artifacts"]) + len(images), problems


def _image_problems(store: ImageStore, hashes: set[str]) -> Iterator[str]:
    for sha in sorted(hashes):
        if not store.holds(sha):
            yield f"the image {sha} {'has changed' if store.find(sha) else 'is missing'}"
