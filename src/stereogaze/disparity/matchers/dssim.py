"""DSSIM: block matching by structural similarity (Chen et al. 2016; Wang et al. 2004)."""

from typing import Any

import numpy as np
from numba.extending import overload

from stereogaze.compute import simd
from stereogaze.compute.jit import inline, kernel
from stereogaze.compute.memory import CACHE_LINE_BYTES, allocate_aligned_row, round_up
from stereogaze.compute.threads import map_row_ranges
from stereogaze.disparity.matchers.block_search import (
    choose_band_height,
    crop_clamped_luminance,
    list_candidate_disparities,
)
from stereogaze.disparity.matchers.options import validate_real_option

C1, C2 = 6.5025, 58.5225
_RADIUS = 5
_LANES, _FLOAT64_LANES = 16, 8
_MAX_BAND_HEIGHT = 72
_TILE_HEIGHT, _TILE_WIDTH = 4, 64  # a tile's data fit a 32 kB L1 cache
_TILE_STRIDE = _TILE_WIDTH + _LANES  # includes the columns that the windows add
_MAX_ERROR_BOUND = 2e-4  # above any pixel's bound: cost <= 2, bias <= 255, variance >= C2 / 2
# `simd.minimum` ignores a NaN as its first operand, and selecting this one is a bitwise OR.
_ALL_BITS_NAN = np.int64(-1).view(np.float64)
_MAX_AMBIGUOUS_COUNT = 1  # pixels per tile; with more, the tile is recomputed in float64


def match_dssim(
    left: np.ndarray, right: np.ndarray, search_range: tuple[int, int], *, sigma: float = 1.5
) -> np.ndarray:
    """Select the disparity whose 11 x 11 window has the highest SSIM in luminance.

    Parameters
    ----------
    left, right
        8-bit grey or RGB views of one size. An index outside them is clamped to their edge.
    search_range
        The lowest and highest `d` in pixels. Ties go to the smallest `abs(d)`, then to the
        negative one.
    sigma
        The standard deviation of the window's Gaussian weights in pixels, from 1 to 100.
    """
    sigma = validate_real_option(sigma, "dssim's sigma", 1, 100)
    weights = np.exp(-0.5 * (np.arange(-_RADIUS, _RADIUS + 1) / sigma) ** 2)
    weights /= weights.sum()
    height, width = left.shape[:2]
    candidates = list_candidate_disparities(search_range, width - 1 + _RADIUS)
    low, high = int(candidates.min()), int(candidates.max())
    disparity = np.empty((height, width), np.float32)

    def match_band(start: int, stop: int) -> None:
        row_count, column_count = round_up(stop - start, _TILE_HEIGHT), round_up(width, _TILE_WIDTH)
        top, padded_height = start - _RADIUS, row_count + 2 * _RADIUS
        left_band = crop_clamped_luminance(
            left, top, -_RADIUS, padded_height, column_count + _LANES
        )
        right_band = crop_clamped_luminance(
            right, top, low - _RADIUS, padded_height, column_count + _TILE_STRIDE + high - low
        )
        best_shifts = np.empty((row_count, column_count), np.float32)
        _search_band(left_band, right_band, candidates - low, weights, best_shifts)
        np.add(best_shifts[: stop - start, :width], low, out=disparity[start:stop])

    band_height = round_up(choose_band_height(height, _MAX_BAND_HEIGHT), _TILE_HEIGHT)
    map_row_ranges(match_band, height, range_length=band_height)
    return disparity


@kernel
def _search_band(
    left: np.ndarray,
    right: np.ndarray,
    shifts: np.ndarray,
    weights: np.ndarray,
    best_shifts: np.ndarray,
) -> None:
    """Select each pixel's best shift in float32, and recompute ambiguous tiles in float64."""
    row_count, column_count = best_shifts.shape
    max_shift = round_up(shifts.max(), _LANES)
    left_moments = _compute_window_moments(left, 0, 0, row_count, column_count, weights, np.float32)
    right_moments = _compute_window_moments(
        right, 0, 0, row_count, column_count + max_shift, weights, np.float32
    )
    overlap_size = len(shifts) * _TILE_HEIGHT * _LANES
    overlaps = allocate_aligned_row(overlap_size, np.float32)
    overlaps_float64 = allocate_aligned_row(overlap_size, np.float64)
    for y in range(0, row_count, _TILE_HEIGHT):
        for x in range(0, column_count, _TILE_WIDTH):
            tile = best_shifts[y : y + _TILE_HEIGHT, x : x + _TILE_WIDTH]
            ambiguous_count = _search_tile(
                left_moments, right_moments, y, x, shifts, weights, overlaps, tile
            )
            if ambiguous_count > _MAX_AMBIGUOUS_COUNT:
                left_float64 = _compute_window_moments(
                    left, y, x, _TILE_HEIGHT, _TILE_WIDTH, weights, np.float64
                )
                right_float64 = _compute_window_moments(
                    right, y, x, _TILE_HEIGHT, _TILE_WIDTH + max_shift, weights, np.float64
                )
                _search_tile(
                    left_float64,
                    right_float64,
                    np.intp(0),
                    np.intp(0),
                    shifts,
                    weights,
                    overlaps_float64,
                    tile,
                )


def _load_vector(array: np.ndarray, offset: int) -> Any:
    """Load 16 float32 or 8 float64 lanes. Wider vectors would spill from AVX2's registers."""
    raise NotImplementedError("_load_vector can only be called from a kernel")


@overload(_load_vector, strict=False, jit_options={"forceinline": True})
def _overload_load_vector(array: Any, offset: Any) -> Any:
    lane_count = 8 * CACHE_LINE_BYTES // array.dtype.bitwidth
    return lambda array, offset: simd.load(array, offset, lane_count)


@inline
def _get_taps(weights: np.ndarray) -> Any:
    """Return the six distinct `weights` as a tuple, which a loop does not reload after a store."""
    return weights[0], weights[1], weights[2], weights[3], weights[4], weights[5]


@inline
def _convolve_row(row: np.ndarray, offset: int, weights: Any) -> Any:
    """Return the weighted sum of the 11 columns starting at each lane."""
    total = _load_vector(row, offset + _RADIUS) * weights[_RADIUS]
    for k in range(_RADIUS):
        pair = _load_vector(row, offset + k) + _load_vector(row, offset + 2 * _RADIUS - k)
        total = simd.multiply_add(pair, weights[k], total)
    return total


@inline
def _accumulate_row(sums: Any, row: Any, weights: Any) -> Any:
    """Add `row` to the sums of the 11 windows that contain it, which completes the first sum."""
    return (
        simd.multiply_add(row, weights[0], sums[1]),
        simd.multiply_add(row, weights[1], sums[2]),
        simd.multiply_add(row, weights[2], sums[3]),
        simd.multiply_add(row, weights[3], sums[4]),
        simd.multiply_add(row, weights[4], sums[5]),
        simd.multiply_add(row, weights[5], sums[6]),
        simd.multiply_add(row, weights[4], sums[7]),
        simd.multiply_add(row, weights[3], sums[8]),
        simd.multiply_add(row, weights[2], sums[9]),
        simd.multiply_add(row, weights[1], sums[10]),
        row * weights[0],
    )


@kernel
def _compute_window_moments(
    view: np.ndarray,
    top: int,
    left: int,
    row_count: int,
    column_count: int,
    weights: np.ndarray,
    dtype: Any,
) -> np.ndarray:
    """Return three planes for a rectangle: intensities, window means and variances + C2 / 2.

    A window's moments are stored at its top left corner.
    """
    padded_height, padded_width = row_count + 2 * _RADIUS, column_count + _LANES
    stride = (padded_width // _LANES | 1) * _LANES  # an odd cache-line count avoids set conflicts
    plane_size = padded_height * stride
    planes = allocate_aligned_row(3 * plane_size, dtype)
    sums = allocate_aligned_row(2 * padded_width, np.float64)
    for y in range(padded_height):
        for x in range(0, padded_width, _LANES):
            intensity = simd.load(view, (top + y) * view.shape[1] + left + x, _LANES)
            simd.store(planes, y * stride + x, simd.convert(intensity, dtype))
    taps = _get_taps(weights)
    for y in range(row_count):
        for x in range(0, padded_width, _FLOAT64_LANES):
            weighted_sum = square_sum = simd.splat(0, np.float64, _FLOAT64_LANES)
            for k in range(2 * _RADIUS + 1):
                row = simd.convert(
                    simd.load(planes, (y + k) * stride + x, _FLOAT64_LANES), np.float64
                )
                weighted_row = row * taps[min(k, 2 * _RADIUS - k)]
                weighted_sum += weighted_row
                square_sum = simd.multiply_add(weighted_row, row, square_sum)
            simd.store(sums, x, weighted_sum)
            simd.store(sums, padded_width + x, square_sum)
        for x in range(0, column_count, _FLOAT64_LANES):
            mean = _convolve_row(sums, x, taps)
            variance = _convolve_row(sums, padded_width + x, taps) - mean * mean + C2 / 2
            simd.store(planes, plane_size + y * stride + x, simd.convert(mean, dtype))
            simd.store(planes, 2 * plane_size + y * stride + x, simd.convert(variance, dtype))
    return planes.reshape(3, padded_height, stride)


@inline
def _compute_dissimilarity(
    mean_square: Any, left_mean: Any, right_mean: Any, variance_sum: Any
) -> Any:
    """Compute `1 - SSIM` from the windows' mean squared difference instead of their covariance.

    Every term is then small for a good match, and so is its rounding error.
    """
    squared_bias = (left_mean - right_mean) * (left_mean - right_mean)
    product = simd.multiply_add(left_mean + left_mean, right_mean, C1)
    numerator = simd.multiply_add(mean_square - squared_bias, product, squared_bias * variance_sum)
    return numerator / ((product + squared_bias) * variance_sum)


# Only one convolution per disparity remains, and a tile stays in the cache for all disparities.
# The vertical pass runs in registers, and the horizontal pass is fused with the cost update.
@kernel
def _search_tile(
    left: np.ndarray,
    right: np.ndarray,
    top: int,
    first_x: int,
    shifts: np.ndarray,
    weights: np.ndarray,
    overlaps: np.ndarray,
    best_shifts: np.ndarray,
) -> int:
    """Fill `best_shifts`, and count pixels whose two best costs are within float32's error.

    `overlaps` passes the column sums that two adjacent tiles share, for each shift, to the next
    call. Unless `first_x` is 0, the previous call must have searched the tile on the left.
    """
    _, row_count, stride = left.shape
    right_stride = right.shape[2]
    left_plane_size, right_plane_size = row_count * stride, row_count * right_stride
    tile_size = _TILE_HEIGHT * _TILE_STRIDE
    scratch = allocate_aligned_row(4 * tile_size, left.dtype)
    sums_base, min_base, second_base, shift_base = 0, tile_size, 2 * tile_size, 3 * tile_size
    scratch[:] = np.inf
    zero = _load_vector(left, 0) * 0
    taps = _get_taps(weights.astype(left.dtype))
    lane_count = CACHE_LINE_BYTES // left.itemsize
    for index, shift in enumerate(shifts):
        left_offset, right_offset = top * stride + first_x, top * right_stride + first_x + shift
        overlap_base = index * _TILE_HEIGHT * _LANES
        for y in range(_TILE_HEIGHT):
            overlap = simd.load(overlaps, overlap_base + y * _LANES, _LANES)
            simd.store(scratch, sums_base + y * _TILE_STRIDE, overlap)
        for x in range(_LANES if first_x else 0, _TILE_STRIDE, lane_count):
            windows = zero, zero, zero, zero, zero, zero, zero, zero, zero, zero, zero
            # Two loops: a single loop with a branch takes over twice as long.
            for y in range(2 * _RADIUS):
                i, j = left_offset + y * stride + x, right_offset + y * right_stride + x
                difference = _load_vector(left, i) - _load_vector(right, j)
                windows = _accumulate_row(windows, difference * difference, taps)
            for y in range(2 * _RADIUS, 2 * _RADIUS + _TILE_HEIGHT):
                i, j = left_offset + y * stride + x, right_offset + y * right_stride + x
                difference = _load_vector(left, i) - _load_vector(right, j)
                windows = _accumulate_row(windows, difference * difference, taps)
                simd.store(scratch, sums_base + (y - 2 * _RADIUS) * _TILE_STRIDE + x, windows[0])
        for y in range(_TILE_HEIGHT):
            overlap = simd.load(scratch, sums_base + y * _TILE_STRIDE + _TILE_WIDTH, _LANES)
            simd.store(overlaps, overlap_base + y * _LANES, overlap)
            for x in range(0, _TILE_WIDTH, lane_count):
                offset = y * _TILE_STRIDE + x
                i, j = left_offset + y * stride + x, right_offset + y * right_stride + x
                cost = _compute_dissimilarity(
                    _convolve_row(scratch, sums_base + offset, taps),
                    _load_vector(left, i + left_plane_size),
                    _load_vector(right, j + right_plane_size),
                    _load_vector(left, i + 2 * left_plane_size)
                    + _load_vector(right, j + 2 * right_plane_size),
                )
                min_cost = _load_vector(scratch, min_base + offset)
                second_cost = _load_vector(scratch, second_base + offset)
                higher_cost = simd.select(
                    cost == min_cost, _ALL_BITS_NAN, simd.maximum(cost, min_cost)
                )
                best_shift = simd.select(
                    cost < min_cost, shift, _load_vector(scratch, shift_base + offset)
                )
                simd.store_volatile(
                    scratch, second_base + offset, simd.minimum(higher_cost, second_cost)
                )
                simd.store_volatile(scratch, min_base + offset, simd.minimum(cost, min_cost))
                simd.store_volatile(scratch, shift_base + offset, best_shift)
    ambiguous_count = 0
    for y in range(_TILE_HEIGHT):
        for x in range(_TILE_WIDTH):
            offset, column = y * _TILE_STRIDE + x, first_x + x
            best_shifts[y, x], cost = scratch[shift_base + offset], scratch[min_base + offset]
            margin = scratch[second_base + offset] - cost
            if margin < _MAX_ERROR_BOUND:
                bias = abs(
                    left[1, top + y, column] - right[1, top + y, column + int(best_shifts[y, x])]
                )
                error_bound = (cost + bias * 128 / left[2, top + y, column]) * 2.0**-23
                ambiguous_count += margin < error_bound
    return ambiguous_count
