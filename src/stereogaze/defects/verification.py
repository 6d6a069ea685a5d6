"""Tests of which dense matches are reliable."""

import cv2
import numpy as np

from stereogaze.defects.correlation import (
    compute_local_correlation,
    find_detail,
    project_mask,
    smooth_view,
    warp_to_left,
)
from stereogaze.defects.padding import ContentBox
from stereogaze.disparity.matchers.fixed_point import SUBPIXEL_STEPS

_MIN_CORRELATION, _WINDOW_RADIUS = 0.65, 4
_OUTLIER_MARGIN_FRACTION = 0.01  # of the width


def verify_matches(
    left: np.ndarray, right: np.ndarray, disparity: np.ndarray, mask: np.ndarray
) -> np.ndarray:
    """Return the pixels of `mask` that pass a local correlation test and a speckle filter."""
    warped = warp_to_left(smooth_view(right), disparity)
    correlation = compute_local_correlation(smooth_view(left), warped, 2 * _WINDOW_RADIUS + 1)
    mask = mask & (correlation > _MIN_CORRELATION)
    fixed_disparity = np.where(mask, (disparity - disparity.min()) * SUBPIXEL_STEPS, -1).astype(
        np.int16
    )
    cv2.filterSpeckles(fixed_disparity, -1, disparity.size // 3000, SUBPIXEL_STEPS)
    return fixed_disparity >= 0


def find_textureless_outliers(
    left: np.ndarray, disparity: np.ndarray, mask: np.ndarray
) -> np.ndarray:
    """Return the matches without horizontal detail that lie outside the range of those with it.

    A smooth gradient, such as a clear sky, correlates at almost any disparity.
    """
    has_detail = find_detail(left)
    if not (reference := disparity[mask & has_detail][::4]).size:
        return np.zeros_like(mask)
    near, far = np.quantile(reference, [0.001, 0.999])
    margin = _OUTLIER_MARGIN_FRACTION * left.shape[1]
    is_outside = (disparity < near - margin) | (disparity > far + margin)
    is_outlier = mask & is_outside
    if is_outlier.any():  # the faint interior of an object belongs to its outline
        labels = cv2.connectedComponents(is_outlier.view(np.uint8))[1][is_outlier]
        is_outlier[is_outlier] = ~np.isin(labels, labels[has_detail[is_outlier]])
    return is_outlier


def find_interior(disparity: np.ndarray, left_box: ContentBox, right_box: ContentBox) -> np.ndarray:
    """Return the mask of matches clear of the side bars, whose edges match but are no scene."""
    width = disparity.shape[1]
    x = np.arange(width, dtype=np.float32)
    is_interior = np.ones(disparity.shape, bool)
    for box, offset in ((left_box, 0), (right_box, disparity)):
        if box.left > 0:
            is_interior &= x + offset >= box.left + _WINDOW_RADIUS
        if box.right < width:
            is_interior &= x + offset < box.right - _WINDOW_RADIUS
    return is_interior


def compute_matched_detail_fraction(
    left_detail: np.ndarray, right_detail: np.ndarray, disparity: np.ndarray, mask: np.ndarray
) -> float:
    """Return the matched fraction of the detail in the columns that both views show.

    An obstruction hides detail in one view, so the view with less unmatched detail counts.
    """
    width, shift = mask.shape[1], round(float(np.median(disparity[mask][::16])))
    left_unmatched = (left_detail & ~mask)[:, max(0, -shift) : width - max(0, shift)]
    right_unmatched = right_detail & ~project_mask(mask, disparity)
    right_unmatched = right_unmatched[:, max(0, shift) : width - max(0, -shift)]
    matched_count, *unmatched_counts = map(
        np.count_nonzero, (mask, left_unmatched, right_unmatched)
    )
    return float(matched_count / (matched_count + min(unmatched_counts)))
