"""Area averaging by a fractional factor, with the results of OpenCV's scalar `INTER_AREA`."""

import math

import cv2
import numpy as np

from stereogaze.compute.jit import kernel
from stereogaze.compute.threads import map_row_ranges

_MIN_OVERLAP_PX = 1e-3
_BAND_ROW_COUNT = 288


def downscale_view(view: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Downscale `view` to `size`, (width, height). OpenCV is fast for whole factors."""
    (height, width), (new_width, new_height) = view.shape[:2], size
    if (new_width, new_height) == (width, height):
        return view
    if view.dtype != np.uint8 or width % new_width == height % new_height == 0:
        return cv2.resize(view, size, interpolation=cv2.INTER_AREA)

    def average_columns(start: int, stop: int) -> np.ndarray:
        # Only a sum of whole rows vectorises, so the columns are transposed into rows.
        return cv2.transpose(_average_rows(cv2.transpose(view[start:stop]), new_width))

    bands = map_row_ranges(average_columns, height, range_length=_BAND_ROW_COUNT)
    return cv2.convertScaleAbs(_average_rows(np.concatenate(bands), new_height))


def _average_rows(image: np.ndarray, row_count: int) -> np.ndarray:
    """Return the float32 means of `row_count` equally high bands of `image`."""
    scale = 1 / (row_count / len(image))
    tops = np.arange(row_count)[:, None] * scale
    indices = tops.astype(np.int64) + np.arange(math.ceil(scale) + 1)
    overlaps = np.minimum(tops + scale, indices + 1) - np.maximum(tops, indices)
    is_used = (overlaps > _MIN_OVERLAP_PX) & (indices < len(image))
    weights = (is_used * overlaps / np.minimum(scale, len(image) - tops)).astype(np.float32)
    out = np.zeros((row_count, image[0].size), np.float32)
    _add_weighted_rows(image.reshape(len(image), -1), indices, weights, out)
    return out.reshape(row_count, *image.shape[1:])


@kernel(_nrt=False)
def _add_weighted_rows(
    rows: np.ndarray, indices: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    for y in range(len(out)):
        for k in range(indices.shape[1]):
            index, weight = indices[y, k], weights[y, k]
            if weight > 0:
                for x in range(out.shape[1]):
                    out[y, x] += weight * np.float32(rows[index, x])
