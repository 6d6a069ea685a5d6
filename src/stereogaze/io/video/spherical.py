"""The `st3d` and `sv3d` boxes of Spherical Video V2, which PyAV reads but cannot write."""

import mmap
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from stereogaze.io.stereo.layouts import EQUIRECTANGULAR_180, PLANAR

_SAMPLE_ENTRY_PATH = b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd"
_VIDEO_ENTRY_TYPES = b"avc1", b"avc3", b"hvc1", b"hev1", b"vp09", b"av01"
_FIELD_SIZES = {b"stsd": 8, **dict.fromkeys(_VIDEO_ENTRY_TYPES, 78)}  # before the child boxes
_VERSION_AND_FLAGS = bytes(4)


class _Box(NamedTuple):
    type: bytes
    start: int
    children_start: int
    end: int


def add_stereo_boxes(path: Path, source_path: Path, projection: str, *, is_stacked: bool) -> None:
    """Declare the packing and projection in the MP4 `path`, whose `moov` box follows its media.

    The projection box of `source_path` is copied, except a mesh, which would realign the views.
    """
    boxes = _create_box(b"st3d", _VERSION_AND_FLAGS, b"\1" if is_stacked else b"\2")
    if projection != PLANAR:
        source_box = None if has_mesh_projection(source_path) else _read_projection_box(source_path)
        boxes += source_box or _create_projection_box(projection)
    with path.open("r+b") as file:
        with mmap.mmap(file.fileno(), 0) as data:
            ancestors = next(_find_video_entries(data, 0, len(data)))
            tail = data[ancestors[-1].end :]
            for box in ancestors:
                struct.pack_into(">I", data, box.start, box.end - box.start + len(boxes))
        file.seek(ancestors[-1].end)
        file.write(boxes + tail)


def has_mesh_projection(path: Path) -> bool:
    """Return whether `path` maps each view to the sphere by a mesh, which FFmpeg ignores."""
    return b"mshp" in (_read_projection_box(path) or b"")


def _read_projection_box(path: Path) -> bytes | None:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for *_, entry in _find_video_entries(data, 0, len(data)):
            for box in _generate_boxes(data, entry.children_start, entry.end):
                if box.type == b"sv3d":
                    return data[box.start : box.end]
    return None


def _create_projection_box(projection: str) -> bytes:
    side_crop = 2**30 if projection == EQUIRECTANGULAR_180 else 0  # a 0.32 fixed-point fraction
    pose = _create_box(b"prhd", _VERSION_AND_FLAGS, bytes(12))
    bounds = _create_box(b"equi", _VERSION_AND_FLAGS, struct.pack(">4I", 0, 0, *[side_crop] * 2))
    header = _create_box(b"svhd", _VERSION_AND_FLAGS, b"stereogaze\0")
    return _create_box(b"sv3d", header, _create_box(b"proj", pose, bounds))


def _create_box(box_type: bytes, *parts: bytes) -> bytes:
    return struct.pack(">I4s", 8 + sum(map(len, parts)), box_type) + b"".join(parts)


def _find_video_entries(
    data: mmap.mmap, start: int, end: int, depth: int = 0
) -> Iterator[list[_Box]]:
    """Yield each video sample entry, preceded by the boxes that contain it."""
    for box in _generate_boxes(data, start, end):
        if depth == len(_SAMPLE_ENTRY_PATH):
            if box.type in _VIDEO_ENTRY_TYPES:
                yield [box]
        elif box.type == _SAMPLE_ENTRY_PATH[depth]:
            for descendants in _find_video_entries(data, box.children_start, box.end, depth + 1):
                yield [box, *descendants]


def _generate_boxes(data: mmap.mmap, start: int, end: int) -> Iterator[_Box]:
    while start + 8 <= end:
        (size, box_type), header_size = struct.unpack_from(">I4s", data, start), 8
        if size == 1:
            size, header_size = int.from_bytes(data[start + 8 : start + 16]), 16
        if not header_size <= size <= end - start:
            return
        children_start = start + header_size + _FIELD_SIZES.get(box_type, 0)
        yield _Box(box_type, start, children_start, start + size)
        start += size
