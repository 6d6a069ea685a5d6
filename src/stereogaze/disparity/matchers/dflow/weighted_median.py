"""The 15 x 15 weighted median of a flow field, in 16-bit arithmetic."""

from typing import Any

import cv2
import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import inline, kernel
from stereogaze.compute.memory import allocate_aligned

RADIUS = 7
SPACE_SIGMA, COLOUR_SIGMA = 7.0, 7.0
FLOW_STEPS = 64
"""The flow is rounded to this many fixed-point units per pixel."""

# A penalty is the negative log of a weight, in squared colour levels.
_PENALTY_PER_NAT = 2 * COLOUR_SIGMA**2
_TO_EXPONENT = round(4096 / np.log(2) / _PENALTY_PER_NAT)
_MAX_COST = 60_000
# A vector holds two rows of a window, whose 16th row and column have zero weight.
_ROW_LANES, _LANES, _VECTORS_PER_WINDOW = 16, 32, 8
_OFFSETS = np.append(np.arange(-RADIUS, RADIUS + 1), np.inf)
_SPATIAL_TERM = (_OFFSETS[:, None] ** 2 + _OFFSETS**2) * _PENALTY_PER_NAT / (2 * SPACE_SIGMA**2)
_SPATIAL_PENALTY = np.minimum(_SPATIAL_TERM.round(), 65535).astype(np.uint16)
_BATCH_SIZE = 16


def create_colour_guide(lab: np.ndarray, width: int) -> np.ndarray:
    """Convert 8-bit `lab` to a guide for planes of `width`, of shape (height, 3, padded width)."""
    return np.stack(cv2.split(_pad_columns(lab, width)), axis=1)


def apply_weighted_median(
    flow: np.ndarray,
    guide: np.ndarray,
    cost: np.ndarray,
    pixel_indices: np.ndarray,
    result: np.ndarray,
) -> None:
    """Write to `result` the weighted median of `flow` around each of the flat `pixel_indices`.

    A neighbour's weight is `exp(-cost)` times Gaussians of its distance and of its difference in
    `guide`, to about 2%. Weights below 1/8192 of the window's maximum are 0.
    """
    width = flow.shape[1]
    fixed_flow = np.rint(flow * FLOW_STEPS).astype(np.int32)
    cost = np.minimum(cost * _PENALTY_PER_NAT + 0.5, _MAX_COST).astype(np.uint16)
    _bisect_weighted_medians(
        _pad_columns(fixed_flow.astype(np.int16), width),  # may wrap: only differences are used
        guide,
        _pad_columns(cost, width),
        _SPATIAL_PENALTY,
        pixel_indices,
        fixed_flow.ravel(),
        allocate_aligned(_BATCH_SIZE, _VECTORS_PER_WINDOW * _LANES, dtype=np.int16),
        allocate_aligned(_BATCH_SIZE, _VECTORS_PER_WINDOW * _LANES, dtype=np.uint16),
        allocate_aligned(_BATCH_SIZE + 2, _BATCH_SIZE, dtype=np.int32),
        result.ravel(),
    )


def _pad_columns(image: np.ndarray, width: int) -> np.ndarray:
    right = width - image.shape[1] + RADIUS + 1
    return cv2.copyMakeBorder(image, 0, 0, RADIUS, right, cv2.BORDER_REPLICATE)


@inline
def _load_row_pair(plane: np.ndarray, first: int, second: int) -> Any:
    return simd.slice_lanes(
        simd.load(plane, first, _ROW_LANES), simd.load(plane, second, _ROW_LANES), 0, 1, _LANES
    )


@inline
def _convert_penalty_to_weight(penalty: Any) -> Any:
    """Approximate `8191 exp(-penalty / _PENALTY_PER_NAT)` by a parabola between powers of two."""
    exponent = simd.minimum(penalty, 1023) * _TO_EXPONENT
    fraction = exponent & 4095
    coarse = fraction >> 6
    return (8191 - fraction - (coarse * (64 - coarse) * 11 >> 5)) >> (exponent >> 12)


@inline
def _sum_lane_pairs(weight_sum: Any) -> Any:
    """Return the sums of adjacent 16-bit lanes, in 32 bits."""
    pairs = simd.reinterpret(weight_sum, np.uint32)
    return simd.reinterpret((pairs & 65535) + (pairs >> 16), np.int32)


@inline
def _reduce_rows(sums: np.ndarray) -> Any:
    """Return the sum of each of the first 16 rows of `sums`, overwriting them."""
    count = _BATCH_SIZE // 2
    while count:
        for k in range(count):
            a = simd.load(sums, 2 * k * _BATCH_SIZE, _BATCH_SIZE)
            b = simd.load(sums, (2 * k + 1) * _BATCH_SIZE, _BATCH_SIZE)
            pairs = simd.slice_lanes(a, b, 0, 2, _BATCH_SIZE) + simd.slice_lanes(
                a, b, 1, 2, _BATCH_SIZE
            )
            simd.store(sums, k * _BATCH_SIZE, pairs)
        count //= 2
    return simd.load(sums, 0, _BATCH_SIZE)


# A window fills only 8 vectors and needs no sorting: the median is found by bisection on the
# cumulative weight, for 16 pixels at a time.
@kernel
def _bisect_weighted_medians(
    flow: np.ndarray,
    guide: np.ndarray,
    cost: np.ndarray,
    spatial_penalty: np.ndarray,
    pixel_indices: np.ndarray,
    fixed_flow: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    result: np.ndarray,
) -> None:
    height, stride = flow.shape
    width = len(result) // height
    lows, highs = sums[_BATCH_SIZE], sums[_BATCH_SIZE + 1]
    zero = simd.splat(0, np.uint16, _LANES)
    for batch_start in range(0, len(pixel_indices), _BATCH_SIZE):
        for k in range(_BATCH_SIZE):
            y, x = divmod(pixel_indices[min(batch_start + k, len(pixel_indices) - 1)], width)
            centre_colour = (
                guide[y, 0, x + RADIUS],
                guide[y, 1, x + RADIUS],
                guide[y, 2, x + RADIUS],
            )
            centre, min_penalties = flow[y, x + RADIUS], ~zero
            for j in range(_VECTORS_PER_WINDOW):
                offset = (k * _VECTORS_PER_WINDOW + j) * _LANES
                first_row = min(max(y + 2 * j - RADIUS, 0), height - 1) * stride
                second_row = min(max(y + 2 * j + 1 - RADIUS, 0), height - 1) * stride
                penalty = simd.load(spatial_penalty, j * _LANES, _LANES)
                penalty = simd.add_saturated(
                    penalty, _load_row_pair(cost, first_row + x, second_row + x)
                )
                for channel in range(3):
                    column = channel * stride + x
                    colour = _load_row_pair(guide, 3 * first_row + column, 3 * second_row + column)
                    difference = simd.convert(colour, np.uint16) - centre_colour[channel]
                    penalty = simd.add_saturated(penalty, difference * difference)
                min_penalties = simd.minimum(min_penalties, penalty)
                simd.store(weights, offset, penalty)
                simd.store(
                    values, offset, _load_row_pair(flow, first_row + x, second_row + x) - centre
                )
            lows[k] = simd.reduce_min(min_penalties)
        for k in range(_BATCH_SIZE):
            weight_sum, min_penalty = zero, lows[k]
            low = high = simd.splat(0, np.int16, _LANES)
            for j in range(_VECTORS_PER_WINDOW):
                offset = (k * _VECTORS_PER_WINDOW + j) * _LANES
                weight = _convert_penalty_to_weight(
                    simd.load(weights, offset, _LANES) - min_penalty
                )
                simd.store(weights, offset, weight)
                weight_sum += weight
                value = simd.select(weight > 0, simd.load(values, offset, _LANES), 0)
                low, high = simd.minimum(low, value), simd.maximum(high, value)
            lows[k], highs[k] = simd.reduce_min(low), simd.reduce_max(high)
            simd.store(sums, k * _BATCH_SIZE, _sum_lane_pairs(weight_sum))
        half_weight = (_reduce_rows(sums) + 1) >> 1
        lower, upper = simd.load(lows, 0, _BATCH_SIZE), simd.load(highs, 0, _BATCH_SIZE)
        while simd.find_first_set(lower < upper) < _BATCH_SIZE:
            middle = (lower + upper) >> 1
            simd.store(lows, 0, middle)
            for k in range(_BATCH_SIZE):
                weight_sum, pivot = zero, lows[k]
                for j in range(_VECTORS_PER_WINDOW):
                    offset = (k * _VECTORS_PER_WINDOW + j) * _LANES
                    is_below = simd.load(values, offset, _LANES) <= pivot
                    weight_sum = simd.select(
                        is_below, weight_sum + simd.load(weights, offset, _LANES), weight_sum
                    )
                simd.store(sums, k * _BATCH_SIZE, _sum_lane_pairs(weight_sum))
            is_above_median = _reduce_rows(sums) >= half_weight
            lower = simd.select(is_above_median, lower, middle + 1)
            upper = simd.select(is_above_median, middle, upper)
        for k in range(min(_BATCH_SIZE, len(pixel_indices) - batch_start)):
            pixel = pixel_indices[batch_start + k]
            result[pixel] = (fixed_flow[pixel] + simd.extract_lane(upper, k)) / FLOW_STEPS
