"""Who holds Snakemake's lock on a folder, so that a killed run's lock can be cleared safely.

Snakemake's lock files name no owner. So a run notes them in a claim, and holds the kernel's lock on
that file, which ends with the last process that has the file open, however it ends.
"""

import fcntl
import os
import socket
from contextlib import suppress
from pathlib import Path
from typing import IO

from pydantic import BaseModel, ValidationError

_LOCKS = ".snakemake/locks"
_CLAIM = ".snakemake/vlb/claim.json"
_FILES_IN_A_LOCK = 2  # The inputs and the outputs.


class _Claim(BaseModel):
    host: str
    pid: int
    on_cluster: bool
    lock_files: dict[str, int]
    """When each was written, in nanoseconds, since Snakemake uses the names again."""


class FolderLock:
    def __init__(self, folder: Path) -> None:
        self._locks, self._claim_path = folder.absolute() / _LOCKS, folder.absolute() / _CLAIM
        self._earlier_files = self._lock_files()

    def claim(self, on_cluster: bool) -> None:
        """Call it once Snakemake has locked the folder.

        The claim becomes this process's standard input, which is the one file that local jobs
        inherit. So it also stays locked while a job outlives the run.
        """
        new_files = dict(self._lock_files().items() - self._earlier_files.items())
        if not 0 < len(new_files) <= _FILES_IN_A_LOCK:
            return
        claim = _Claim(
            host=socket.gethostname(), pid=os.getpid(), on_cluster=on_cluster, lock_files=new_files
        )
        # On a file system without locks the claim stays empty, and so proves nothing.
        with suppress(OSError):
            self._claim_path.parent.mkdir(parents=True, exist_ok=True)
            self._claim_path.unlink(missing_ok=True)
            with self._claim_path.open("x+") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                os.dup2(file.fileno(), 0)
                file.write(claim.model_dump_json())

    def clear_if_dead(self) -> bool:
        """Jobs on a cluster may still run after their owner has died, so theirs is left."""
        with suppress(OSError), self._claim_path.open("r+") as file:
            claim = self._standing_claim(file)
            if claim and _is_local(claim) and not _is_held(file):
                for name in claim.lock_files:
                    (self._locks / name).unlink()
                return True
        return False

    def why_locked(self, unlock_command: str) -> str:
        owner, check = "another run, or by one that was killed", "no run is using it"
        with suppress(OSError), self._claim_path.open("r+") as file:
            if claim := self._standing_claim(file):
                if claim.host == socket.gethostname() and _is_held(file):
                    return (
                        f"another vlb run (process {claim.pid}), or a job that it started, is "
                        "still working in this folder. Wait for it or stop it, then run again"
                    )
                owner = f"a run that began on {claim.host} (process {claim.pid})"
                check = "it has ended" + " and squeue shows none of its jobs" * claim.on_cluster
        return f"this folder is locked by {owner}. If {check}, unlock it:\n    {unlock_command}"

    def _lock_files(self) -> dict[str, int]:
        with suppress(OSError):
            return {path.name: path.stat().st_mtime_ns for path in self._locks.glob("*.lock")}
        return {}

    def _standing_claim(self, file: IO[str]) -> _Claim | None:
        try:
            claim = _Claim.model_validate_json(file.read())
        except ValidationError:
            return None
        return claim if claim.lock_files.items() <= self._lock_files().items() else None


def _is_local(claim: _Claim) -> bool:
    """Shared file systems may keep each host's locks apart."""
    return claim.host == socket.gethostname() and not claim.on_cluster


def _is_held(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False
