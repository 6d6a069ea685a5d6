"""Gaussian image pyramids."""

import math

import cv2
import numpy as np

COARSEST_WIDTH = 8
_ANTIALIAS_SIGMA = (
    0.625  # in pixels of the smaller image; the texture component is prone to aliasing
)

type Size = tuple[int, int]
"""Width and height."""


def divide_size(size: Size, factor: float) -> Size:
    """Divide `size` by `factor`, rounding up."""
    return math.ceil(size[0] / factor), math.ceil(size[1] / factor)


def list_pyramid_sizes(size: Size) -> list[Size]:
    """Return `size` and its successive halves, down to a width of at most `COARSEST_WIDTH`."""
    sizes = [size]
    while sizes[-1][0] > COARSEST_WIDTH:
        sizes.append(divide_size(sizes[-1], 2))
    return sizes


def build_pyramid(image: np.ndarray, sizes: list[Size]) -> list[np.ndarray]:
    """Blur and resample `image`, whose size is `sizes[0]`, to each of `sizes` in turn."""
    levels = [image]
    for size in sizes[1:]:
        sigma = _ANTIALIAS_SIGMA * math.sqrt((levels[-1].shape[1] / size[0]) ** 2 - 1) + 0.15
        tap_count = 2 * math.ceil(2 * sigma) + 1
        blurred = cv2.GaussianBlur(
            levels[-1], (tap_count, tap_count), sigma, borderType=cv2.BORDER_REPLICATE
        )
        levels.append(cv2.resize(blurred, size, interpolation=cv2.INTER_LINEAR))
    return levels
