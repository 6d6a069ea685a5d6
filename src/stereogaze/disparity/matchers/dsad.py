"""DSAD: block matching by the sum of absolute differences (Chen et al. 2016)."""

import functools
from typing import Any

import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import inline, kernel
from stereogaze.compute.memory import allocate_aligned
from stereogaze.compute.threads import map_row_ranges
from stereogaze.disparity.matchers.block_search import (
    choose_band_height,
    crop_clamped_luminance,
    list_candidate_disparities,
)
from stereogaze.disparity.matchers.options import validate_integer_option

MAX_WINDOW = 55
_STRIP_WIDTH = 64  # columns that are read at once
_LANES = _STRIP_WIDTH // 2
_MAX_BAND_HEIGHT = 140


def match_dsad(
    left: np.ndarray, right: np.ndarray, search_range: tuple[int, int], *, window: int = 7
) -> np.ndarray:
    """Select the disparity whose window has the lowest sum of absolute differences in luminance.

    Parameters
    ----------
    left, right
        8-bit grey or RGB views of one size. An index outside them is clamped to their edge.
    search_range
        The lowest and highest `d` in pixels. Ties go to the smallest `abs(d)`, then to the
        negative one.
    window
        The side of the square window in pixels: odd, from 1 to 55.
    """
    window = validate_integer_option(window, "dsad's window", 1, MAX_WINDOW, odd=True)
    search, radius = _create_search_kernel(window), window // 2
    height, width = left.shape[:2]
    candidates = list_candidate_disparities(search_range, width - 1 + radius)
    low, high = int(candidates.min()), int(candidates.max())
    disparity = np.empty((height, width), np.float32)

    def match_band(start: int, stop: int) -> None:
        top = start - radius
        row_count = stop - start + 2 * radius
        column_count = width + _STRIP_WIDTH
        search(
            crop_clamped_luminance(left, top, -radius, row_count, column_count),
            crop_clamped_luminance(right, top, low - radius, row_count, column_count + high - low),
            (candidates - low).astype(np.uint16),
            low,
            # The extra strip is a margin for the loads that start inside the last one.
            allocate_aligned((len(candidates) + 1) * _STRIP_WIDTH, dtype=_get_sum_dtype(window)),
            disparity[start:stop],
            np.empty(_STRIP_WIDTH, np.float32),
        )

    map_row_ranges(match_band, height, range_length=choose_band_height(height, _MAX_BAND_HEIGHT))
    return disparity


def _get_sum_dtype(window: int) -> type:
    return np.int16 if 255 * window**2 < 2**16 else np.int32


@inline
def _compute_absolute_differences(left: Any, right: Any, dtype: Any) -> tuple[Any, Any]:
    """Return the absolute differences of a strip's even and odd columns, as `dtype`."""
    pairs = simd.reinterpret(simd.maximum(left, right) - simd.minimum(left, right), np.uint16)
    return simd.convert(pairs & 255, dtype), simd.convert(pairs >> 8, dtype)


@inline
def _slide_column_sums(
    left: np.ndarray,
    right: np.ndarray,
    entering_y: int,
    leaving_y: int,
    x: int,
    shifts: np.ndarray,
    column_sums: np.ndarray,
    dtype: Any,
) -> None:
    """Add row `entering_y` to the strip's sums, and subtract row `leaving_y` unless negative."""
    entering = simd.load(left, entering_y * left.shape[1] + x, _STRIP_WIDTH)
    leaving = simd.load(left, max(leaving_y, 0) * left.shape[1] + x, _STRIP_WIDTH)
    for k in range(len(shifts)):
        right_x = x + shifts[k]
        right_strip = simd.load(right, entering_y * right.shape[1] + right_x, _STRIP_WIDTH)
        even, odd = _compute_absolute_differences(entering, right_strip, dtype)
        if leaving_y >= 0:
            right_strip = simd.load(right, leaving_y * right.shape[1] + right_x, _STRIP_WIDTH)
            leaving_even, leaving_odd = _compute_absolute_differences(leaving, right_strip, dtype)
            even -= leaving_even
            odd -= leaving_odd
        pairs_offset, odd_offset = k * _STRIP_WIDTH, k * _STRIP_WIDTH + _LANES
        pair_sums = simd.load(column_sums, pairs_offset, _LANES) + even + odd
        simd.store(column_sums, pairs_offset, pair_sums)
        simd.store(column_sums, odd_offset, simd.load(column_sums, odd_offset, _LANES) + odd)


@functools.cache
def _create_search_kernel(window: int) -> Any:
    """Create the kernel for one window size; its loop over the window is unrolled."""
    radius = window // 2
    dtype = _get_sum_dtype(window)
    min_sum, max_sum = np.iinfo(dtype).min, np.iinfo(dtype).max
    step = _STRIP_WIDTH - 2 * radius

    # A strip's column sums for all disparities stay in the L1 cache, the running minimum stays in
    # registers, and the sums are 16 bits wide. Each disparity has a vector of the sums of column
    # pairs and one of the odd columns, which widens the bytes without a shuffle and halves a
    # window's terms. The odd columns start at `min_sum`, so that costs compare as signed integers.
    @kernel
    def search_band(
        left: np.ndarray,
        right: np.ndarray,
        shifts: np.ndarray,
        low: int,
        column_sums: np.ndarray,
        disparity: np.ndarray,
        row_buffer: np.ndarray,
    ) -> None:
        zero = simd.splat(0, dtype, _LANES)
        for x in range(0, disparity.shape[1], step):
            for offset in range(0, len(column_sums), _STRIP_WIDTH):
                simd.store(column_sums, offset, zero)
                simd.store(column_sums, offset + _LANES, zero + min_sum)
            for y in range(len(left)):
                _slide_column_sums(left, right, y, y - window, x, shifts, column_sums, dtype)
                if y < window - 1:
                    continue
                min_cost_even = min_cost_odd = zero + max_sum
                best_even = best_odd = simd.splat(0, np.uint16, _LANES)
                for k in range(len(shifts)):
                    pairs_offset, odd_offset = k * _STRIP_WIDTH, k * _STRIP_WIDTH + _LANES
                    inner_sum = zero
                    for i in range(1, radius + 1):
                        inner_sum += simd.load(column_sums, pairs_offset + i, _LANES)
                    cost_odd = inner_sum + simd.load(column_sums, odd_offset, _LANES)
                    cost_even = inner_sum + simd.load(column_sums, pairs_offset, _LANES)
                    cost_even -= simd.load(column_sums, odd_offset + radius, _LANES)
                    best_even = simd.select(cost_even < min_cost_even, shifts[k], best_even)
                    best_odd = simd.select(cost_odd < min_cost_odd, shifts[k], best_odd)
                    min_cost_even = simd.minimum(cost_even, min_cost_even)
                    min_cost_odd = simd.minimum(cost_odd, min_cost_odd)
                best = simd.convert(simd.interleave(best_even, best_odd), np.float32) + low
                output_y, width = y + 1 - window, disparity.shape[1]
                if x + _STRIP_WIDTH <= width:  # the next strip overwrites the excess lanes
                    simd.store(disparity, output_y * width + x, best)
                else:
                    simd.store(row_buffer, 0, best)
                    for i in range(width - x):
                        disparity[output_y, x + i] = row_buffer[i]

    return search_band
