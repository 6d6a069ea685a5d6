"""The layout, pixel aspect and projection of a stereo video."""

import logging
import re
from fractions import Fraction

from stereogaze.core.errors import InputError
from stereogaze.core.text import escape_unprintable
from stereogaze.io.stereo.layouts import (
    EQUIRECTANGULAR_180,
    EQUIRECTANGULAR_360,
    LAYOUTS,
    PLANAR,
    LayoutDeclaration,
    find_conflict,
    get_layout_name,
    parse_filename_declarations,
    parse_layout,
    resolve_layout,
)
from stereogaze.io.video.decoding import VideoTrack, read_side_data
from stereogaze.io.video.spherical import has_mesh_projection

MV_HEVC = "mv-hevc"
# Values of FFmpeg's AVStereo3DType and AVSphericalProjection.
_MONOSCOPIC, _SIDE_BY_SIDE, _TOP_BOTTOM, _UNSPECIFIED = 0, 1, 2, 8
_EQUIRECTANGULAR, _EQUIRECTANGULAR_TILE, _HALF_EQUIRECTANGULAR, _RECTILINEAR = 0, 2, 3, 4
_PANORAMA_PATTERN = re.compile(r"(?<![a-z])vr[-_]?(180|360)(?!\d)")
_MIN_FULL_ASPECT, _MAX_FULL_ASPECT = 1.25, 2.5  # of a planar view
_logger = logging.getLogger(__name__)


def find_layout(
    track: VideoTrack, override: str | None, default: str | None, *, is_panorama: bool
) -> str | None:
    """Return the key in `LAYOUTS` of a frame-packed video, or None if it declares none.

    Containers do not state whether views have half resolution, so their aspect ratio decides.
    """
    declarations = parse_filename_declarations(track.path)
    packing, flags = read_side_data(track.first_frame, "STEREO3D", 2) or (_MONOSCOPIC, 0)
    if packing in (_SIDE_BY_SIDE, _TOP_BOTTOM):
        is_stacked = packing == _TOP_BOTTOM
        declarations.append(LayoutDeclaration("the stereo metadata", is_stacked, bool(flags & 1)))
    elif packing not in (_MONOSCOPIC, _UNSPECIFIED) and override is None:
        raise InputError(f"{track.path} has interleaved or alternating views, which is unsupported")
    if override is not None:
        name = parse_layout(override)
        if conflict := find_conflict(
            [*declarations, LayoutDeclaration("--layout", *LAYOUTS[name])]
        ):
            message = f"{track.path} has conflicting layout declarations: {conflict}; using {name}"
            _logger.warning("%s", escape_unprintable(message))
        return name
    if (declared_name := resolve_layout(declarations, track.path)) is None:
        return default and parse_layout(default)
    if is_panorama or any(declaration.anamorphic is not None for declaration in declarations):
        return declared_name
    layout = LAYOUTS[declared_name]
    aspect = Fraction(*track.size) * Fraction(*track.sample_aspect)
    if layout.stacked:
        is_half = 2 * aspect > _MAX_FULL_ASPECT
    else:
        is_half = aspect / 2 < _MIN_FULL_ASPECT and aspect != 2  # square views are not squeezed
    return get_layout_name(layout._replace(anamorphic=is_half))


def compute_pixel_aspect(track: VideoTrack, layout: str) -> tuple[int, int]:
    """Return the displayed (width, height) of a stored pixel."""
    aspect = Fraction(*track.sample_aspect)
    if layout in LAYOUTS and aspect != (stretch := Fraction(*LAYOUTS[layout].pixel_aspect)):
        aspect *= stretch  # unless the sample aspect ratio already restores half-size views
    return aspect.numerator, aspect.denominator


def is_panoramic(track: VideoTrack) -> bool:
    """Return whether the metadata or the name declares a spherical projection."""
    if mapping := read_side_data(track.first_frame, "SPHERICAL", 1):
        return mapping[0] != _RECTILINEAR
    return bool(_PANORAMA_PATTERN.search(track.path.stem.lower()))


def find_projection(track: VideoTrack, view_aspect: float) -> str:
    """Return the declared projection of views whose displayed aspect ratio is `view_aspect`."""
    if not is_panoramic(track):
        return PLANAR
    if has_mesh_projection(track.path):
        _logger.warning(
            "%s has a mesh projection, which is not applied: its stored views are assessed as "
            "equirectangular, so a player may remove the misalignment and parallax reported here",
            escape_unprintable(track.path),
        )
    if (mapping := read_side_data(track.first_frame, "SPHERICAL", 8)) is None:
        is_full = _PANORAMA_PATTERN.findall(track.path.stem.lower())[-1] == "360"
    elif mapping[0] == _EQUIRECTANGULAR_TILE:
        cropped_fraction = (mapping[4] % 2**32 + mapping[6] % 2**32) / 2**32
        is_full = cropped_fraction < 0.25
    elif mapping[0] in (_EQUIRECTANGULAR, _HALF_EQUIRECTANGULAR):
        is_full = mapping[0] == _EQUIRECTANGULAR and view_aspect > 1.5
    else:
        raise InputError(
            f"{track.path} has a cube map or fisheye projection, which is unsupported; "
            "convert it to equirectangular, or pass --projection to approximate it"
        )
    return EQUIRECTANGULAR_360 if is_full else EQUIRECTANGULAR_180
