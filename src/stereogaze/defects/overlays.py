"""Subtitles and other overlays with thin strokes, through which the scene disturbs any patch."""

import math

import cv2
import numpy as np

from stereogaze.defects.correlation import find_pixels, project_mask, warp_to_left
from stereogaze.defects.objects import MATCHED_OBJECT_FRACTION, estimate_scene_range
from stereogaze.disparity.survey import MAX_DISPARITY_FRACTION

_MIN_STROKE_CONTRAST = 25  # grey levels, from the local mean
_MAX_RESIDUAL = 30  # grey levels, of a pixel that the scene's disparity explains
_MAX_VOTER_COUNT = 15_000
_BLOCK_ROW_COUNT, _BLOCK_COLUMN_COUNT = 12, 6
_MIN_VOTE_COUNT, _MIN_VOTE_RATIO = 20, 1.8


def add_overlays(
    left: np.ndarray,
    right: np.ndarray,
    unrectified: np.ndarray,
    disparity: np.ndarray,
    mask: np.ndarray,
) -> None:
    """Match the unexplained strokes of two rectified greyscale views, and update the maps in place.

    In each block of the image, the stroke pixels vote for the offsets at which the right view has
    an unexplained stroke of the same polarity. An overlay has no vertical disparity, whatever the
    cameras' alignment, so those strokes come from the `unrectified` right view.
    """
    height, width = left.shape
    near, far = estimate_scene_range(disparity, mask)
    x_right = np.arange(width, dtype=np.float32) + disparity
    residual = cv2.absdiff(left, warp_to_left(right, disparity))
    is_explained = (residual < _MAX_RESIDUAL) & (disparity >= near) & (disparity <= far)
    left_strokes = _detect_strokes(left) * (~is_explained & (x_right >= 0) & (x_right < width))
    is_unexplained = ~project_mask(is_explained, disparity)
    is_unexplained = cv2.dilate(is_unexplained.view(np.uint8), np.ones((5, 3), np.uint8)).view(bool)
    right_strokes = _detect_strokes(unrectified) * is_unexplained
    max_dx = math.ceil(MAX_DISPARITY_FRACTION * width)
    right_strokes = np.pad(right_strokes, ((0, 0), (max_dx, max_dx)))
    blocks = np.add.outer(
        (np.arange(height) * _BLOCK_ROW_COUNT // height * _BLOCK_COLUMN_COUNT).astype(np.uint8),
        (np.arange(width) * _BLOCK_COLUMN_COUNT // width).astype(np.uint8),
    )
    blocks_by_offset = _count_votes(left_strokes, right_strokes, blocks, max_dx)
    for offset, block_indices in blocks_by_offset.items():
        if near <= offset <= far:
            continue
        counterparts = right_strokes[:, max_dx + offset :][:, :width]
        is_stroke = (left_strokes * counterparts > 0) & np.isin(blocks, block_indices)
        is_overlay = cv2.dilate(is_stroke.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
        if np.count_nonzero(is_overlay) >= MATCHED_OBJECT_FRACTION * left.size:
            disparity[is_overlay] = offset
            mask |= is_overlay


def _detect_strokes(view: np.ndarray) -> np.ndarray:
    """Return 1 where a pixel is much brighter than its neighbourhood, -1 where darker, else 0."""
    contrast = cv2.subtract(view, cv2.blur(view, (9, 9)), dtype=cv2.CV_16S)
    return (contrast > _MIN_STROKE_CONTRAST).view(np.int8) - (contrast < -_MIN_STROKE_CONTRAST)


def _count_votes(
    left_strokes: np.ndarray, padded_right_strokes: np.ndarray, blocks: np.ndarray, max_dx: int
) -> dict[int, list[int]]:
    """Return the blocks in which one offset has a clear majority, grouped by that offset."""
    y, x = find_pixels(left_strokes != 0)
    voters = np.argsort(blocks[y, x], kind="stable")[:: len(x) // _MAX_VOTER_COUNT + 1]
    y, x = y[voters], x[voters]
    windows = np.lib.stride_tricks.sliding_window_view(padded_right_strokes, 2 * max_dx + 1, axis=1)
    block_indices, starts, counts = np.unique(blocks[y, x], return_index=True, return_counts=True)
    blocks_by_offset: dict[int, list[int]] = {}
    for block, start, count in zip(block_indices, starts, counts, strict=True):
        points = y[start : start + count], x[start : start + count]
        votes = (windows[points] == left_strokes[points][:, None]).sum(axis=0, dtype=np.int16)
        best = int(votes.argmax())
        best_count = votes[best]
        votes[max(0, best - 3) : best + 4] = 0
        if best_count >= max(_MIN_VOTE_COUNT, _MIN_VOTE_RATIO * votes.max()):
            offset = best - max_dx
            # A fractional disparity is rounded differently in different blocks.
            offset = next((known for known in blocks_by_offset if abs(known - offset) <= 1), offset)
            blocks_by_offset.setdefault(offset, []).append(block)
    return blocks_by_offset
