"""What a joint job is given in place of a spec: one spec for each of its benchmarks."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from vlb.errors import located
from vlb.progress import log
from vlb.store.files import write_bytes
from vlb.workflow import layout
from vlb.workflow.job import Job


class Member(BaseModel):
    benchmark: str
    spec: Path
    lineage: str
    """The digest of the benchmark's specs up to this stage."""


class Roster(BaseModel):
    members: list[Member]
    outputs: list[str]
    receipt: str
    """This and `outputs` are the patterns of one benchmark's job."""

    def run(self, stage: Callable[[Job], None], jobs: Sequence[Job]) -> None:
        """`jobs` has one for each member, with every wildcard but the benchmark."""
        loaded: dict[Hashable, object] = {}
        for member, job in zip(self.members, jobs, strict=True):
            log.info("benchmark '%s'", member.benchmark)
            job = replace(job, wildcards=job.wildcards | {"benchmark": member.benchmark})
            staged = {job.path(path): job.path(layout.staged(path)) for path in self.outputs}
            with located(f"benchmark '{member.benchmark}'"):
                stage(replace(job, staged=staged, loaded=loaded))
            write_bytes(job.path(self.receipt), member.lineage.encode())
