"""Estimation and removal of the vertical disparity between two views, modelled as a plane."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from stereogaze.core.image_arrays import compute_luminance
from stereogaze.core.resampling import compute_size_at_pixel_count, halve_image
from stereogaze.disparity.downscaling import downscale_view
from stereogaze.disparity.patches import find_patches

_PATCH_RADIUS = 4
_MIN_MATCH_COUNT = 10
_CORNER_COUNT = 200


@dataclass(frozen=True)
class VerticalDisparityPlane:
    """`y_right - y_left = offset + slope_x * x_right + slope_y * y_left`, in pixels."""

    offset: float = 0.0
    slope_x: float = 0.0
    slope_y: float = 0.0

    def evaluate_at(self, x: float | np.ndarray, y: float | np.ndarray) -> np.ndarray:
        """Return the vertical disparity at column `x` of the right view and row `y` of the left."""
        return np.asarray(self.offset + self.slope_x * x + self.slope_y * y)

    def evaluate_at_corners(self, shape: tuple[int, ...]) -> np.ndarray:
        """Return the vertical disparity at a view's corners, as a 2 x 2 array."""
        return self.evaluate_at(np.array([0, shape[1] - 1]), np.array([[0], [shape[0] - 1]]))

    def scale_offset(self, factor: float) -> VerticalDisparityPlane:
        """Return the plane for views scaled by `factor`."""
        return VerticalDisparityPlane(self.offset * factor, self.slope_x, self.slope_y)

    def compose(self, other: VerticalDisparityPlane) -> VerticalDisparityPlane:
        """Return the total disparity, given that this plane is the residual after `other`."""
        gain = 1 + other.slope_y
        return VerticalDisparityPlane(
            other.offset + gain * self.offset,
            other.slope_x + gain * self.slope_x,
            other.slope_y + gain * self.slope_y,
        )

    def rectify_view(self, right: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
        """Warp `right` vertically so that each point lies on its row in the left view."""
        return cv2.warpAffine(
            right,
            np.array([[1, 0, 0], [self.slope_x, 1 + self.slope_y, self.offset]]),
            (right.shape[1], right.shape[0]),
            flags=interpolation | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


@dataclass(frozen=True)
class Alignment:
    """A fitted plane and its inlier matches. Each array has one element per match."""

    plane: VerticalDisparityPlane
    x_left: np.ndarray
    y_left: np.ndarray
    x_right: np.ndarray
    dy: np.ndarray
    corner_response: np.ndarray  # the smaller eigenvalue of the structure tensor

    def scale_coordinates(self, factor: float) -> Alignment:
        """Return the alignment for views scaled by `factor`."""
        return Alignment(
            self.plane.scale_offset(factor),
            factor * self.x_left,
            factor * self.y_left,
            factor * self.x_right,
            factor * self.dy,
            self.corner_response,
        )


@dataclass(frozen=True)
class DownscaledPair:
    """Two downscaled views. `scale` is the original width divided by their width."""

    left: np.ndarray
    right: np.ndarray
    scale: float

    def estimate_original_alignment(
        self, dx_range: tuple[int, int], max_dy: int, *, corner_count: int = _CORNER_COUNT
    ) -> Alignment | None:
        """Run `estimate_alignment` and convert its result to pixels of the original views.

        `dx_range` and `max_dy` are in pixels of the downscaled views.
        """
        left, right = compute_luminance(self.left), compute_luminance(self.right)
        alignment = estimate_alignment(left, right, dx_range, max_dy, corner_count=corner_count)
        return None if alignment is None else alignment.scale_coordinates(self.scale)


def downscale_pair(left: np.ndarray, right: np.ndarray, pixel_count: int) -> DownscaledPair:
    """Downscale both views to about `pixel_count` pixels, unless they have fewer."""
    size = compute_size_at_pixel_count(left, pixel_count)
    small_left, small_right = (downscale_view(view, size) for view in (left, right))
    return DownscaledPair(small_left, small_right, left.shape[1] / small_left.shape[1])


def halve_pair(left: np.ndarray, right: np.ndarray, max_pixel_count: int) -> DownscaledPair:
    """Halve both views repeatedly until they have at most `max_pixel_count` pixels."""
    scale = 1
    while left.shape[0] * left.shape[1] > max_pixel_count:
        left, right, scale = halve_image(left), halve_image(right), 2 * scale
    return DownscaledPair(left, right, scale)


def estimate_alignment(
    left: np.ndarray,
    right: np.ndarray,
    dx_range: tuple[int, int],
    max_dy: int,
    *,
    corner_count: int = _CORNER_COUNT,
) -> Alignment | None:
    """Fit the plane to matches of about `corner_count` corners of two small greyscale views.

    The search covers the horizontal offsets `dx_range` and vertical offsets up to `max_dy` of
    either sign. Returns None if there are too few inliers.
    """
    x, y, response = _detect_corners(left, corner_count)
    peaks = find_patches(left, right, x, y, dx_range, max_dy=max_dy, radius=_PATCH_RADIUS)
    is_valid = peaks.is_distinct(0.7, 0.7) & (np.abs(peaks.dy) < max_dy - 0.5)
    if is_valid.sum() < _MIN_MATCH_COUNT:
        return None
    matches = [values[is_valid] for values in (x, y, x + peaks.dx, peaks.dy, response)]
    _, y_left, x_right, dy, _ = matches
    plane = fit_plane(x_right, y_left, dy, max(left.shape))
    is_inlier = np.abs(plane.evaluate_at(x_right, y_left) - dy) < 1
    if is_inlier.sum() < max(_MIN_MATCH_COUNT, len(is_inlier) / 2):
        return None
    return Alignment(plane, *(values[is_inlier] for values in matches))


def _detect_corners(
    view: np.ndarray, corner_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the x, y and response of the strongest corner in each textured cell of a grid."""
    margin = _PATCH_RADIUS + 1
    if min(view.shape) < 4 * margin:
        return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
    # Half resolution is precise enough for a patch's centre.
    response = cv2.cornerMinEigenVal(cv2.pyrDown(view[margin:-margin, margin:-margin]), 3)
    cell_size = min(max(3, round(math.sqrt(response.size / corner_count))), *response.shape)
    row_count, column_count = (size // cell_size for size in response.shape)
    cells = response[: row_count * cell_size, : column_count * cell_size].reshape(
        row_count, cell_size, column_count, cell_size
    )
    cells = cells.swapaxes(1, 2).reshape(row_count * column_count, -1)
    cell_indices = np.flatnonzero(cells.max(axis=1) > 1e-5)
    peak_indices = cells.argmax(axis=1)[cell_indices]
    x = cell_indices % column_count * cell_size + peak_indices % cell_size
    y = cell_indices // column_count * cell_size + peak_indices // cell_size
    return 2 * x + margin, 2 * y + margin, cells[cell_indices, peak_indices]


def fit_plane(x: np.ndarray, y: np.ndarray, dy: np.ndarray, size: int) -> VerticalDisparityPlane:
    """Fit a plane by RANSAC, and refine it by iteratively reweighted least squares."""
    design = np.column_stack([np.ones(len(x)), (x - x.mean()) / size, (y - y.mean()) / size])
    # The ridge penalty keeps the slope at 0 along a direction in which the matches do not vary.
    ridge = np.diag([1e-6, 2e-3, 2e-3])
    sample_indices = np.random.default_rng(0).integers(len(x), size=(48, 3))
    transposed = design[sample_indices].swapaxes(1, 2)
    candidates = np.linalg.solve(
        transposed @ design[sample_indices] + ridge, transposed @ dy[sample_indices][..., None]
    )[..., 0]
    coefficients = candidates[
        np.minimum(np.abs(candidates @ design.T - dy), 1).sum(axis=1).argmin()
    ]
    for tolerance in (1.0, 0.5, 0.3, 0.3):
        weighted = design.T / (1 + ((design @ coefficients - dy) / tolerance) ** 2) ** 2
        coefficients = np.linalg.solve(weighted @ design + ridge, weighted @ dy)
    slope_x, slope_y = coefficients[1:] / size
    return VerticalDisparityPlane(
        float(coefficients[0] - slope_x * x.mean() - slope_y * y.mean()),
        float(slope_x),
        float(slope_y),
    )
