"""The single pass over a video that measures every frame and assesses every shot."""

import math
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stereogaze.comfort.diagnosis import describe_undeclared_pair
from stereogaze.comfort.geometry import ViewingGeometry, create_geometry
from stereogaze.comfort.video.cuts import MarkedFrame, mark_cuts
from stereogaze.comfort.video.report import (
    MONOSCOPIC,
    STEREO,
    TITLE,
    UNMATCHED,
    FrameAssessment,
    ShotAssessment,
)
from stereogaze.comfort.video.shifts import add_depth_jumps, add_shifts
from stereogaze.comfort.video.shots import Shot, ShotAccumulator, ShotScorer
from stereogaze.comfort.video.synchronization import MAX_OFFSET_FRAMES
from stereogaze.comfort.video.tracking import FrameTracker, TrackedFrame
from stereogaze.core.display import Display
from stereogaze.core.errors import InputError
from stereogaze.core.progress import track_progress
from stereogaze.io.video.decoding import DamagedVideoError, VideoTrack
from stereogaze.io.video.reading import StereoFrame, StereoVideo, UnknownVideoLayoutError


def open_video(path: str | Path, right_path: str | Path | None, **options: Any) -> StereoVideo:
    """Open a `StereoVideo`. Without a layout, the error states whether the video is 2D."""
    try:
        return StereoVideo(path, right_path, **options)
    except UnknownVideoLayoutError as error:
        raise InputError(f"{path} {_diagnose_track(error.track)}") from None


def _diagnose_track(track: VideoTrack) -> str:
    for fraction in (0.5, 0.2, 0.8, 0):
        try:
            _, _, (frame, *_) = next(track.decode_frames(fraction * track.duration_s, math.inf))
        except StopIteration, DamagedVideoError:
            continue
        if description := describe_undeclared_pair(track.convert_frame(frame, "rgb24").copy()):
            return description
    return (
        "is a 2D video, not a stereo video: its halves do not match in any --layout. "
        "For views in two files, pass --left and --right"
    )


@dataclass(frozen=True)
class VideoAnalysis:
    """The shots of a video, and the reason why decoding stopped early, if it did."""

    shots: list[Shot]
    damage: str | None

    @property
    def assessments(self) -> list[ShotAssessment]:
        """The assessment of each shot."""
        return [shot.assessment for shot in self.shots]


class VideoAnalyzer:
    """Analyses a video on a display. Memory use does not depend on the number of frames."""

    def __init__(self, video: StereoVideo, display: Display) -> None:
        self.video, self.display = video, display
        self.geometry: ViewingGeometry = create_geometry(
            display, (video.height, video.width), video.pixel_aspect, video.projection
        )
        self.damage: DamagedVideoError | None = None

    def generate_frames(
        self, frames: Iterable[StereoFrame] | None = None, cuts: Container[int] | None = None
    ) -> Iterator[tuple[MarkedFrame, FrameAssessment]]:
        """Measure `frames`, by default the video's, up to any damage, which is stored in `damage`.

        `cuts` replaces cut detection by the frame indices at which shots start.
        """
        shot_index = -1
        for marked in mark_cuts(self._track_frames(frames or self.video.decode_frames())):
            index = marked.tracked.frame.index
            starts_shot = marked.starts_shot if cuts is None else index in cuts or shot_index < 0
            shot_index += starts_shot
            yield (
                marked._replace(starts_shot=starts_shot),
                self._create_frame_assessment(marked.tracked, shot_index),
            )
        if shot_index < 0:
            raise self.damage or InputError(
                f"{self.video} has no frame from {self.video.start_s:g} s on; "
                f"it lasts {self.video.track.duration_s:g} s"
            )

    def analyze_shots(
        self,
        frames: Iterable[StereoFrame] | None = None,
        cuts: Container[int] | None = None,
        *,
        on_frame: Callable[[FrameAssessment], None] = lambda frame: None,
        scorer: ShotScorer | None = None,
        progress_label: str | None = None,
    ) -> VideoAnalysis:
        """Assess each shot of `generate_frames`, and pass every frame's result to `on_frame`."""
        results: Iterable[tuple[MarkedFrame, FrameAssessment]] = self.generate_frames(frames, cuts)
        if progress_label:
            total = self.video.estimate_frame_count()
            results = track_progress(results, progress_label, total=total)
        shots: list[Shot] = []
        accumulator = None
        right_lead, time_s = 0, 0.0  # the unmatched frames since a cut in the right view alone
        for (tracked, starts_shot, has_right_cut), assessment in results:
            time_s = tracked.frame.time_s
            if starts_shot or accumulator is None:
                shots += [accumulator.finish(time_s, scorer)] if accumulator else []
                accumulator = ShotAccumulator(self.video, self.display, self.geometry, tracked)
                accumulator.cut_offset = -right_lead if right_lead <= MAX_OFFSET_FRAMES else 0
            accumulator.add_frame(tracked, has_right_cut=has_right_cut)
            is_leading = tracked.content == UNMATCHED and not starts_shot
            right_lead = right_lead + 1 if is_leading and (right_lead or has_right_cut) else 0
            on_frame(assessment)
        if accumulator:
            shots.append(accumulator.finish(time_s + 1 / self.video.track.frame_rate, scorer))
        shots = add_shifts(add_depth_jumps(shots, self.geometry), self.geometry)
        return VideoAnalysis(shots, str(self.damage) if self.damage else None)

    def check_stereo(self, analysis: VideoAnalysis) -> None:
        """Raise `InputError` if no shot of `analysis` has two different views of a scene."""
        contents = {shot.content for shot in analysis.assessments}
        subject = f"{self.video}, read as {self.video.layout},"
        damage_note = f"; {analysis.damage}" if analysis.damage else ""
        if contents & {STEREO, TITLE}:
            return
        if UNMATCHED in contents:
            raise InputError(
                f"{subject} is a 2D video or has another layout: its views match in no shot"
                f"{damage_note}"
            )
        is_whole = self.video.start_s == 0 and self.video.end_s == math.inf
        if MONOSCOPIC in contents and is_whole and ".fixed." not in self.video.track.path.name:
            raise InputError(f"{subject} is a 2D video: both views are the same image{damage_note}")

    def _track_frames(self, frames: Iterable[StereoFrame]) -> Iterator[TrackedFrame]:
        try:
            yield from map(FrameTracker(self.video, self.geometry).track_frame, frames)
        except DamagedVideoError as error:
            self.damage = error

    def _create_frame_assessment(self, tracked: TrackedFrame, shot_index: int) -> FrameAssessment:
        frame, depth = tracked.frame, tracked.depth
        identity = frame.index, round(frame.time_s, 4), shot_index, tracked.content
        if depth is None:
            return FrameAssessment(*identity, 0.0)
        extremes = depth.parallax.near, depth.parallax.far
        values = (
            100 * depth.mask.mean(),
            *extremes,
            *(100 * pixels / self.video.width for pixels in extremes),
            *map(self.geometry.convert_to_degrees, (*extremes, depth.attended_px)),
            100 * depth.outside_fraction,
        )
        return FrameAssessment(*identity, *(round(float(value), 2) + 0.0 for value in values))
