"""The frames of a stereo video in one or two files."""

import itertools
import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from stereogaze.core.errors import InputError
from stereogaze.core.text import escape_unprintable
from stereogaze.io.stereo.containers import StereoViews
from stereogaze.io.stereo.headers import TWO_FILES
from stereogaze.io.stereo.layouts import LAYOUTS
from stereogaze.io.video import headers
from stereogaze.io.video.decoding import VideoTrack, read_side_data

_RIGHT_VIEW = 2  # AV_STEREO3D_VIEW_RIGHT
_logger = logging.getLogger(__name__)


class UnknownVideoLayoutError(InputError):
    """Raised for a video with one view per frame and no declared layout."""

    def __init__(self, track: VideoTrack) -> None:
        super().__init__(f"{track.path} is a 2D video, or requires a layout")
        self.track = track


class ViewReference(NamedTuple):
    """One view of a decoded frame, before conversion to an array."""

    track: VideoTrack
    frame: av.VideoFrame
    half_index: int = 0  # in a frame-packed image


@dataclass(frozen=True)
class StereoFrame:
    """The two views that are displayed at `time_s`. `index` counts from the start of the file."""

    index: int
    time_s: float
    left: ViewReference
    right: ViewReference


class StereoVideo:
    """A time range of a stereo video, which can be decoded any number of times.

    `layout` and `projection` override the declarations, and `default_layout` applies without any.
    """

    def __init__(
        self,
        path: str | Path,
        right_path: str | Path | None = None,
        *,
        layout: str | None = None,
        default_layout: str | None = None,
        projection: str | None = None,
        start_s: float = 0.0,
        end_s: float = math.inf,
    ) -> None:
        if not 0 <= start_s < end_s:
            raise InputError(f"the range must have 0 <= start < end; got {start_s} and {end_s}")
        self.start_s, self.end_s = start_s, end_s
        self.track = track = VideoTrack(Path(path))
        self.right_track = None if right_path is None else VideoTrack(Path(right_path))
        if self.right_track:
            _check_tracks(track, self.right_track)
            self.layout = TWO_FILES
        elif track.is_multiview:
            self.layout = headers.MV_HEVC
        else:
            is_panorama = projection != "planar" if projection else headers.is_panoramic(track)
            name = headers.find_layout(track, layout, default_layout, is_panorama=is_panorama)
            if name is None:
                raise UnknownVideoLayoutError(track)
            self.layout = name
        self._packing = LAYOUTS.get(self.layout)
        self._view_counts = (1, 1)  # along x and y of a decoded frame
        if self._packing:
            self._view_counts = (1, 2) if self._packing.stacked else (2, 1)
        self.width, self.height = (
            side // count for side, count in zip(track.size, self._view_counts, strict=True)
        )
        if min(self.width, self.height) < 48:
            raise InputError(
                f"{path}: each side of a view must be at least 48 pixels; "
                f"got {self.width} x {self.height}"
            )
        self.pixel_aspect = headers.compute_pixel_aspect(track, self.layout)
        self.aspect = self.width * self.pixel_aspect[0] / (self.height * self.pixel_aspect[1])
        self.projection = projection or headers.find_projection(track, self.aspect)

    def __str__(self) -> str:
        return " and ".join(str(track.path) for track in (self.track, self.right_track) if track)

    def estimate_frame_count(self) -> int | None:
        """Estimate the number of frames in the range from the header."""
        duration_s = min(self.end_s, self.track.duration_s) - self.start_s
        return round(duration_s * self.track.frame_rate) if duration_s > 0 else None

    def decode_frames(self) -> Iterator[StereoFrame]:
        """Yield the frames in the range. Raises `DamagedVideoError` after the last intact one."""
        track, decoded = self.track, self.track.decode_frames(self.start_s, self.end_s)
        if self.right_track:
            yield from self._pair_frames(decoded, self.right_track)
            return
        for index, time_s, frames in decoded:
            if self._packing:
                views = [ViewReference(track, frames[0], half_index) for half_index in (0, 1)]
                is_right_first = self._packing.right_first
            else:
                views = [ViewReference(track, frame) for frame in frames]
                stereo_data = read_side_data(frames[0], "STEREO3D", 3)
                is_right_first = stereo_data is not None and stereo_data[2] == _RIGHT_VIEW
            yield StereoFrame(index, time_s, *views[:: -1 if is_right_first else 1])

    def convert_views(
        self, frame: StereoFrame, pixel_format: str = "rgb24", size: tuple[int, int] | None = None
    ) -> StereoViews:
        """Convert both views to arrays of FFmpeg's `pixel_format`, of `size` (width, height)."""
        width, height = size or (self.width, self.height)
        packed_size = size and (width * self._view_counts[0], height * self._view_counts[1])
        views: list[np.ndarray] = []
        for view in (frame.left, frame.right):
            if not views or view.frame is not frame.left.frame:
                image = view.track.convert_frame(view.frame, pixel_format, packed_size)
            half = image[-height:, -width:] if view.half_index else image[:height, :width]
            views.append(np.require(half, requirements=["C", "W"]))
        return StereoViews(
            views[0],
            views[1],
            self.layout,
            self.pixel_aspect,
            projection=self.projection,
            bit_depth=self.track.bit_depth,
        )

    def _pair_frames(
        self, left_frames: Iterator[tuple[int, float, list[av.VideoFrame]]], right_track: VideoTrack
    ) -> Iterator[StereoFrame]:
        right_frames = right_track.decode_frames(self.start_s, self.end_s)
        for left, right in itertools.zip_longest(left_frames, right_frames):
            if left is None or right is None:
                message = f"{self} differ in length; the shorter file ends the assessment"
                _logger.warning("%s", escape_unprintable(message))
                return
            views = ViewReference(self.track, left[2][0]), ViewReference(right_track, right[2][0])
            yield StereoFrame(left[0], left[1], *views)


def _check_tracks(left: VideoTrack, right: VideoTrack) -> None:
    if left.size != right.size or not math.isclose(left.frame_rate, right.frame_rate, rel_tol=0.02):
        left_text, right_text = (
            f"{track.path} is {track.size[0]} x {track.size[1]} at {track.frame_rate:.4g} fps"
            for track in (left, right)
        )
        raise InputError(
            f"both views must have one size and frame rate: {left_text}, but {right_text}"
        )
