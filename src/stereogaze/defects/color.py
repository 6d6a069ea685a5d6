"""Luminance and colour mismatch, from the colours of corresponding points."""

from dataclasses import dataclass

import numpy as np

_LEVELS = np.arange(256) / 255
_SRGB_TO_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_LUMINANCE_WEIGHTS = np.array([0.2126, 0.7152, 0.0722])
_BLACK_LEVEL = 1e-4  # of white; keeps the ratio of an empty channel finite
_CHROMA_FLOOR = 0.01  # of white; suppresses the chroma noise of dark points
_CLIPPED_LEVEL = 250
_MIN_POINT_COUNT = 20


@dataclass(frozen=True)
class ColorMismatch:
    """Differences in stops of linear light. A positive gain means a brighter right view."""

    gains_stops: tuple[float, float, float] = (0.0, 0.0, 0.0)  # red, green, blue
    luminance_stops: float = 0.0
    cast_stops: float = 0.0  # the largest gain minus the smallest


def measure_color_mismatch(left_colors: np.ndarray, right_colors: np.ndarray) -> ColorMismatch:
    """Compare the 8-bit sRGB colours, of shape (n, 3), of corresponding points."""
    if not len(left_colors):
        return ColorMismatch()
    is_unclipped = np.maximum(left_colors, right_colors).max(axis=1) < _CLIPPED_LEVEL
    if is_unclipped.sum() >= _MIN_POINT_COUNT:
        left_colors, right_colors = left_colors[is_unclipped], right_colors[is_unclipped]
    left, right = (_SRGB_TO_LINEAR[colors] + _BLACK_LEVEL for colors in (left_colors, right_colors))
    left_mean, right_mean = left.mean(axis=0), right.mean(axis=0)
    gains = np.log2(right_mean / left_mean)
    luminance_ratio = (right_mean @ _LUMINANCE_WEIGHTS) / (left_mean @ _LUMINANCE_WEIGHTS)
    # A desaturated view can have the same mean colour, but differs at each point.
    point_gains = np.log2((right / luminance_ratio + _CHROMA_FLOOR) / (left + _CHROMA_FLOOR))
    cast = max(np.ptp(gains), np.median(np.ptp(point_gains, axis=1)))
    return ColorMismatch(tuple(gains.tolist()), float(np.log2(luminance_ratio)), float(cast))


def fit_tone_table(source_colors: np.ndarray, target_colors: np.ndarray) -> np.ndarray:
    """Return a `cv2.LUT` table that maps each channel's quantiles from source to target."""
    probabilities = [0.002, 0.02, *np.linspace(0.1, 0.9, 5), 0.98, 0.998]
    source, target = (
        np.quantile(c, probabilities, axis=0).T for c in (source_colors, target_colors)
    )
    curves = []
    for source_levels, target_levels in zip(source, target, strict=True):
        slope = (np.ptp(target_levels) + 3) / (np.ptp(source_levels) + 3)
        knots = source_levels + np.arange(len(source_levels)) * 1e-3  # strictly increasing
        levels = np.arange(256)
        excess = levels - np.clip(levels, knots[0], knots[-1])
        curves.append(np.interp(levels, knots, target_levels) + slope * excess)
    return np.clip(np.rint(np.stack(curves, axis=1)), 0, 255).astype(np.uint8)[:, None]
