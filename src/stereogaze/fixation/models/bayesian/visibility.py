"""Visibility as a function of eccentricity, and the information gain (Tu 2021, eq. 1 and 15)."""

import math
from typing import Any, NamedTuple

import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import inline, kernel
from stereogaze.fixation.models.bayesian.parameters import VisibilityParameters

_LANE_COUNT = 32
_ROUNDING_TOLERANCE = 1e-9  # relative to the largest gain


def compute_visibility(distance_px: np.ndarray, vision: VisibilityParameters) -> np.ndarray:
    """Compute d' at `distance_px` from the point of gaze (eq. 1)."""
    return np.maximum(
        vision.floor, vision.peak * np.exp(-0.5 * (distance_px / vision.sigma_px) ** 2)
    )


class _Taps(NamedTuple):
    """A filter on flattened, zero-padded rows: each tap is one shifted load without a branch."""

    offsets: np.ndarray
    weights: np.ndarray


class GainFilter:
    """The gain of each patch k of a grid of `shape`: the sum over i of `belief[i] * d'(i, k)^2`."""

    def __init__(self, shape: tuple[int, ...], vision: VisibilityParameters) -> None:
        # d'^2 is its floor everywhere plus an excess within a small disc.
        radius = vision.sigma_px * math.sqrt(2 * math.log(vision.peak / vision.floor))
        y_radius, x_radius = (min(int(radius / vision.patch_px), n - 1) for n in shape)
        dy, dx = np.ogrid[-y_radius : y_radius + 1, -x_radius : x_radius + 1]
        self._squared_floor = float(vision.floor**2)
        distances_px = np.hypot(dx, dy) * vision.patch_px
        excess = compute_visibility(distances_px, vision) ** 2 - self._squared_floor
        self._stride = shape[1] + x_radius
        self._margin = y_radius * self._stride + x_radius
        self._padded_size = shape[0] * self._stride + 2 * self._margin + _LANE_COUNT
        offsets = dy * self._stride + dx
        self._excess = _Taps(offsets[excess > 0], excess[excess > 0])
        gaussian = vision.peak * np.exp(-((distances_px / vision.sigma_px) ** 2))
        self._horizontal = _Taps(offsets[y_radius], gaussian[y_radius])
        self._vertical = _Taps(offsets[:, x_radius].copy(), gaussian[:, x_radius].copy())

    def compute_gain(self, belief: np.ndarray) -> np.ndarray:
        """Compute the gain of every patch."""
        row_count, column_count = belief.shape
        size = row_count * self._stride
        out = np.empty(size + _LANE_COUNT)
        _correlate_rows(self._pad_rows(belief), self._margin, *self._excess, out)
        excess_gain = out[:size].reshape(row_count, -1)[:, :column_count]
        return excess_gain + self._squared_floor * belief.sum()

    def find_maximum(self, belief: np.ndarray) -> int:
        """Return `compute_gain(belief).argmax()` for a non-negative `belief`, in less time.

        Without its floor, d'^2 is a separable Gaussian that differs from the excess by at most the
        squared floor. Only the patches that this bound cannot exclude get their exact gain.
        """
        padded, size = self._pad_rows(belief), len(belief) * self._stride + _LANE_COUNT
        filtered, estimates = np.zeros(self._padded_size), np.empty(size)
        _correlate_rows(padded, self._margin, *self._horizontal, filtered[self._margin :][:size])
        _correlate_rows(filtered, self._margin, *self._vertical, estimates)
        floor_gain = self._squared_floor * belief.sum()
        grid = *belief.shape, self._stride
        return _find_maximum(padded, self._margin, *self._excess, estimates, floor_gain, *grid)

    def _pad_rows(self, belief: np.ndarray) -> np.ndarray:
        padded = np.zeros(self._padded_size)
        rows = padded[self._margin : self._margin + len(belief) * self._stride]
        rows.reshape(len(belief), -1)[:, : belief.shape[1]] = belief
        return padded


@inline
def _apply_taps(padded: np.ndarray, start: int, offsets: np.ndarray, weights: np.ndarray) -> Any:
    total = simd.splat(0, np.float64, _LANE_COUNT)
    for tap in range(len(weights)):
        values = simd.load(padded, start + offsets[tap], _LANE_COUNT)
        total = simd.multiply_add(values, weights[tap], total)
    return total


@kernel
def _correlate_rows(
    padded: np.ndarray, margin: int, offsets: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """Filter `padded[margin:]` into `out`, whose last `_LANE_COUNT` elements are padding."""
    for start in range(0, len(out) - _LANE_COUNT, _LANE_COUNT):
        simd.store(out, start, _apply_taps(padded, margin + start, offsets, weights))


@kernel
def _find_maximum(
    padded: np.ndarray,
    margin: int,
    offsets: np.ndarray,
    weights: np.ndarray,
    estimates: np.ndarray,
    floor_gain: float,
    row_count: int,
    column_count: int,
    stride: int,
) -> int:
    """Return the index of the first maximum. `estimates` are 0 to `floor_gain` below the gain."""
    max_estimate = 0.0
    for row in range(row_count):
        for column in range(column_count):
            max_estimate = max(max_estimate, estimates[row * stride + column])
    threshold = max_estimate * (1 - _ROUNDING_TOLERANCE) - floor_gain
    max_gain, max_index = -1.0, 0
    block_start, block = -_LANE_COUNT, np.empty(_LANE_COUNT)
    for row in range(row_count):
        for column in range(column_count):
            index = row * stride + column
            if estimates[index] < threshold:
                continue
            if index >= block_start + _LANE_COUNT:
                block_start = index
                simd.store(block, 0, _apply_taps(padded, margin + index, offsets, weights))
            gain = block[index - block_start] + floor_gain
            if gain > max_gain:
                max_gain, max_index = gain, row * column_count + column
    return max_index
