"""Estimation of vertical misalignment and exposure differences, and removal of sensor noise."""

import math

import cv2
import numpy as np

from stereogaze.core.image_arrays import compute_luminance
from stereogaze.disparity.alignment import Alignment, DownscaledPair, halve_pair
from stereogaze.disparity.matchers.sgm.planes import ViewCorrection

_MAX_WORKING_PIXELS = 200_000
_MIN_HALVED_PIXELS = 60_000
_MAX_DY = 7
_CORNER_COUNT = 128
_NEGLIGIBLE_PX = 0.1
_NEGLIGIBLE_NOISE = 1.0
_BLOCK_SIZE = 16


def estimate_correction(
    left: np.ndarray, right: np.ndarray, search_range: tuple[int, int]
) -> ViewCorrection:
    """Fit the vertical alignment and exposure of the RGB view `right` to `left`, at corners."""
    # Halving a small view and its vertical search range saves most of the time.
    pixel_count = left.shape[0] * left.shape[1]
    is_small = _MIN_HALVED_PIXELS < pixel_count <= _MAX_WORKING_PIXELS
    pair = halve_pair(left, right, pixel_count // 2 if is_small else _MAX_WORKING_PIXELS)
    low, high = (int(bound // pair.scale) for bound in search_range)
    max_dy = _MAX_DY // 2 + 1 if is_small else _MAX_DY
    alignment = pair.estimate_original_alignment(
        (low - 1, high + 2), max_dy, corner_count=_CORNER_COUNT
    )
    if alignment is None:
        return ViewCorrection()
    gains, offsets = fit_exposure(pair, alignment)
    correction = ViewCorrection(gains=tuple(gains), offsets=tuple(offsets))
    plane = alignment.plane
    if np.abs(plane.evaluate_at_corners(left.shape)).max() <= _NEGLIGIBLE_PX:
        return correction
    return correction._replace(plane=(plane.offset, plane.slope_x, plane.slope_y))


def fit_exposure(pair: DownscaledPair, alignment: Alignment) -> tuple[np.ndarray, np.ndarray]:
    """Return each channel's gain and offset from the right view to the left."""
    matches = alignment.scale_coordinates(1 / pair.scale)
    left_colours = _sample_colours(pair.left, matches.x_left, matches.y_left)
    right_colours = _sample_colours(pair.right, matches.x_right, matches.y_left + matches.dy)
    gains = np.sqrt((left_colours.var(axis=0) + 9) / (right_colours.var(axis=0) + 9))
    return gains, np.median(left_colours - gains * right_colours, axis=0)


def _sample_colours(view: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the mean colour of the 5 x 5 pixels around each point."""
    width = view.shape[1]
    offsets = np.add.outer(np.arange(-2, 3) * width, np.arange(-2, 3)).reshape(-1, 1)
    centres = (np.rint(y) * width + np.rint(x)).astype(int)
    return view.reshape(-1, 3).take(centres + offsets, axis=0).mean(axis=0)


def denoise_views(
    left: np.ndarray, right: np.ndarray, base_sigma: float = 0.3
) -> tuple[np.ndarray, np.ndarray]:
    """Blur both RGB views slightly if noise would dominate the census transform of flat areas."""
    noise = _estimate_noise(left)
    if noise < _NEGLIGIBLE_NOISE:
        return left, right
    sigma = min(base_sigma + 0.1 * noise, 1.0)
    return cv2.GaussianBlur(left, (5, 5), sigma), cv2.GaussianBlur(right, (5, 5), sigma)


def _estimate_noise(view: np.ndarray) -> float:
    """Estimate the noise's standard deviation from the flattest blocks (Immerkær 1996)."""
    row_count, column_count = (size // _BLOCK_SIZE for size in view.shape[:2])
    if not row_count * column_count:
        return 0.0
    strips = view[: row_count * _BLOCK_SIZE, : column_count * _BLOCK_SIZE].reshape(
        row_count, _BLOCK_SIZE, -1, 3
    )
    grey = compute_luminance(np.concatenate(strips[:: math.ceil(row_count * column_count / 600)]))
    residual = np.abs(cv2.Sobel(grey, cv2.CV_16S, 2, 2)).astype(np.float32)
    size = column_count, len(grey) // _BLOCK_SIZE
    block_means = cv2.resize(residual, size, interpolation=cv2.INTER_AREA)
    return float(np.percentile(block_means, 3)) * math.sqrt(math.pi / 2) / 6
