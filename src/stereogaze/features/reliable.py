"""Robust disparity statistics over the pixels that pass a confidence test."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from stereogaze.core.display import Display
from stereogaze.core.image_arrays import (
    check_view_shapes,
    compute_luminance,
    reduce_bit_depth,
    validate_map,
)
from stereogaze.core.resampling import resize_to_width
from stereogaze.disparity.confidence import compute_confidence_mask
from stereogaze.features.disparity_statistics import add_group_prefix

_MAX_WIDTH_PX = 480  # wider pairs are downscaled, so that the thresholds are independent of size
_PERCENTILES = (2, 10, 25, 50, 75, 90, 98)


def reliable_features(
    left: ArrayLike, right: ArrayLike, d: ArrayLike, display: Display | None = None
) -> dict[str, float]:
    """Compute percentiles of angular disparity, and the fractions outside the comfort zone.

    Each pixel that fails the confidence test takes the disparity of the nearest one that passes;
    dropping it would weight textured surfaces above uniform ones. If none passes, `d` is used
    unchanged.

    Parameters
    ----------
    left, right
        Grey (height, width) or RGB (height, width, 3) views of equal size.
    d
        The disparity `x_right - x_left` in pixels at each pixel of the left view, of shape
        (height, width), from any matcher. All values must be finite.
    display
        The viewing geometry. The default is `Display()`.

    Returns
    -------
    dict
        Seven percentiles in degrees, `reliable_p02_deg` to `reliable_p98_deg`, and the fractions
        of pixels `reliable_too_near_share` and `reliable_too_far_share`.

    References
    ----------
    The comfort zone: Shibata, Kim, Hoffman and Banks (2011), doi:10.1167/11.8.11.
    """
    left, right = reduce_bit_depth(left, right)
    views = compute_luminance(left), compute_luminance(right)
    check_view_shapes(*views)
    full_disparity = validate_map(d, views[0].shape, "the disparity map")
    width = min(full_disparity.shape[1], _MAX_WIDTH_PX)
    left, right = (resize_to_width(view, width) for view in views)
    disparity = cv2.resize(full_disparity, left.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    disparity *= width / full_disparity.shape[1]
    is_confident = compute_confidence_mask(left, right, disparity)
    if is_confident.any():
        # The labels number the confident pixels from 1, in row-major order.
        _, nearest_labels = cv2.distanceTransformWithLabels(
            (~is_confident).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        disparity = disparity[is_confident].take(nearest_labels - 1)
    return compute_comfort_statistics(disparity.ravel(), width, display or Display())


def compute_comfort_statistics(
    values: np.ndarray, width_px: int, display: Display
) -> dict[str, float]:
    """Compute the group `reliable` from the 1-D disparities `values`, with no confidence test."""
    sorted_values = np.sort(values)
    indices = np.rint(np.multiply(_PERCENTILES, (len(values) - 1) / 100)).astype(int)
    angles_deg = display.degrees(sorted_values[indices].astype(np.float64), width_px)
    near_limit, far_limit = display.compute_comfort_zone_px(width_px)
    features = {
        f"p{percentile:02d}_deg": angle
        for percentile, angle in zip(_PERCENTILES, angles_deg, strict=True)
    }
    features["too_near_share"] = np.count_nonzero(sorted_values < near_limit) / len(values)
    features["too_far_share"] = np.count_nonzero(sorted_values > far_limit) / len(values)
    return add_group_prefix("reliable", features)
