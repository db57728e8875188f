"""The composite editor's fill: its search misses nothing, and it paints what it always did."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from vlb.models.editors.composite import Composite
from vlb.models.editors.jobs import EditJob
from vlb.models.editors.matching import Matcher
from vlb.store.masks import box_bitmap


def landscape(height, width, seed=0):
    random = np.random.default_rng(seed)
    hills = cv2.resize(random.uniform(40, 210, (4, 5, 3)), (width, height))
    return (hills + random.uniform(-30, 30, (height, width, 1))).astype(np.uint8)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.05, 1]))
def test_the_search_takes_the_patch_that_comparing_them_all_would(seed, contrast):
    random = np.random.default_rng(seed)
    small = (100 + contrast * (landscape(24, 30, seed) - 100.0)).astype(np.float32)
    clean = random.random((17, 23)) < 0.6
    matcher, lucks = Matcher(small, clean, np.random.default_rng(1)), np.random.default_rng(1)
    patches = sliding_window_view(small.astype(float), (8, 8, 3))[:, :, 0]
    standing = np.where(clean, 0.6 * patches.var(axis=(2, 3)).mean(axis=2), np.inf)
    rows, columns = np.indices(clean.shape)
    for _ in range(10):
        row, column = random.integers(clean.shape).tolist()
        target = (patches[row, column] + random.normal(0, 5, (8, 8, 3))).astype(np.float32)
        trust = random.choice(np.float32([0.35, 0.8, 1]), (2, 2)).repeat(4, 0).repeat(4, 1)
        gaps = (((patches - target) ** 2).mean(axis=4) * trust**2).sum(axis=(2, 3))
        distances = (5000 * (rows - row) ** 2 + 900 * (columns - column) ** 2) / 23**2
        costs = gaps / (trust**2).sum() + standing + distances + 5
        costs *= lucks.uniform(1, 1.35, clean.shape)
        y, x = matcher.take(target, matcher.emphasis(trust), at=(row, column))
        assert costs[y, x] == pytest.approx(costs.min(), abs=0.02)
        standing[max(0, y - 2) : y + 3, max(0, x - 2) : x + 3] += 60


def job_of(task, object_box, height=180, width=240):
    pixels = landscape(height, width)
    middle = box_bitmap((width // 6, height // 6, width * 2 // 3, height * 2 // 3), pixels.shape)
    objects = box_bitmap(object_box, pixels.shape)
    return EditJob(task, pixels, ~middle if task == "outpaint" else objects, objects, seed=3)


def fingerprint(job):
    """Another patch anywhere moves it by hundreds, and another rounding by a few."""
    (frame,) = Composite([], None).paint([job])
    return int((frame * np.random.default_rng(0).choice([-1, 1], frame.shape))[job.mask].sum())


@pytest.mark.parametrize(
    ("task", "object_box", "released"),
    [
        ("remove", (90, 60, 50, 40), 584),
        ("outpaint", (90, 60, 50, 40), 14023),
        ("outpaint", (0, 0, 240, 180), 8002),
    ],
)
def test_fills_are_those_of_the_release(task, object_box, released):
    assert fingerprint(job_of(task, object_box)) == pytest.approx(released, abs=10)
