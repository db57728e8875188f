"""Stages that bring in weights, data sets, benchmarks and cut-outs."""

from pathlib import Path

from vlb.audit.review.decisions import corrected, corrections_note
from vlb.benchmarks.core import downloads
from vlb.benchmarks.core.sources import Sources
from vlb.bootstrap.pool import choose_pool
from vlb.bootstrap.requirements import needs_of
from vlb.config.frozen import Frozen
from vlb.progress import log
from vlb.records import Sample
from vlb.store.downloads import Downloader
from vlb.store.files import write_json, write_lines, write_records
from vlb.store.hub import Hub
from vlb.workflow import layout
from vlb.workflow.job import Job, given


def _sources(job: Job) -> Sources:
    source = given(job.spec.source)
    assert not isinstance(source, Frozen)
    labels = job.path(layout.LABELS) if source.needs_labels else None
    return Sources(
        source,
        job.workspace,
        job.spec.models,
        Path(layout.DATASETS),
        Downloader(job.spec.mirror),
        labels,
    )


def fetch_weights(job: Job) -> None:
    checkpoint, hub = given(job.spec.checkpoint), Hub(Path(layout.PINS))
    if job.wildcards["download"] == "1":
        hub.path(checkpoint)
    log.info("%s is at revision %s", checkpoint.source, hub.revision(checkpoint)[:12])


def fetch_dataset(job: Job) -> None:
    downloader = Downloader(job.spec.mirror)
    downloads.download(job.wildcards["dataset"], Path(layout.DATASETS), downloader, job.spec.hub)
    write_lines(job.path(layout.DOWNLOADED), [])


def fetch_images(job: Job) -> None:
    sources = _sources(job)
    sources.fetch_images()
    settings = given(job.spec.bootstrap)
    if "cutouts" in needs_of(job.operators, settings):
        sources.cutouts(settings)
    write_lines(job.path(layout.FETCHED_IMAGES), [])


def label(job: Job) -> None:
    write_json(job.path(layout.LABELS), _sources(job).label(layout.own_folders(job.spec.cache)))


def construct(job: Job) -> None:
    info = _sources(job).write(
        job.path(layout.BENCHMARK), with_pixels=job.spec.needs_images or None
    )
    if job.spec.corrections:
        samples, counts = corrected(list(job.read(layout.SAMPLES, Sample)), job.spec.corrections)
        images = {sha for sample in samples for sha in sample.image_hashes}
        notes = [*info.notes, *corrections_note(counts)]
        counts |= {"samples": len(samples), "images": len(images)}
        info = info.model_copy(update={"counts": info.counts | counts, "notes": notes})
        write_records(job.path(layout.SAMPLES), samples)
        write_records(job.path(layout.INFO), [info])
    job.mark(
        layout.SOURCE_IMAGES, (h for s in job.read(layout.SAMPLES, Sample) for h in s.image_hashes)
    )
    log.info("%s", "; ".join(f"{name}: {count:,}" for name, count in info.counts.items()))


def cutouts(job: Job) -> None:
    settings = given(job.spec.bootstrap)
    pool = choose_pool(_sources(job).cutouts(settings), settings, job.workspace)
    write_records(job.path(layout.CUTOUTS), pool)
    job.mark(layout.CUTOUT_IMAGES, (cutout.sha256 for cutout in pool))
