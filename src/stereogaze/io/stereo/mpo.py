"""The frames of a Multi-Picture Format file (CIPA DC-007), and makers' stored parallax."""

import io
import math
import struct
from typing import NamedTuple

from PIL import ExifTags, Image, MpoImagePlugin, TiffImagePlugin

from stereogaze.io.image_headers import PARSER_ERRORS
from stereogaze.io.stereo.xmp import has_depth_map, has_gain_map

VERSION_TAG, FRAME_COUNT_TAG, ENTRY_TAG = 0xB000, 0xB001, 0xB002
VIEWPOINT_TAG, BASE_VIEWPOINT_TAG = 0xB101, 0xB204
DEPTH_MAP_NOTE = " and a depth map"
_MAX_FRAME_COUNT = 64
_FUJIFILM_PARALLAX_TAG = 0xB211  # in percent of the width
_NINTENDO_CAMERA_INFO_TAG = 0x1101  # its parallax is in pixels


class ViewFrame(NamedTuple):
    """A frame that may be one view of a stereo pair."""

    frame_index: int
    size: tuple[int, int]
    is_disparity_image: bool
    viewpoint: int | None  # numbered from the left
    stored_shift_px: int | None


def find_view_frames(image: MpoImagePlugin.MpoImageFile) -> tuple[list[ViewFrame], str]:
    """Return the frames that are views, from left to right, and a note on the other frames."""
    size, mode = image.size, image.mode
    frames, notes = [], []
    for index, entry in enumerate((image.mpinfo or {})[ENTRY_TAG][:_MAX_FRAME_COUNT]):
        frame_type = entry["Attribute"]["MPType"]
        if "Thumbnail" in frame_type:  # not opened, because editors often remove its data
            notes.append(" and a thumbnail")
        elif "Panorama" in frame_type:
            notes.append(" of a panorama sequence")
        elif "Multi-Angle" in frame_type:
            notes.append(" of a multi-angle sequence")
        else:
            image.seek(index)
            is_disparity_image = "Disparity" in frame_type
            note = _describe_auxiliary_frame(image, size, mode)
            if note and index and not is_disparity_image:
                notes.append(note)
            else:
                viewpoint, shift = _read_viewpoint(image), _read_stored_shift(image)
                frames.append(ViewFrame(index, image.size, is_disparity_image, viewpoint, shift))
    image.seek(0)
    disparity_frames = [frame for frame in frames if frame.is_disparity_image]
    if len(disparity_frames) > 1:
        frames = disparity_frames
    if any(frame.size != frames[0].size for frame in frames):
        frames = [frame for frame in frames if frame.size == frames[0].size]
        notes.append(" and a frame of another size")
    if all(frame.viewpoint for frame in frames):
        frames.sort(key=lambda frame: frame.viewpoint or 0)
    elif len(frames) == 2 and (frames[0].viewpoint == 2 or frames[1].viewpoint == 1):
        frames.reverse()
    return frames, DEPTH_MAP_NOTE if DEPTH_MAP_NOTE in notes else "".join(notes[-1:])


def _describe_auxiliary_frame(image: Image.Image, size: tuple[int, int], mode: str) -> str:
    """Return a note if the current frame cannot be a view of the first frame's size and mode."""
    if has_depth_map(image):
        return DEPTH_MAP_NOTE
    if has_gain_map(image) or image.mode != mode:
        return " and a gain map or depth map"
    if image.size != size:
        return f" and a thumbnail or map of {image.width} x {image.height} pixels"
    return ""


def _read_viewpoint(image: Image.Image) -> int | None:
    """Return the MP Individual Image Number of the current frame."""
    try:
        stream = io.BytesIO(image.info["mp"])
        directory = TiffImagePlugin.ImageFileDirectory_v2(stream.read(8))
        for _ in range(2):  # in the first frame, the attribute IFD follows the index IFD
            if directory.next and VIEWPOINT_TAG not in directory:
                stream.seek(directory.next)
                directory.load(stream)
        viewpoint = directory[VIEWPOINT_TAG]
    except PARSER_ERRORS:
        return None
    return viewpoint if viewpoint in range(1, 0xFFFF) else None


def _read_stored_shift(image: Image.Image) -> int | None:
    """Return the parallax, in pixels, that a Fujifilm or Nintendo viewer adds to the frames."""
    try:
        maker_note = image.getexif().get_ifd(ExifTags.IFD.MakerNote)
        if _FUJIFILM_PARALLAX_TAG in maker_note:
            shift = float(maker_note[_FUJIFILM_PARALLAX_TAG]) * image.width / 100
        else:
            shift = float(maker_note[_NINTENDO_CAMERA_INFO_TAG]["Parallax"])
    except PARSER_ERRORS:
        return None
    return round(shift) if math.isfinite(shift) and abs(shift) < image.width else None


def join_frames(left_jpeg: bytes, right_jpeg: bytes) -> bytes:
    """Join two JPEG files into an MPO of numbered disparity images, which Pillow cannot write."""
    left_offset, right_offset = map(_find_segment_offset, (left_jpeg, right_jpeg))
    right_frame = right_jpeg[:right_offset] + _create_segment(2) + right_jpeg[right_offset:]
    left_size = len(left_jpeg) + len(_create_segment(1, bytes(32)))
    disparity_image, representative = 0x020002, 1 << 29
    # A frame's offset is relative to the TIFF header, 8 bytes into the first frame's segment.
    entries = struct.pack(
        "<LLL4xLLL4x",
        *(representative | disparity_image, left_size, 0),
        *(disparity_image, len(right_frame), left_size - left_offset - 8),
    )
    segment = _create_segment(1, entries)
    return left_jpeg[:left_offset] + segment + left_jpeg[left_offset:] + right_frame


def _find_segment_offset(jpeg: bytes) -> int:
    """Return the offset after the leading APP0 and APP1 segments."""
    offset = 2
    while jpeg[offset + 1] in (0xE0, 0xE1):
        offset += 2 + int.from_bytes(jpeg[offset + 2 : offset + 4])
    return offset


def _create_segment(viewpoint: int, entries: bytes = b"") -> bytes:
    """Create an APP2 segment with the attribute IFD, after the index IFD if there are `entries`."""

    def pack_directory(fields: list[tuple[int, int, int, int]], next_offset: int = 0) -> bytes:
        packed_fields = b"".join(struct.pack("<HHLL", *field) for field in fields)
        return struct.pack("<H", len(fields)) + packed_fields + struct.pack("<L", next_offset)

    long_type, bytes_type, entries_offset = 4, 7, 50
    version = (VERSION_TAG, bytes_type, 4, int.from_bytes(b"0100", "little"))
    payload = b"MPF\0II*\0" + struct.pack("<L", 8)
    if entries:
        entry_field = (ENTRY_TAG, bytes_type, len(entries), entries_offset)
        index_fields = [version, (FRAME_COUNT_TAG, long_type, 1, 2), entry_field]
        payload += pack_directory(index_fields, entries_offset + len(entries)) + entries
    payload += pack_directory(
        [version, (VIEWPOINT_TAG, long_type, 1, viewpoint), (BASE_VIEWPOINT_TAG, long_type, 1, 1)]
    )
    return b"\xff\xe2" + struct.pack(">H", len(payload) + 2) + payload
