"""Matching and filtering of one pyramid level: the kernels' buffers, order and threads."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stereogaze.compute.memory import allocate_aligned
from stereogaze.compute.threads import map_row_ranges
from stereogaze.disparity.matchers.fixed_point import SUBPIXEL_STEPS
from stereogaze.disparity.matchers.holes import fill_empty_rows, fill_rows
from stereogaze.disparity.matchers.sgm.aggregation import aggregate_paths, transpose_tiles
from stereogaze.disparity.matchers.sgm.costs import (
    DESCRIPTOR_PLANES,
    CostSettings,
    compute_costs,
    compute_descriptors,
)
from stereogaze.disparity.matchers.sgm.filters import apply_guided_median, remove_speckles
from stereogaze.disparity.matchers.sgm.planes import LANES, PAD, Planes
from stereogaze.disparity.matchers.sgm.selection import select_matches
from stereogaze.disparity.matchers.sgm.tiles import SLOT_BYTES, TILE_SIZE, Tiles, count_tiles

_BAND_BYTES = 12_000_000  # of one volume
_BAND_TILE_ROWS = 8  # a band of at most this height is not split, whatever its size


class LevelSettings(NamedTuple):
    """The parameters of the kernels at one pyramid level."""

    gradient_shift: int
    costs: CostSettings
    step_penalty: int
    margins: tuple[int, int]  # of uniqueness and of left-right consistency
    removes_speckles: bool
    sample_offsets: np.ndarray
    contrast_shift: int


class Level(NamedTuple):
    """The inputs of one pyramid level. Its maps are padded, and hold fixed-point `d - low`."""

    left: Planes
    right: Planes
    low: int
    high: int
    tiles: Tiles
    prior: np.ndarray
    settings: LevelSettings


def find_matches(level: Level, out: np.ndarray) -> None:
    """Write each pixel's best candidate to the map `out`, or -1 if it fails validation.

    A large view is matched in independent bands of rows, which reuse one pair of volumes.
    """
    height, stride = out.shape
    row_count, tiles = count_tiles(height), level.tiles
    row_slots = tiles.first_slots[:: count_tiles(stride - 2 * PAD)]
    band_count = math.ceil(
        min(row_slots[-1] * SLOT_BYTES / _BAND_BYTES, row_count / _BAND_TILE_ROWS)
    )
    bounds = [index * row_count // band_count for index in range(band_count + 1)]
    costs, sums = allocate_aligned(2, np.diff(row_slots[bounds]).max() * SLOT_BYTES, dtype=np.uint8)
    out[:, :PAD] = out[:, -PAD:] = -1
    for start, stop in pairwise(bounds):
        band_tiles = tiles._replace(first_slots=tiles.first_slots - row_slots[start])
        _match_band(level._replace(tiles=band_tiles), range(start, stop), costs, sums, out)


def _match_band(
    level: Level, rows: range, costs: np.ndarray, sums: np.ndarray, out: np.ndarray
) -> None:
    """Match the `rows` of tiles, of which the first starts at slot 0."""
    left, right, low, high, tiles, prior, settings = level
    stride = out.shape[1]
    column_count = count_tiles(stride - 2 * PAD)
    tile_indices = np.arange(len(tiles.candidates)).reshape(-1, column_count)
    row_offsets = tiles.first_slots[::column_count] * SLOT_BYTES
    belief_shape = 2, high - low + 3, LANES
    shift, penalty = settings.gradient_shift, settings.step_penalty
    cost_settings = tuple(settings.costs)

    def aggregate_rows(start: int, stop: int) -> None:
        descriptors = [*allocate_aligned(2, TILE_SIZE, DESCRIPTOR_PLANES, stride, dtype=np.uint8)]
        row_costs = allocate_aligned(np.diff(row_offsets).max(), dtype=np.uint8)
        beliefs = allocate_aligned(*belief_shape, dtype=np.uint8)
        for row in rows[start:stop]:
            for view, buffer in zip((left, right), descriptors, strict=True):
                compute_descriptors(view.colour, view.grey, row * TILE_SIZE, shift, buffer)
            compute_costs(left.colour, *descriptors, prior, *tiles, low, row, cost_settings, costs)
            first_slots = tiles.first_slots[row * column_count : (row + 1) * column_count + 1]
            transpose_tiles(costs[row_offsets[row] :], first_slots, row_costs)
            row_sums = sums[row_offsets[row] :]
            aggregate_paths(row_costs, *tiles, tile_indices[row], True, penalty, beliefs, row_sums)
            transpose_tiles(row_sums, first_slots, row_sums)

    def aggregate_columns(start: int, stop: int) -> None:
        beliefs = allocate_aligned(*belief_shape, dtype=np.uint8)
        for indices in tile_indices[rows.start : rows.stop, start:stop].T.copy():
            aggregate_paths(costs, *tiles, indices, False, penalty, beliefs, sums)

    def select_rows(start: int, stop: int) -> None:
        limits = np.empty((TILE_SIZE, stride), np.uint8)
        bounds = rows.start + start, rows.start + stop
        select_matches(sums, *tiles, low, *settings.margins, limits, out, *bounds)

    map_row_ranges(aggregate_rows, len(rows))
    map_row_ranges(aggregate_columns, column_count)
    map_row_ranges(select_rows, len(rows))


def filter_matches(level: Level, matches: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Write a dense, smoothed map to `out`, and return the unpadded mask of filled holes."""
    settings, offsets = level.settings, level.settings.sample_offsets
    filled = np.empty_like(matches)
    holes = np.empty(matches[:, PAD:-PAD].shape, bool)

    def fill_matches(start: int, stop: int) -> None:
        filled[start:stop] = matches[start:stop]
        if settings.removes_speckles:
            remove_speckles(matches, filled, start, stop)
        np.less(filled[start:stop, PAD:-PAD], 0, out=holes[start:stop])
        fill_rows(filled, start, stop)

    def filter_rows(start: int, stop: int) -> None:
        indices = np.empty(len(offsets), np.int64)
        weights = allocate_aligned(len(offsets), LANES, dtype=np.int16)
        colour, shift = level.left.colour, settings.contrast_shift
        apply_guided_median(colour, filled, offsets, shift, indices, weights, out, start, stop)

    map_row_ranges(fill_matches, len(matches))
    fill_empty_rows(filled, (min(max(0, level.low), level.high) - level.low) * SUBPIXEL_STEPS)
    map_row_ranges(filter_rows, len(matches))
    out[:, :PAD] = out[:, -PAD:] = -1
    return holes
