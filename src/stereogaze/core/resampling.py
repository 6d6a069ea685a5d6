"""Image resizing. A function that leaves the size unchanged returns its input, not a copy."""

import math

import cv2
import numpy as np

from stereogaze.core.errors import InputError
from stereogaze.core.limits import MAX_PIXELS


def _scale_size(image: np.ndarray, scale: float) -> tuple[int, int]:
    """Return the (width, height) of `image` times `scale`, rounded and at least 1."""
    height, width = image.shape[:2]
    return max(1, round(width * scale)), max(1, round(height * scale))


def _resize_image(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resize `image` to (width, height): area averaging to downscale, bicubic to upscale."""
    width, height = size
    if (height, width) == image.shape[:2]:
        return image
    interpolation = cv2.INTER_CUBIC if width > image.shape[1] else cv2.INTER_AREA
    return cv2.resize(image, size, interpolation=interpolation)


def compute_size_at_width(image: np.ndarray, width: int) -> tuple[int, int]:
    """Return the (width, height) of `image` at `width` pixels, preserving its aspect ratio."""
    height = max(1, round(image.shape[0] * width / image.shape[1]))
    if height * width > MAX_PIXELS:
        raise InputError(f"{width} x {height} pixels are over the {MAX_PIXELS:,} pixel limit")
    return width, height


def resize_to_width(image: np.ndarray, width: int) -> np.ndarray:
    """Resize `image` to `width` pixels, preserving its aspect ratio."""
    return _resize_image(image, compute_size_at_width(image, width))


def downscale_to_side(image: np.ndarray, side_px: int = 800) -> np.ndarray:
    """Downscale `image` so that its longer side is about `side_px`; never upscale."""
    width, _ = _scale_size(image, min(1, side_px / max(image.shape[:2])))
    return resize_to_width(image, width)


def compute_size_at_pixel_count(image: np.ndarray, pixel_count: int) -> tuple[int, int]:
    """Return the (width, height) of `image` at about `pixel_count` pixels, unless it has fewer."""
    return _scale_size(image, min(1, math.sqrt(pixel_count / math.prod(image.shape[:2]))))


def downscale_to_pixel_count(image: np.ndarray, pixel_count: int) -> np.ndarray:
    """Downscale `image` to about `pixel_count` pixels at its aspect ratio; never upscale."""
    return _resize_image(image, compute_size_at_pixel_count(image, pixel_count))


def halve_image(image: np.ndarray) -> np.ndarray:
    """Average blocks of 2 x 2 pixels, after padding an odd side with its last row or column."""
    bottom_padding, right_padding = (side % 2 for side in image.shape[:2])
    if bottom_padding or right_padding:
        image = cv2.copyMakeBorder(image, 0, bottom_padding, 0, right_padding, cv2.BORDER_REPLICATE)
    return _resize_image(image, _scale_size(image, 0.5))
