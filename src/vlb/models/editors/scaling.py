"""Painting a large picture at a smaller size."""

from dataclasses import replace

import cv2
import numpy as np

from vlb.models.editors.jobs import EditJob
from vlb.records import Size
from vlb.store.pixels import Bitmap, Pixels

WORKING_PIXELS = 3_200_000
"""The composite editor fills at no more than this, which is more than most models are shown."""


def resized(pixels: Pixels, size: Size) -> Pixels:
    if size == pixels.shape[1::-1]:
        return pixels
    method = cv2.INTER_AREA if size[0] < pixels.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, size, interpolation=method), dtype=np.uint8)


def job_at(job: EditJob, size: Size) -> EditJob:
    """A pixel that takes any colour from under the mask, or from an object, belongs to it."""

    def touched(bitmap: Bitmap) -> Bitmap:
        return resized(bitmap.astype(np.uint8) * np.uint8(255), size) > 0

    pixels = resized(job.pixels, size)
    return replace(job, pixels=pixels, mask=touched(job.mask), objects=touched(job.objects))


def part_of(job: EditJob, window: tuple[slice, slice]) -> EditJob:
    return replace(
        job, pixels=job.pixels[window], mask=job.mask[window], objects=job.objects[window]
    )


def at_working_size(job: EditJob) -> EditJob:
    if job.mask.size <= WORKING_PIXELS:
        return job
    scale = np.sqrt(WORKING_PIXELS / job.mask.size)
    return job_at(job, (max(1, int(job.size[0] * scale)), max(1, int(job.size[1] * scale))))
