"""Patch matching by zero-mean normalised cross-correlation."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import kernel

_LANES = 64
_VARIANCE_FLOOR = 0.05
"""Added to each variance, in squared grey levels, so that rounding noise does not correlate."""


class CorrelationPeaks(NamedTuple):
    """Each patch's best offset in pixels, its correlation, and that of the second-best peak."""

    dx: np.ndarray
    dy: np.ndarray
    correlation: np.ndarray
    second_correlation: np.ndarray

    def is_distinct(self, min_correlation: float, max_ratio: float) -> np.ndarray:
        """Return the mask of peaks above `min_correlation` that pass Lowe's ratio test."""
        cost, second_cost = 1.005 - self.correlation, 1.005 - self.second_correlation
        return (self.correlation > min_correlation) & (cost < max_ratio * second_cost)


def find_patches(
    source: np.ndarray,
    target: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    dx_range: tuple[int, int],
    *,
    max_dy: int = 0,
    radius: int = 4,
) -> CorrelationPeaks:
    """Locate in `target` the patches of the greyscale `source` centred on the integers `x`, `y`.

    The search covers `dx_range`, inclusive, and vertical offsets up to `max_dy` of either sign.
    A patch with no position inside both views gets a correlation of -1.
    """
    target = target.astype(np.float32) - 128
    window_size = (2 * radius + 1,) * 2
    variance = cv2.blur(target * target, window_size) - cv2.blur(target, window_size) ** 2
    inverse_stds = 1 / np.sqrt(np.maximum(variance, 0) + np.float32(_VARIANCE_FLOOR))
    padded = (
        cv2.copyMakeBorder(image, 0, 0, 0, _LANES, cv2.BORDER_CONSTANT)
        for image in (target, inverse_stds)
    )
    peaks = np.zeros((4, len(x)), np.float32)
    points = np.array([x, y], np.int64)
    patch = np.empty(window_size, np.float32)
    scores = np.empty((2 * max_dy + 2, target.shape[1] + _LANES), np.float32)
    source = source.astype(np.float32, order="C")
    _search_patches(source, *padded, points, *dx_range, max_dy, patch, scores[1:], scores[0], peaks)
    return CorrelationPeaks(*peaks)


@kernel(_nrt=False)
def _search_patches(
    source: np.ndarray,
    target: np.ndarray,
    inverse_stds: np.ndarray,
    points: np.ndarray,
    min_dx: int,
    max_dx: int,
    max_dy: int,
    patch: np.ndarray,
    scores: np.ndarray,
    column_maxima: np.ndarray,
    peaks: np.ndarray,
) -> None:
    """Fill `peaks`. Each lane is one horizontal offset, so one multiply-add covers 64 offsets.

    `patch`, `scores` and `column_maxima` are scratch buffers.
    """
    height, width = source.shape
    stride, patch_size = target.shape[1], len(patch)
    radius, area = patch_size >> 1, patch.size
    lanes = simd.iota(np.int32, _LANES)
    min_score = simd.splat(-1, np.float32, _LANES)
    for point_index in range(points.shape[1]):
        x, y = points[0, point_index], points[1, point_index]
        first_column = max(x + min_dx, radius)
        offset_count = min(x + max_dx + 1, width - radius) - first_column
        peaks[2, point_index] = peaks[3, point_index] = -1
        if offset_count < 1 or not (radius <= x < width - radius and radius <= y < height - radius):
            continue
        mean = square_sum = 0.0
        for j in range(patch_size):
            for i in range(patch_size):
                value = patch[j, i] = source[y + j - radius, x + i - radius]
                mean += value
                square_sum += value * value
        mean /= area
        norm = np.float32(1 / (area * math.sqrt(square_sum / area - mean * mean + _VARIANCE_FLOOR)))
        for j in range(patch_size):
            for i in range(patch_size):
                patch[j, i] -= np.float32(mean)

        top, bottom = max(y - max_dy, radius), min(y + max_dy + 1, height - radius)
        best_score, best_column = np.float32(-2), 0
        for u in range(0, offset_count, _LANES):
            max_scores = min_score
            for v in range(top, bottom):
                total = simd.splat(0, np.float32, _LANES)
                for j in range(patch_size):
                    offset = (v + j - radius) * stride + first_column + u - radius
                    for i in range(patch_size):
                        values = simd.load(target, offset + i, _LANES)
                        total = simd.multiply_add(values, patch[j, i], total)
                total *= simd.load(inverse_stds, v * stride + first_column + u, _LANES) * norm
                simd.store(scores, (v - top) * stride + u, total)
                max_scores = simd.maximum(max_scores, total)
            max_scores = simd.select(lanes < offset_count - u, max_scores, -1)
            simd.store(column_maxima, u, max_scores)
            if simd.reduce_max(max_scores) > best_score:
                best_score = simd.reduce_max(max_scores)
                best_column = u + simd.find_first_set(max_scores == best_score)
        second_scores = min_score
        for u in range(0, offset_count, _LANES):
            is_outside_peak = abs(lanes + (u - best_column)) > 2
            second_scores = simd.maximum(
                second_scores, simd.select(is_outside_peak, simd.load(column_maxima, u, _LANES), -1)
            )
        best_row = 0
        for v in range(bottom - top):
            if scores[v, best_column] > scores[best_row, best_column]:
                best_row = v

        # Sub-pixel refinement: the maximum of a quadric fitted around the best score.
        dx = dy = 0.0
        if 0 < best_column < offset_count - 1:
            s, j, i = scores, best_row, best_column
            gx, gxx = (s[j, i + 1] - s[j, i - 1]) / 2, 2 * best_score - s[j, i + 1] - s[j, i - 1]
            gy, gyy, gxy = 0.0, 1.0, 0.0
            if 0 < best_row < bottom - top - 1:
                gy = (s[j + 1, i] - s[j - 1, i]) / 2
                gyy = 2 * best_score - s[j + 1, i] - s[j - 1, i]
                gxy = (s[j + 1, i - 1] + s[j - 1, i + 1] - s[j + 1, i + 1] - s[j - 1, i - 1]) / 4
            determinant = gxx * gyy - gxy * gxy
            if determinant > 0:
                dx = min(max((gx * gyy - gy * gxy) / determinant, -1), 1)
                dy = min(max((gy * gxx - gx * gxy) / determinant, -1), 1)
        peaks[0, point_index], peaks[1, point_index] = (
            first_column + best_column + dx - x,
            top + best_row + dy - y,
        )
        peaks[2, point_index], peaks[3, point_index] = best_score, simd.reduce_max(second_scores)
