"""Winner-takes-all selection, with uniqueness and left-right consistency checks."""

import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import kernel
from stereogaze.disparity.matchers.fixed_point import SUBPIXEL_STEPS
from stereogaze.disparity.matchers.sgm.planes import LANES, PAD
from stereogaze.disparity.matchers.sgm.tiles import PENALTY_SLOTS, SLOT_BYTES, TILE_SIZE


@kernel(_nrt=False)
def select_matches(
    sums: np.ndarray,
    first_slots: np.ndarray,
    candidates: np.ndarray,
    low: int,
    uniqueness_margin: int,
    consistency_margin: int,
    limits: np.ndarray,
    out: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Write rows `start` to `stop` of tiles to the padded `out`: fixed-point `d - low`, or -1.

    A valid match costs at least `uniqueness_margin` less than every non-adjacent candidate, and at
    most `consistency_margin` more than the best match of its pixel in the right view.

    `limits` is a buffer of shape (`TILE_SIZE`, stride) for the cost that a match with each pixel
    of the right view must stay below.
    """
    height, stride = out.shape
    width = stride - 2 * PAD
    column_count = (width + TILE_SIZE - 1) // TILE_SIZE
    max_cost = simd.splat(255, np.uint8, LANES)
    for tile_row in range(start, stop):
        row_count = min(TILE_SIZE, height - tile_row * TILE_SIZE)
        for row in range(row_count):
            simd.store(limits, row * stride + PAD - LANES, ~max_cost)
            for x in range(0, width, LANES):
                simd.store(limits, row * stride + PAD + x, max_cost)
            simd.store(limits, row * stride + PAD + width, ~max_cost)
        for column in range(column_count):
            tile, x = tile_row * column_count + column, column * TILE_SIZE
            slot_count = first_slots[tile + 1] - first_slots[tile]
            is_in_view = simd.iota(np.uint8, LANES) < min(width - x, LANES)
            margin = simd.select(is_in_view, consistency_margin + 1, max_cost)
            for slot in range(PENALTY_SLOTS, slot_count):
                x_right = x + low + candidates[tile, slot - PENALTY_SLOTS]
                limit_index = PAD + min(max(x_right, -LANES), width)
                index = first_slots[tile] * SLOT_BYTES + slot * LANES
                for row in range(row_count):
                    limit = simd.load(sums, index + row * slot_count * LANES, LANES)
                    limit = simd.minimum(
                        simd.add_saturated(limit, margin),
                        simd.load(limits, limit_index + row * stride, LANES),
                    )
                    simd.store_volatile(limits, limit_index + row * stride, limit)

        for column in range(column_count):
            tile, x = tile_row * column_count + column, column * TILE_SIZE
            count = first_slots[tile + 1] - first_slots[tile] - PENALTY_SLOTS
            index = first_slots[tile] * SLOT_BYTES
            for row in range(row_count):
                index += PENALTY_SLOTS * LANES
                best = winner = max_cost
                counter = ~max_cost
                for k in range(count):
                    total = simd.load(sums, index + k * LANES, LANES)
                    winner = simd.select(total >= best, winner, counter)
                    best = simd.minimum(best, total)
                    counter += 1
                before = after = second = max_cost
                limit = low_byte = high_byte = ~max_cost
                distance = winner + 1  # 2, 1 and 0 at the candidates around the winner
                for k in range(count):
                    candidate = candidates[np.uint64(tile), np.uint64(k)]
                    x_right = min(max(x + low + candidate, -LANES), width)
                    total = simd.load(sums, index, LANES)
                    before = simd.select(distance == 2, total, before)
                    after = simd.select(distance == 0, total, after)
                    second = simd.minimum(second, simd.select(distance <= 2, 255, total))
                    other = simd.load(limits, row * stride + PAD + x_right, LANES)
                    limit = simd.select(distance == 1, other, limit)
                    low_byte = simd.select(distance == 1, candidate, low_byte)
                    high_byte = simd.select(distance == 1, candidate >> 8, high_byte)
                    distance -= 1
                    index += LANES

                # Equiangular line fitting, unless the winner is the first or last candidate.
                rise_before = simd.convert(before - best, np.float32)
                rise_after = simd.convert(after - best, np.float32)
                slope = simd.maximum(simd.maximum(rise_before, rise_after), 1)
                fraction = simd.floor(
                    (rise_before - rise_after) * (SUBPIXEL_STEPS / 2) / slope + 0.5
                )
                value = simd.reinterpret(simd.interleave(low_byte, high_byte), np.int16)
                value = value * SUBPIXEL_STEPS + simd.select(
                    winner - 1 < max(count - 2, 0), simd.convert(fraction, np.int16), 0
                )
                is_valid = (second - best >= uniqueness_margin) & (best < limit)
                is_valid &= simd.iota(np.uint8, LANES) < min(width - x, LANES)
                out_index = (tile_row * TILE_SIZE + row) * stride + PAD + x
                simd.store(out, out_index, simd.select(is_valid, value, -1))
