"""Reference implementation of the 14 features and of the confidence test."""

import cv2
import numpy as np
from scipy import ndimage, optimize, special, stats


def compute_local_mean(image):
    return ndimage.gaussian_filter(image, 3.67, mode="nearest", radius=5)


def compute_reference_maps(left, right, disparity):
    """Return the uncertainty map and the normalised disparity."""
    left, right, d = (np.asarray(array, np.float64) for array in (left, right, disparity))
    last_column = d.shape[1] - 1
    x = np.clip(np.arange(last_column + 1) + d, 0, last_column)
    x0 = x.astype(int)
    value0, value1 = (
        np.take_along_axis(right, i, 1) for i in (x0, np.minimum(x0 + 1, last_column))
    )
    warped = value0 + (x - x0) * (value1 - value0)
    left_mean, warped_mean, disparity_mean = map(compute_local_mean, (left, warped, d))
    squares = left_mean**2 + warped_mean**2
    variance_sum = compute_local_mean(left**2 + warped**2) - squares
    covariance = compute_local_mean(left * warped) - left_mean * warped_mean
    ssim = (2 * left_mean * warped_mean + 0.01) * (2 * covariance + 0.01)
    ssim /= (squares + 0.01) * (variance_sum + 0.01)
    disparity_std = np.sqrt(np.maximum(compute_local_mean(d**2) - disparity_mean**2, 0))
    return 1 - ssim, (d - disparity_mean) / (disparity_std + 0.01)


def fit_reference_ggd_shape(values):
    ratio = values.var() / np.abs(values - values.mean()).mean() ** 2

    def compute_residual(g):
        return special.gamma(1 / g) * special.gamma(3 / g) / special.gamma(2 / g) ** 2 - ratio

    if compute_residual(0.05) * compute_residual(10) < 0:
        return optimize.brentq(compute_residual, 0.05, 10)
    return 10 if compute_residual(10) > 0 else 0.05


def compute_reference_features(left, right, disparity):
    """Return the 14 features. `left` and `right` are luminance."""
    uncertainty, normalised = map(np.ravel, compute_reference_maps(left, right, disparity))
    d = np.sort(np.asarray(disparity, np.float64), axis=None)
    tail_count = max(1, d.size // 20)
    log_uncertainty = np.log(np.maximum(uncertainty, 1e-6))
    shape = fit_reference_ggd_shape(normalised)
    counts, edges = np.histogram(normalised, 101, (-3, 3))
    scale = normalised.std() / stats.gennorm.std(shape)
    masses = np.diff(stats.gennorm.cdf(edges, shape, normalised.mean(), scale))
    return {
        "disparity_positive_mean": d[d > 0].mean() if d[-1] > 0 else 0,
        "disparity_negative_mean": d[d <= 0].mean() if d[0] <= 0 else 0,
        "disparity_low_mean": d[:tail_count].mean(),
        "disparity_high_mean": d[-tail_count:].mean(),
        "um_log_mean": log_uncertainty.mean(),
        "um_log_std": log_uncertainty.std(),
        "um_skewness": stats.skew(uncertainty),
        "um_kurtosis": stats.kurtosis(uncertainty, fisher=False),
        "nss_mean": normalised.mean(),
        "nss_shape": shape,
        "nss_std": normalised.std(),
        "nss_skewness": stats.skew(normalised),
        "nss_kurtosis": stats.kurtosis(normalised, fisher=False),
        "nss_fit_error": np.abs(counts / normalised.size - masses).mean(),
    }


def compute_reference_confidence_mask(left, right, disparity):
    """Return the confidence mask, with the uniqueness test as a search over each row."""
    columns = np.arange(disparity.shape[1], dtype=np.float32)
    x_right = columns + disparity
    warped = np.float32([np.interp(x, columns, row) for x, row in zip(x_right, right, strict=True)])
    a, b = (cv2.Sobel(view, cv2.CV_32F, 1, 0) for view in (left, warped))
    similarity = 2 * cv2.blur(a * b, (13, 13)) / (cv2.blur(a * a + b * b, (13, 13)) + 32)
    is_valid = (x_right >= 0) & (x_right <= columns[-1]) & (similarity > 0.5)
    targets = np.rint(x_right.clip(0, columns[-1]))
    for y, x in np.argwhere(is_valid):
        candidates = np.flatnonzero(targets[y] == targets[y, x])[::-1]  # a tie goes to the last
        best_x = candidates[similarity[y, candidates].argmax()]
        is_valid[y, x] = abs(disparity[y, best_x] - disparity[y, x]) <= 1
    quarter_pixels = np.where(is_valid, np.rint(4 * disparity), -30_000).astype(np.int16)
    cv2.filterSpeckles(quarter_pixels, -30_000, max(disparity.size // 500, 169), 4)
    return quarter_pixels != -30_000
