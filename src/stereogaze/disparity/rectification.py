"""Measurement of a rated pair's vertical offset, and its removal before matching."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from stereogaze.core.image_arrays import compute_luminance
from stereogaze.disparity.alignment import VerticalDisparityPlane, downscale_pair
from stereogaze.disparity.registry import MAX_VERTICAL_OFFSET_PX
from stereogaze.disparity.survey import MAX_DISPARITY_FRACTION

_COARSE_PIXEL_COUNT, _FINE_PIXEL_COUNT = 30_000, 300_000
_MIN_MATCH_COUNT = 30  # heavily distorted views can yield a few false matches on one plane


class VerticalOffset(NamedTuple):
    """A pair's vertical disparity, and the median of its magnitude at the matched corners."""

    plane: VerticalDisparityPlane
    median_px: float

    @property
    def correction(self) -> VerticalDisparityPlane | None:
        """The plane to remove before matching; None if the offset is too small to correct."""
        return self.plane if self.median_px > MAX_VERTICAL_OFFSET_PX else None


def measure_vertical_offset(left: np.ndarray, right: np.ndarray) -> VerticalOffset | None:
    """Fit the plane in a wide search, and refine it. Returns None if too few corners match."""
    left, right = compute_luminance(left), compute_luminance(right)
    pair = downscale_pair(left, right, _COARSE_PIXEL_COUNT)
    height, width = pair.left.shape
    max_dx = math.ceil(MAX_DISPARITY_FRACTION * width)
    coarse = pair.estimate_original_alignment((-max_dx, max_dx), height // 12 + 2, corner_count=120)
    if coarse is None:
        return None
    pair = downscale_pair(left, coarse.plane.rectify_view(right), _FINE_PIXEL_COUNT)
    low, high = np.quantile(coarse.x_right - coarse.x_left, (0.05, 0.95)) / pair.scale
    fine = pair.estimate_original_alignment((int(low) - 8, int(high) + 8), 3, corner_count=400)
    if fine is None or len(fine.dy) < _MIN_MATCH_COUNT:
        return None
    plane = fine.plane.compose(coarse.plane)
    offsets = plane.evaluate_at(fine.x_right, fine.y_left)
    return VerticalOffset(plane, float(np.median(np.abs(offsets))))


def align_view(right: np.ndarray, plane: VerticalDisparityPlane | None) -> np.ndarray:
    """Remove `plane`, if any, from the right view. Bicubic interpolation keeps its sharpness."""
    return right if plane is None else plane.rectify_view(right, cv2.INTER_CUBIC)
