"""Reading and writing image files as arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, TiffImagePlugin

from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import (
    convert_to_uint8,
    get_color_channels,
    infer_array_bit_depth,
    is_uint16,
    shift_to_uint8,
)
from stereogaze.io.atomic import open_atomic
from stereogaze.io.image_headers import (
    TRANSPOSING_ORIENTATIONS,
    get_ppm_maximum,
    has_16_bit_color,
    has_wide_samples,
    open_image,
    read_orientation,
    read_png_chunks,
)

# The flip code of `cv2.flip` for each EXIF orientation, applied after any transposition.
_FLIP_CODES = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
_MAX_SAMPLE_VALUE_TAG = 281


@dataclass(frozen=True)
class DecodedImage:
    """The samples of an image file at their stored precision, and how to interpret them."""

    path: str | Path
    samples: np.ndarray
    declared_bit_depth: int | None  # None for uint16 samples of unknown depth
    orientation: int = 1
    is_inverted: bool = False  # zero is white

    def convert_to_pixels(self, bit_depth: int | None = None) -> np.ndarray:
        """Convert to 8-bit grey or RGB. `bit_depth` applies if the file declares none."""
        if bit_depth is not None and bit_depth not in range(8, 17):
            raise InputError(f"bit_depth must be an integer from 8 to 16; got {bit_depth!r}")
        samples = self.samples
        try:
            if is_uint16(samples):
                bit_depth = self.declared_bit_depth or bit_depth or infer_array_bit_depth(samples)
                samples = shift_to_uint8(samples, int(bit_depth))
            pixels = convert_to_uint8(samples)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None
        return apply_orientation(255 - pixels if self.is_inverted else pixels, self.orientation)


def read_image(path: str | Path, *, bit_depth: int | None = None) -> np.ndarray:
    """Read an image file as an 8-bit array, in its display orientation.

    The EXIF or XMP orientation is applied, samples keep their 8 most significant bits, and an
    alpha channel is composited over white.

    Parameters
    ----------
    path : str or pathlib.Path
        A PNG, JPEG, HEIC, BMP, TIFF, WebP, JPEG 2000 or PPM file. Only its primary image is read.
    bit_depth : int, optional
        The significant bits, 8 to 16, of a 16-bit file that does not declare them. By default the
        smallest of 8, 10, 12, 14 and 16 that holds the file's samples.

    Returns
    -------
    numpy.ndarray
        C-contiguous uint8 array: grey (height, width) or RGB (height, width, 3).

    Raises
    ------
    InputError
        If the file is missing, truncated, in another format, has more than 120 million pixels, or
        has a sample that exceeds `bit_depth`.
    """
    return decode_image(path).convert_to_pixels(bit_depth)


def infer_bit_depth(paths: Iterable[str | Path]) -> int:
    """Return one `bit_depth` for `read_image` on all of `paths`. 8-bit files are not decoded."""
    return select_bit_depth(decode_image(path) for path in paths if has_wide_samples(path))


def select_bit_depth(images: Iterable[DecodedImage]) -> int:
    """Return the largest inferred depth of `images`, or else the largest declared depth."""
    inferred_depth, declared_depth = 0, 8
    for image in images:
        if image.declared_bit_depth is None:
            inferred_depth = max(inferred_depth, infer_array_bit_depth(image.samples))
        else:
            declared_depth = max(declared_depth, image.declared_bit_depth)
        if inferred_depth == 16:
            break
    return inferred_depth or declared_depth


def decode_image(path: str | Path) -> DecodedImage:
    """Decode the primary image of `path`."""
    with open_image(path) as image:
        orientation = read_orientation(path, image)
        tags = dict(getattr(image, "tag_v2", {}))
        is_16_bit_color = has_16_bit_color(path, image)
        ppm_maximum = get_ppm_maximum(image)
        samples = decode_frame(image)
        if is_16_bit_color:
            samples = _decode_16_bit_color(path, samples, tags)
        declared_depth: int | None = 8
        if is_uint16(samples):
            # Pillow scales the samples of a PPM from its declared maximum to the full range.
            is_scaled = ppm_maximum not in (None, 65535)
            declared_depth = 16 if is_scaled else _read_declared_depth(path, image, tags, samples)
        # Pillow inverts WhiteIsZero samples of at most 8 bits itself.
        is_white_zero = tags.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == 0
        is_inverted = is_white_zero and samples.dtype != np.uint8
    return DecodedImage(path, samples, declared_depth, orientation, is_inverted)


def decode_frame(image: Image.Image) -> np.ndarray:
    """Decode the current frame of `image` to grey or RGB with optional alpha, as stored."""
    if image.mode == "I":  # Pillow's mode for some 16-bit files
        return np.clip(np.asarray(image), 0, 65535).astype(np.uint16)
    if image.mode not in ("L", "LA", "RGB", "RGBA", "F") and not image.mode.startswith("I;16"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    return np.array(image)


def apply_orientation(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Transform stored `pixels` to the display orientation of an EXIF `orientation` value."""
    if orientation in TRANSPOSING_ORIENTATIONS:
        pixels = cv2.transpose(pixels)
    return cv2.flip(pixels, _FLIP_CODES[orientation]) if orientation in _FLIP_CODES else pixels


def write_png(path: str | Path, image: np.ndarray) -> None:
    """Write 8-bit grey or RGB as PNG, at the fastest compression level."""
    with open_atomic(path) as file:
        Image.fromarray(image).save(file, "PNG", compress_level=1)


def _decode_16_bit_color(path: str | Path, high_bytes: np.ndarray, tags: dict) -> np.ndarray:
    """Return uint16 samples, decoded again with OpenCV if the low bytes are significant."""
    if get_color_channels(high_bytes).max() > 64:  # more than 14 bits
        return high_bytes.astype(np.uint16) << 8
    is_planar = tags.get(TiffImagePlugin.PLANAR_CONFIGURATION) == 2  # OpenCV misreads these
    samples = None if is_planar else cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None or samples.ndim != 3 or samples.shape[:2] != high_bytes.shape[:2]:
        raise InputError(
            f"{path} has 16-bit colour samples of under 15 significant bits in an unsupported "
            "arrangement; save it as PNG or as a TIFF with interleaved channels"
        )
    return samples[..., [2, 1, 0, 3] if high_bytes.shape[2] in (2, 4) else [2, 1, 0]]


def _read_declared_depth(
    path: str | Path, image: Image.Image, tags: dict, samples: np.ndarray
) -> int | None:
    """Return the depth of uint16 `samples` from TIFF tags or a PNG's sBIT chunk, if declared."""
    if tags.get(TiffImagePlugin.BITSPERSAMPLE) == (12,):
        return 12
    if image.format == "PNG":
        depth = dict(read_png_chunks(path)).get(b"sBIT", b"\0")[0]
    else:
        depth = int(np.max(tags.get(_MAX_SAMPLE_VALUE_TAG, 0))).bit_length()
    if depth not in range(8, 16):
        return None
    # The PNG specification scales such samples to 16 bits, but many writers do not.
    return 16 if int(get_color_channels(samples).max()) >> depth else depth
