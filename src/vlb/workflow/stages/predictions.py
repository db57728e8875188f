"""Stages that run the models under test."""

from collections.abc import Iterator
from itertools import product

from vlb.errors import VlbError
from vlb.inference import grading
from vlb.inference.answering import key_of, predict
from vlb.progress import log
from vlb.records import Prediction, Sample
from vlb.store.files import write_records
from vlb.workflow import layout
from vlb.workflow.job import Job, given


def _all_samples(job: Job) -> Iterator[Sample]:
    yield from job.read(layout.SAMPLES, Sample)
    for recipe, seed in product(job.spec.recipes, job.spec.seeds):
        yield from job.read(layout.VARIANT_SAMPLES, Sample, recipe=recipe, seed=seed)


def infer(job: Job) -> None:
    own = {sample.id for sample in job.own_samples()}
    samples = [sample for sample in _all_samples(job) if sample.id in own]
    predictions = predict(
        samples, job.info(), given(job.spec.prompt), job.chat(job.wildcards["model"])
    )
    write_records(job.path(layout.SHARD_PREDICTIONS), predictions)


def grade(job: Job) -> None:
    predictions = list(job.read(layout.PREDICTIONS, Prediction))
    grader = job.chat(next(iter(job.spec.models)))
    write_records(
        job.path(layout.GRADES), grading.grade(list(_all_samples(job)), predictions, grader)
    )


def collect(job: Job) -> None:
    """Joins the shards in the samples' own order, which no shard count changes."""
    shards = (
        job.read(layout.SHARD_PREDICTIONS, Prediction, shard=name) for name in job.spec.shards
    )
    found = {(p.variant, p.seed, p.id): p for shard in shards for p in shard}
    errors = [prediction for prediction in found.values() if prediction.status == "error"]
    if len(errors) == len(found):
        raise VlbError(f"every request failed, the first with: {errors[0].detail}")
    if errors:
        log.warning(
            "%d requests failed and count as wrong; the first: %s", len(errors), errors[0].detail
        )
    write_records(
        job.path(layout.PREDICTIONS), (found[key_of(sample)] for sample in _all_samples(job))
    )
