"""The stage in which a model grades the replies that have no reference answer."""

from vlb.inference import grading
from vlb.records import Prediction
from vlb.store.files import write_records
from vlb.workflow import layout
from vlb.workflow.asking import asked_samples
from vlb.workflow.job import Job


def grade(job: Job) -> None:
    predictions = list(job.read(layout.PREDICTIONS, Prediction))
    grader = job.chat(next(iter(job.spec.models)))
    write_records(
        job.path(layout.GRADES), grading.grade(list(asked_samples(job)), predictions, grader)
    )
