"""Face detection with OpenCV's Haar cascade (Viola and Jones 2001), on adjacent windows at once.

The detections equal those of `cv2.CascadeClassifier.detectMultiScale` without grouping.
"""

import functools
import math
from typing import Any, NamedTuple
from xml.etree import ElementTree

import cv2
import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import inline, kernel

CASCADE_FILE = cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml"
SCALE_FACTOR = 1.2

_WINDOW_PX = 20
_LANE_COUNT = 16
_MIN_DEVIATION = 10  # grey levels; a window with less contrast is not classified
_STAGE_TOLERANCE = np.float32(1e-5)


class _Cascade(NamedTuple):
    """Stages of decision trees. Tree `i` has the nodes `2i` and `2i + 1`, each with a feature.

    A feature is a weighted sum of up to three rectangles. The first node whose feature is below
    its threshold selects the leaf of the same index; if neither is, the third leaf applies.
    """

    weights: np.ndarray
    node_thresholds: np.ndarray
    leaves: np.ndarray
    stage_ends: np.ndarray
    stage_thresholds: np.ndarray


def detect_faces(grey: np.ndarray) -> list[tuple[int, int, int, int]]:
    """Return the left, top, width and height of each window that passes the cascade, sorted."""
    (height, width), boxes, factor = grey.shape, [], 1.0
    while round(_WINDOW_PX * factor) <= min(height, width):
        scale = np.float32(factor)
        size = round(width / scale), round(height / scale)
        step, side = 1 if scale >= 2 else 2, round(_WINDOW_PX * scale)
        layer = cv2.resize(grey, size, interpolation=cv2.INTER_LINEAR_EXACT)
        # OpenCV divides the rows into one stripe per 32 columns, which can omit the last row.
        stripe_count = math.ceil((width - _WINDOW_PX + 1) / 32)
        stripe_rows = max(1, math.ceil((size[1] - _WINDOW_PX + 1) // step / stripe_count))
        for row, column in np.argwhere(_classify_layer(layer, step)[: stripe_count * stripe_rows]):
            left, top = (round(np.float32(index * step) * scale) for index in (column, row))
            boxes.append((left, top, min(side, width - left), min(side, height - top)))
        factor *= SCALE_FACTOR
    return sorted(boxes)


@functools.cache
def _load_cascade() -> tuple[_Cascade, np.ndarray]:
    """Return the cascade, and the flat indices in a window of the corners of its rectangles."""
    root = ElementTree.parse(CASCADE_FILE)

    def read_numbers(path: str) -> np.ndarray:
        rows = [(element.text or "").split() for element in root.iterfind(f"cascade/{path}")]
        return np.array(rows, float).astype(np.float32)

    nodes = read_numbers("stages/_/weakClassifiers/_/internalNodes").reshape(-1, 4)
    counts = np.array([len(element) for element in root.iterfind("cascade/features/_/rects")])
    rectangles = np.zeros((len(counts), 3, 5), np.int32)
    rectangles[np.arange(3) < counts[:, None]] = read_numbers("features/_/rects/_")
    left, top, width, height, weights = np.moveaxis(rectangles[nodes[:, 2].astype(int)], -1, 0)
    right, bottom = left + width, top + height
    y, x = np.dstack([top, top, bottom, bottom]), np.dstack([left, right, left, right])
    # A node whose leaf is its right child is negated: f >= t is -f < nextafter(-t).
    is_negated, thresholds = nodes[:, 0] > 0, nodes[:, 3]
    cascade = _Cascade(
        weights=np.ascontiguousarray(np.where(is_negated[:, None], -weights, weights)),
        node_thresholds=np.where(is_negated, np.nextafter(-thresholds, np.inf), thresholds),
        leaves=read_numbers("stages/_/weakClassifiers/_/leafValues"),
        stage_ends=read_numbers("stages/_/maxWeakCount").astype(np.intp).cumsum(),
        stage_thresholds=read_numbers("stages/_/stageThreshold").ravel() - _STAGE_TOLERANCE,
    )
    return cascade, np.ravel_multi_index((y, x), (_WINDOW_PX + 1, _WINDOW_PX + 1))


def _classify_layer(layer: np.ndarray, step: int) -> np.ndarray:
    """Return whether each window, at intervals of `step` pixels, passes the cascade."""
    column_count = (layer.shape[1] - _WINDOW_PX) // step + 1
    padding = step * (_LANE_COUNT + 1) - (layer.shape[1] + 1) % step
    padded = cv2.copyMakeBorder(layer, 0, 0, 0, padding, cv2.BORDER_CONSTANT)
    sums, square_sums = cv2.integral2(padded)

    def sum_interiors(integral: np.ndarray) -> np.ndarray:
        first, last = slice(1, 1 - _WINDOW_PX, step), slice(_WINDOW_PX - 1, -1, step)
        rows = integral[last] - integral[first]
        return np.subtract(rows[:, last], rows[:, first], dtype=float)

    area = (_WINDOW_PX - 2) ** 2
    variances = area * sum_interiors(square_sums) - sum_interiors(sums) ** 2
    normalizers = (1 / np.sqrt(np.maximum(variances, 1))).astype(np.float32)
    normalizers[area * normalizers.astype(float) >= 1 / _MIN_DEVIATION] = 0
    # The columns are grouped by their index modulo `step`, so adjacent windows are contiguous.
    grouped = np.hstack([sums[:, phase::step] for phase in range(step)])
    (cascade, corners), stride = _load_cascade(), grouped.shape[1]
    y, x = np.ogrid[: _WINDOW_PX + 1, : _WINDOW_PX + 1]
    offsets = (y * stride + x % step * (stride // step) + x // step).astype(np.uint32).take(corners)
    is_face = np.zeros((len(normalizers), column_count), bool)
    stage_counts = np.empty(normalizers.shape[1], np.int32)
    _run_cascade(grouped, step * stride, offsets, normalizers, *cascade, stage_counts, is_face)
    return is_face


@inline
def _compute_feature(
    sums: np.ndarray, origin: int, offsets: np.ndarray, weights: np.ndarray, node: int
) -> Any:
    total = simd.splat(0, np.int32, _LANE_COUNT)
    for index in range(3):
        if index < 2 or weights[node, index]:
            total += weights[node, index] * (
                simd.load(sums, origin + offsets[node, index, 0], _LANE_COUNT)
                - simd.load(sums, origin + offsets[node, index, 1], _LANE_COUNT)
                - simd.load(sums, origin + offsets[node, index, 2], _LANE_COUNT)
                + simd.load(sums, origin + offsets[node, index, 3], _LANE_COUNT)
            )
    return simd.convert(total, np.float32)


@kernel
def _run_cascade(
    sums: np.ndarray,
    row_stride: int,
    offsets: np.ndarray,
    normalizers: np.ndarray,
    weights: np.ndarray,
    node_thresholds: np.ndarray,
    leaves: np.ndarray,
    stage_ends: np.ndarray,
    stage_thresholds: np.ndarray,
    stage_counts: np.ndarray,
    is_face: np.ndarray,
) -> None:
    """Fill `is_face`. Each block of windows advances until no window has passed all its stages."""
    row_count, column_count = is_face.shape
    for row in range(row_count):
        for start in range(0, column_count, _LANE_COUNT):
            origin, tree = row * row_stride + start, 0
            normalizer = simd.load(normalizers, row * normalizers.shape[1] + start, _LANE_COUNT)
            is_inside = simd.iota(np.int32, _LANE_COUNT) < column_count - start
            passed_count = simd.convert((normalizer > 0) & is_inside, np.int32) - 1
            for stage in range(len(stage_ends)):
                if simd.reduce_max(passed_count) < stage:
                    break
                total = simd.splat(0, np.float64, _LANE_COUNT)
                while tree < stage_ends[stage]:
                    leaf = simd.splat(leaves[tree, 2], np.float32, _LANE_COUNT)
                    for depth in range(1, -1, -1):
                        node = 2 * tree + depth
                        value = _compute_feature(sums, origin, offsets, weights, node) * normalizer
                        leaf = simd.select(value < node_thresholds[node], leaves[tree, depth], leaf)
                    total += simd.convert(leaf, np.float64)
                    tree += 1
                has_passed = (passed_count == stage) & (total >= stage_thresholds[stage])
                passed_count += simd.convert(has_passed, np.int32)
            simd.store(stage_counts, start, passed_count)
        column = 0
        while column < column_count:  # OpenCV skips the window after one that fails stage 0
            is_face[row, column] = stage_counts[column] == len(stage_ends)
            column += 2 if stage_counts[column] == 0 else 1
