"""Writing a corrected pair as a side-by-side PNG, in its source's format, or as an anaglyph."""

import io
import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin

from stereogaze.core.image_arrays import compute_luminance, convert_to_rgb
from stereogaze.core.text import escape_unprintable
from stereogaze.io.atomic import find_available_path, open_atomic
from stereogaze.io.image_headers import PARSER_ERRORS, open_image
from stereogaze.io.stereo import jps, mpo, xmp
from stereogaze.io.stereo.containers import StereoViews, pack_views, split_views
from stereogaze.io.stereo.headers import HEIC, MPO, TWO_FILES
from stereogaze.io.stereo.layouts import LAYOUTS

_ANAGLYPH, _SIDE_BY_SIDE = "anaglyph", "side-by-side"
_JPEG_OPTIONS: dict[str, Any] = {"format": "JPEG", "quality": 95, "subsampling": 0}
_PNG_HEADER_SIZE = 33  # the signature and the IHDR chunk
_MAX_EXIF_SIZE = 65533  # of a JPEG segment
_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class StereoWriter:
    """An output format: a key of `LAYOUTS`, `MPO`, `TWO_FILES` or an anaglyph, and a suffix."""

    layout: str = _SIDE_BY_SIDE
    suffix: str = ".png"
    exif: bytes = b""
    icc_profile: bytes | None = None

    @property
    def is_jpeg(self) -> bool:
        """Whether the format is lossy."""
        return self.suffix not in (".png", ".pns")

    def transcode(self, views: StereoViews) -> StereoViews:
        """Return `views` as they would be read from the written file; for an anaglyph, unmixed."""
        views = self._resample_views(views)
        if not self.is_jpeg:
            return views
        images = [
            np.array(Image.open(io.BytesIO(_encode_jpeg(i)))) for i in self._arrange_views(views)
        ]
        if self.layout in LAYOUTS:
            halves = split_views(images[0], self.layout)
            images = [halves.left, halves.right]
        return replace(views, left=images[0], right=images[1])

    def write(self, directory: Path, stem: str, views: StereoViews) -> list[Path]:
        """Write `views` under an unused name. Return its path, or the paths of both views."""
        views = self._resample_views(views)
        contents = [self._encode_image(image, views) for image in self._arrange_views(views)]
        if self.layout == MPO:
            contents, labels = [mpo.join_frames(*contents)], [""]
        elif self.layout == TWO_FILES:
            labels = [".left", ".right"]
        else:
            labels = [".left-right" if self.layout == _SIDE_BY_SIDE else f".{self.layout}"]
        suffixes = [f".fixed{label}{self.suffix}" for label in labels]
        stem = find_available_path(directory, stem, *suffixes).name.removesuffix(suffixes[0])
        paths = [directory / f"{stem}{suffix}" for suffix in suffixes]
        for path, content in zip(paths, contents, strict=True):
            with open_atomic(path) as file:
                file.write(content)
        return paths

    def _resample_views(self, views: StereoViews) -> StereoViews:
        """Keep the pixel aspect if the layout has it; otherwise resample to square pixels."""
        views = replace(views, layout=self.layout)
        if self.layout in LAYOUTS and LAYOUTS[self.layout].pixel_aspect == views.pixel_aspect:
            return views
        left, right = map(views.resample_to_square_pixels, (views.left, views.right))
        return replace(views, left=left, right=right, pixel_aspect=(1, 1))

    def _arrange_views(self, views: StereoViews) -> list[np.ndarray]:
        """Return the one or two images that the format stores."""
        if self.layout == _ANAGLYPH:
            return [create_anaglyph(views.left, views.right)]
        if self.layout in LAYOUTS:
            gap_px = -views.left.shape[1] % 8 if self._has_ster_chunk else 0
            return [pack_views(views.left, views.right, self.layout, gap_px)]
        return [views.left, views.right]

    @property
    def _has_ster_chunk(self) -> bool:
        return self.suffix == ".pns" and self.layout in (_SIDE_BY_SIDE, "cross-eyed")

    def _encode_image(self, image: np.ndarray, views: StereoViews) -> bytes:
        packet = xmp.create_xmp(self.layout, views.projection)
        profile_color_space = (self.icc_profile or b"")[16:20]
        has_profile = profile_color_space == (b"RGB " if image.ndim == 3 else b"GRAY")
        options = {"exif": self.exif, "icc_profile": self.icc_profile if has_profile else None}
        if self.is_jpeg:
            is_jps = self.suffix == ".jps" and self.layout in LAYOUTS
            descriptor = jps.create_descriptor(LAYOUTS[self.layout]) if is_jps else b""
            return _encode_jpeg(image, xmp=packet, extra=descriptor, **options)
        chunks, buffer, ster_chunk = PngImagePlugin.PngInfo(), io.BytesIO(), io.BytesIO()
        chunks.add_itxt("XML:com.adobe.xmp", packet.decode())
        Image.fromarray(image).save(buffer, "PNG", compress_level=1, pnginfo=chunks, **options)
        if self._has_ster_chunk:  # which Pillow's encoder omits
            PngImagePlugin.putchunk(ster_chunk, b"sTER", bytes([self.layout == _SIDE_BY_SIDE]))
        content = buffer.getvalue()
        return content[:_PNG_HEADER_SIZE] + ster_chunk.getvalue() + content[_PNG_HEADER_SIZE:]


def create_writer(fix_format: str, source_path: Path, source_layout: str) -> StereoWriter:
    """Return the writer of `fix_format`: `side-by-side`, `source` or `anaglyph`.

    For `source`, a spatial HEIC becomes an MPO, a VR180 file a side-by-side JPEG, and any other
    format that is not JPEG a PNG.
    """
    with open_image(source_path) as image:
        icc_profile = image.info.get("icc_profile")
        icc_profile = icc_profile if isinstance(icc_profile, bytes) else None
        if fix_format != "source":
            return StereoWriter(fix_format, icc_profile=icc_profile)
        exif, is_jpeg = _copy_exif(source_path, image), image.format in ("JPEG", "MPO")
    if source_layout in (MPO, HEIC):
        return StereoWriter(MPO, ".mpo", exif, icc_profile)
    layout = source_layout if source_layout in (*LAYOUTS, TWO_FILES) else _SIDE_BY_SIDE
    plain_suffix, stereo_suffix = (".jpg", ".jps") if is_jpeg else (".png", ".pns")
    suffix = stereo_suffix if source_path.suffix.lower() == stereo_suffix else plain_suffix
    return StereoWriter(layout, suffix, exif, icc_profile)


def create_anaglyph(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Mix a half-colour red-cyan anaglyph: the left luminance, and the right green and blue."""
    return np.dstack([compute_luminance(left), convert_to_rgb(right)[..., 1:]])


def _encode_jpeg(image: np.ndarray, **metadata: Any) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, **_JPEG_OPTIONS, **metadata)
    return buffer.getvalue()


def _copy_exif(path: Path, image: Image.Image) -> bytes:
    """Return the EXIF data without the tags that describe the stored pixels.

    The maker note is omitted, because a viewer would apply its stored parallax a second time.
    """
    tags = ExifTags.Base
    try:
        source, exif = image.getexif(), Image.Exif()
        for tag in (
            *(tags.Make, tags.Model, tags.DateTime, tags.Software, tags.ImageDescription),
            *(tags.Artist, tags.Copyright, tags.Rating, tags.XResolution, tags.YResolution),
            *(tags.ResolutionUnit, *range(tags.XPTitle, tags.XPSubject + 1)),
        ):
            if tag in source:
                exif[tag] = source[tag]
        stale_tags = tags.MakerNote, tags.ExifImageWidth, tags.ExifImageHeight, ExifTags.IFD.Interop
        for directory in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo):
            if fields := {
                t: v for t, v in source.get_ifd(directory).items() if t not in stale_tags
            }:
                exif[directory] = fields
        content = exif.tobytes() if exif else b""
        if len(content) <= _MAX_EXIF_SIZE:
            return content
    except PARSER_ERRORS:
        pass
    _logger.warning("%s: malformed or oversized EXIF data is omitted", escape_unprintable(path))
    return b""
