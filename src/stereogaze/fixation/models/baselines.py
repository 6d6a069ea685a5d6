"""Baseline saliency models: the centre bias and the spectral residual."""

import itertools
from collections.abc import Sequence

import cv2
import numpy as np

from stereogaze.core.image_arrays import compute_luminance
from stereogaze.fixation.density import count_fixations

_GRID_SIZE = 100
_BANDWIDTHS = (2, 3, 4, 6, 8, 12, 20)  # in cells, each 1% of an image side
_UNIFORM_WEIGHTS = (0.001, 0.01, 0.1, 0.3, 0.6)
_SINGLE_IMAGE_HYPERPARAMETERS = (20, 0.3)  # one image cannot be cross-validated


def fit_centre_bias(fixations_by_image: Sequence[np.ndarray]) -> np.ndarray:
    """Fit an image-independent kernel density estimate of fixations on the unit square.

    Each element of `fixations_by_image` has rows of x, y in [0, 1]. The bandwidth and the weight
    of a uniform mixture component maximise the two-fold cross-validated likelihood over images.
    """
    fold_counts = np.zeros((2, _GRID_SIZE, _GRID_SIZE))
    for index, points in enumerate(fixations_by_image):
        fold_counts[index % 2] += count_fixations(points, (1, 1), (_GRID_SIZE, _GRID_SIZE))

    def estimate_density(histogram: np.ndarray, sigma: float, uniform_weight: float) -> np.ndarray:
        blurred = cv2.GaussianBlur(histogram, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)
        uniform = uniform_weight / _GRID_SIZE**2
        return (1 - uniform_weight) * blurred / max(blurred.sum(), 1) + uniform

    def compute_log_likelihood(hyperparameters: tuple[float, float]) -> float:
        return sum(
            (test_counts * np.log(estimate_density(training_counts, *hyperparameters))).sum()
            for test_counts, training_counts in itertools.permutations(fold_counts)
        )

    if len(fixations_by_image) > 1:
        best = max(itertools.product(_BANDWIDTHS, _UNIFORM_WEIGHTS), key=compute_log_likelihood)
    else:
        best = _SINGLE_IMAGE_HYPERPARAMETERS
    return estimate_density(fold_counts.sum(axis=0), *best)


def compute_spectral_residual(image: np.ndarray) -> np.ndarray:
    """Compute OpenCV's spectral residual saliency (Hou and Zhang 2007) at the size of `image`."""
    detector = cv2.saliency.StaticSaliencySpectralResidual_create()
    return np.nan_to_num(detector.computeSaliency(compute_luminance(image))[1], posinf=0)
