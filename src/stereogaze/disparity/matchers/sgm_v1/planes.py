"""The padded planar image layout of the kernels."""

import numpy as np

PAD = 128
"""Columns on each side of a plane, so that no vector load needs a bounds check."""

GREY = 3
"""The plane of the luminance; red, green and blue come before it."""


def convert_to_planes(rgb: np.ndarray) -> np.ndarray:
    """Convert an RGB view to uint8 (height, 4, PAD + width + PAD), with replicated borders."""
    red, green, blue = np.moveaxis(rgb, 2, 0).astype(np.uint16, order="C")
    grey = (red * 77 + green * 150 + blue * 29 + 128) >> 8
    planes = np.stack([red, green, blue, grey], axis=1).astype(np.uint8)
    return np.pad(planes, ((0, 0), (0, 0), (PAD, PAD)), mode="edge")
