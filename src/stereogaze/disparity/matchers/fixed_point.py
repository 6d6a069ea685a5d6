"""The fixed-point disparity format and the steps common to the semi-global matchers."""

import cv2
import numpy as np

from stereogaze.core.image_arrays import compute_luminance, convert_to_rgb

SUBPIXEL_STEPS = 16
"""Fixed-point units per pixel."""

MAX_SPAN = 2000
"""The widest search range, in pixels, whose fixed-point values fit int16."""


def harmonize_channels(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Convert both views to RGB, discarding the colour of both if either is greyscale."""
    if _is_greyscale(left) or _is_greyscale(right):
        left, right = compute_luminance(left), compute_luminance(right)
    return convert_to_rgb(left), convert_to_rgb(right)


def _is_greyscale(view: np.ndarray) -> bool:
    return view.ndim == 2 or all(
        np.array_equal(sample[..., 0], sample[..., channel])
        for sample in (view[::16, ::16], view)
        for channel in (1, 2)
    )


def clip_search_range(search_range: tuple[int, int], width: int) -> tuple[int, int]:
    """Clip the range to disparities at which the views overlap, or to its nearest bound."""
    low, high = search_range
    return min(max(low, 1 - width), high), max(min(high, width - 1), low)


def upscale_map(
    disparity: np.ndarray, factor: int, shape: tuple[int, ...], bounds: tuple[int, int]
) -> np.ndarray:
    """Resize a map to `shape`, multiply its values by `factor` and clip them to `bounds`."""
    disparity = cv2.resize(
        factor * disparity, (shape[1], shape[0]), interpolation=cv2.INTER_NEAREST
    )
    return np.clip(disparity, *bounds)
