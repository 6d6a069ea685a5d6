"""Decoding one video file into timed images, with detection of damage."""

import struct
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from stereogaze.compute.threads import get_thread_count
from stereogaze.core.errors import InputError
from stereogaze.io.image_headers import check_pixel_count
from stereogaze.io.video.files import format_time

# A playlist with a video's suffix would otherwise open other files or URLs.
_DEMUXER_OPTIONS = {"format_whitelist": "mov,matroska,avi", "protocol_whitelist": "file"}
_DEFAULT_FRAME_RATE = 25
_TIME_TOLERANCE_S = 0.001  # Matroska rounds timestamps to milliseconds
_MIN_MISSING_DURATION_S = 0.1


class DamagedVideoError(InputError):
    """Raised after the last intact frame of a truncated or corrupt video."""


def open_container(path: Path) -> InputContainer:
    """Open a local MP4, MOV, Matroska, WebM or AVI file, or raise `InputError`."""
    try:
        return av.open(f"file:{path.absolute()}", container_options=_DEMUXER_OPTIONS)
    except av.FFmpegError as error:
        is_missing = isinstance(error, FileNotFoundError | PermissionError)
        hint = "" if is_missing else "; it is another format, or truncated before its index"
        raise InputError(f"{path} is not a readable video ({error.strerror}){hint}") from None


def read_side_data(frame: av.VideoFrame, name: str, count: int) -> tuple[int, ...] | None:
    """Return the first `count` 32-bit integers of the side data `name`, if `frame` has it."""
    data = frame.side_data.get(name)
    return None if data is None else struct.unpack_from(f"{count}i", bytes(data))


class VideoTrack:
    """The main video stream of a file. Times are seconds from its first frame."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with open_container(path) as container:
            stream = self._select_stream(container)
            check_pixel_count(path, (stream.cctx.width, stream.cctx.height))
            try:
                # In MV-HEVC the two views are consecutive frames with equal timestamps.
                frames = container.decode(stream)
                first = next(frames)
                second = next(frames, None) if "VIEW_ID" in _list_side_data(first) else None
            except av.FFmpegError, StopIteration:
                raise InputError(f"{path} has no decodable video frame") from None
            self.first_frame = first
            self.is_multiview = second is not None and second.pts == first.pts
            self.frame_rate = float(
                stream.average_rate or stream.guessed_rate or _DEFAULT_FRAME_RATE
            )
            self.time_base = stream.time_base
            self.origin_s = first.time or 0.0
            self.duration_s = (container.duration or 0) / av.time_base
            ratio = stream.sample_aspect_ratio or stream.cctx.sample_aspect_ratio
            self.sample_aspect = (ratio.numerator, ratio.denominator) if ratio else (1, 1)
        a, b, _, c, d = read_side_data(first, "DISPLAYMATRIX", 5) or (1, 0, 0, 0, 1)
        self.is_transposed = abs(b) > abs(a)
        self._steps = [-1 if v < 0 else 1 for v in ((b, c) if self.is_transposed else (d, a))]
        self.size = first.width, first.height  # after rotation
        if self.is_transposed:
            self.size, self.sample_aspect = self.size[::-1], self.sample_aspect[::-1]
        self.bit_depth = max(8, first.format.components[0].bits)
        self._reformatters: dict[str, VideoReformatter] = {}

    def convert_frame(
        self, frame: av.VideoFrame, pixel_format: str, size: tuple[int, int] | None = None
    ) -> np.ndarray:
        """Return `frame` upright and in full range, scaled to `size` (width, height)."""
        width, height = (size or self.size)[:: -1 if self.is_transposed else 1]
        reformatter = self._reformatters.setdefault(pixel_format, VideoReformatter())
        image = reformatter.reformat(
            frame,
            width,
            height,
            pixel_format,
            interpolation="AREA" if size else "BICUBIC",
            dst_color_range="JPEG",
            threads=1,
        ).to_ndarray()
        image = image.swapaxes(0, 1) if self.is_transposed else image
        return image[:: self._steps[0], :: self._steps[1]]

    def decode_frames(
        self, start_s: float, end_s: float
    ) -> Iterator[tuple[int, float, list[av.VideoFrame]]]:
        """Yield the index, time and views of each frame from `start_s` to before `end_s`.

        Raises `DamagedVideoError` after the last intact frame.
        """
        start_s, end_s = start_s - _TIME_TOLERANCE_S, end_s - _TIME_TOLERANCE_S
        index, time_s = self._count_frames_before(start_s), -1 / self.frame_rate
        view_count = 1 + self.is_multiview
        views: list[av.VideoFrame] = []
        with open_container(self.path) as container:
            try:
                for frame in self._decode_stream(container, start_s if index else 0):
                    views = [view for view in views if view.pts == frame.pts] + [frame]
                    if len(views) < view_count:
                        continue
                    if frame.time is None or frame.time - self.origin_s <= time_s:
                        time_s += 1 / self.frame_rate
                    else:
                        time_s = frame.time - self.origin_s
                    if time_s >= end_s:
                        return
                    if time_s >= start_s:
                        yield index, time_s, views
                        index += 1
                    views = []
            except (av.FFmpegError, EOFError) as error:
                if time_s + 1 / self.frame_rate < end_s:
                    raise DamagedVideoError(
                        f"{self.path} is truncated or damaged at frame {index}, after "
                        f"{format_time(max(0, time_s))}: {getattr(error, 'strerror', error)}"
                    ) from None

    def _select_stream(self, container: InputContainer) -> av.VideoStream:
        for stream in container.streams.video:
            if stream.cctx is not None and not stream.disposition & Disposition.attached_pic:
                if stream.cctx.name == "hevc":
                    stream.cctx.options = {"view_ids": "-1"}
                stream.cctx.thread_count = 1
                return stream
        raise InputError(f"{self.path} has no video stream with a supported codec")

    def _count_frames_before(self, time_s: float) -> int:
        """Count packets without decoding them, which is exact at a variable frame rate."""
        count = 0
        if time_s <= 0:
            return count
        with open_container(self.path) as container:
            try:
                for packet in container.demux(self._select_stream(container)):
                    if packet.pts is not None:
                        count += 0 <= float(packet.pts * self.time_base) - self.origin_s < time_s
                    if packet.dts and float(packet.dts * self.time_base) > self.origin_s + time_s:
                        break
            except av.FFmpegError:
                pass  # decoding reports the damage
        return count

    def _decode_stream(self, container: InputContainer, seek_s: float) -> Iterator[av.VideoFrame]:
        """Yield the intact frames. Raise `EOFError` if the container declares more."""
        stream = self._select_stream(container)
        stream.cctx.thread_count, stream.cctx.thread_type = get_thread_count(), "AUTO"
        if seek_s:
            # Frames of an open group of pictures precede their key frame, so seek earlier.
            seek_time = max(0, seek_s - 1) + self.origin_s
            container.seek(int(seek_time / float(self.time_base)), stream=stream)
        demuxed_end_s, is_truncated = 0.0, False
        for packet in container.demux():
            if packet.pts is not None:
                packet_end_s = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                demuxed_end_s = max(demuxed_end_s, packet_end_s)
            is_truncated |= packet.is_corrupt
            if packet.stream is stream and not (is_truncated and packet.size):
                for frame in stream.decode(packet):
                    if frame.is_corrupt or frame.decode_error_flags:
                        raise EOFError("a frame is corrupt")
                    yield frame
        if len(entries := stream.index_entries):
            last_entry = entries[len(entries) - 1]
            is_truncated |= last_entry.pos + last_entry.size > self.path.stat().st_size
        if not stream.frames:  # Matroska and fragmented MP4 have no complete index
            # The declared duration includes an audio codec's delay, but timestamps do not.
            tolerance_s = _compute_audio_delay(container) + max(
                _MIN_MISSING_DURATION_S, 1.5 / self.frame_rate
            )
            is_truncated |= demuxed_end_s < self.duration_s - tolerance_s
        if is_truncated:
            raise EOFError(f"its header declares {format_time(self.duration_s)}")


def _compute_audio_delay(container: InputContainer) -> float:
    """Return the longest priming interval of the audio codecs, in seconds."""
    contexts = [stream.cctx for stream in container.streams.audio if stream.cctx]
    return max((c.initial_padding / c.sample_rate for c in contexts if c.sample_rate), default=0)


def _list_side_data(frame: av.VideoFrame) -> list[str]:
    return [data_type.name for data_type in frame.side_data]
