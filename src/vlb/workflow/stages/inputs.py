"""Stages that bring in weights, benchmarks and cut-outs."""

from vlb.benchmarks.sources import Sources
from vlb.progress import log
from vlb.records import Sample
from vlb.store.files import write_records
from vlb.workflow import layout
from vlb.workflow.job import Job, given


def fetch_weights(job: Job) -> None:
    checkpoint = given(job.spec.checkpoint)
    log.info("%s is at revision %s", checkpoint.source, job.workspace.hub.revision(checkpoint)[:12])


def construct(job: Job) -> None:
    info = Sources(given(job.spec.source), job.workspace).write(job.path(layout.BENCHMARK))
    job.mark(
        layout.SOURCE_IMAGES, (h for s in job.read(layout.SAMPLES, Sample) for h in s.image_hashes)
    )
    log.info("%s", "; ".join(f"{name}: {count:,}" for name, count in info.counts.items()))


def cutouts(job: Job) -> None:
    sources = Sources(given(job.spec.source), job.workspace)
    found = sources.cutouts(given(job.spec.bootstrap))
    write_records(job.path(layout.CUTOUTS), found)
    job.mark(layout.CUTOUT_IMAGES, (cutout.sha256 for cutout in found))
