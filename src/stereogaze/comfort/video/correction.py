"""Correction of each shot of a video, verified by assessing the encoded output."""

import bisect
import itertools
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from stereogaze.comfort.correction import Correction
from stereogaze.comfort.correction_search import (
    MIN_MISALIGNMENT_PX,
    MIN_OUTSIDE_REDUCTION_PERCENT,
    NoImprovementError,
    find_regression,
)
from stereogaze.comfort.formatting import describe_correction
from stereogaze.comfort.report import GRADES
from stereogaze.comfort.video.analysis import VideoAnalysis, VideoAnalyzer
from stereogaze.comfort.video.report import STEREO, ShotAssessment
from stereogaze.comfort.video.shifts import plan_shifts
from stereogaze.comfort.video.shots import Shot
from stereogaze.core.progress import track_progress
from stereogaze.io.atomic import find_available_path
from stereogaze.io.stereo.containers import StereoViews
from stereogaze.io.video.reading import StereoFrame, StereoVideo
from stereogaze.io.video.writing import StereoVideoWriter

_MAX_ATTEMPT_COUNT = 4


@dataclass(frozen=True)
class ShotCorrection:
    """The corrections of the frames from `start_frame` to before `end_frame`."""

    start_frame: int
    end_frame: int
    offset_frames: int = 0  # by which the stored right view is late
    swaps_views: bool = False
    geometry: Correction = Correction()  # noqa: RUF009

    def describe(self) -> str:
        """List the steps that change the views; empty if there are none."""
        steps = describe_correction(replace(self.geometry, swaps_views=self.swaps_views))
        timing = f"right view retimed by {-self.offset_frames:+d} frames"
        return ", ".join(filter(None, (timing if self.offset_frames else "", steps)))


@dataclass(frozen=True)
class VideoCorrectionResult:
    """The corrected file, the correction of each shot, and the assessment of the file."""

    path: Path
    corrections: list[ShotCorrection]
    shots: list[ShotAssessment]


def correct_video(
    analyzer: VideoAnalyzer, analysis: VideoAnalysis, directory: Path
) -> VideoCorrectionResult:
    """Write a corrected video to `directory`, or raise `NoImprovementError`.

    A shot that the output makes worse loses its shift, and then its other corrections.
    """
    if analysis.damage:
        raise NoImprovementError("the input is damaged")
    video, originals = analyzer.video, analysis.assessments
    base_corrections = [_estimate_order_and_timing(shot) for shot in originals]
    shots = analysis.shots
    if any(correction.describe() for correction in base_corrections):
        # Parallax and alignment are valid only for ordered, synchronous views.
        frames = reorder_frames(video.decode_frames(), base_corrections)
        cuts = {shot.start_frame for shot in originals}
        shots = analyzer.analyze_shots(frames, cuts, progress_label="Measuring").shots
    writer = StereoVideoWriter(video)
    unshifted: set[int] = set()
    unchanged: set[int] = set()
    reason = "no correction is better than the input"
    with tempfile.TemporaryDirectory(prefix=".", suffix=".partial", dir=directory) as temporary:
        candidate_path = Path(temporary, f"video{writer.suffix}")
        for _ in range(_MAX_ATTEMPT_COUNT):
            corrections = [
                ShotCorrection(base.start_frame, base.end_frame)
                if index in unchanged
                else replace(base, geometry=_create_geometry_correction(shots[index], shift))
                for index, (base, shift) in enumerate(
                    zip(
                        base_corrections,
                        plan_shifts(shots, analyzer.geometry, unshifted),
                        strict=True,
                    )
                )
            ]
            if not any(correction.describe() for correction in corrections):
                break
            outputs = _write_and_assess(analyzer, writer, candidate_path, corrections)
            regressions = dict(_find_regressions(originals, outputs, corrections))
            if not regressions:
                path = find_available_path(directory, video.track.path.stem, writer.suffix)
                return VideoCorrectionResult(candidate_path.replace(path), corrections, outputs)
            reason = f"the best correction would {next(iter(regressions.values()))}"
            unchanged |= {i for i in regressions if not corrections[i].geometry.shift_px}
            unshifted |= regressions.keys()
    raise NoImprovementError(reason)


def reorder_frames(
    frames: Iterable[StereoFrame], corrections: Sequence[ShotCorrection]
) -> Iterator[StereoFrame]:
    """Retime and exchange the views. A frame without a counterpart repeats its neighbour."""
    reach = max(abs(correction.offset_frames) for correction in corrections)
    window: dict[int, StereoFrame] = {}
    source = iter(frames)
    for correction in corrections:
        offset = correction.offset_frames
        first, last = (
            correction.start_frame + max(0, -offset),
            correction.end_frame - 1 - max(0, offset),
        )
        for index in range(correction.start_frame, correction.end_frame):
            missing_count = index + reach - max(window, default=index - 1)
            window |= {frame.index: frame for frame in itertools.islice(source, missing_count)}
            window.pop(index - reach - 1, None)
            left_index = min(max(index, first), last)
            left, right = window[left_index].left, window[left_index + offset].right
            left, right = (right, left) if correction.swaps_views else (left, right)
            yield replace(window[index], left=left, right=right)


def _estimate_order_and_timing(shot: ShotAssessment) -> ShotCorrection:
    offset = shot.temporal_offset_frames
    return ShotCorrection(
        shot.start_frame,
        shot.end_frame,
        offset if abs(offset) < shot.end_frame - shot.start_frame else 0,
        any(defect.name == "swapped_views" for defect in shot.defects),
    )


def _create_geometry_correction(shot: Shot, shift_px: int) -> Correction:
    assessment = shot.assessment
    corners = shot.plane.evaluate_at_corners((assessment.height_px, assessment.width_px))
    is_misaligned = assessment.content == STEREO and np.abs(corners).max() > MIN_MISALIGNMENT_PX
    return Correction(plane=shot.plane if is_misaligned else Correction.plane, shift_px=shift_px)


def _apply_with_bars(correction: Correction, views: StereoViews) -> StereoViews:
    """Correct `views`, and centre their overlap on black, so that all shots have one size."""
    if correction.plane == Correction.plane and not correction.shift_px:
        return views
    corrected = correction.apply(views)
    padding = [
        (excess // 2, excess - excess // 2)
        for excess in np.subtract(views.left.shape, corrected.left.shape)
    ]
    return replace(
        views, left=np.pad(corrected.left, padding), right=np.pad(corrected.right, padding)
    )


def _write_and_assess(
    analyzer: VideoAnalyzer,
    writer: StereoVideoWriter,
    path: Path,
    corrections: Sequence[ShotCorrection],
) -> list[ShotAssessment]:
    video, starts = analyzer.video, [correction.start_frame for correction in corrections]

    def correct_frame(frame: StereoFrame) -> tuple[float, StereoViews]:
        geometry = corrections[bisect.bisect_right(starts, frame.index) - 1].geometry
        views = video.convert_views(frame, writer.pixel_format)
        return frame.time_s, _apply_with_bars(geometry, views)

    frames = reorder_frames(video.decode_frames(), corrections)
    total = corrections[-1].end_frame - starts[0]
    writer.write(path, map(correct_frame, track_progress(frames, "Encoding", total=total)))
    output = StereoVideo(path, layout=writer.layout, projection=video.projection)
    cuts = {start - starts[0] for start in starts}
    analysis = VideoAnalyzer(output, analyzer.display).analyze_shots(
        cuts=cuts, progress_label="Verifying"
    )
    if analysis.damage or analysis.assessments[-1].end_frame != total:
        raise NoImprovementError(f"the encoded video does not have all {total} frames")
    return analysis.assessments


def _find_regressions(
    originals: Sequence[ShotAssessment],
    outputs: Sequence[ShotAssessment],
    corrections: Sequence[ShotCorrection],
) -> Iterator[tuple[int, str]]:
    """Yield the index of each corrected shot that makes the output worse, with a description."""
    for index, (before, after) in enumerate(zip(originals, outputs, strict=True)):
        if _rank_jump(after) > _rank_jump(before):
            for neighbor in (index - 1, index):
                if corrections[neighbor].describe():
                    yield neighbor, f"add a depth jump at shot {index}"
        elif corrections[index].describe():
            outside_percent = before.outside_percent + MIN_OUTSIDE_REDUCTION_PERCENT
            regression = find_regression(replace(before, outside_percent=outside_percent), after)
            if regression:
                yield index, f"{regression} in shot {index}"


def _rank_jump(shot: ShotAssessment) -> int:
    return max(
        (GRADES.index(d.severity) for d in shot.defects if d.name == "depth_jump"), default=0
    )
