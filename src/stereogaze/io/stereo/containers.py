"""Decoding the two views of a stereo file, or of a pair of files."""

import io
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import convert_to_rgb, convert_to_uint8
from stereogaze.core.validation import check_equal_sizes
from stereogaze.io.image_headers import TRANSPOSING_ORIENTATIONS, check_pixel_count, open_image
from stereogaze.io.images import apply_orientation, decode_frame, decode_image, select_bit_depth
from stereogaze.io.stereo import xmp
from stereogaze.io.stereo.headers import (
    TWO_FILES,
    VR_JPEG,
    StereoHeader,
    add_xmp_geometry,
    read_stereo_header,
)
from stereogaze.io.stereo.layouts import LAYOUTS, PLANAR


@dataclass(frozen=True)
class StereoViews:
    """A stereo pair at its stored resolution, after EXIF rotation."""

    left: np.ndarray
    right: np.ndarray
    layout: str
    pixel_aspect: tuple[int, int] = (1, 1)  # the displayed (width, height) of one stored pixel
    is_transposed: bool = False  # the EXIF orientation exchanged the axes of each view
    is_corrected: bool = False  # `--fix` wrote the file
    projection: str = PLANAR  # one of `PROJECTIONS`
    stored_shift_px: int | None = None  # the parallax that the camera's own viewer adds
    bit_depth: int = 8  # of the file's samples; the views are uint8

    def resample_to_square_pixels(self, view: np.ndarray) -> np.ndarray:
        """Scale `view` by `pixel_aspect`."""
        if self.pixel_aspect == (1, 1):
            return view
        scale_x, scale_y = (side / min(self.pixel_aspect) for side in self.pixel_aspect)
        return cv2.resize(view, None, fx=scale_x, fy=scale_y, interpolation=cv2.INTER_CUBIC)


def read_stereo(
    path: str | Path, layout: str | None = None, *, bit_depth: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Read the left and right views of a stereo image file.

    EXIF rotation is applied, and half-width or half-height views are resampled to square pixels.
    The views are not checked for correspondence.

    Parameters
    ----------
    path : str or Path
        An MPO, JPS, spatial HEIC or VR180 file, or any image that contains both views.
    layout : str, optional
        `side-by-side`, `cross-eyed`, `top-bottom`, `bottom-top`, `half-width`,
        `half-width-cross-eyed`, `half-height` or `half-height-bottom-top`. By default the file
        must declare its layout, by its format or by a name such as `pond.left-right.jpg`.
        Ignored for a file with one image per view.
    bit_depth : int, optional
        The significant bits of a 16-bit file, as for `read_image`.

    Returns
    -------
    left, right : ndarray of uint8, shape (height, width) or (height, width, 3)
        The views, greyscale or RGB.

    Raises
    ------
    InputError
        If the file is unreadable, or its layout is unknown, conflicting or unsupported.

    References
    ----------
    CIPA DC-007, Multi-Picture Format.
    """
    views = read_views(path, layout, bit_depth=bit_depth)
    return views.resample_to_square_pixels(views.left), views.resample_to_square_pixels(views.right)


def read_views(
    path: str | Path,
    layout: str | None = None,
    *,
    default_layout: str | None = None,
    bit_depth: int | None = None,
) -> StereoViews:
    """Read the views in `path` at their stored resolution.

    `layout` and `default_layout` are those of `read_stereo_header`, and `bit_depth` is that of
    `read_image`.
    """
    header = read_stereo_header(path, layout, default_layout=default_layout)
    if header.layout in LAYOUTS:
        image = decode_image(path)
        bit_depth = select_bit_depth([image]) if bit_depth is None else bit_depth
        views = split_views(image.convert_to_pixels(bit_depth), header.layout, header.gap_px)
        views = replace(
            views, pixel_aspect=header.pixel_aspect, bit_depth=image.declared_bit_depth or bit_depth
        )
    else:
        left, right = _decode_separate_views(path, header)
        is_transposed = header.orientation in TRANSPOSING_ORIENTATIONS
        views = StereoViews(left, right, header.layout, is_transposed=is_transposed)
    decoded_size = views.left.shape[1::-1]
    if decoded_size != header.view_size:
        raise InputError(f"{path} declares views of {header.view_size} but has {decoded_size}")
    return _add_header_fields(views, header)


def read_view_files(left_path: str | Path, right_path: str | Path) -> StereoViews:
    """Read a pair in two files, with one bit depth for both."""
    images = decode_image(left_path), decode_image(right_path)
    bit_depth = select_bit_depth(images)
    left, right = (image.convert_to_pixels(bit_depth) for image in images)
    _check_sizes(f"{left_path} and {right_path}", left.shape[1::-1], right.shape[1::-1])
    with open_image(left_path) as image:
        header = add_xmp_geometry(StereoHeader(TWO_FILES, (left.shape[1], len(left))), image)
    return _add_header_fields(StereoViews(left, right, TWO_FILES, bit_depth=bit_depth), header)


def split_views(image: np.ndarray, layout: str, gap_px: int = 0) -> StereoViews:
    """Split `image` into two views. The gap between them, and an odd middle line, are discarded."""
    stacked, right_first, _ = LAYOUTS[layout]
    size = (image.shape[0 if stacked else 1] - gap_px) // 2
    halves = (image[:size], image[-size:]) if stacked else (image[:, :size], image[:, -size:])
    left, right = map(np.ascontiguousarray, halves[::-1] if right_first else halves)
    return StereoViews(left, right, layout, LAYOUTS[layout].pixel_aspect)


def pack_views(left: np.ndarray, right: np.ndarray, layout: str, gap_px: int = 0) -> np.ndarray:
    """Join two views, which have the pixel aspect of `layout`, with a black gap between them."""
    stacked, right_first, _ = LAYOUTS[layout]
    if left.ndim != right.ndim:
        left, right = convert_to_rgb(left), convert_to_rgb(right)
    first, second = (right, left) if right_first else (left, right)
    gap = np.zeros_like(first[:gap_px] if stacked else first[:, :gap_px])
    return np.concatenate([first, gap, second], 0 if stacked else 1)


def _add_header_fields(views: StereoViews, header: StereoHeader) -> StereoViews:
    return replace(
        views,
        is_corrected=header.is_corrected,
        projection=header.projection,
        stored_shift_px=header.stored_shift_px,
    )


def _decode_separate_views(path: str | Path, header: StereoHeader) -> list[np.ndarray]:
    """Decode one image per view, with the first one's orientation, which the second often lacks."""
    frames: list[np.ndarray] = []
    with open_image(path) as image:
        for index in header.frame_indices:
            image.seek(index)
            check_pixel_count(path, image.size)
            frames.append(decode_frame(image))
        if header.layout == VR_JPEG:
            frames.append(decode_frame(image))
            if not (content := xmp.decode_embedded_image(xmp.read_xmp(image))):
                raise InputError(f"{path} is a VR photograph whose right view was removed")
            with Image.open(io.BytesIO(content), formats=("JPEG", "PNG")) as right_image:
                _check_sizes(path, image.size, right_image.size)
                frames.append(decode_frame(right_image))
    views = [apply_orientation(convert_to_uint8(frame), header.orientation) for frame in frames]
    _check_sizes(path, views[0].shape[1::-1], views[1].shape[1::-1])
    padding = header.view_size[0] - views[0].shape[1]  # of a cropped panorama
    if header.layout != VR_JPEG or padding <= 0:
        return views
    sides = 0, 0, padding // 2, padding - padding // 2
    return [cv2.copyMakeBorder(view, *sides, cv2.BORDER_CONSTANT) for view in views]


def _check_sizes(subject: object, left_size: tuple[int, ...], right_size: tuple[int, ...]) -> None:
    try:
        check_equal_sizes(left_size, right_size)
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
