"""Sparse motion between consecutive frames of one view, and their continuity."""

from dataclasses import dataclass

import cv2
import numpy as np

from stereogaze.core.resampling import downscale_to_pixel_count
from stereogaze.disparity.patches import find_patches

_PIXEL_COUNT = 112 * 63
_PATCH_RADIUS, _GRID_SPACING = 4, 8
_MAX_DX, _MAX_DY = 31, 10  # thumbnail pixels per frame
_NORMALIZED_STD, _MIN_PATCH_STD = 40, 5
_MIN_CORRELATION = 0.7
_MAX_NEIGHBOR_DIFFERENCE_PX = 1.5


@dataclass(frozen=True)
class Motion:
    """The relation of a frame to its predecessor."""

    velocity: np.ndarray  # complex, dx + i dy at each grid point; NaN where it is not tracked
    continuity: float  # the tracked fraction of the textured grid points
    correlation: float  # of the whole thumbnails


class MotionEstimator:
    """Tracks a grid of patches into the previous frame. It is invariant to a fade."""

    def __init__(self) -> None:
        self._previous: np.ndarray | None = None

    def estimate_motion(self, view: np.ndarray, disparity: np.ndarray | None = None) -> Motion:
        """Advance to the greyscale `view`.

        For a right view, `disparity` displaces the grid so that both views track the same points.
        """
        image = downscale_to_pixel_count(view.astype(np.float32), _PIXEL_COUNT)
        image = cv2.GaussianBlur(image, (3, 3), 0.6)
        image = (image - image.mean()) * (_NORMALIZED_STD / (image.std() + 0.5)) + 128
        previous, self._previous = self._previous, image
        margin, (height, width) = _PATCH_RADIUS + 1, image.shape
        y, x = np.mgrid[
            margin : height - margin : _GRID_SPACING, margin : width - margin : _GRID_SPACING
        ]
        if previous is None or not x.size:
            return Motion(np.full(x.size, np.nan, complex), 1.0, 1.0)
        if disparity is not None:
            scale = view.shape[1] / width
            offsets = disparity[(y * len(view)) // height, (x * scale).astype(int)] / scale
            x = np.clip(np.rint(x + offsets).astype(int), 0, width - 1)
        peaks = find_patches(
            image, previous, x.ravel(), y.ravel(), (-_MAX_DX, _MAX_DX), max_dy=_MAX_DY
        )
        is_textured = _find_texture(image)[y, x]
        velocity = -(peaks.dx + 1j * peaks.dy).reshape(x.shape)
        velocity[~is_textured | (peaks.correlation < _MIN_CORRELATION).reshape(x.shape)] = np.nan
        is_tracked = _find_coherent_points(velocity)
        return Motion(
            np.where(is_tracked, velocity, np.nan).ravel(),
            float(is_tracked.sum() / max(1, is_textured.sum())),
            float(np.mean((image - 128) * (previous - 128))) / _NORMALIZED_STD**2,
        )


def _find_texture(image: np.ndarray) -> np.ndarray:
    """Return the mask of patches with a horizontal gradient, which excludes letterbox edges."""
    size = (2 * _PATCH_RADIUS + 1,) * 2
    return cv2.sqrBoxFilter(cv2.Sobel(image, -1, 1, 0), -1, size) > (2 * _MIN_PATCH_STD) ** 2


def _find_coherent_points(velocity: np.ndarray) -> np.ndarray:
    """Return the mask of points that move like a neighbour, which chance matches rarely do."""
    padded = np.pad(velocity, 1, constant_values=np.nan)
    neighbors = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
    return (np.abs(np.array(neighbors) - velocity) < _MAX_NEIGHBOR_DIFFERENCE_PX).any(axis=0)
