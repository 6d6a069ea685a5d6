"""Tiles of 32 x 32 pixels, each with its own list of candidate disparities.

A volume is a flat uint8 array in which each tile is a block of shape (32 rows, slots, 32 columns).
The first `PENALTY_SLOTS` slots hold jump penalties, and each other slot one candidate. A vector is
thus one candidate of 32 adjacent pixels, and a minimum over candidates needs no reduction.
"""

from typing import Any, NamedTuple

import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import inline, kernel
from stereogaze.disparity.matchers.sgm.planes import LANES, PAD

TILE_SIZE = LANES
SLOT_BYTES = TILE_SIZE * TILE_SIZE
PENALTY_SLOTS = 2
"""Slot 0 is the jump penalty between a pixel and the one above, and slot 1 the one to its left."""

MAX_FULL_SEARCH_COUNT = 250
"""A candidate's index must fit a byte."""

MAX_PROPOSED_COUNT = 96
_COARSE_MARGIN_PX = 2


class Tiles(NamedTuple):
    """The candidates of all tiles, in row-major order."""

    first_slots: np.ndarray  # int64 (tiles + 1): each tile's first slot, then the slot count
    candidates: np.ndarray  # int16 (tiles, capacity): `d - low`, ascending


def count_tiles(size: int) -> int:
    """Return the number of tiles that cover `size` pixels."""
    return -(-size // TILE_SIZE)


def list_all_candidates(shape: tuple[int, int], disparity_count: int) -> Tiles:
    """Give every tile of a view of `shape` all disparities."""
    tile_count = count_tiles(shape[0]) * count_tiles(shape[1])
    return Tiles(
        np.arange(tile_count + 1) * (PENALTY_SLOTS + disparity_count),
        np.tile(np.arange(disparity_count, dtype=np.int16), (tile_count, 1)),
    )


def propose_candidates(
    shape: tuple[int, int], search_range: tuple[int, int], coarse_maps: np.ndarray
) -> Tiles:
    """Give each tile the disparities within 1 px of those that half-size maps have in or near it.

    `coarse_maps` is a stack of padded fixed-point maps of `d - low // 2`, one without holes.
    """
    low, high = search_range
    tile_count = count_tiles(shape[0]) * count_tiles(shape[1])
    tiles = Tiles(
        np.zeros(tile_count + 1, np.int64), np.empty((tile_count, MAX_PROPOSED_COUNT), np.int16)
    )
    marks = np.empty(high - low + 3 + LANES, np.uint8)
    _collect_candidates(coarse_maps, count_tiles(shape[1]), low, high, marks, *tiles)
    return tiles


@inline
def convert_coarse_value(value: Any, low: int) -> Any:
    """Convert a half-size map's fixed-point `d - low // 2` to this level's integer `d - low`."""
    return (value + 4 >> 3) - (low & 1)


@kernel(_nrt=False)
def _collect_candidates(
    coarse_maps: np.ndarray,
    column_count: int,
    low: int,
    high: int,
    marks: np.ndarray,
    first_slots: np.ndarray,
    candidates: np.ndarray,
) -> None:
    """Fill the lists. A tile with too many candidates is sampled again, more sparsely."""
    map_count, height, _ = coarse_maps.shape
    side = TILE_SIZE // 2 + 2 * _COARSE_MARGIN_PX
    for tile in range(len(candidates)):
        top = tile // column_count * (TILE_SIZE // 2) - _COARSE_MARGIN_PX
        left = tile % column_count * (TILE_SIZE // 2) - _COARSE_MARGIN_PX + PAD
        step, count = 0, MAX_PROPOSED_COUNT + 1
        while count > MAX_PROPOSED_COUNT:
            step, count = step + 1, 0
            for index in range(0, high - low + 4, LANES):
                simd.store(marks, index, simd.splat(0, np.uint8, LANES))
            for layer in range(map_count):
                for y in range(max(top, 0), min(top + side, height), step):
                    for x in range(left, left + side, step):
                        value = coarse_maps[layer, np.uint64(y), np.uint64(x)]
                        # A candidate's mark is at its value plus 2. Holes mark the index 0.
                        index = (convert_coarse_value(value, low) + 2) * (value >= 0)
                        marks[np.uint64(index)] = 1
            for candidate in range(high - low + 1):
                if marks[candidate + 1] | marks[candidate + 2] | marks[candidate + 3]:
                    candidates[tile, min(count, MAX_PROPOSED_COUNT - 1)] = candidate
                    count += 1
        first_slots[tile + 1] = first_slots[tile] + PENALTY_SLOTS + count
