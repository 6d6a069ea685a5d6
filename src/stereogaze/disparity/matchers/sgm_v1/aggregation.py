"""Matching costs, semi-global aggregation and winner-takes-all selection for one band of rows.

The aggregation follows Facciolo et al. (2015): four directions, each using two preceding
neighbours. Each pixel searches `LANES` consecutive disparities from its base, so its costs are one
byte vector for any search range. No cost volume is stored: the upward pass recomputes each row's
costs, and only the band's downward messages are kept.
"""

from typing import Any, NamedTuple

import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import inline, kernel
from stereogaze.compute.memory import allocate_aligned
from stereogaze.disparity.matchers.fixed_point import SUBPIXEL_STEPS
from stereogaze.disparity.matchers.sgm.costs import compute_wrapped_distance
from stereogaze.disparity.matchers.sgm_v1.planes import GREY, PAD

LANES = 64

_SEGMENT_COUNT = 6  # interleaved segments per row
_WARMUP_ROWS = 8  # rows outside a band that initialise its vertical paths
_MIN_JUMP_PENALTY = 10  # the jump penalty across the strongest edge
_GRADIENT_X, _GRADIENT_Y, _RED, _BLUE = (
    3,
    4,
    5,
    6,
)  # descriptor planes; the census is in planes 0 to 2
_DESCRIPTOR_PLANES = 7


class SearchParameters(NamedTuple):
    """Search windows and penalties. The arrays have one value per block of 4 x 4 pixels."""

    bases: np.ndarray  # int16: the disparity in lane 0
    prior_lanes: np.ndarray  # uint8: the lane of the coarser level's estimate
    low: int  # the minimum disparity
    lane_count: int  # the number of lanes within the search range
    step_penalty: int
    jump_penalty: int
    prior_radius: int  # the distance from the prior lane at which the prior cost saturates
    out_of_view_cost: int  # the cost of a match outside the right view
    uniqueness_margin: int  # the minimum cost difference to every non-adjacent disparity


def match_band(
    left: np.ndarray,
    right: np.ndarray,
    search: SearchParameters,
    out: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Write rows `start` to `stop` of the padded `out`: fixed-point `d - search.low`, or -1."""
    stride = left.shape[2]
    row_size = (stride - 2 * PAD) * LANES
    cost_buffers = allocate_aligned(4 + stop - start, row_size, dtype=np.uint8)
    row_buffers = allocate_aligned(2 * _DESCRIPTOR_PLANES + 4, stride, dtype=np.uint8)
    shift_buffer = np.full(3 * LANES, 255, np.uint8)
    _aggregate_band(left, right, search, out, start, stop, cost_buffers, row_buffers, shift_buffer)


@kernel(_nrt=False)
def _aggregate_band(
    left: np.ndarray,
    right: np.ndarray,
    search: SearchParameters,
    out: np.ndarray,
    start: int,
    stop: int,
    cost_buffers: np.ndarray,
    row_buffers: np.ndarray,
    shift_buffer: np.ndarray,
) -> None:
    """Run the downward and upward passes. The caller owns all memory, so NRT is disabled."""
    height = len(out)
    costs = cost_buffers[0]
    incoming = cost_buffers[1]
    messages = cost_buffers[2:4]
    downward = cost_buffers[4:]
    right_min_costs = row_buffers[0]
    best_lanes = row_buffers[1]
    jump_penalties = row_buffers[2:4]
    descriptors = row_buffers[4:]
    for direction in range(1, -2, -2):
        for offset in range(0, messages.size, LANES):
            simd.store(messages, offset, simd.splat(0, np.uint8, LANES))
        first_y = (
            max(start - _WARMUP_ROWS, 0) if direction > 0 else min(stop + _WARMUP_ROWS, height) - 1
        )
        for y in range(first_y, stop if direction > 0 else start - 1, direction):
            previous_y = y if y == first_y else y - direction
            bases, in_band = search.bases[y >> 2], start <= y < stop
            for side in range(2):
                _compute_descriptors(
                    right if side else left, y, descriptors[side * _DESCRIPTOR_PLANES :]
                )
            _compute_jump_penalties(left, y, previous_y, search.jump_penalty, jump_penalties)
            _compute_matching_costs(descriptors, search, y, costs)
            if y >> 2 != previous_y >> 2:
                _rebase_row(messages, search.bases[previous_y >> 2], bases, shift_buffer)
            destination = downward[y - start] if in_band and direction > 0 else incoming
            _aggregate_row(
                costs,
                jump_penalties,
                bases,
                search.step_penalty,
                messages,
                destination,
                shift_buffer,
            )
            if in_band and direction < 0:
                _select_best_lanes(
                    costs, downward[y - start], incoming, search.uniqueness_margin, best_lanes
                )
                _write_consistent_matches(
                    incoming,
                    best_lanes,
                    bases,
                    search.low,
                    search.lane_count,
                    right_min_costs,
                    out[y, PAD:-PAD],
                )


@inline
def _load_vector(array: np.ndarray, offset: int) -> Any:
    return simd.load(array, offset, LANES)


@inline
def _load_scalar(array: np.ndarray, offset: int) -> Any:
    """Load one element, without the negative-index check of `array[offset]`."""
    return simd.extract_lane(simd.load(array, offset, 1), 0)


@inline
def _compute_descriptors(view: np.ndarray, y: int, descriptors: np.ndarray) -> None:
    """Compute a row's 5 x 5 census transform, two gradients and two colour differences."""
    height, _, stride = view.shape
    red_offset = 4 * y * stride
    grey_offset = red_offset + GREY * stride
    above = grey_offset - min(y, 1) * 4 * stride
    below = grey_offset + min(height - 1 - y, 1) * 4 * stride
    for x in range(PAD, stride - PAD, LANES):
        centre = bits = _load_vector(view, grey_offset + x)
        bit_count = 0
        for j in range(-2, 3):
            neighbour_offset = (4 * min(max(y + j, 0), height - 1) + GREY) * stride + x
            for i in range(-2, 3):
                if i or j:
                    # Ties count on every second neighbour, so that flat areas are unbiased.
                    # Branch on bytes: without AVX-512, a mask is copied bit by bit at a branch.
                    value = _load_vector(view, neighbour_offset + i)
                    a, b = (value, centre) if (i + j) & 1 else (centre, value)
                    bits = bits + bits + simd.minimum(simd.sub_saturated(a, b), 1)
                    simd.store(descriptors, bit_count // 8 * stride + x, bits)
                    bit_count += 1
        gradient_x = _load_vector(view, grey_offset + x + 1) - _load_vector(
            view, grey_offset + x - 1
        )
        green = _load_vector(view, red_offset + stride + x)
        simd.store(descriptors, _GRADIENT_X * stride + x, gradient_x)
        simd.store(
            descriptors,
            _GRADIENT_Y * stride + x,
            _load_vector(view, below + x) - _load_vector(view, above + x),
        )
        simd.store(descriptors, _RED * stride + x, _load_vector(view, red_offset + x) - green)
        simd.store(
            descriptors, _BLUE * stride + x, _load_vector(view, red_offset + 2 * stride + x) - green
        )


@inline
def _compute_jump_penalties(
    view: np.ndarray, y: int, previous_y: int, penalty: int, out: np.ndarray
) -> None:
    """Compute jump penalties to the left neighbour and to row `previous_y`, reduced at edges."""
    stride = view.shape[2]
    for is_vertical in range(2):
        neighbour_offset = 4 * (previous_y - y) * stride if is_vertical else -1
        for x in range(PAD, stride - PAD + 1, LANES):
            contrast = simd.splat(0, np.uint8, LANES)
            for plane in range(3):
                offset = (4 * y + plane) * stride + x
                a, b = _load_vector(view, offset), _load_vector(view, offset + neighbour_offset)
                contrast = simd.maximum(contrast, simd.maximum(a, b) - simd.minimum(a, b))
            scaled_penalty = (penalty - _MIN_JUMP_PENALTY) / (
                simd.convert(contrast, np.float32) + 1
            ) + _MIN_JUMP_PENALTY
            simd.store(out, is_vertical * stride + x - PAD, simd.convert(scaled_penalty, np.uint8))


@inline
def _compute_matching_costs(
    descriptors: np.ndarray, search: SearchParameters, y: int, out: np.ndarray
) -> None:
    """Compute a row's costs: census distance plus truncated gradient, colour and prior terms."""
    bases = search.bases[y >> 2]
    prior_lanes = search.prior_lanes[y >> 2]
    prior_radius = search.prior_radius
    stride = descriptors.shape[1]
    width = stride - 2 * PAD
    lanes = simd.iota(np.uint8, LANES)
    unused_mask = simd.select(lanes < search.lane_count, simd.splat(0, np.uint8, LANES), 255)
    for x in range(width):
        x_right = min(max(x + _load_scalar(bases, x >> 2), -LANES), width)
        left_offset, right_offset = PAD + x, _DESCRIPTOR_PLANES * stride + PAD + x_right
        cost = (
            simd.minimum(
                _compute_descriptor_distance(descriptors, _GRADIENT_X, left_offset, right_offset), 4
            )
            << 2
        )
        for offset in range(0, 3 * stride, stride):
            cost += simd.popcount(
                _load_vector(descriptors, right_offset + offset)
                ^ _load_scalar(descriptors, left_offset + offset)
            )
        red = _compute_descriptor_distance(descriptors, _RED, left_offset, right_offset)
        blue = _compute_descriptor_distance(descriptors, _BLUE, left_offset, right_offset)
        minor_cost = (
            simd.minimum(
                _compute_descriptor_distance(descriptors, _GRADIENT_Y, left_offset, right_offset),
                10,
            )
            << 1
        )
        minor_cost += simd.minimum(simd.add_saturated(red, blue), 30)
        minor_cost += simd.minimum(
            simd.sub_saturated(
                compute_wrapped_distance(lanes, _load_scalar(prior_lanes, x >> 2)), 1
            ),
            prior_radius,
        )
        cost += minor_cost >> 2
        if x_right < 1 or x_right + LANES >= width:
            in_view = lanes >= max(1 - x_right, 0)
            in_view &= lanes < min(max(width - 1 - x_right, 0), LANES)
            cost = simd.select(in_view, cost, search.out_of_view_cost)
        simd.store(out, x * LANES, cost | unused_mask)


@inline
def _compute_descriptor_distance(
    descriptors: np.ndarray, plane: int, left_offset: int, right_offset: int
) -> Any:
    offset = plane * descriptors.shape[1]
    return compute_wrapped_distance(
        _load_vector(descriptors, offset + right_offset),
        _load_scalar(descriptors, offset + left_offset),
    )


@inline
def _rebase_message(message: Any, shift: int, shift_buffer: np.ndarray) -> Any:
    """Shift `message` to a base that is `shift` higher; new lanes get the maximum cost."""
    if shift != 0:
        simd.store(shift_buffer, LANES, message)
        return _load_vector(shift_buffer, LANES + min(max(shift, -LANES), LANES))
    return message


@inline
def _rebase_row(
    messages: np.ndarray, old_bases: np.ndarray, new_bases: np.ndarray, shift_buffer: np.ndarray
) -> None:
    row_size = messages.shape[1]
    for x in range(row_size // LANES):
        shift = _load_scalar(new_bases, x >> 2) - _load_scalar(old_bases, x >> 2)
        if shift != 0:
            for offset in range(x * LANES, 2 * row_size, row_size):
                simd.store(
                    messages,
                    offset,
                    _rebase_message(_load_vector(messages, offset), shift, shift_buffer),
                )


@inline
def _compute_message(incoming: Any, cost: Any, penalty: int) -> Any:
    """Return each disparity's minimum cost over steps of at most 1, less the overall minimum."""
    belief = simd.add_saturated(incoming, cost)
    max_cost = simd.splat(255, np.uint8, LANES)
    higher = simd.slice_lanes(belief, max_cost, 1, 1, LANES)
    lower = simd.slice_lanes(max_cost, belief, 63, 1, LANES)
    stepped = simd.add_saturated(simd.minimum(higher, lower), penalty)
    return simd.minimum(belief, stepped) - simd.reduce_min(belief)


@inline
def _aggregate_row(
    costs: np.ndarray,
    jump_penalties: np.ndarray,
    bases: np.ndarray,
    penalty: int,
    messages: np.ndarray,
    incoming: np.ndarray,
    shift_buffer: np.ndarray,
) -> None:
    """Pass messages along a row in both directions, combined with those of the previous row.

    `incoming` receives each pixel's mean incoming message. Each step depends on the previous
    step's minimum, so several segments of the row are interleaved to hide that latency. A segment
    starts from its neighbour's message in the previous row.
    """
    row_size, stride = len(costs), jump_penalties.shape[1]
    width = row_size // LANES
    segment_length = width // _SEGMENT_COUNT | 1  # odd, to avoid cache set conflicts
    for is_reverse in range(2):
        outgoing = messages[is_reverse]
        for phase in range(segment_length):
            for i in range(phase, width, segment_length):
                x = width - 1 - i if is_reverse else i
                previous_x = min(x + 1, width - 1) if is_reverse else max(x - 1, 0)
                offset = x * LANES
                shift = _load_scalar(bases, x >> 2) - _load_scalar(bases, previous_x >> 2)
                horizontal = _rebase_message(
                    _load_vector(outgoing, previous_x * LANES), shift, shift_buffer
                )
                combined = simd.average(
                    simd.minimum(horizontal, _load_scalar(jump_penalties, x + is_reverse)),
                    simd.minimum(
                        _load_vector(outgoing, offset), _load_scalar(jump_penalties, stride + x)
                    ),
                )
                simd.store(
                    outgoing,
                    offset,
                    _compute_message(combined, _load_vector(costs, offset), penalty),
                )
                simd.store(
                    incoming,
                    offset,
                    simd.average(combined, _load_vector(incoming, offset))
                    if is_reverse
                    else combined,
                )


@inline
def _select_best_lanes(
    costs: np.ndarray,
    downward: np.ndarray,
    sums: np.ndarray,
    uniqueness_margin: int,
    best_lanes: np.ndarray,
) -> None:
    """Add the remaining terms to the upward messages in `sums`, and store each minimum's lane.

    The lane is 255 if a non-adjacent lane is within `uniqueness_margin` of the minimum.
    """
    lanes = simd.iota(np.uint8, LANES)
    for offset in range(0, len(costs), LANES):
        total = simd.add_saturated(_load_vector(sums, offset), _load_vector(downward, offset))
        total = simd.add_saturated(
            simd.add_saturated(total, _load_vector(costs, offset)), _load_vector(costs, offset)
        )
        simd.store(sums, offset, total)
        excess = total - simd.reduce_min(total)
        best = simd.find_first_set(excess == 0)
        is_unique = (
            simd.find_first_set(
                (excess < uniqueness_margin) & (compute_wrapped_distance(lanes, best) > 1)
            )
            == LANES
        )
        best_lanes[offset // LANES] = best if is_unique else 255


@inline
def _write_consistent_matches(
    sums: np.ndarray,
    best_lanes: np.ndarray,
    bases: np.ndarray,
    low: int,
    lane_count: int,
    right_min_costs: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the sub-pixel disparity of each match that passes the left-right consistency check."""
    width = len(out)
    for offset in range(0, width + 2 * LANES, LANES):
        simd.store(right_min_costs, offset, simd.splat(255, np.uint8, LANES))
    # Visit pixels a full vector apart: a load that overlaps the last store would stall.
    for phase in range(LANES + 3):
        for x in range(phase, width, LANES + 3):
            offset = LANES + min(max(x + _load_scalar(bases, x >> 2), -LANES), width)
            simd.store(
                right_min_costs,
                offset,
                simd.minimum(_load_vector(right_min_costs, offset), _load_vector(sums, x * LANES)),
            )
    for x in range(width):
        best = _load_scalar(best_lanes, x)
        disparity, offset = _load_scalar(bases, x >> 2) + best, x * LANES + best
        out[x] = -1
        if (
            best < lane_count
            and 0 <= x + disparity < width
            and _load_scalar(sums, offset) == _load_scalar(right_min_costs, LANES + x + disparity)
        ):
            fraction = _interpolate_subpixel(sums, offset) if 0 < best < lane_count - 1 else 0
            out[x] = (disparity - low) * SUBPIXEL_STEPS + fraction


@inline
def _interpolate_subpixel(sums: np.ndarray, offset: int) -> int:
    """Return the fixed-point correction of the minimum at `offset`, by equiangular line fitting."""
    min_cost = np.float32(_load_scalar(sums, offset))
    before = np.float32(_load_scalar(sums, offset - 1)) - min_cost
    after = np.float32(_load_scalar(sums, offset + 1)) - min_cost
    return int(
        np.rint(
            np.float32(SUBPIXEL_STEPS / 2) * (before - after) / max(before, after, np.float32(1))
        )
    )
