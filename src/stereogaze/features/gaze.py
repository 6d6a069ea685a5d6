"""Disparity weighted by fixation density, and the vergence changes between fixations."""

import numpy as np

from stereogaze.core.display import Display
from stereogaze.features.disparity_statistics import add_group_prefix

_MAX_SAMPLE_COUNT = 130_000  # a map with more pixels is subsampled on a regular grid
_FOVEA_RADIUS = 1 / 64  # as a fraction of the width: half a degree on the paper's display


def extract_gaze_features(
    disparity: np.ndarray, density: np.ndarray, scanpaths: np.ndarray, display: Display
) -> dict[str, float]:
    """Compute the density-weighted disparity statistics and the vergence changes, in degrees.

    Parameters
    ----------
    disparity
        Disparity in pixels on the left view, of shape (height, width).
    density
        Fixation density on any grid that covers the left view.
    scanpaths
        (paths, fixations, 2) of x, y in the pixels of `disparity`, with two or more fixations.
    display
        The geometry that converts pixels to degrees.
    """
    width = disparity.shape[1]
    stride = int(np.ceil(np.sqrt(disparity.size / _MAX_SAMPLE_COUNT)))
    density_rows, density_columns = (
        (2 * np.arange(0, size, stride) + 1) * density_size // (2 * size)
        for size, density_size in zip(disparity.shape, density.shape, strict=True)
    )
    samples = disparity[::stride, ::stride].ravel()
    order = np.argsort(samples)
    samples = samples.take(order)
    angles_deg = _convert_sorted_to_degrees(samples, width, display)
    weights = density.take(density_columns, axis=1)[density_rows].take(order).astype(np.float64)
    weights /= weights.sum()
    cumulative_weights = np.cumsum(weights)
    low_tail_weights = np.clip(0.05 - (cumulative_weights - weights), 0, weights)
    high_tail_weights = np.clip(cumulative_weights - 0.95, 0, weights)
    fixated_deg = display.degrees(_sample_fixated_disparity(disparity, scanpaths), width)
    vergence_changes_deg = np.abs(np.diff(fixated_deg, axis=1))
    features = {
        "positive_mean_deg": _compute_weighted_mean(angles_deg, weights * (samples > 0)),
        "negative_mean_deg": _compute_weighted_mean(angles_deg, weights * (samples <= 0)),
        "low_mean_deg": _compute_weighted_mean(angles_deg, low_tail_weights),
        "high_mean_deg": _compute_weighted_mean(angles_deg, high_tail_weights),
        "mean_jump_deg": vergence_changes_deg.mean(),
        "largest_jump_deg": vergence_changes_deg.max(axis=1).mean(),
    }
    return add_group_prefix("gaze", features)


def _convert_sorted_to_degrees(samples: np.ndarray, width: int, display: Display) -> np.ndarray:
    """Convert sorted disparities to degrees, with one arctangent per distinct value."""
    run_starts = np.flatnonzero(np.append(True, samples[1:] != samples[:-1]))
    distinct_deg = display.degrees(samples[run_starts].astype(np.float64), width)
    return np.repeat(distinct_deg, np.diff(run_starts, append=len(samples)))


def _compute_weighted_mean(values: np.ndarray, weights: np.ndarray) -> float:
    """Return the weighted mean of `values`, or 0 if all `weights` are 0."""
    weight_sum = weights.sum()
    return np.sum(weights * values) / weight_sum if weight_sum else 0.0


def _sample_fixated_disparity(disparity: np.ndarray, scanpaths: np.ndarray) -> np.ndarray:
    """Return the median disparity of 9 x 9 samples across the fovea at each fixation."""
    offsets = np.linspace(-1, 1, 9) * _FOVEA_RADIUS * disparity.shape[1]
    columns, rows = (
        np.clip(np.rint(scanpaths[..., axis, None] + offsets), 0, size - 1).astype(int)
        for axis, size in enumerate(disparity.shape[::-1])
    )
    patches = disparity[rows[..., :, None], columns[..., None, :]]
    sorted_samples = np.sort(patches.reshape(*patches.shape[:-2], -1))  # faster than `np.median`
    return sorted_samples[..., sorted_samples.shape[-1] // 2].astype(np.float64)
