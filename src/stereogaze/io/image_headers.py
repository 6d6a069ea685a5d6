"""Opening image files and reading their headers, without NumPy."""

import contextlib
import os
import struct
import warnings
from collections.abc import Iterator
from pathlib import Path

from PIL import ExifTags, Image, ImageFile, TiffImagePlugin, UnidentifiedImageError
lazy import pillow_heif

from stereogaze.core.errors import InputError
from stereogaze.core.limits import MAX_PIXELS

TRANSPOSING_ORIENTATIONS = (5, 6, 7, 8)
# Pillow's parsers raise all of these for malformed data.
PARSER_ERRORS = (
    *(OSError, SyntaxError, ValueError, EOFError, struct.error),
    *(LookupError, TypeError, ArithmeticError, RuntimeError, AttributeError),
)
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "PPM", "JPEG2000", "WEBP")
_PIXEL_LIMIT_MESSAGE = f"is over the limit of {MAX_PIXELS:,} pixels"
_PNG_ORIENTATION_KEYWORDS = (b"XML:com.adobe.xmp", b"Raw profile type exif", b"exif")

# Pillow lists packed 12-bit samples for little-endian BlackIsZero only; the packing is the same.
for _byte_order in (TiffImagePlugin.II, TiffImagePlugin.MM):
    for _photometric in (0, 1):
        TiffImagePlugin.OPEN_INFO.setdefault(
            (_byte_order, _photometric, (1,), 1, (12,), ()), ("I;16", "I;12")
        )


@contextlib.contextmanager
def open_image(path: str | Path) -> Iterator[ImageFile.ImageFile]:
    """Open `path` with Pillow. Read errors, including those in the block, raise `InputError`."""
    try:
        # Pillow warns of malformed metadata, and of large images, which MAX_PIXELS limits.
        warnings.filterwarnings("ignore", module=r"PIL\.")
        with Image.open(path, formats=_select_formats(path)) as image:
            check_pixel_count(path, image.size)
            yield image
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path} does not exist") from None
    except Image.DecompressionBombError:
        raise InputError(f"{path} {_PIXEL_LIMIT_MESSAGE}") from None
    except UnidentifiedImageError:
        raise InputError(f"{path} is not a readable PNG, JPEG, HEIC, BMP or TIFF image") from None
    except PARSER_ERRORS as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path} cannot be read: {reason}") from None


def _select_formats(path: str | Path) -> tuple[str, ...]:
    """Return the Pillow formats to try. The HEIF plugin is loaded only for ISO media files."""
    with open(path, "rb") as file:
        if file.read(8)[4:] != b"ftyp":
            return _FORMATS
    pillow_heif.register_heif_opener()
    return ("HEIF",)


def check_pixel_count(path: str | Path, size: tuple[int, int]) -> None:
    """Raise `InputError` if an image of `size` (width, height) in `path` is over the limit."""
    if size[0] * size[1] > MAX_PIXELS:
        raise InputError(f"{path} ({size[0]} x {size[1]}) {_PIXEL_LIMIT_MESSAGE}")


def read_png_chunks(path: str | Path) -> list[tuple[bytes, bytes]]:
    """Return the type and the first 32 payload bytes of each chunk of a PNG file."""
    chunks = []
    with open(path, "rb") as file:
        file.seek(8)
        while len(header := file.read(8)) == 8 and header[4:] != b"IEND":
            length, chunk_type = struct.unpack(">I4s", header)
            payload = file.read(min(length, 32))
            chunks.append((chunk_type, payload))
            file.seek(length - len(payload) + 4, os.SEEK_CUR)
    return chunks


def read_orientation(path: str | Path, image: Image.Image) -> int:
    """Return the EXIF or XMP orientation, 1 to 8, that remains to be applied after decoding."""
    if isinstance(image, TiffImagePlugin.TiffImageFile):  # Pillow applies it while decoding
        if ExifTags.Base.Orientation not in image.tag_v2 and "xmp" in image.info:
            image.load()  # only then does `size` reflect an XMP orientation
        return 1
    if image.format == "PNG" and _has_trailing_metadata(path):
        image.load()
    try:
        exif = Image.Image.getexif(image)  # the PNG plugin's override decodes the image
        orientation = exif.get(ExifTags.Base.Orientation, 1)
    except PARSER_ERRORS:
        return 1
    return int(orientation) if orientation in range(1, 9) else 1


def _has_trailing_metadata(path: str | Path) -> bool:
    """Return whether a PNG has EXIF or XMP data after its pixel data."""
    follows_pixels = False
    for chunk_type, payload in read_png_chunks(path):
        follows_pixels |= chunk_type == b"IDAT"
        if follows_pixels and (
            chunk_type == b"eXIf" or payload.startswith(_PNG_ORIENTATION_KEYWORDS)
        ):
            return True
    return False


def orient_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    """Return the displayed (width, height) of an image stored with `size` and `orientation`."""
    return (size[1], size[0]) if orientation in TRANSPOSING_ORIENTATIONS else size


def read_image_size(path: str | Path) -> tuple[int, int]:
    """Return (width, height) in display orientation. A truncated file raises `InputError`."""
    with open_image(path) as image:
        orientation = read_orientation(path, image)
        size = orient_size(image.size, orientation)
        if image.format == "PNG":
            if image.tile:  # not decoded yet
                image.verify()
            return size
        image.draft("L", (1, 1))  # a JPEG then decodes at an eighth of its size
        image.load()
        return size


def has_wide_samples(path: str | Path) -> bool:
    """Return whether `path` has integer samples of more than 8 bits, without decoding it."""
    with open_image(path) as image:
        return image.mode.startswith("I") or has_16_bit_color(path, image)


def has_16_bit_color(path: str | Path, image: ImageFile.ImageFile) -> bool:
    """Return whether Pillow would reduce the 16-bit colour samples of `image` to 8 bits."""
    if image.mode not in ("RGB", "RGBA", "LA"):
        return False
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        return 16 in image.tag_v2.get(TiffImagePlugin.BITSPERSAMPLE, ())
    if image.format == "PNG":
        return dict(read_png_chunks(path))[b"IHDR"][8] == 16
    return get_ppm_maximum(image) == 65535


def get_ppm_maximum(image: ImageFile.ImageFile) -> int | None:
    """Return the declared maximum of a PPM whose samples Pillow will scale."""
    arguments = image.tile[0].args if image.format == "PPM" else None
    if isinstance(arguments, tuple) and image.tile[0].codec_name != "raw":
        return arguments[-1]
    return None
