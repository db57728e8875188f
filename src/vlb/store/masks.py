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
    return _from_rle(coco_mask.encode(np.asfortranarray(bitmap, dtype=np.uint8)))


def decode_mask(mask: Mask) -> Bitmap:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        values = coco_mask.decode({"size": list(mask.size), "counts": mask.counts.encode()})
    return np.ascontiguousarray(values, dtype=bool)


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
    bitmap = np.zeros(shape[:2], dtype=bool)
    for region in regions:
        bitmap |= region_bitmap(region, shape)
    return bitmap


def grow(bitmap: Bitmap, radius: int) -> Bitmap:
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
    return np.asarray(cv2.dilate(bitmap.astype(np.uint8), kernel), dtype=bool)


def without_holes(bitmap: Bitmap) -> Bitmap:
    canvas = bitmap.astype(np.uint8)
    outlines = cv2.findContours(canvas, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return np.asarray(cv2.drawContours(canvas, outlines, -1, 1, cv2.FILLED), dtype=bool)


def crop(pixels: Pixels, box: Box, margin: float = 0) -> Pixels:
    x, y, width, height = box
    pad = round(margin * max(width, height))
    return pixels[box_slices((x - pad, y - pad, width + 2 * pad, height + 2 * pad))]
