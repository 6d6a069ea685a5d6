"""Warping of the right view, and linearisation of the brightness constancy constraint."""

from typing import Any

import cv2
import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import inline, kernel
from stereogaze.compute.memory import allocate_aligned
from stereogaze.disparity.matchers.dflow.planes import LANES

_DERIVATIVE_STENCIL = np.array([1, -8, 0, 8, -1]) / 12


def compute_gradient(plane: np.ndarray) -> np.ndarray:
    """Return the horizontal derivative of `plane`."""
    gradient = allocate_aligned(*plane.shape)
    return cv2.sepFilter2D(
        plane, -1, _DERIVATIVE_STENCIL, np.ones(1), gradient, borderType=cv2.BORDER_REPLICATE
    )


def linearise_data_term(
    left: np.ndarray, left_gradient: np.ndarray, right: np.ndarray, flow: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the planes of `right(x + flow) - left(x)` and its derivative with respect to `flow`.

    The warp is cubic convolution (Keys, a = -0.5), and the derivative is the mean over both views.
    Both planes are 0 where `x` or `x + flow` is outside the views' `width` columns.
    """
    error, gradient = allocate_aligned(*flow.shape), allocate_aligned(*flow.shape)
    _linearise_rows(left, left_gradient, right, flow, width, error, gradient)
    return error, gradient


@inline
def _load_taps(row: np.ndarray, columns: Any, last_column: int) -> tuple[Any, Any, Any, Any]:
    """Return `row` at `columns` - 1, + 0, + 1 and + 2, clamped to 0 and `last_column`."""
    first = simd.extract_lane(columns, 0)
    is_consecutive = simd.find_first_set(columns != simd.iota(np.int32, LANES) + first) == LANES
    if is_consecutive and 0 < first < last_column - LANES:  # usual, because the flow is smooth
        return (
            simd.load(row, first - 1, LANES),
            simd.load(row, first, LANES),
            simd.load(row, first + 1, LANES),
            simd.load(row, first + 2, LANES),
        )
    return (
        simd.gather(row, simd.maximum(columns - 1, 0)),
        simd.gather(row, columns),
        simd.gather(row, simd.minimum(columns + 1, last_column)),
        simd.gather(row, simd.minimum(columns + 2, last_column)),
    )


# The flow is horizontal, so four taps in one row give the value and its derivative.
@kernel
def _linearise_rows(
    left: np.ndarray,
    left_gradient: np.ndarray,
    right: np.ndarray,
    flow: np.ndarray,
    width: int,
    error: np.ndarray,
    gradient: np.ndarray,
) -> None:
    height, stride = flow.shape
    last_column = width - 1
    for y in range(height):
        for x in range(0, stride, LANES):
            offset = y * stride + x
            column = simd.iota(np.float32, LANES) + x
            x_right = column + simd.load(flow, offset, LANES)
            in_bounds = (x_right >= 0) & (x_right <= last_column) & (column <= last_column)
            x_right = simd.select(in_bounds, x_right, 0)
            t = x_right - simd.floor(x_right)
            tap = simd.convert(x_right, np.int32)
            a, b, c, d = _load_taps(right[y], tap, last_column)
            linear = (c - a) * 0.5
            cubic = (d - a) * 0.5 + (b - c) * 1.5
            quadratic = c - b - linear - cubic
            value = ((cubic * t + quadratic) * t + linear) * t + b
            derivative = (cubic * t * 3 + quadratic * 2) * t + linear
            mean_gradient = (derivative + simd.load(left_gradient, offset, LANES)) * 0.5
            simd.store(
                error, offset, simd.select(in_bounds, value - simd.load(left, offset, LANES), 0)
            )
            simd.store(gradient, offset, simd.select(in_bounds, mean_gradient, 0))
