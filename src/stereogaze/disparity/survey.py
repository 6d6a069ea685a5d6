"""Sparse estimation of a pair's disparity distribution, without a search range."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from stereogaze.core.image_arrays import check_view_shapes, compute_luminance, reduce_bit_depth
from stereogaze.disparity.alignment import DownscaledPair, downscale_pair, estimate_alignment
from stereogaze.disparity.matchers.fixed_point import SUBPIXEL_STEPS
from stereogaze.disparity.patches import find_patches

MAX_DISPARITY_FRACTION = 0.42
"""The largest disparity searched, of either sign, as a fraction of the width."""

SURVEY_PIXEL_COUNT = 45_000
_PATCH_RADIUS = 3
_GRID_SPACING = 3
_MIN_MATCHED_FRACTION = 0.03
_MIN_CORRELATION, _MAX_COST_RATIO = 0.65, 0.8
_MIN_REGION_SIZE = 12


def disparity_quantiles(left: ArrayLike, right: ArrayLike) -> np.ndarray | None:
    """Compute quantiles of `d = x_right - x_left` over the confidently matched part of a pair.

    Parameters
    ----------
    left, right
        Greyscale (height, width) or RGB (height, width, 3) views of equal size.

    Returns
    -------
    numpy.ndarray or None
        The 0%, 0.5%, ..., 100% quantiles in pixels of the input views, of shape (201,). None if
        under 3% of the image can be matched, as in textureless or unrelated views.
    """
    return compute_sample_quantiles(sample_disparity(left, right))


def compute_sample_quantiles(samples: np.ndarray) -> np.ndarray | None:
    """Compute `disparity_quantiles` from the result of `sample_disparity`."""
    valid_samples = samples[np.isfinite(samples)]
    if len(valid_samples) < max(20, _MIN_MATCHED_FRACTION * samples.size):
        return None
    return np.quantile(valid_samples.astype(float), np.linspace(0, 1, 201))


def create_sample_grid(shape: tuple[int, ...]) -> np.ndarray:
    """Return the rows and columns that `sample_disparity` samples in a view of survey size."""
    return np.mgrid[
        _PATCH_RADIUS : shape[0] - _PATCH_RADIUS : _GRID_SPACING,
        _PATCH_RADIUS : shape[1] - _PATCH_RADIUS : _GRID_SPACING,
    ]


def sample_disparity(left: ArrayLike, right: ArrayLike) -> np.ndarray:
    """Return disparities in input pixels on a coarse grid over the left view; NaN if unmatched.

    A match must pass a correlation threshold, a ratio test, a left-right consistency check and a
    speckle filter.
    """
    left, right = map(compute_luminance, reduce_bit_depth(left, right))
    check_view_shapes(left, right)
    return sample_downscaled_pair(downscale_pair(left, right, SURVEY_PIXEL_COUNT))


def sample_downscaled_pair(pair: DownscaledPair) -> np.ndarray:
    """Run `sample_disparity` on greyscale views that already have the survey's size."""
    left, right = pair.left, pair.right
    height, width = left.shape
    if min(height, width) <= 2 * _PATCH_RADIUS:
        return np.full((1, 1), np.nan, np.float32)
    max_dx = min(math.ceil(MAX_DISPARITY_FRACTION * width), 500)
    dx_range = -max_dx, max_dx
    if alignment := estimate_alignment(left, right, dx_range, 5, corner_count=100):
        right = alignment.plane.rectify_view(right)

    grid = create_sample_grid(left.shape)
    y, x = grid.reshape(2, -1)
    forward = find_patches(left, right, x, y, dx_range, radius=_PATCH_RADIUS)
    indices = np.flatnonzero(forward.is_distinct(_MIN_CORRELATION, _MAX_COST_RATIO))
    dx = forward.dx[indices]
    backward = find_patches(
        right, left, np.rint(x[indices] + dx), y[indices], dx_range, radius=_PATCH_RADIUS
    )
    is_consistent = (np.abs(backward.dx + dx) <= 1) & backward.is_distinct(
        _MIN_CORRELATION, _MAX_COST_RATIO
    )

    fixed_disparity = np.full(grid.shape[1:], -1, np.int16)
    fixed_disparity.flat[indices[is_consistent]] = np.rint(
        (dx[is_consistent] + max_dx + 1) * SUBPIXEL_STEPS
    )
    cv2.filterSpeckles(fixed_disparity, -1, _MIN_REGION_SIZE, 3 * SUBPIXEL_STEPS // 2)
    disparity = (fixed_disparity / SUBPIXEL_STEPS - max_dx - 1) * pair.scale
    return np.where(fixed_disparity < 0, np.nan, disparity).astype(np.float32)
