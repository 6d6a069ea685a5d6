"""JPEG and JPEG 2000 compression, and per-patch measures of the resulting distortion."""

import io

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import compute_luminance, convert_to_uint8
from stereogaze.quality.codecs import CODECS
from stereogaze.quality.patches import PATCH_PX, compute_patch_means

_MAX_JPEG_SIDE_PX = 65_500
_SSIM_C1, _SSIM_C2 = 6.5025, 58.5225  # (0.01 * 255) ** 2 and (0.03 * 255) ** 2


def encode_image(image: ArrayLike, codec: str, quality: int) -> bytes:
    """Encode `image` with `codec`, which is "jpeg" or "jpeg2000".

    `quality` is on libjpeg's scale of 1 to 100. JPEG 2000 has no such scale, so its target size is
    the size of the JPEG encoding at `quality`.
    """
    if codec not in CODECS:
        raise InputError(f"codec must be one of {', '.join(CODECS)}; got {codec!r}")
    if quality not in range(1, 101):
        raise InputError(f"quality must be an integer from 1 to 100; got {quality!r}")
    pixels = convert_to_uint8(image)
    if max(pixels.shape) > _MAX_JPEG_SIDE_PX:
        raise InputError(
            f"image sides must be at most {_MAX_JPEG_SIDE_PX:,} pixels for JPEG; "
            f"got {pixels.shape[1]} x {pixels.shape[0]}"
        )
    buffer = io.BytesIO()
    if codec == "jpeg":
        Image.fromarray(pixels).save(buffer, "JPEG", quality=int(quality))
    else:
        ratio = pixels.size / len(encode_image(pixels, "jpeg", quality))
        Image.fromarray(pixels).save(
            buffer, "JPEG2000", quality_layers=[ratio], irreversible=True, mct=int(pixels.ndim == 3)
        )
    return buffer.getvalue()


def compress_image(image: ArrayLike, codec: str, quality: int) -> np.ndarray:
    """Encode `image` with `encode_image` and decode it to uint8, keeping grey or RGB."""
    return np.array(Image.open(io.BytesIO(encode_image(image, codec, quality))))


def compute_patch_errors(
    pristine: ArrayLike, distorted: ArrayLike, patch_px: int = PATCH_PX
) -> dict[str, np.ndarray]:
    """Compute three maps of per-patch luminance distortion, keyed by the measure's name.

    `ssim` is 1 - SSIM and `mse` the mean squared error; both are sensitive to texture loss.
    `edges` measures blocking and ringing: the mean increase in gradient magnitude, divided by 1
    plus the mean gradient magnitude of `pristine`.
    """
    x, y = (compute_luminance(image).astype(np.uint16) for image in (pristine, distorted))
    mean_x, mean_y = compute_patch_means(x, patch_px), compute_patch_means(y, patch_px)
    mean_square_sum = compute_patch_means(x * x, patch_px) + compute_patch_means(y * y, patch_px)
    mean_product = compute_patch_means(x * y, patch_px)
    covariance = mean_product - mean_x * mean_y
    variance_sum = mean_square_sum - mean_x**2 - mean_y**2
    luminance_term = (2 * mean_x * mean_y + _SSIM_C1) / (mean_x**2 + mean_y**2 + _SSIM_C1)
    structure_term = (2 * covariance + _SSIM_C2) / (variance_sum + _SSIM_C2)
    pristine_gradient = _compute_gradient_magnitude(x)
    gradient_increase = np.maximum(_compute_gradient_magnitude(y) - pristine_gradient, 0)
    mean_increase = compute_patch_means(gradient_increase, patch_px)
    return {
        "ssim": 1 - luminance_term * structure_term,
        "mse": mean_square_sum - 2 * mean_product,
        "edges": mean_increase / (1 + compute_patch_means(pristine_gradient, patch_px)),
    }


def _compute_gradient_magnitude(grey: np.ndarray) -> np.ndarray:
    """Compute the L1 norm of the horizontal and vertical forward differences at each pixel."""
    padded = np.pad(grey, (0, 1), mode="edge").astype(np.int16)
    pixels = padded[:-1, :-1]
    return np.abs(padded[:-1, 1:] - pixels) + np.abs(padded[1:, :-1] - pixels)
