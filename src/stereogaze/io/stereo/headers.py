"""The arrangement and geometry of the views in a stereo file, without decoding them."""

import logging
import os
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image, MpoImagePlugin

from stereogaze.core.errors import InputError
from stereogaze.core.text import escape_unprintable
from stereogaze.io.image_headers import (
    check_pixel_count,
    open_image,
    orient_size,
    read_orientation,
    read_png_chunks,
)
from stereogaze.io.stereo import jps, mpo, xmp
from stereogaze.io.stereo.layouts import (
    EQUIRECTANGULAR_180,
    LAYOUTS,
    PLANAR,
    PROJECTIONS,
    LayoutDeclaration,
    find_conflict,
    parse_filename_declarations,
    parse_layout,
    resolve_layout,
)

MPO, HEIC, VR_JPEG, TWO_FILES = "mpo", "heic", "vr-jpeg", "two files"
_PNG_LAYOUT_KEY = "stereogaze-layout"  # the text chunk that release 0.1 writes in place of XMP
_MIRRORING_ORIENTATIONS = (2, 3)  # these reverse the baseline, so the frames change sides
_LIF_TRAILER = b"\x1e\x1a"
_logger = logging.getLogger(__name__)


class UnknownLayoutError(InputError):
    """Raised for a single image without a stereo layout. `frame_note` names auxiliary frames."""

    def __init__(self, path: str | Path, frame_note: str = "") -> None:
        super().__init__(
            f"{path} contains one image{frame_note}: it is an ordinary photograph, or requires a "
            f"layout (--layout {', '.join(LAYOUTS)})"
        )
        self.frame_note = frame_note


@dataclass(frozen=True)
class StereoHeader:
    """Where the views of a file are, and how they are displayed."""

    layout: str  # a key of `LAYOUTS`, `MPO`, `HEIC` or `VR_JPEG`
    view_size: tuple[int, int]  # (width, height) in stored pixels, in display orientation
    orientation: int = 1
    frame_indices: tuple[int, ...] = ()  # of the left and right views, in an MPO or HEIC
    gap_px: int = 0  # between frame-packed views
    pixel_aspect: tuple[int, int] = (1, 1)  # the displayed (width, height) of one stored pixel
    projection: str = PLANAR
    stored_shift_px: int | None = None
    is_corrected: bool = False


def read_view_size(path: str | Path, layout: str | None = None) -> tuple[int, int]:
    """Return the (width, height) of the views that `read_stereo` returns."""
    header = read_stereo_header(path, layout)
    (width, height), (scale_x, scale_y) = header.view_size, header.pixel_aspect
    return width * scale_x, height * scale_y


def read_stereo_header(
    path: str | Path, layout: str | None = None, *, default_layout: str | None = None
) -> StereoHeader:
    """Read every declaration of view order and geometry in `path`.

    `layout` overrides the declared layout of a frame-packed image, and `default_layout` applies if
    none is declared. Conflicting declarations raise `InputError`.
    """
    layout = None if layout is None else parse_layout(layout)
    with open_image(path) as image:
        header, frame_note = _read_multi_image_header(path, image)
        if header is None:
            _reject_depth_formats(path, image, frame_note)
            if (header := _read_packed_header(path, image, layout, default_layout)) is None:
                raise UnknownLayoutError(path, frame_note)
        elif not _read_fixed_layout(image) and any(
            declaration.right_first for declaration in parse_filename_declarations(path)
        ):
            _log_warning(
                f"{path}: its name conflicts with the view order in its metadata, which is used"
            )
        check_pixel_count(path, header.view_size)
        return add_xmp_geometry(header, image)


def add_xmp_geometry(header: StereoHeader, image: Image.Image) -> StereoHeader:
    """Return `header` with the projection that `image` declares, and whether `--fix` wrote it."""
    packet = xmp.read_xmp(image)
    projection = xmp.find_property(packet, "stereogaze:Projection")
    if projection not in PROJECTIONS:
        projection = header.projection
        if projection == PLANAR and xmp.is_equirectangular(packet):
            # The crop of a frame-packed image may describe one view or both, so use the aspect.
            (width, height), (scale_x, scale_y) = header.view_size, header.pixel_aspect
            projection = xmp.select_projection(
                360 if width * scale_x > 1.5 * height * scale_y else 180
            )
    return replace(header, projection=projection, is_corrected=bool(_read_fixed_layout(image)))


def _read_fixed_layout(image: Image.Image) -> str | None:
    """Return the layout that `--fix` recorded in `image`."""
    layout = xmp.find_property(xmp.read_xmp(image), "stereogaze:Layout")
    return layout or image.info.get(_PNG_LAYOUT_KEY)


def _read_multi_image_header(
    path: str | Path, image: Image.Image
) -> tuple[StereoHeader | None, str]:
    """Return the header of a file with one image per view, or a note on its auxiliary images."""
    orientation, packet = read_orientation(path, image), xmp.read_xmp(image)
    size = orient_size(image.size, orientation)
    frame_note = " and a gain map" if xmp.has_gain_map(image) else ""
    if isinstance(image, MpoImagePlugin.MpoImageFile):
        frames, frame_note = mpo.find_view_frames(image)
        if len(frames) > 1:
            return _create_mpo_header(path, frames[0], frames[1], orientation), ""
    for group in image.info.get("entity_groups", ()):
        indices = tuple(group["images"])
        if group["type"] == "ster" and len(set(indices) - {None}) == 2:  # left view first
            image.seek(indices[0])
            return StereoHeader(HEIC, image.size, frame_indices=indices), ""
    if b"GImage:Mime" in packet and not xmp.has_depth_map(image):
        width_deg = xmp.find_panorama_width_deg(packet) or 180
        projection = xmp.select_projection(width_deg)
        # A cropped panorama is padded to the full width of its projection.
        scale = (180 if projection == EQUIRECTANGULAR_180 else 360) / width_deg
        size = (round(size[0] * scale), size[1]) if scale > 1.02 else size
        return StereoHeader(VR_JPEG, size, orientation, projection=projection), ""
    return None, frame_note


def _create_mpo_header(
    path: str | Path, left: mpo.ViewFrame, right: mpo.ViewFrame, orientation: int
) -> StereoHeader:
    if left.viewpoint is not None and left.viewpoint == right.viewpoint:
        _log_warning(
            f"{path}: viewpoint numbers conflict (both are {left.viewpoint}); using frame order"
        )
    shifts = [frame.stored_shift_px for frame in (right, left) if frame.stored_shift_px is not None]
    if orientation in _MIRRORING_ORIENTATIONS:
        left, right = right, left
    return StereoHeader(
        MPO,
        orient_size(left.size, orientation),
        orientation,
        (left.frame_index, right.frame_index),
        stored_shift_px=max(shifts, key=bool, default=None),
    )


def _reject_depth_formats(path: str | Path, image: Image.Image, frame_note: str) -> None:
    """Raise `InputError` for files whose primary image is a single view with depth data."""
    with open(path, "rb") as file:
        file_size = file.seek(-6, os.SEEK_END) + 6
        trailer = file.read()
    is_jpeg = image.format in ("JPEG", "MPO")
    if is_jpeg and trailer[4:] == _LIF_TRAILER and int.from_bytes(trailer[:4]) <= file_size:
        raise InputError(
            f"{path} is a Leia Image Format (LIF) file, which is unsupported; "
            "export it as a side-by-side image"
        )
    # A pair that was rendered from a portrait may have inherited its metadata.
    is_portrait = frame_note == mpo.DEPTH_MAP_NOTE or xmp.has_depth_map(image)
    if is_portrait and not parse_filename_declarations(path):
        raise InputError(f"{path} is a portrait with a depth map: it has one view, not a pair")


def _read_packed_header(
    path: str | Path, image: Image.Image, override: str | None, default_layout: str | None
) -> StereoHeader | None:
    """Return the header of a frame-packed image, or None if it has no layout."""
    declarations, gap_px, jps_aspect = _read_declarations(path, image)
    if override is None:
        is_cross_eyed = Path(path).suffix.lower() in (".jps", ".pns")
        layout = resolve_layout(declarations, path, is_cross_eyed=is_cross_eyed)
        if (layout := layout or ("cross-eyed" if is_cross_eyed else default_layout)) is None:
            return None
    else:
        layout, jps_aspect = override, None
        if conflict := find_conflict(
            [*declarations, LayoutDeclaration("--layout", *LAYOUTS[layout])]
        ):
            _log_warning(f"{path} has conflicting layout declarations: {conflict}; using {layout}")
    orientation = read_orientation(path, image)
    width, height = orient_size(image.size, orientation)
    stacked = LAYOUTS[layout].stacked
    view_size = (width, (height - gap_px) // 2) if stacked else ((width - gap_px) // 2, height)
    if min(view_size) < 1:
        raise InputError(f"{path} ({width} x {height}) is too small for the layout {layout}")
    pixel_aspect = jps_aspect or LAYOUTS[layout].pixel_aspect
    return StereoHeader(layout, view_size, orientation, gap_px=gap_px, pixel_aspect=pixel_aspect)


def _read_declarations(
    path: str | Path, image: Image.Image
) -> tuple[list[LayoutDeclaration], int, tuple[int, int] | None]:
    """Return the layout declarations, the gap in pixels, and a JPS header's pixel aspect."""
    declarations = parse_filename_declarations(path)
    if (fixed_layout := _read_fixed_layout(image)) in LAYOUTS:
        declarations.append(LayoutDeclaration("the stereogaze metadata", *LAYOUTS[fixed_layout]))
    if descriptor := jps.read_descriptor(path, image):
        return [*declarations, descriptor.declaration], descriptor.gap_px, descriptor.pixel_aspect
    mode = dict(read_png_chunks(path)).get(b"sTER") if image.format == "PNG" else None
    if mode not in (b"\0", b"\1"):
        return declarations, 0, None
    declarations.append(LayoutDeclaration("the sTER chunk", False, mode == b"\0"))
    # The second view starts at a multiple of 8 columns. Other widths cannot have padding.
    padding = -image.width % 16
    return declarations, padding if padding < 8 else 0, None


def _log_warning(message: str) -> None:
    _logger.warning("%s", escape_unprintable(message))
