"""Zip archives, unpacked within stated limits and never outside their folder."""

import shutil
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

from vlb.errors import VlbError, first_line, located
from vlb.store.files import atomic_path, inside

MAX_BYTES, MAX_FILES, MAX_RATIO = 200 * 10**9, 2_000_000, 200
_ALWAYS_FINE = 100 * 10**6


def check_archive(path: Path) -> list[zipfile.ZipInfo]:
    """Judged by the index alone. zipfile never yields more than a member's declared size."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
    except zipfile.BadZipFile as error:
        raise VlbError(f"{path}: not a readable zip archive ({first_line(error)})") from None
    size = sum(member.file_size for member in members)
    limit = min(MAX_BYTES, max(_ALWAYS_FINE, MAX_RATIO * path.stat().st_size))
    if size > limit or len(members) > MAX_FILES:
        raise VlbError(
            f"{path}: it unpacks to {size:,} bytes in {len(members):,} files; the limits are "
            f"{MAX_BYTES:,} bytes, {MAX_RATIO} times its own size and {MAX_FILES:,} files"
        )
    return members


def unpack(path: Path, folder: Path, wanted: Callable[[str], bool] = lambda _: True) -> None:
    """Links become plain files."""
    members = check_archive(path)
    with located(path), zipfile.ZipFile(path) as archive:
        targets = [inside(folder, member.filename) for member in members]
        for member, target in zip(members, targets, strict=True):
            if wanted(member.filename) and not member.filename.startswith("__MACOSX"):
                try:
                    with atomic_path(target) as temporary, temporary.open("wb") as file:
                        shutil.copyfileobj(archive.open(member), file)
                except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
                    raise VlbError(
                        f"cannot unpack {member.filename} ({first_line(error)})"
                    ) from None
