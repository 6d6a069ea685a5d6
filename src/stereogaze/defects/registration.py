"""Sparse correspondences and the vertical disparity of views that may have any defect."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from stereogaze.core.image_arrays import compute_luminance
from stereogaze.defects.correlation import find_detail
from stereogaze.defects.sharpness import equalize_blur, estimate_unmatched_blur
from stereogaze.disparity.alignment import (
    DownscaledPair,
    VerticalDisparityPlane,
    downscale_pair,
    fit_plane,
)
from stereogaze.disparity.survey import (
    MAX_DISPARITY_FRACTION,
    SURVEY_PIXEL_COUNT,
    create_sample_grid,
    sample_downscaled_pair,
)

MIN_MATCHED_FRACTION = 0.05
_RETRY_MATCHED_FRACTION = 0.2
_MIN_SAMPLE_COUNT = 30
_KEYPOINT_PIXEL_COUNT, _FINE_PIXEL_COUNT = 150_000, 300_000
_MIN_KEYPOINT_COUNT = 12
_MAX_SLOPE = 0.3


@dataclass(frozen=True)
class SparseMatch:
    """Corresponding points on a coarse grid, in pixels of the views."""

    plane: VerticalDisparityPlane
    left_points: np.ndarray  # (x, y), of shape (n, 2)
    disparity: np.ndarray  # of shape (n,)
    matched_fraction: float  # of the grid points with detail
    left_colors: np.ndarray  # of shape (n, 3)
    right_colors: np.ndarray

    @property
    def right_points(self) -> np.ndarray:
        """The points in the right view before rectification."""
        x, y = self.left_points[:, 0] + self.disparity, self.left_points[:, 1]
        return np.column_stack([x, y + self.plane.evaluate_at(x, y)])


def match_sparsely(left: np.ndarray, right: np.ndarray) -> SparseMatch:
    """Match two RGB views. If little matches, retry for strong blur, misalignment and noise."""
    match = _sample_matches(left, right)
    if match.matched_fraction >= _RETRY_MATCHED_FRACTION:
        return match
    blur = estimate_unmatched_blur(left, right)
    candidates = [match]
    if abs(blur) > 2:
        left, right = equalize_blur(left, right, blur)
        candidates.append(_sample_matches(left, right))
    if plane := _estimate_keypoint_plane(left, right):
        candidates.append(_sample_matches(left, right, plane))
    coarse_match = _sample_matches(left, right, pixel_count=SURVEY_PIXEL_COUNT // 4)
    if coarse_match.matched_fraction >= _RETRY_MATCHED_FRACTION:
        candidates.append(coarse_match)
    return max(candidates, key=lambda candidate: candidate.matched_fraction)


def refine_plane(
    left: np.ndarray,
    right: np.ndarray,
    coarse_plane: VerticalDisparityPlane,
    search_range: tuple[int, int],
) -> tuple[VerticalDisparityPlane, float]:
    """Return the plane refitted near `coarse_plane`, and the median vertical disparity.

    The median is weighted by contrast, because an offset is visible only in textured regions.
    """
    pair = downscale_pair(left, coarse_plane.rectify_view(right), _FINE_PIXEL_COUNT)
    dx_range = math.floor(search_range[0] / pair.scale), math.ceil(search_range[1] / pair.scale)
    residual = pair.estimate_original_alignment(dx_range, 4, corner_count=1000)
    if residual is None:
        return coarse_plane, float(coarse_plane.evaluate_at(left.shape[1] / 2, len(left) / 2))
    median = np.quantile(
        residual.dy + coarse_plane.evaluate_at(residual.x_right, residual.y_left + residual.dy),
        0.5,
        weights=np.sqrt(residual.corner_response),
        method="inverted_cdf",
    )
    return residual.plane.compose(coarse_plane), float(median)


def _sample_matches(
    left: np.ndarray,
    right: np.ndarray,
    plane: VerticalDisparityPlane | None = None,
    pixel_count: int = SURVEY_PIXEL_COUNT,
) -> SparseMatch:
    """Sample disparities after rectification by `plane`, or by a plane from a wide search."""
    pair = downscale_pair(left, right, pixel_count)
    left_grey, right_grey = _equalize_contrast(*map(compute_luminance, (pair.left, pair.right)))
    height, width = left_grey.shape
    if plane is None:
        max_dx = math.ceil(MAX_DISPARITY_FRACTION * width)
        grey_pair = DownscaledPair(left_grey, right_grey, pair.scale)
        max_dy = max(height // 8, width // 16) + 2
        alignment = grey_pair.estimate_original_alignment((-max_dx, max_dx), max_dy)
        plane = alignment.plane if alignment else VerticalDisparityPlane()
    small_plane = plane.scale_offset(1 / pair.scale)
    right_grey = small_plane.rectify_view(right_grey)
    samples = sample_downscaled_pair(DownscaledPair(left_grey, right_grey, 1))
    is_matched = np.isfinite(samples)
    if is_matched.sum() < _MIN_SAMPLE_COUNT:
        no_colors = np.zeros((0, 3), np.uint8)
        return SparseMatch(plane, np.zeros((0, 2)), np.zeros(0), 0.0, no_colors, no_colors)
    y, x = create_sample_grid(left_grey.shape)
    # An obstruction hides detail in one view, so the view with less detail is the reference.
    detail_count = min(
        (find_detail(left_grey)[y, x] | is_matched).sum(),
        max(find_detail(right_grey)[y, x].sum(), is_matched.sum()),
    )
    x, y, disparity = x[is_matched], y[is_matched], samples[is_matched]
    x_right = np.clip(np.rint(x + disparity).astype(int), 0, width - 1)
    return SparseMatch(
        plane,
        (np.column_stack([x, y]) + 0.5) * pair.scale - 0.5,
        disparity * pair.scale,
        float(len(x) / detail_count),
        cv2.blur(pair.left, (3, 3))[y, x],
        cv2.blur(small_plane.rectify_view(pair.right), (3, 3))[y, x_right],
    )


def _equalize_contrast(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Amplify a dark greyscale view, so that the thresholds of detail apply to it."""
    left, right = (
        cv2.convertScaleAbs(view, alpha=min(160 / (int(view.max()) + 1), 8))
        if view.max() < 128
        else view
        for view in (left, right)
    )
    return left, right


def _estimate_keypoint_plane(left: np.ndarray, right: np.ndarray) -> VerticalDisparityPlane | None:
    """Fit the plane to SIFT matches, which tolerate a large offset, rotation and scale."""
    pair = downscale_pair(left, right, _KEYPOINT_PIXEL_COUNT)
    sift = cv2.SIFT.create(600)
    (left_keypoints, left_descriptors), (right_keypoints, right_descriptors) = (
        sift.detectAndCompute(cv2.equalizeHist(compute_luminance(view)), None)
        for view in (pair.left, pair.right)
    )
    if min(len(left_keypoints), len(right_keypoints)) < _MIN_KEYPOINT_COUNT:
        return None
    points = np.array(
        [
            (*left_keypoints[best.queryIdx].pt, *right_keypoints[best.trainIdx].pt)
            for best, second in cv2.BFMatcher().knnMatch(left_descriptors, right_descriptors, 2)
            if best.distance < 0.7 * second.distance
        ]
    )
    if len(points) < _MIN_KEYPOINT_COUNT:
        return None
    _, y_left, x_right, y_right = points.T
    plane = fit_plane(x_right, y_left, y_right - y_left, max(pair.left.shape))
    is_plausible = max(abs(plane.slope_x), abs(plane.slope_y)) < _MAX_SLOPE
    return plane.scale_offset(pair.scale) if is_plausible else None
