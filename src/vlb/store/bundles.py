"""A benchmark with its variants, images and prompts in one reproducible zip file."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

from vlb.config.frozen import HEADER, BundleHeader
from vlb.errors import VlbError
from vlb.hashing import file_digest, sha256
from vlb.store.archives import check_archive
from vlb.store.files import atomic_path


def hashes_of(files: Mapping[str, Path | bytes]) -> dict[str, str]:
    return {
        name: sha256(file) if isinstance(file, bytes) else file_digest(file)
        for name, file in sorted(files.items())
    }


def write_bundle(path: Path, header: BundleHeader, files: Mapping[str, Path | bytes]) -> str:
    """Returns the bundle's hash. Members are stored uncompressed, so it depends on no library."""
    listing = (
        header.model_copy(update={"files": hashes_of(files)}).model_dump_json(indent=1).encode()
    )
    with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, file in [(HEADER, listing), *sorted(files.items())]:
            member = zipfile.ZipInfo(name)
            member.create_system, member.external_attr = 3, 0o644 << 16
            archive.writestr(member, file if isinstance(file, bytes) else file.read_bytes())
    return file_digest(path)


class Bundle:
    def __init__(self, path: Path, header: BundleHeader) -> None:
        check_archive(path)
        self._path, self._hashes = path, header.files
        self._archive = zipfile.ZipFile(path)

    def names_under(self, folder: str) -> list[str]:
        return [name for name in self._hashes if name.startswith(f"{folder}/")]

    def read(self, name: str) -> bytes:
        try:
            data = self._archive.read(name)
        except (KeyError, zipfile.BadZipFile, zlib.error):
            data = None
        if data is None or sha256(data) != self._hashes.get(name):
            raise VlbError(f"{self._path}: {name} is missing, or was changed after freezing")
        return data
