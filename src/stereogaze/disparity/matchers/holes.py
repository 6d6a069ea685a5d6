"""Hole filling for fixed-point disparity maps."""

import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import kernel
from stereogaze.compute.threads import map_row_ranges

_LANES = 32


def fill_holes(fixed_disparity: np.ndarray, default: int) -> None:
    """Replace the negative values of the contiguous int16 map `fixed_disparity`, in place.

    Most holes are occluded background, so a hole takes the larger of the two adjacent values in
    its row. An empty row copies the next valid row, or the last one. An empty map gets `default`.
    """
    map_row_ranges(fill_rows, len(fixed_disparity), fixed_disparity)
    fill_empty_rows(fixed_disparity, default)


def fill_empty_rows(fixed_disparity: np.ndarray, default: int) -> None:
    """Complete `fill_holes` after `fill_rows`."""
    is_empty_row = fixed_disparity[:, 0] < 0
    if is_empty_row.all():
        fixed_disparity[:] = default
    elif is_empty_row.any():
        valid_rows = np.flatnonzero(~is_empty_row)
        fixed_disparity[is_empty_row] = fixed_disparity[
            valid_rows.take(np.searchsorted(valid_rows, np.flatnonzero(is_empty_row)), mode="clip")
        ]


@kernel(_nrt=False)
def fill_rows(fixed_disparity: np.ndarray, start: int, stop: int) -> None:
    """Fill the holes of rows `start` to `stop` as in `fill_holes`, except in empty rows."""
    width = fixed_disparity.shape[1]
    for y in range(start, stop):
        x = 0
        while x < width:
            if x + _LANES <= width:
                x += simd.find_first_set(simd.load(fixed_disparity, y * width + x, _LANES) < 0)
            end = x
            while end < width and fixed_disparity[y, np.uint64(end)] < 0:
                end += 1
            before = fixed_disparity[y, x - 1] if x else -1
            value = max(before, fixed_disparity[y, end] if end < width else -1)
            # The test of the value keeps LLVM from vectorising a loop that is nearly always short.
            while x < end and fixed_disparity[y, np.uint64(x)] < 0:
                fixed_disparity[y, np.uint64(x)] = value
                x += 1
            x += 1
