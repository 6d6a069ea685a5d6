"""Encoding stereo views as frame-packed H.264, with the source's audio and stereo metadata."""

import heapq
import io
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer, OutputContainer
from av.video.reformatter import Colorspace, VideoReformatter

from stereogaze.compute.threads import get_thread_count
from stereogaze.core.errors import InputError
from stereogaze.io.stereo.containers import StereoViews, pack_views
from stereogaze.io.stereo.layouts import LAYOUTS, PLANAR, get_layout_name
from stereogaze.io.video.decoding import open_container
from stereogaze.io.video.files import MATROSKA_SUFFIXES
from stereogaze.io.video.reading import StereoVideo
from stereogaze.io.video.spherical import add_stereo_boxes

_MUXERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska"}
_ENCODER_OPTIONS = {"crf": "16", "preset": "veryfast"}
_TIME_BASE = Fraction(1, 90_000)
# By AVColorSpace. FFmpeg decodes any other value as BT.601.
_MATRICES = {1: Colorspace.ITU709, 7: Colorspace.SMPTE240M, 9: Colorspace.BT2020}
_BT601, _LIMITED_RANGE = 6, 1


class StereoVideoWriter:
    """Writes views of `source`'s size in its packing, left view first, at up to 10 bits."""

    def __init__(self, source: StereoVideo) -> None:
        self._source = source
        packing = LAYOUTS.get(source.layout, LAYOUTS["side-by-side"])._replace(right_first=False)
        self._is_stacked, self.layout = packing.stacked, get_layout_name(packing)
        self._is_deep = source.track.bit_depth > 8
        self.pixel_format = "rgb48le" if self._is_deep else "rgb24"
        self._extension = self._select_extension()
        projection = "" if source.projection == PLANAR else f".vr{source.projection[-3:]}"
        resolution = "" if packing.anamorphic else "full-"
        self.suffix = f".fixed.{resolution}{self.layout}{projection}{self._extension}"

    def write(self, path: Path, frames: Iterable[tuple[float, StereoViews]]) -> None:
        """Encode the views, in `pixel_format`, at their times in the source."""
        source = self._source
        try:
            with (
                av.open(f"file:{path.absolute()}", "w", _MUXERS[self._extension]) as output,
                open_container(source.track.path) as container,
            ):
                output.metadata.update(container.metadata)
                video_packets = self._encode_frames(self._add_video_stream(output), frames)
                streams = self._add_copied_streams(container, output)
                for packet in heapq.merge(
                    video_packets, self._copy_packets(container, streams), key=_get_packet_time
                ):
                    output.mux(packet)
        except av.FFmpegError as error:
            raise InputError(f"cannot write a corrected {source}: {error.strerror}") from None
        if self._extension != ".mkv":
            add_stereo_boxes(
                path, source.track.path, source.projection, is_stacked=self._is_stacked
            )

    def _select_extension(self) -> str:
        """Keep the source's container family if it supports the audio codecs."""
        source, suffix = self._source, self._source.track.path.suffix.lower()
        if suffix in MATROSKA_SUFFIXES and source.projection == PLANAR:
            return ".mkv"
        extension = ".mov" if suffix == ".mov" else ".mp4"
        with (
            open_container(source.track.path) as container,
            av.open(io.BytesIO(), "w", _MUXERS[extension]) as output,
        ):
            codecs = {stream.cctx.name for stream in container.streams.audio if stream.cctx}
            return extension if codecs <= output.supported_codecs else ".mkv"

    def _add_video_stream(self, output: OutputContainer) -> av.VideoStream:
        source, first = self._source, self._source.track.first_frame
        rate = Fraction(source.track.frame_rate).limit_denominator(1001)
        stream = output.add_stream("libx264", rate, _ENCODER_OPTIONS)
        context = stream.cctx
        width, height = source.width & ~1, source.height & ~1  # chroma is subsampled
        context.width = width if self._is_stacked else 2 * width
        context.height = 2 * height if self._is_stacked else height
        context.pix_fmt = "yuv420p10le" if self._is_deep else "yuv420p"
        context.time_base = stream.time_base = _TIME_BASE
        context.thread_count = get_thread_count()
        aspect = Fraction(*source.track.sample_aspect)
        context.sample_aspect_ratio = aspect
        context.color_range = _LIMITED_RANGE
        context.colorspace = first.colorspace if first.colorspace in _MATRICES else _BT601
        context.color_primaries, context.color_trc = first.color_primaries, first.color_trc
        if self._extension == ".mkv":
            stream.metadata["stereo_mode"] = "top_bottom" if self._is_stacked else "left_right"
        return stream

    def _encode_frames(
        self, stream: av.VideoStream, frames: Iterable[tuple[float, StereoViews]]
    ) -> Iterator[av.Packet]:
        source, context, reformatter = self._source, stream.cctx, VideoReformatter()
        region = slice(source.height & ~1), slice(source.width & ~1)
        for time_s, views in frames:
            image = pack_views(views.left[region], views.right[region], self.layout)
            frame = reformatter.reformat(
                av.VideoFrame.from_ndarray(image, self.pixel_format),
                format=context.pix_fmt,
                dst_colorspace=_MATRICES.get(context.colorspace, Colorspace.ITU601),
                dst_color_range=_LIMITED_RANGE,
            )
            frame.time_base = _TIME_BASE
            frame.pts = max(0, round((time_s - source.start_s) / _TIME_BASE))
            yield from stream.encode(frame)
        yield from stream.encode()

    def _add_copied_streams(
        self, container: InputContainer, output: OutputContainer
    ) -> dict[int, av.stream.Stream]:
        """Add the audio streams, and the subtitles that `output` supports, by source index."""
        supported = output.supported_codecs
        subtitles = [s for s in container.streams.subtitles if s.cctx and s.cctx.name in supported]
        streams: dict[int, av.stream.Stream] = {}
        for stream in (*container.streams.audio, *subtitles):
            copy = streams[stream.index] = output.add_stream_from_template(stream, opaque=True)
            copy.metadata.update(stream.metadata)
            copy.disposition = stream.disposition
        return streams

    def _copy_packets(
        self, container: InputContainer, streams: dict[int, av.stream.Stream]
    ) -> Iterator[av.Packet]:
        source = self._source
        start_s, end_s = (source.track.origin_s + time for time in (source.start_s, source.end_s))
        for packet in container.demux() if streams else ():
            if packet.stream_index not in streams or packet.pts is None or packet.dts is None:
                continue
            time_s = _get_packet_time(packet)
            if time_s < end_s and (time_s >= start_s or not source.start_s):
                offset = round(start_s / float(packet.time_base))
                packet.pts, packet.dts = packet.pts - offset, packet.dts - offset
                packet.stream = streams[packet.stream_index]
                yield packet


def _get_packet_time(packet: av.Packet) -> float:
    return float((packet.dts or 0) * packet.time_base)
