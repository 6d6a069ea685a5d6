"""The XMP metadata of stereo images: panorama geometry, embedded views and our own layout tag."""

import base64
import re

from PIL import Image

from stereogaze.io.stereo.layouts import EQUIRECTANGULAR_180, EQUIRECTANGULAR_360, PLANAR

_EXTENSION_SIGNATURE = b"http://ns.adobe.com/xmp/extension/\0"
# An extension segment continues with a GUID (32 bytes), the total length (4) and its offset (4).
_OFFSET_START, _DATA_START = len(_EXTENSION_SIGNATURE) + 36, len(_EXTENSION_SIGNATURE) + 40
_DEPTH_MAP_PATTERN = re.compile(
    rb"ns\.google\.com/photos/(dd/)?1\.0/depthmap|Semantic(=.|>)Depth"
    rb"|AuxiliaryImageType(=.|>)\s*(urn:[\w:]+:)?(depth|disparity)"
)
_GAIN_MAP_PATTERN = re.compile(rb"hdrgm|hdrgainmap|urn:iso:std:iso:ts:21496", re.IGNORECASE)


def list_application_segments(image: Image.Image) -> list[bytes]:
    """Return the payloads of a JPEG frame's APPn segments; other formats have none."""
    return [payload for _, payload in getattr(image, "applist", ())]


def read_xmp(image: Image.Image) -> bytes:
    """Return the XMP packet of the current frame, followed by a JPEG's extended packet."""
    segments = [s for s in list_application_segments(image) if s.startswith(_EXTENSION_SIGNATURE)]
    segments.sort(key=lambda segment: segment[_OFFSET_START:_DATA_START])
    packet = image.info.get("xmp")
    parts = [packet if isinstance(packet, bytes) else b"", *(s[_DATA_START:] for s in segments)]
    return b"".join(parts)


def find_property(xmp: bytes, name: str) -> str | None:
    """Return the text of the property `name`, stored as an attribute or as an element."""
    match = re.search(name.encode() + rb"""(?:\s*=\s*["']|>)([^"'<]*)""", xmp)
    return match[1].decode("latin-1").strip() if match else None


def decode_embedded_image(xmp: bytes) -> bytes:
    """Return the file in `GImage:Data`: the right view of a VR180 or Cardboard photograph."""
    text = re.sub(r"&#\w+;", "", find_property(xmp, "GImage:Data") or "")
    return base64.b64decode(text + "==")  # some writers omit the padding


def has_depth_map(image: Image.Image) -> bool:
    """Return whether the current frame declares, or is, a depth map."""
    return bool(image.info.get("depth_images") or _DEPTH_MAP_PATTERN.search(read_xmp(image)))


def has_gain_map(image: Image.Image) -> bool:
    """Return whether the current JPEG frame declares, or is, an HDR gain map."""
    return any(map(_GAIN_MAP_PATTERN.search, list_application_segments(image)))


def find_panorama_width_deg(xmp: bytes) -> float | None:
    """Return the horizontal field of view that the GPano crop declares."""
    cropped, full = (
        find_property(xmp, f"GPano:{name}WidthPixels") for name in ("CroppedAreaImage", "FullPano")
    )
    if cropped and full and 0 < float(cropped) <= float(full) < float("inf"):
        return 360 * float(cropped) / float(full)
    return None


def is_equirectangular(xmp: bytes) -> bool:
    """Return whether GPano metadata declares an equirectangular image, which is its default."""
    projection = find_property(xmp, "GPano:ProjectionType")
    if projection is None:
        return find_property(xmp, "GPano:FullPanoWidthPixels") is not None
    return projection.lower() == "equirectangular"


def select_projection(width_deg: float) -> str:
    """Return the narrowest equirectangular projection that covers about `width_deg`."""
    return EQUIRECTANGULAR_180 if width_deg < 183 else EQUIRECTANGULAR_360


def create_xmp(layout: str, projection: str) -> bytes:
    """Create the packet of a corrected pair."""
    panorama = (
        ' xmlns:GPano="http://ns.google.com/photos/1.0/panorama/"'
        ' GPano:ProjectionType="equirectangular"'
    )
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:stereogaze="urn:stereogaze:1"'
        f' stereogaze:Layout="{layout}" stereogaze:Projection="{projection}"'
        f"{'' if projection == PLANAR else panorama}/></rdf:RDF></x:xmpmeta>"
    ).encode()
