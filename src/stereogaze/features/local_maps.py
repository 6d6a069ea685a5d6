"""The uncertainty map and the normalised disparity (Chen et al. 2016, eq. 5 and 9)."""

from typing import Any

import numpy as np
from numba.cpython.unsafe.tuple import tuple_setitem

from stereogaze.compute import simd
from stereogaze.compute.jit import inline, kernel
from stereogaze.compute.memory import allocate_aligned_row
from stereogaze.compute.threads import map_row_ranges

_RADIUS, _TAP_COUNT, _SIGMA = 5, 11, 3.67
_GAUSSIAN = np.exp(-0.5 * (np.arange(-_RADIUS, _RADIUS + 1) / _SIGMA) ** 2)
_W0, _W1, _W2, _W3, _W4, _W5 = (_GAUSSIAN / _GAUSSIAN.sum())[: _RADIUS + 1]
_COLUMN_OFFSETS = tuple(range(_TAP_COUNT))
_C = 0.01  # the stabilising constant of both equations
_LANES = 8
_TILE_WIDTH = 480  # the ring buffer of one tile fits in the L2 cache
_PLANE_SIZE = _TILE_WIDTH + 2 * _LANES
_ROW_SIZE = 6 * _PLANE_SIZE
# The offsets in a buffer row of the planes L, r, L^2 + r^2, L r, d and d^2; r is the warped view.
_LEFT, _WARPED, _SQUARES, _PRODUCT, _DISPARITY, _DISPARITY_SQUARED = range(
    0, _ROW_SIZE, _PLANE_SIZE
)
_ROW_STRIDE = _ROW_SIZE + _LANES  # the padding maps the ring's rows to different cache sets


def compute_local_maps(
    left: np.ndarray, right: np.ndarray, disparity: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return `U = 1 - SSIM(left, right warped by d)` and `M = (d - mean) / (std + 0.01)`.

    Inputs and results are contiguous float32 of one shape. The window is an 11 x 11 Gaussian of
    sigma 3.67.
    """
    uncertainty, normalised = np.empty((2, *disparity.shape), np.float32)
    map_row_ranges(
        _compute_map_rows, len(disparity), left, right, disparity, uncertainty, normalised
    )
    return uncertainty, normalised


@inline
def _add_tap_pair(array: np.ndarray, start: int, offsets: Any, tap: int) -> Any:
    """Return the sum of the vectors at `tap` and at its mirror image, which share a weight."""
    mirrored = simd.load(array, start + offsets[_TAP_COUNT - 1 - tap], _LANES)
    return simd.load(array, start + offsets[tap], _LANES) + mirrored


@inline
def _convolve_taps(array: np.ndarray, start: int, offsets: Any) -> Any:
    """Return the Gaussian-weighted sum of the 11 vectors at `start + offsets`."""
    total = simd.load(array, start + offsets[5], _LANES) * _W5
    total = simd.multiply_add(_add_tap_pair(array, start, offsets, 4), _W4, total)
    total = simd.multiply_add(_add_tap_pair(array, start, offsets, 3), _W3, total)
    total = simd.multiply_add(_add_tap_pair(array, start, offsets, 2), _W2, total)
    total = simd.multiply_add(_add_tap_pair(array, start, offsets, 1), _W1, total)
    return simd.multiply_add(_add_tap_pair(array, start, offsets, 0), _W0, total)


@inline
def _compute_row_offsets(oldest_row: int) -> Any:
    """Return the offsets of the ring buffer's rows, starting with `oldest_row`."""
    offsets = _COLUMN_OFFSETS
    for tap in range(_TAP_COUNT):
        offsets = tuple_setitem(offsets, tap, (oldest_row + tap) % _TAP_COUNT * _ROW_STRIDE)
    return offsets


@inline
def _fill_planes(
    left: np.ndarray,
    right: np.ndarray,
    disparity: np.ndarray,
    first_column: int,
    column_count: int,
    planes: np.ndarray,
) -> None:
    """Fill `planes` from one row of the inputs, replicating the border columns."""
    last_column = len(disparity) - 1
    for i in range(0, column_count, _LANES):
        start = first_column + i
        x = simd.minimum(simd.maximum(simd.iota(np.int32, _LANES) + start, 0), last_column)
        if 0 <= start <= len(disparity) - _LANES:
            inputs = simd.load(left, start, _LANES), simd.load(disparity, start, _LANES)
        else:
            inputs = simd.gather(left, x), simd.gather(disparity, x)
        luminance, d = simd.convert(inputs[0], np.float64), simd.convert(inputs[1], np.float64)
        right_x = simd.minimum(simd.maximum(simd.convert(x, np.float64) + d, 0), last_column)
        x0 = simd.convert(right_x, np.int32)
        value0 = simd.convert(simd.gather(right, x0), np.float64)
        value1 = simd.convert(simd.gather(right, simd.minimum(x0 + 1, last_column)), np.float64)
        warped = value0 + (right_x - simd.floor(right_x)) * (value1 - value0)
        simd.store(planes, _LEFT + i, luminance)
        simd.store(planes, _WARPED + i, warped)
        simd.store(planes, _DISPARITY + i, d)
        simd.store(planes, _SQUARES + i, luminance * luminance + warped * warped)
        simd.store(planes, _PRODUCT + i, luminance * warped)
        simd.store(planes, _DISPARITY_SQUARED + i, d * d)


@inline
def _compute_uncertainty(ring: np.ndarray, column: int, row_offsets: Any) -> Any:
    """Return eq. 5 for the vector at `column` of the ring buffer's centre row."""
    left_mean = _convolve_taps(ring, _LEFT + column, row_offsets)
    warped_mean = _convolve_taps(ring, _WARPED + column, row_offsets)
    squares, product = left_mean * left_mean + warped_mean * warped_mean, left_mean * warped_mean
    variance_sum = _convolve_taps(ring, _SQUARES + column, row_offsets) - squares
    covariance = _convolve_taps(ring, _PRODUCT + column, row_offsets) - product
    similarity = (2 * product + _C) * (2 * covariance + _C)
    similarity /= (squares + _C) * (variance_sum + _C)
    return simd.convert(1 - similarity, np.float32)


@inline
def _normalise_disparity(disparity: Any, ring: np.ndarray, column: int, row_offsets: Any) -> Any:
    """Return eq. 9 for the vector `disparity` at `column` of the ring buffer's centre row."""
    mean = _convolve_taps(ring, _DISPARITY + column, row_offsets)
    mean_square = _convolve_taps(ring, _DISPARITY_SQUARED + column, row_offsets)
    std = simd.sqrt(simd.convert(simd.maximum(mean_square - mean * mean, 0), np.float32))
    return simd.convert(simd.convert(disparity, np.float64) - mean, np.float32) / (std + _C)


@kernel
def _compute_map_rows(
    left: np.ndarray,
    right: np.ndarray,
    disparity: np.ndarray,
    uncertainty: np.ndarray,
    normalised: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Write the rows `start:stop` of `uncertainty` and `normalised`."""
    # In float32 the cancellation error of the variances is as large as `_C`, so this is float64.
    # The warp, six separable convolutions and both equations are fused into one pass over a ring
    # buffer of 11 horizontally convolved rows.
    height, width = disparity.shape
    planes = allocate_aligned_row(_ROW_STRIDE, np.float64)
    planes[:] = 0  # the padding lanes are computed too, and denormals in them would be slow
    ring = allocate_aligned_row(_TAP_COUNT * _ROW_STRIDE, np.float64)
    results = np.zeros((2, _PLANE_SIZE), np.float32)
    for x0 in range(0, width, _TILE_WIDTH):
        column_count = min(_TILE_WIDTH, width - x0)
        padded_count = column_count + 2 * _RADIUS
        for y in range(start - _RADIUS, stop + _RADIUS):
            row = min(max(y, 0), height - 1)
            _fill_planes(left[row], right[row], disparity[row], x0 - _RADIUS, padded_count, planes)
            row_offset = y % _TAP_COUNT * _ROW_STRIDE
            for plane in range(0, _ROW_SIZE, _PLANE_SIZE):
                for i in range(plane, plane + column_count, _LANES):
                    simd.store(ring, row_offset + i, _convolve_taps(planes, i, _COLUMN_OFFSETS))
            centre = y - _RADIUS
            if centre < start:
                continue
            row_offsets = _compute_row_offsets(y + 1)
            centre_disparity = disparity[centre, x0 : x0 + column_count]
            for i in range(column_count):
                results[1, i] = centre_disparity[i]
            for i in range(0, column_count, _LANES):
                simd.store(results, i, _compute_uncertainty(ring, i, row_offsets))
                d = simd.load(results, _PLANE_SIZE + i, _LANES)
                simd.store(results, _PLANE_SIZE + i, _normalise_disparity(d, ring, i, row_offsets))
            for index, output in enumerate((uncertainty[centre, x0:], normalised[centre, x0:])):
                for i in range(column_count):
                    output[i] = results[index, i]
