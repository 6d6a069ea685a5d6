"""Fixation histograms and densities on a grid of cells that covers the image."""

import math

import numpy as np
lazy import cv2

CELL_COUNT = 64 * 48
_MAX_ASPECT_RATIO = 16

type Size = tuple[int, int]
"""An image's width and height in pixels."""


def compute_cell_grid(shape: tuple[int, ...], cell_count: int = CELL_COUNT) -> tuple[int, int]:
    """Return the row and column counts of a grid of about `cell_count` cells on `shape`.

    The cells are approximately square unless the aspect ratio exceeds `_MAX_ASPECT_RATIO`. Both
    counts are even, as OpenCV's discrete cosine transform requires.
    """
    aspect_ratio = min(max(shape[1] / shape[0], 1 / _MAX_ASPECT_RATIO), _MAX_ASPECT_RATIO)
    row_count = 2 * round(math.sqrt(cell_count / aspect_ratio) / 2)
    column_count = 2 * round(math.sqrt(cell_count * aspect_ratio) / 2)
    return row_count, column_count


def find_cell_indices(points: np.ndarray, size: Size, shape: tuple[int, ...]) -> np.ndarray:
    """Convert x, y `points` in pixels to flat indices into a grid of `shape`, with clipping."""
    x, y = np.floor(np.reshape(points, (-1, 2)) * shape[::-1] / size).astype(int).T
    return np.asarray(np.ravel_multi_index((y, x), shape, mode="clip"))


def count_fixations(points: np.ndarray, size: Size, shape: tuple[int, ...]) -> np.ndarray:
    """Count the x, y `points`, in pixels, in each cell of a grid of `shape`."""
    cell_indices = find_cell_indices(points, size, shape)
    return np.bincount(cell_indices, minlength=math.prod(shape)).reshape(shape)


def estimate_fixation_density(
    points: np.ndarray, size: Size, shape: tuple[int, ...], sigma_px: float
) -> np.ndarray:
    """Compute a Gaussian kernel density estimate of `points` on a grid of `shape`; it sums to 1.

    The bandwidth is `sigma_px`, or half a cell if that is larger.
    """
    return sum_kernels(*evaluate_kernels(points, size, shape, sigma_px))


def evaluate_kernels(
    points: np.ndarray, size: Size, shape: tuple[int, ...], sigma_px: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the factors of each point's kernel, of shapes (points, rows) and (points, columns)."""
    sigma_px = max(sigma_px, size[0] / shape[1] / 2, size[1] / shape[0] / 2)

    def evaluate_factor(coordinates: np.ndarray, side_px: int, cell_count: int) -> np.ndarray:
        distances = (np.arange(cell_count) + 0.5) * side_px / cell_count - coordinates[:, None]
        # The upper limit keeps the product of two factors from underflowing.
        return np.exp(-0.5 * np.minimum(distances**2 / sigma_px**2, 600))

    x, y = np.reshape(points, (-1, 2)).T
    return evaluate_factor(y, size[1], shape[0]), evaluate_factor(x, size[0], shape[1])


def sum_kernels(y_factors: np.ndarray, x_factors: np.ndarray) -> np.ndarray:
    """Sum the kernels of `evaluate_kernels` to a density that sums to 1."""
    density = y_factors.T @ x_factors
    return density / density.sum()


def resize_map(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Resample a map to `shape`: by interpolation or, where that would skip values, by area."""
    if not np.ptp(values):  # rounding would give a constant map ranks and z-scores
        return np.full(shape, float(values.flat[0]))
    factors = np.divide(values.shape, shape)
    is_reduced = factors.min() >= 1 and factors.max() >= 2
    interpolation = cv2.INTER_AREA if is_reduced else cv2.INTER_LINEAR
    return cv2.resize(values.astype(float), shape[::-1], interpolation=interpolation)


def compute_saccade_lengths(scanpaths: np.ndarray) -> np.ndarray:
    """Compute the flattened saccade lengths of `scanpaths` of shape (..., fixations, 2)."""
    return np.linalg.norm(np.diff(scanpaths, axis=-2), axis=-1).ravel()
