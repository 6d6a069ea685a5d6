"""A confidence test for disparity maps from any matcher."""

import cv2
import numpy as np

from stereogaze.compute.jit import inline, kernel

_WINDOW_SIZE = (13, 13)
_NOISE_FLOOR = 32.0  # the squared Sobel gradient below which a window counts as flat
_MIN_SIMILARITY = 0.5
_MIN_REGION_FRACTION = 0.002  # of the image area
_INVALID = np.iinfo(np.int16).min


def compute_confidence_mask(
    left: np.ndarray, right: np.ndarray, disparity: np.ndarray
) -> np.ndarray:
    """Return the mask of matches that pass bounds, gradient, uniqueness and speckle tests.

    The tests need no second run of the matcher, so they also apply to supplied maps.
    """
    warped = np.empty(disparity.shape, np.float32)
    _warp_view(right, disparity, warped)
    left_gradient, right_gradient = (cv2.Sobel(view, cv2.CV_32F, 1, 0) for view in (left, warped))
    similarity = 2 * cv2.blur(left_gradient * right_gradient, _WINDOW_SIZE)
    similarity /= (
        cv2.blur(left_gradient * left_gradient + right_gradient * right_gradient, _WINDOW_SIZE)
        + _NOISE_FLOOR
    )

    quarter_pixels = np.empty(disparity.shape, np.int16)
    best_matches = np.empty((2, disparity.shape[1]), np.float32)
    _select_unique_matches(disparity, similarity, best_matches, quarter_pixels)
    # A region of spurious similarity is as large as the window, whatever the image size.
    min_region_size = max(
        int(_MIN_REGION_FRACTION * disparity.size), _WINDOW_SIZE[0] * _WINDOW_SIZE[1]
    )
    cv2.filterSpeckles(quarter_pixels, _INVALID, min_region_size, 4)
    return quarter_pixels != _INVALID


@kernel
def _warp_view(right: np.ndarray, disparity: np.ndarray, warped: np.ndarray) -> None:
    """Write to `warped` the linear interpolation of `right` at `x + disparity`, clamped."""
    height, width = disparity.shape
    for y in range(height):
        for x in range(width):
            x_right = _clamp_match_column(x, disparity[y, x], width)
            x_floor = np.uint32(x_right)
            floor_value = np.float32(right[y, x_floor])
            ceil_value = np.float32(right[y, np.uint32(x_floor + (x_floor < width - 1))])
            fraction = x_right - np.float32(x_floor)
            warped[y, x] = floor_value + fraction * (ceil_value - floor_value)


@kernel
def _select_unique_matches(
    disparity: np.ndarray,
    similarity: np.ndarray,
    best_matches: np.ndarray,
    quarter_pixels: np.ndarray,
) -> None:
    """Write `4 * disparity` where a match is in bounds, similar and unique, and else `_INVALID`.

    A match is unique within 1 px of the most similar one that maps to the same right-view pixel.
    `best_matches` is a buffer for one row of those similarities and one of their disparities.
    """
    height, width = disparity.shape
    for y in range(height):
        for x in range(width):
            best_matches[0, x] = -np.inf
        for x in range(width):
            column = np.uint32(np.rint(_clamp_match_column(x, disparity[y, x], width)))
            if similarity[y, x] >= best_matches[0, column]:
                best_matches[0, column], best_matches[1, column] = similarity[y, x], disparity[y, x]
        for x in range(width):
            value = disparity[y, x]
            x_right = _clamp_match_column(x, value, width)
            is_valid = (
                (x_right == np.float32(x) + value)
                & (similarity[y, x] > _MIN_SIMILARITY)
                & (abs(best_matches[1, np.uint32(np.rint(x_right))] - value) <= 1)
            )
            quarter_pixels[y, x] = np.rint(np.float32(4) * value) if is_valid else _INVALID


@inline
def _clamp_match_column(x: int, disparity: np.float32, width: int) -> np.float32:
    """Return `x + disparity` in float32, clamped to the columns of the right view."""
    return min(max(np.float32(x) + disparity, np.float32(0)), np.float32(width - 1))
