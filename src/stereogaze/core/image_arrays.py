"""Validation and conversion of images and maps to the array layouts that kernels accept."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from stereogaze.core.errors import InputError
from stereogaze.core.limits import MAX_PIXELS
from stereogaze.core.validation import check_equal_sizes

BIT_DEPTHS = (8, 10, 12, 14, 16)
_MAX_OVERSHOOT_FRACTION = 0.25  # of a floating-point image's range; resampling causes overshoot


def _validate_image(image: ArrayLike) -> np.ndarray:
    array = np.asarray(image)
    if array.ndim not in (2, 3) or not array.size or (array.ndim == 3 and array.shape[2] > 4):
        raise InputError(f"image shape must be (height, width[, 1 to 4]); got {array.shape}")
    if array.shape[0] * array.shape[1] > MAX_PIXELS:
        raise InputError(f"an image of shape {array.shape} is over the {MAX_PIXELS:,} pixel limit")
    if array.dtype.kind not in "buif":
        raise InputError(f"image dtype must be numeric; got {array.dtype}")
    return array


def is_uint16(array: np.ndarray) -> bool:
    """Return whether `array` has 16-bit unsigned samples, in either byte order."""
    return array.dtype.kind == "u" and array.dtype.itemsize == 2


def _has_alpha(array: np.ndarray) -> bool:
    return array.ndim == 3 and array.shape[2] in (2, 4)


def get_color_channels(array: np.ndarray) -> np.ndarray:
    """Return `array` without its alpha channel."""
    return array[..., :-1] if _has_alpha(array) else array


def infer_array_bit_depth(array: np.ndarray) -> int:
    """Return the smallest of `BIT_DEPTHS` that holds the colour samples of a uint16 image.

    An 8-bit image that was multiplied by 256 or 257 has depth 16, however dark it is.
    """
    samples = get_color_channels(array)
    bit_count = int(samples.max()).bit_length()
    if 8 < bit_count <= 14 and not all((samples % factor).any() for factor in (256, 257)):
        return 16
    return next(depth for depth in BIT_DEPTHS if depth >= bit_count)


def shift_to_uint8(array: np.ndarray, bit_depth: int) -> np.ndarray:
    """Keep the 8 most significant of the `bit_depth` bits of each uint16 sample."""
    if (maximum := int(get_color_channels(array).max())) >> bit_depth:
        raise InputError(f"the sample value {maximum} exceeds bit_depth={bit_depth}")
    result = (array >> (bit_depth - 8)).astype(np.uint8)
    if _has_alpha(array) and int(array[..., -1].max()) >> bit_depth:  # alpha uses all 16 bits
        result[..., -1] = array[..., -1] >> 8
    return result


def reduce_bit_depth(*images: ArrayLike) -> list[np.ndarray]:
    """Convert the uint16 `images` to uint8 with one inferred bit depth; keep other dtypes."""
    arrays = [_validate_image(image) for image in images]
    bit_depth = max(map(infer_array_bit_depth, filter(is_uint16, arrays)), default=8)
    return [shift_to_uint8(array, bit_depth) if is_uint16(array) else array for array in arrays]


def _has_unit_range(array: np.ndarray, maximum: float) -> bool:
    """Return whether the nominal range of `array` is 0 to 1, allowing overshoot and outliers."""
    if array.dtype.kind in "ui":
        return False
    if maximum <= 2:
        return True
    outlier_count = np.count_nonzero(array > 1)
    return bool(outlier_count < 0.05 * (np.count_nonzero(array > 0.01) - outlier_count))


def _scale_to_255(array: np.ndarray) -> np.ndarray:
    """Convert an image with the range 0 to 1, or 0 to 255, to float32 clipped to 0 to 255."""
    low, high = float(array.min()), float(array.max())
    scale = 255 if _has_unit_range(array, high) else 1
    tolerance = _MAX_OVERSHOOT_FRACTION if array.dtype.kind == "f" else 0
    if not (low >= -1e-3 - tolerance * min(high, 255 / scale) and high <= 255 * (1 + tolerance)):
        raise InputError(
            f"{array.dtype} image values must be in 0 to 1 or 0 to 255; got {low:g} to {high:g}"
        )
    return np.clip(array.astype(np.float32) * scale, 0, 255)


def _normalize_image(image: ArrayLike) -> np.ndarray:
    """Return opaque grey (H, W) or RGB (H, W, 3) in the range 0 to 255, as uint8 or float32."""
    (array,) = reduce_bit_depth(image)
    if array.dtype != np.uint8:
        array = _scale_to_255(array)
    if _has_alpha(array):
        array, alpha = array[..., :-1], array[..., -1:]
        if alpha.min() < 255:
            array = _round_to_uint8(255 - (255 - array) * (alpha / np.float32(255)))
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    # numba would compile each kernel again for a read-only array.
    return np.require(array, requirements=["C", "W"])


def _round_to_uint8(image: np.ndarray) -> np.ndarray:
    return image if image.dtype == np.uint8 else np.rint(image).astype(np.uint8)


def convert_to_uint8(image: ArrayLike) -> np.ndarray:
    """Convert `image` to contiguous 8-bit grey (H, W) or RGB (H, W, 3).

    The bit depth of uint16 samples is inferred. The range of a floating-point image is 0 to 1 or
    0 to 255, and overshoot is clipped. An image with alpha is composited over white.
    """
    return _round_to_uint8(_normalize_image(image))


def convert_views_to_uint8(left: ArrayLike, right: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Apply `convert_to_uint8` to both views, with one bit depth inferred for the pair."""
    left, right = reduce_bit_depth(left, right)
    return convert_to_uint8(left), convert_to_uint8(right)


def convert_to_rgb(image: ArrayLike) -> np.ndarray:
    """Convert `image` to contiguous 8-bit RGB (H, W, 3)."""
    array = convert_to_uint8(image)
    return cv2.cvtColor(array, cv2.COLOR_GRAY2RGB) if array.ndim == 2 else array


def compute_luminance(image: ArrayLike) -> np.ndarray:
    """Compute BT.601 luminance as contiguous uint8."""
    array = convert_to_uint8(image)
    return array if array.ndim == 2 else cv2.cvtColor(array, cv2.COLOR_RGB2GRAY)


def compute_float_luminance(image: ArrayLike) -> np.ndarray:
    """Compute luminance as float32, without rounding a floating-point grey image."""
    array = _normalize_image(image)
    luminance = array if array.ndim == 2 else compute_luminance(_round_to_uint8(array))
    return luminance.astype(np.float32, copy=False)


def check_view_shapes(left: np.ndarray, right: np.ndarray) -> None:
    """Raise `InputError` unless the two views have the same width and height."""
    check_equal_sizes(left.shape[1::-1], right.shape[1::-1])


def validate_map(disparity: Any, shape: tuple[int, ...], name: str) -> np.ndarray:
    """Return `disparity` as contiguous float32. `name` identifies the map in error messages.

    Raise `InputError` if the map's shape is not `shape` or a value is not finite.
    """
    try:
        with np.errstate(over="ignore"):
            disparity = np.require(disparity, np.float32, ["C", "W", "E"])
    except TypeError, ValueError:
        raise InputError(f"{name} is not an array of numbers") from None
    if disparity.shape != shape:
        raise InputError(f"{name} has shape {disparity.shape}, but the views have {shape}")
    if not np.isfinite(disparity).all():
        y, x = np.argwhere(~np.isfinite(disparity))[0]
        raise InputError(f"{name} has the non-finite value {disparity[y, x]} at x = {x}, y = {y}")
    return disparity
