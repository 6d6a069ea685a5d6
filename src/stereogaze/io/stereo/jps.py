"""The stereoscopic descriptor of JPS files."""

import struct
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from stereogaze.core.errors import InputError
from stereogaze.io.stereo.layouts import Layout, LayoutDeclaration
from stereogaze.io.stereo.xmp import list_application_segments

_SIGNATURE = b"_JPSJPS_"
_SIDE_BY_SIDE, _OVER_UNDER = 2, 3  # values of the layout byte
_UNSUPPORTED_LAYOUTS = {1: "a row-interleaved JPS", 4: "an anaglyph JPS"}
_HALF_HEIGHT, _HALF_WIDTH, _LEFT_FIRST = 1, 2, 4  # bits of the flag byte
_PIXEL_ASPECTS = {_HALF_WIDTH: (2, 1), _HALF_HEIGHT: (1, 2)}


class Descriptor(NamedTuple):
    """The content of a JPS header."""

    declaration: LayoutDeclaration
    gap_px: int  # between the views
    pixel_aspect: tuple[int, int]  # either axis may be halved, in either layout


def read_descriptor(path: str | Path, image: Image.Image) -> Descriptor | None:
    """Parse the JPS header of `image`, if it has one."""
    for payload in list_application_segments(image):
        if payload.startswith(_SIGNATURE) and len(payload) >= 14:
            gap_px, flags, layout_code, is_stereoscopic = payload[10:14]
            if not is_stereoscopic or layout_code not in (_SIDE_BY_SIDE, _OVER_UNDER):
                kind = _UNSUPPORTED_LAYOUTS.get(layout_code, f"a JPS of layout {layout_code}")
                raise InputError(
                    f"{path} is {kind if is_stereoscopic else 'a monoscopic JPS'} according to "
                    "its header; only side-by-side and over-under views are supported"
                )
            stacked = layout_code == _OVER_UNDER
            pixel_aspect = _PIXEL_ASPECTS.get(flags & (_HALF_HEIGHT | _HALF_WIDTH), (1, 1))
            layout = Layout(stacked, not flags & _LEFT_FIRST, pixel_aspect[stacked] == 2)
            return Descriptor(LayoutDeclaration("the JPS header", *layout), gap_px, pixel_aspect)
    return None


def create_descriptor(layout: Layout) -> bytes:
    """Create the APP3 segment that declares `layout`."""
    flags = 0 if layout.right_first else _LEFT_FIRST
    if layout.anamorphic:
        flags |= _HALF_HEIGHT if layout.stacked else _HALF_WIDTH
    layout_code = _OVER_UNDER if layout.stacked else _SIDE_BY_SIDE
    payload = _SIGNATURE + struct.pack(">H4BH", 4, 0, flags, layout_code, 1, 0)
    return b"\xff\xe3" + struct.pack(">H", len(payload) + 2) + payload
