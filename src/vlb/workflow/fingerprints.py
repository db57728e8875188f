"""Digests of what Snakemake cannot see: files named in settings, and images gone from the store."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from pydantic import BaseModel

from vlb.hashing import code_digest
from vlb.store.files import files_under
from vlb.store.hub import stamp_of
from vlb.store.pixels import IMAGE_SUFFIXES
from vlb.workflow import layout
from vlb.workflow.stages import STAGES


@cache
def stage_code(stage: str) -> str:
    return code_digest(*STAGES[stage].code)


@cache
def stamp(path: Path, cache_folder: Path, images_only: bool = False) -> str:
    """Our own output is left out, in case the user's folder holds the working directory."""

    files = files_under(path, layout.own_folders(cache_folder))
    return stamp_of(f for f in files if not images_only or f.suffix.lower() in IMAGE_SUFFIXES)


def paths_in(settings: object) -> Iterator[Path]:
    if isinstance(settings, Path):
        yield settings
    elif isinstance(settings, BaseModel | dict | list):
        values = settings if isinstance(settings, list) else dict(settings).values()
        yield from (path for value in values for path in paths_in(value))


def drop_stale_markers(markers: Iterable[str]) -> None:
    """A marker that lists a missing image is removed, so that its job stores the image again."""
    existing = [Path(marker) for marker in markers if os.path.exists(marker)]
    stored = {path.stem for path in Path(layout.IMAGES).glob("??/*")} if existing else set()
    for marker in existing:
        if not stored.issuperset(marker.read_text().split()):
            marker.unlink()
