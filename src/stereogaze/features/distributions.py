"""Moments and histogram of a map, and the moment-matched generalised Gaussian (GGD)."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammainc

from stereogaze.compute.jit import kernel

_BIN_COUNT, _BIN_LIMIT = 101, 3
BIN_EDGES = np.linspace(-_BIN_LIMIT, _BIN_LIMIT, _BIN_COUNT + 1)
_MIN_STD = 1e-7  # a map with a lower standard deviation varies only by rounding errors
_SHAPE_BOUNDS = 0.05, 10.0


class Moments(NamedTuple):
    """Population moments. A Gaussian's kurtosis is 3."""

    mean: float
    std: float
    skewness: float
    kurtosis: float
    mean_absolute_deviation: float


def compute_moments(values: np.ndarray) -> Moments:
    """Return the moments of contiguous float32 `values`; if constant, all but the mean are 0."""
    mean, absolute_deviation, variance, third, fourth = _compute_central_moments(values.ravel())
    std = math.sqrt(variance)
    if std < _MIN_STD:
        return Moments(mean, 0.0, 0.0, 0.0, 0.0)
    return Moments(mean, std, third / std**3, fourth / std**4, absolute_deviation)


def fit_ggd_shape(moments: Moments) -> float:
    """Return the shape in 0.05 to 10 that matches variance / mean absolute deviation squared."""
    if not moments.std:
        return 2.0
    target_log_ratio = 2 * math.log(moments.std / moments.mean_absolute_deviation)

    def compute_residual(shape: float) -> float:  # decreases with the shape
        log_ratio = math.lgamma(1 / shape) + math.lgamma(3 / shape) - 2 * math.lgamma(2 / shape)
        return log_ratio - target_log_ratio

    low, high = _SHAPE_BOUNDS
    if compute_residual(low) <= 0:
        return low
    return high if compute_residual(high) >= 0 else brentq(compute_residual, low, high, xtol=1e-14)


def compute_ggd_masses(moments: Moments) -> np.ndarray:
    """Return the probability mass of the fitted GGD in each bin of `BIN_EDGES`."""
    offsets = BIN_EDGES - moments.mean
    if not moments.std:
        return np.diff(np.sign(offsets)) / 2
    shape = fit_ggd_shape(moments)
    scale = moments.std * math.exp((math.lgamma(1 / shape) - math.lgamma(3 / shape)) / 2)
    return np.diff(np.sign(offsets) * gammainc(1 / shape, np.abs(offsets / scale) ** shape)) / 2


def compute_bin_fractions(values: np.ndarray) -> np.ndarray:
    """Return the fraction of all float32 `values` in each bin of `BIN_EDGES`."""
    return _count_bins(values.ravel()).sum(axis=0)[1:-1] / values.size


@kernel(fastmath={"reassoc", "contract"})
def _compute_central_moments(values: np.ndarray) -> tuple[float, float, float, float, float]:
    """Return the mean, the mean absolute deviation, and the central moments of order 2 to 4."""
    # Reassociation allows the compiler to vectorise the sums.
    size = len(values)
    total = absolute_sum = square_sum = cube_sum = quartic_sum = 0.0
    for i in range(size):
        total += values[i]
    mean = total / size
    for i in range(size):
        offset = values[i] - mean
        square = offset * offset
        absolute_sum += abs(offset)
        square_sum += square
        cube_sum += square * offset
        quartic_sum += square * square
    return mean, absolute_sum / size, square_sum / size, cube_sum / size, quartic_sum / size


@kernel
def _count_bins(values: np.ndarray) -> np.ndarray:
    """Return four partial histograms, whose first and last bins count underflow and overflow."""
    # Bin indices are computed in a separate, vectorised loop. Interleaving four histograms avoids
    # store-to-load dependencies between equal neighbouring values.
    counts = np.zeros((4, _BIN_COUNT + 2), np.int32)
    bin_indices = np.empty(2048, np.uint8)
    scale, offset = np.float32(_BIN_COUNT / (2 * _BIN_LIMIT)), np.float32(_BIN_COUNT / 2 + 1)
    last_bin = np.float32(_BIN_COUNT + 1)
    for start in range(0, len(values), len(bin_indices)):
        chunk = values[start : start + len(bin_indices)]
        for i in range(len(chunk)):
            bin_indices[i] = np.int32(min(max(chunk[i] * scale + offset, np.float32(0)), last_bin))
        for i in range(len(chunk)):
            counts[i & 3, bin_indices[i]] += 1
    return counts
