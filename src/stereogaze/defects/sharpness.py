"""Sharpness mismatch, as the Gaussian blur that explains the ratio of two power spectra."""

import math

import cv2
import numpy as np

from stereogaze.core.image_arrays import compute_luminance

_MIN_PATCH_SIZE, _PATCH_SIZE = 8, 64
_MAX_PATCH_COUNT = 40
_MAX_FREQUENCY_BIN = 20  # 0.31 cycles per pixel; above it, noise and aliasing dominate
_LOG_POWER_DROP = math.log(4)  # half the amplitude
_POWER_FLOOR = 30.0  # about the power of quantisation noise in a windowed patch


def estimate_relative_blur(
    left: np.ndarray, right: np.ndarray, left_points: np.ndarray, right_points: np.ndarray
) -> float:
    """Return the sigma, in pixels, by which `right` is blurrier; negative if `left` is.

    The views are greyscale with equal contrast. The points, of shape (n, 2), are corresponding
    (x, y). The patches are not resampled, because interpolation would blur them.
    """
    size = min(_PATCH_SIZE, *left.shape)
    step = math.ceil(len(left_points) / _MAX_PATCH_COUNT)
    log_ratios = _compute_log_spectra(left, left_points[::step], size) - _compute_log_spectra(
        right, right_points[::step], size
    )
    frequencies = np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size)).ravel()
    bins = np.rint(frequencies * _PATCH_SIZE)
    bin_indices = np.unique(bins[(bins >= 1) & (bins <= _MAX_FREQUENCY_BIN)])
    profile = np.median(
        [log_ratios[:, bins == index].mean(axis=1) for index in bin_indices], axis=1
    )
    sign = math.copysign(1, profile.sum())
    # A blur of sigma lowers the log power by (2 pi sigma f)^2. Noise limits the drop, so sigma is
    # read at the first frequency with half the amplitude.
    drops = np.maximum.accumulate(np.maximum(sign * profile, 0))
    drop = min(_LOG_POWER_DROP, float(drops[-1]))
    if drop == 0:
        return 0.0
    squared_frequencies = (bin_indices / _PATCH_SIZE) ** 2
    squared_frequency = (
        np.interp(drop, [0, *drops], [0, *squared_frequencies])
        if drop == _LOG_POWER_DROP
        else squared_frequencies[-1]
    )
    return sign * math.sqrt(drop / squared_frequency) / (2 * math.pi)


def estimate_unmatched_blur(left: np.ndarray, right: np.ndarray) -> float:
    """Run `estimate_relative_blur` at equal coordinates, for RGB views without correspondences."""
    if min(left.shape[:2]) < _MIN_PATCH_SIZE:
        return 0.0
    left, right = (cv2.equalizeHist(compute_luminance(view)) for view in (left, right))
    points = np.random.default_rng(0).random((_MAX_PATCH_COUNT, 2)) * left.shape[::-1]
    return estimate_relative_blur(left, right, points, points)


def equalize_blur(
    left: np.ndarray, right: np.ndarray, blur: float
) -> tuple[np.ndarray, np.ndarray]:
    """Blur the sharper view by the relative `blur`, unless it is too small to affect matching."""
    if abs(blur) < 0.8:
        return left, right
    blurred = cv2.GaussianBlur(left if blur > 0 else right, (0, 0), abs(blur))
    return (blurred, right) if blur > 0 else (left, blurred)


def _compute_log_spectra(view: np.ndarray, points: np.ndarray, size: int) -> np.ndarray:
    """Return the flattened log power spectrum of the windowed patch around each point."""
    windows = np.lib.stride_tricks.sliding_window_view(view, (size, size))
    x, y = np.clip(np.rint(points).astype(int) - size // 2, 0, np.array(windows.shape[1::-1]) - 1).T
    patches = windows[y, x].astype(np.float32)
    patches -= patches.mean(axis=(1, 2), keepdims=True)
    spectra = np.fft.rfft2(patches * cv2.createHanningWindow((size, size), cv2.CV_32F))
    return np.log(spectra.real**2 + spectra.imag**2 + _POWER_FLOOR).reshape(len(points), -1)
