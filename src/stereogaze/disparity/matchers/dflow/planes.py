"""Planes: cache-aligned float32 images, padded to a multiple of the vector width."""

from collections.abc import Callable

import numpy as np

from stereogaze.compute.memory import allocate_aligned, round_up
from stereogaze.compute.threads import map_row_ranges

LANES = 16
LAST_LANE = LANES - 1
_MIN_STRIP_PIXELS = 30_000  # below this, threading overhead exceeds the gain


def convert_to_plane(image: np.ndarray) -> np.ndarray:
    """Copy `image` to a plane, replicating its last column into the padding."""
    height, width = image.shape
    plane = allocate_aligned(height, round_up(width, LANES))
    plane[:, :width] = image
    plane[:, width:] = image[:, -1:]
    return plane


def map_strips(
    function: Callable[[slice, slice], np.ndarray],
    shape: tuple[int, ...],
    halo: int,
    strip_height: int,
) -> np.ndarray:
    """Compute a plane in parallel strips, with the same result as a single call.

    `function(input_rows, output_rows)` treats `input_rows`, which start at an even index, as a
    complete image and returns `output_rows` of its result. An output row may depend on `halo`
    rows above and below.
    """
    height, width = shape
    strip_height = max(strip_height, _MIN_STRIP_PIXELS // width)
    if strip_height >= height:
        return function(slice(0, height), slice(0, height))
    plane = allocate_aligned(height, width)

    def fill_strip(start: int, stop: int) -> None:
        top = max(start - halo, 0) // 2 * 2
        plane[start:stop] = function(slice(top, stop + halo), slice(start - top, stop - top))

    map_row_ranges(fill_strip, height, range_length=strip_height)
    return plane
