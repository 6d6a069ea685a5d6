"""Semi-global aggregation of costs along a row or a column of tiles.

As in Facciolo et al. (2015), a pixel averages the messages of several preceding neighbours, which
avoids streaks. Here they are the three nearest pixels of the previous row, clamped to 16 columns,
so the pixels of a row are independent. Horizontal paths run through transposed tiles.
"""

import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import kernel
from stereogaze.disparity.matchers.sgm.planes import LANES
from stereogaze.disparity.matchers.sgm.tiles import PENALTY_SLOTS, SLOT_BYTES, TILE_SIZE


@kernel(_nrt=False)
def transpose_tiles(source: np.ndarray, first_slots: np.ndarray, out: np.ndarray) -> None:
    """Exchange the rows and columns of consecutive tiles. Both volumes start at the first tile."""
    for tile in range(len(first_slots) - 1):
        index = (first_slots[tile] - first_slots[0]) * SLOT_BYTES
        stride = (first_slots[tile + 1] - first_slots[tile]) * LANES
        for slot_index in range(index, index + stride, LANES):
            simd.transpose_bytes(source, slot_index, out, slot_index, stride)


@kernel(_nrt=False)
def aggregate_paths(
    costs: np.ndarray,
    first_slots: np.ndarray,
    candidates: np.ndarray,
    tile_indices: np.ndarray,
    is_transposed: bool,
    step_penalty: int,
    beliefs: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add to the volume `sums` half the path costs down and up through the tiles `tile_indices`.

    If `is_transposed`, both volumes start at the first of these tiles, and `sums` is overwritten.
    `beliefs` is a buffer of shape (2, disparities + 2, `LANES`) for the path costs of two rows.
    It is indexed by disparity, so that paths continue between tiles with different candidates.
    """
    zero = simd.splat(0, np.uint8, LANES)
    buffer_size = beliefs.shape[1] * LANES
    origin = first_slots[tile_indices[0]] * is_transposed
    for is_reverse in range(2):
        sum_mask = zero + 255 * (is_reverse or not is_transposed)
        # A penalty of 0 limits the first row's messages to 0, whatever `beliefs` holds.
        min_belief = previous_penalty = zero
        source = buffer_size
        for position in range(len(tile_indices)):
            tile = tile_indices[-1 - position if is_reverse else position]
            slot_count = first_slots[tile + 1] - first_slots[tile]
            for step in range(TILE_SIZE):
                destination = buffer_size - source
                if step < 2:  # remove the previous tile's candidates
                    for index in range(destination, destination + buffer_size, LANES):
                        simd.store(beliefs, index, ~zero)
                row = TILE_SIZE - 1 - step if is_reverse else step
                index = (first_slots[tile] - origin) * SLOT_BYTES + row * slot_count * LANES
                row_penalty = simd.load(costs, index + is_transposed * LANES, LANES)
                uses_previous = is_reverse or position + step == 0
                jump_penalty = previous_penalty if uses_previous else row_penalty
                previous_penalty, previous_min, min_belief = row_penalty, min_belief, ~zero
                index += PENALTY_SLOTS * LANES
                for k in range(slot_count - PENALTY_SLOTS):
                    offset = candidates[np.uint64(tile), np.uint64(k)] * LANES
                    message = simd.minimum(
                        simd.load(beliefs, source + offset, LANES),
                        simd.load(beliefs, source + offset + 2 * LANES, LANES),
                    )
                    message = simd.minimum(
                        simd.add_saturated(message, step_penalty),
                        simd.load(beliefs, source + offset + LANES, LANES),
                    )
                    message = simd.minimum(message - previous_min, jump_penalty)
                    diagonal = simd.average(
                        simd.shift_lanes_up(message), simd.shift_lanes_down(message)
                    )
                    belief = simd.add_saturated(
                        simd.average(message, diagonal), simd.load(costs, index, LANES)
                    )
                    simd.store(beliefs, destination + offset + LANES, belief)
                    min_belief = simd.minimum(min_belief, belief)
                    total = simd.load(sums, index, LANES) & sum_mask
                    simd.store(sums, index, simd.add_saturated(total, belief >> 1))
                    index += LANES
                source = destination
