"""Masks and boxes: conversion between bitmaps, COCO run lengths and rectangles."""

import math
import warnings
from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as coco_mask

from vlb.records import Box, Mask, Region
from vlb.store.pixels import Bitmap, Pixels


def _from_rle(rle: dict[str, Any]) -> Mask:
    return Mask(size=tuple(rle["size"]), counts=rle["counts"].decode())


def encode_mask(bitmap: Bitmap) -> Mask:
    return _from_rle(coco_mask.encode(cv2.transpose(bitmap.astype(np.uint8)).T))


def _to_rle(mask: Mask) -> Any:
    return {"size": list(mask.size), "counts": mask.counts.encode()}


def mask_area(mask: Mask) -> int:
    return int(coco_mask.area(_to_rle(mask)))


def decode_mask(mask: Mask) -> Bitmap:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        values = coco_mask.decode(_to_rle(mask))
    # Run lengths go down the columns, and numpy turns a large array ten times more slowly.
    return np.asarray(cv2.transpose(values.T).view(bool))


def polygons_mask(polygons: list[list[float]], height: int, width: int) -> Mask:
    return _from_rle(coco_mask.merge(coco_mask.frPyObjects(polygons, height, width)))


def runs_mask(runs: list[int], height: int, width: int) -> Mask:
    rle = {"size": [height, width], "counts": runs}
    return _from_rle(coco_mask.frPyObjects(rle, height, width))


def box_bitmap(box: Box, shape: tuple[int, ...]) -> Bitmap:
    bitmap = np.zeros(shape[:2], dtype=bool)
    bitmap[box_slices(box)] = True
    return bitmap


def box_slices(box: Box) -> tuple[slice, slice]:
    x, y, width, height = box
    return slice(max(y, 0), max(y + height, 0)), slice(max(x, 0), max(x + width, 0))


def bounding_box(bitmap: Bitmap) -> Box:
    x, y, width, height = cv2.boundingRect(bitmap.astype(np.uint8))
    return x, y, width, height


def clip_box(corners: Iterable[float], width: int, height: int) -> Box:
    """The whole-pixel box around (left, top, right, bottom), within the frame."""
    left, top, right, bottom = corners
    x, y = min(max(math.floor(left), 0), width - 1), min(max(math.floor(top), 0), height - 1)
    return (
        x,
        y,
        max(min(math.ceil(right), width) - x, 1),
        max(min(math.ceil(bottom), height) - y, 1),
    )


def region_bitmap(region: Region, shape: tuple[int, ...]) -> Bitmap:
    return decode_mask(region.mask) if region.mask else box_bitmap(region.box, shape)


def union(regions: Iterable[Region], shape: tuple[int, ...]) -> Bitmap:
    """Masks are joined as run lengths, since decoding each of a large picture's takes long."""
    listed = list(regions)
    runs = [_to_rle(region.mask) for region in listed if region.mask]
    bitmap = decode_mask(_from_rle(coco_mask.merge(runs))) if runs else np.zeros(shape[:2], bool)
    for box in (region.box for region in listed if not region.mask):
        bitmap[box_slices(box)] = True
    return bitmap


def clear_of(regions: Iterable[Region], bitmap: Bitmap) -> list[Region]:
    """Those that have no pixel in common with the bitmap."""
    runs = _to_rle(encode_mask(bitmap))

    def touches(region: Region) -> bool:
        if region.mask is None:
            return bool(bitmap[box_slices(region.box)].any())
        return bool(coco_mask.area(coco_mask.merge([runs, _to_rle(region.mask)], intersect=True)))

    return [region for region in regions if not touches(region)]


def window_around(bitmap: Bitmap, margin: int = 0) -> tuple[slice, slice]:
    x, y, width, height = bounding_box(bitmap)
    return box_slices((x - margin, y - margin, width + 2 * margin, height + 2 * margin))


def grow(bitmap: Bitmap, radius: int) -> Bitmap:
    """By a disc, taken as a stack of rectangles: its cost then grows with its radius, not area."""
    grown = np.zeros(bitmap.shape, dtype=bool)
    if not bitmap.any():
        return grown
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
    # From the disc's top row to its middle, the rectangles get wider and lower.
    widths, row_counts = np.unique(np.count_nonzero(disc[: radius + 1], axis=1), return_counts=True)
    row_counts[-1] -= 1
    near = window_around(bitmap, radius)
    widened: Any = bitmap[near].astype(np.uint8)
    stack: Any = np.zeros_like(widened)
    for widening, rows in zip(np.diff(widths, prepend=1), row_counts, strict=True):
        widened = cv2.dilate(widened, np.ones((1, widening + 1), np.uint8))
        stack = cv2.dilate(cv2.max(stack, widened), np.ones((2 * rows + 1, 1), np.uint8))
    grown[near] = stack
    return grown


def without_holes(bitmap: Bitmap) -> Bitmap:
    canvas = bitmap.astype(np.uint8)
    outlines = cv2.findContours(canvas, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return np.asarray(cv2.drawContours(canvas, outlines, -1, 1, cv2.FILLED), dtype=bool)


def crop(pixels: Pixels, box: Box, margin: float = 0) -> Pixels:
    x, y, width, height = box
    pad = round(margin * max(width, height))
    return pixels[box_slices((x - pad, y - pad, width + 2 * pad, height + 2 * pad))]
