"""Reference implementations of DSAD and DSSIM, in float64 and one disparity at a time."""

import numpy as np
from scipy.ndimage import correlate1d


def _shift_and_pad(image, disparity, radius):
    height, width = image.shape
    rows = np.clip(np.arange(-radius, height + radius), 0, height - 1)
    columns = np.clip(np.arange(-radius, width + radius) + disparity, 0, width - 1)
    return image[rows][:, columns].astype(np.float64)


def _sum_windows(padded, weights):
    radius = len(weights) // 2
    sums = correlate1d(correlate1d(padded, weights, axis=0), weights, axis=1)
    return sums[radius : sums.shape[0] - radius, radius : sums.shape[1] - radius]


def _select_min_cost(compute_cost, shape, search_range):
    min_costs, best_disparity = np.full(shape, np.inf), np.zeros(shape, np.float32)
    for disparity in sorted(
        range(search_range[0], search_range[1] + 1),
        key=lambda disparity: (abs(disparity), disparity),
    ):
        costs = compute_cost(disparity)
        best_disparity[costs < min_costs] = disparity
        min_costs = np.minimum(costs, min_costs)
    return best_disparity


def match_dsad_reference(left, right, search_range, window=7):
    a = _shift_and_pad(left, 0, window // 2)

    def compute_cost(disparity):
        return _sum_windows(
            np.abs(a - _shift_and_pad(right, disparity, window // 2)), np.ones(window)
        )

    return _select_min_cost(compute_cost, left.shape, search_range)


def match_dssim_reference(left, right, search_range, sigma=1.5):
    weights = np.exp(-(np.arange(-5, 6) ** 2) / (2 * sigma**2))
    weights /= weights.sum()
    a = _shift_and_pad(left, 0, 5)
    mean_a = _sum_windows(a, weights)
    variance_a = _sum_windows(a * a, weights) - mean_a**2

    def compute_cost(disparity):
        b = _shift_and_pad(right, disparity, 5)
        mean_b = _sum_windows(b, weights)
        variance_b = _sum_windows(b * b, weights) - mean_b**2
        covariance = _sum_windows(a * b, weights) - mean_a * mean_b
        luminance_term = (2 * mean_a * mean_b + 6.5025) / (mean_a**2 + mean_b**2 + 6.5025)
        return -luminance_term * (2 * covariance + 58.5225) / (variance_a + variance_b + 58.5225)

    return _select_min_cost(compute_cost, left.shape, search_range)
