"""Matching costs and jump penalties for one row of tiles."""

from typing import Any, NamedTuple

import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import inline, kernel
from stereogaze.disparity.matchers.sgm.planes import LANES, PAD
from stereogaze.disparity.matchers.sgm.tiles import (
    PENALTY_SLOTS,
    SLOT_BYTES,
    TILE_SIZE,
    convert_coarse_value,
)

DESCRIPTOR_PLANES = 6
"""Two bytes of census, the horizontal and vertical gradient, and red and blue minus green."""

EDGE_CONTRASTS = (1, 4, 12)
"""The jump penalty is halved for each of these that a colour difference exceeds."""


class CostSettings(NamedTuple):
    """The truncation of each cost term, and the other parameters of `compute_costs`."""

    max_gradient_x: int
    max_gradient_y: int
    max_colour: int
    max_prior: int
    min_out_of_view_cost: int
    jump_penalty: int


@kernel(_nrt=False)
def compute_descriptors(
    colour: np.ndarray, grey: np.ndarray, top: int, gradient_shift: int, out: np.ndarray
) -> None:
    """Fill `out`, of shape (`TILE_SIZE`, `DESCRIPTOR_PLANES`, stride), for the rows from `top`.

    Differences wrap modulo 256. Gradients lose `gradient_shift` of their fractional bits, and are
    compressed with slopes of 1, 1/2 and 1/8, since a strong gradient differs more between views.
    """
    height, stride = grey.shape
    low_knee, high_knee = 6 << gradient_shift, 40 << gradient_shift
    for row in range(TILE_SIZE):
        y = min(top + row, height - 1)
        for x in range(PAD, stride - PAD, LANES):
            index, out_index = y * stride + x, row * DESCRIPTOR_PLANES * stride + x
            centre = bits = simd.load(grey, index, LANES)
            for dy in range(-2, 3):
                row_index = min(max(y + dy, 0), height - 1) * stride + x
                for dx in range(-2, 3):
                    # The window is 5 x 3 pixels and the two pixels two rows from its centre.
                    if (dx != 0 or dy != 0) and (dx == 0 or dy * dy < 4):
                        # The comparison's direction alternates, so that ties are unbiased.
                        value = simd.load(grey, row_index + dx, LANES)
                        a, b = (value, centre) if dx + dy & 1 else (centre, value)
                        bits += bits + simd.convert(a > b, np.int16)
            simd.store(out, out_index, simd.convert(bits, np.uint8))
            simd.store(out, out_index + stride, simd.convert(bits >> 8, np.uint8))
            for axis in range(2):
                before = index - (min(y, 1) * stride if axis else 1)
                after = index + (min(height - 1 - y, 1) * stride if axis else 1)
                gradient = simd.load(grey, after, LANES) - simd.load(grey, before, LANES)
                gradient += 4 * simd.minimum(
                    simd.maximum(gradient, -low_knee), low_knee
                ) + 3 * simd.minimum(simd.maximum(gradient, -high_knee), high_knee)
                gradient = gradient + (4 << gradient_shift) >> gradient_shift + 3
                simd.store(out, out_index + (2 + axis) * stride, simd.convert(gradient, np.uint8))
                chroma = simd.load(colour, index + 2 * axis * height * stride, LANES)
                chroma -= simd.load(colour, index + height * stride, LANES)
                simd.store(out, out_index + (4 + axis) * stride, chroma)


@inline
def compute_wrapped_distance(a: Any, b: Any) -> Any:
    """Return the absolute difference of bytes, taken as signed and modulo 256."""
    return simd.reinterpret(abs(simd.reinterpret(a - b, np.int8)), np.uint8)


@inline
def compute_contrast(colour: np.ndarray, index: int, other_index: int) -> Any:
    """Return the largest absolute channel difference between two vectors of pixels."""
    plane_size = colour.shape[1] * colour.shape[2]
    contrast = simd.splat(0, np.uint8, LANES)
    for channel in range(3):
        a = simd.load(colour, index + channel * plane_size, LANES)
        b = simd.load(colour, other_index + channel * plane_size, LANES)
        contrast = simd.maximum(contrast, simd.maximum(a, b) - simd.minimum(a, b))
    return contrast


@kernel(_nrt=False)
def compute_costs(
    colour: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    prior: np.ndarray,
    first_slots: np.ndarray,
    candidates: np.ndarray,
    low: int,
    tile_row: int,
    settings: tuple[int, ...],
    out: np.ndarray,
) -> None:
    """Write one row of tiles to the volume `out`. Pixels outside the left view cost nothing.

    `left` and `right` are that row's descriptors, `colour` is the left view's, and `prior` is the
    padded half-size map, whose last row is repeated as needed.
    """
    _, height, stride = colour.shape
    width = stride - 2 * PAD
    max_gradient_x, max_gradient_y, max_colour, max_prior = settings[:4]
    min_out_of_view_cost, jump_penalty = settings[4:]
    lanes = simd.iota(np.int8, LANES)
    column_count = (width + TILE_SIZE - 1) // TILE_SIZE
    for column in range(column_count):
        tile, x = tile_row * column_count + column, column * TILE_SIZE
        out_index = first_slots[tile] * SLOT_BYTES
        for row in range(TILE_SIZE):
            y = min(tile_row * TILE_SIZE + row, height - 1)
            index = y * stride + PAD + x
            for slot in range(PENALTY_SLOTS):
                contrast = compute_contrast(colour, index, index - (slot or min(y, 1) * stride))
                penalty = simd.splat(jump_penalty, np.uint8, LANES)
                for edge in range(3):
                    penalty = simd.select(
                        contrast <= EDGE_CONTRASTS[edge], penalty, jump_penalty >> edge + 1
                    )
                simd.store(out, out_index, penalty)
                out_index += LANES

            row_index = row * DESCRIPTOR_PLANES * stride + PAD
            index = row_index + x
            census_low = simd.load(left, index, LANES)
            census_high = simd.load(left, index + stride, LANES)
            gradient_x = simd.load(left, index + 2 * stride, LANES)
            gradient_y = simd.load(left, index + 3 * stride, LANES)
            red = simd.load(left, index + 4 * stride, LANES)
            blue = simd.load(left, index + 5 * stride, LANES)
            # Matches cost more in strong texture, where leaving the view must not be cheaper.
            texture = simd.reinterpret(abs(simd.reinterpret(gradient_x, np.int8)), np.uint8)
            out_of_view_cost = simd.minimum(texture >> 1, 7) + min_out_of_view_cost
            # On a constant colour it must not cost more, or the view's borders would decide.
            is_constant = (census_low | census_high | gradient_x | gradient_y) == 0
            out_of_view_cost = simd.select(is_constant, 0, out_of_view_cost)
            index = min(y >> 1, len(prior) - 1) * prior.shape[1] + PAD + (x >> 1)
            coarse = simd.convert(convert_coarse_value(simd.load(prior, index, 16), low), np.uint8)
            expected = simd.interleave(coarse, coarse)
            pixel_count = min(width - x, LANES) * (tile_row * TILE_SIZE + row < height)
            mask = simd.convert(lanes < pixel_count, np.uint8) * 255

            for k in range(first_slots[tile + 1] - first_slots[tile] - PENALTY_SLOTS):
                candidate = candidates[np.uint64(tile), np.uint64(k)]
                x_right = min(max(x + low + candidate, -LANES), width)
                index = row_index + x_right
                other = simd.load(right, index + 3 * stride, LANES)
                cost = simd.minimum(compute_wrapped_distance(gradient_y, other), max_gradient_y)
                cost += cost
                if max_colour:
                    other = simd.load(right, index + 4 * stride, LANES)
                    distance = compute_wrapped_distance(red, other)
                    other = simd.load(right, index + 5 * stride, LANES)
                    distance = simd.add_saturated(distance, compute_wrapped_distance(blue, other))
                    cost += simd.minimum(distance, max_colour)
                other = simd.splat(candidate, np.uint8, LANES)
                cost += simd.minimum(compute_wrapped_distance(expected, other), max_prior)
                other = simd.load(right, index + 2 * stride, LANES)
                distance = simd.minimum(compute_wrapped_distance(gradient_x, other), max_gradient_x)
                cost = (cost >> 2) + (distance << 2)
                cost += simd.popcount(census_low ^ simd.load(right, index, LANES))
                cost += simd.popcount(census_high ^ simd.load(right, index + stride, LANES))
                if x_right < 1 or x_right + LANES >= width:
                    is_in_view = lanes >= max(1 - x_right, 0)
                    is_in_view &= lanes < min(width - 1 - x_right, LANES)
                    cost = simd.select(is_in_view, cost, out_of_view_cost)
                simd.store(out, out_index, cost & mask)
                out_index += LANES
