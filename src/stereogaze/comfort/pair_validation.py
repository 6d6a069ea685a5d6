"""Rejection of views that match but are not a stereo pair."""

import numpy as np

from stereogaze.comfort.parallax import compute_parallax_range
from stereogaze.core.errors import InputError
from stereogaze.defects.matching import (
    StereoMatchResult,
    compute_matched_fraction,
    match_photograph,
)
from stereogaze.defects.objects import find_extreme_objects
from stereogaze.io.stereo.containers import StereoViews
from stereogaze.io.stereo.layouts import LAYOUTS

_MIN_PARALLAX_PX = 0.75  # at the resolution of the disparity map
_MIN_OBJECT_PARALLAX_FRACTION = 0.01  # of the width
_SEAM_MARGIN_PX = 8  # rows or columns compared on each side of the seam


def match_pair(views: StereoViews) -> StereoMatchResult:
    """Match `views`, or raise `InputError` with the reason why they are not a stereo pair."""
    left, right = views.left, views.right
    if views.is_transposed:
        vertical_fraction = compute_matched_fraction(left.swapaxes(0, 1), right.swapaxes(0, 1))
        if vertical_fraction > 1.05 * compute_matched_fraction(left, right):
            raise InputError("the camera was held upright, so the stereo baseline is vertical")
    match = match_photograph(left, right)
    if views.is_corrected:  # a planar subject has zero parallax after correction
        return match
    disparity = match.disparity[match.confidence_mask] * (match.disparity.shape[1] / match.shape[1])
    near, far = compute_parallax_range(disparity)
    if max(-near, far) < _MIN_PARALLAX_PX and not _has_detached_object(match):
        raise InputError("both views are the same image, with zero parallax")
    if _is_continuous_across_seam(views) and (
        far - near < 1 or compute_matched_fraction(left, right) < 0.3
    ):
        raise InputError("it is one image of a repeating pattern, with no seam between two views")
    return match


def _has_detached_object(match: StereoMatchResult) -> bool:
    """Test for an object with parallax, such as a subtitle over a monoscopic image."""
    extremes = find_extreme_objects(match.disparity, match.confidence_mask) or (0, 0)
    return max(map(abs, extremes)) > _MIN_OBJECT_PARALLAX_FRACTION * match.shape[1]


def _is_continuous_across_seam(views: StereoViews) -> bool:
    """Test whether texture continues across the line at which one image was split into `views`."""
    if views.layout not in LAYOUTS:
        return False
    layout, margin = LAYOUTS[views.layout], _SEAM_MARGIN_PX
    halves = (views.right, views.left) if layout.right_first else (views.left, views.right)
    first, second = (half if layout.stacked else half.swapaxes(0, 1) for half in halves)
    lines = np.concatenate([first[-margin:], second[:margin]]).astype(np.float32)
    lines = lines.reshape(2 * margin, -1)
    seam_index = margin - 1
    adjacent_differences = np.abs(np.diff(lines, axis=0)).mean(axis=1)
    distant_difference = np.abs(lines[margin:] - lines[:margin]).mean()
    # Exclude a uniform border, and noise, whose differences do not grow with distance.
    has_texture = (
        lines[seam_index].std() > 5 and adjacent_differences.mean() < 0.7 * distant_difference
    )
    max_interior_difference = np.delete(adjacent_differences, seam_index).max()
    return bool(has_texture and adjacent_differences[seam_index] <= 2 * max_interior_difference)
