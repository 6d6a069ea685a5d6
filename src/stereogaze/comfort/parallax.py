"""The range of parallax of a matched pair, and its relation to a comfort zone."""

from dataclasses import dataclass

import numpy as np

from stereogaze.defects.objects import find_extreme_objects

_TAIL_FRACTION = 0.02  # of the matched pixels, excluded from each side of the parallax range
_MIN_DETACHMENT_FRACTION = 0.03  # of the width, between an object and the rest of the scene
_MIN_SHIFT_FRACTION = 0.004  # of the width; repeated measurements of a scene differ by less


@dataclass(frozen=True)
class ParallaxRange:
    """The parallax of a scene, in pixels."""

    near: float  # the 2nd percentile, or `nearest_object` if that is detached from the scene
    far: float
    nearest_object: float  # at most `near`
    farthest_object: float


def measure_parallax(disparity: np.ndarray, mask: np.ndarray, width: int) -> ParallaxRange:
    """Summarise the pixels of `disparity` in `mask`, for views of `width` pixels."""
    near, far = compute_parallax_range(disparity[mask])
    nearest, farthest = find_extreme_objects(disparity, mask) or (near, far)
    min_gap = _MIN_DETACHMENT_FRACTION * width
    return ParallaxRange(
        nearest if near - nearest > min_gap else near,
        farthest if farthest - far > min_gap else far,
        min(near, nearest),
        max(far, farthest),
    )


def compute_parallax_range(disparity: np.ndarray) -> tuple[float, float]:
    """Compute the 2nd and 98th percentiles of `disparity`."""
    near, far = np.quantile(disparity, [_TAIL_FRACTION, 1 - _TAIL_FRACTION])
    return float(near), float(far)


def compute_best_shift(
    near: float, far: float, zone: tuple[float, float], width: int, focal_plane: float = 0
) -> int:
    """Compute the disparity offset, in pixels, that minimises the load on the comfort zone.

    After the shift, `near` and `far` use equal fractions of their sides of the zone, measured from
    `focal_plane`. A shift within the measurement noise is 0, unless it is needed to enter the zone.
    """
    near_limit, far_limit = (limit - focal_plane for limit in zone)
    shift = focal_plane + (far * near_limit - near * far_limit) / (far_limit - near_limit)
    is_needed = (near < zone[0] or far > zone[1]) and far - near < zone[1] - zone[0]
    return round(shift) if is_needed or abs(shift) > max(1, _MIN_SHIFT_FRACTION * width) else 0


def classify_parallax(near: float, far: float, zone: tuple[float, float]) -> str:
    """Return `comfortable`, `too near`, `too far` or `too near and too far`."""
    violations = {"too near": near < zone[0], "too far": far > zone[1]}
    return " and ".join(name for name, violated in violations.items() if violated) or "comfortable"
