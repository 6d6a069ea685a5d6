"""The assessment of one shot from its frames."""

import array
import statistics
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import cv2
import numpy as np

from stereogaze.comfort.geometry import ViewingGeometry
from stereogaze.comfort.report import ComfortAssessment
from stereogaze.comfort.video import grading
from stereogaze.comfort.video.keyframes import KeyFrame, KeyFrameSelector, encode_thumbnail
from stereogaze.comfort.video.report import (
    BLANK,
    MONOSCOPIC,
    STEREO,
    TITLE,
    UNMATCHED,
    ShotAssessment,
    get_assessment_fields,
)
from stereogaze.comfort.video.synchronization import MAX_OFFSET_FRAMES, OffsetEstimator
from stereogaze.comfort.video.tracking import TrackedFrame
from stereogaze.core.display import Display
from stereogaze.core.errors import InputError
from stereogaze.disparity.alignment import VerticalDisparityPlane
from stereogaze.io.stereo.containers import StereoViews
from stereogaze.io.video.reading import StereoVideo

type ShotScorer = Callable[[StereoViews], float]

_EDGE_FRAME_COUNT = 5  # over which the attended parallax next to a cut is the median
_MOTION_WINDOW_S, _MIN_MOTION_SAMPLE_COUNT = 0.25, 5
_MAX_UNMATCHED_S = 0.5
_MAX_DARK_CONTRAST = 8  # grey levels; an unmatched shot below it is the end of a fade
_MAX_MONOSCOPIC_PARALLAX = 0.0008  # of the width
_MAX_TITLE_DEPTH, _MIN_TITLE_BACKGROUND_FRACTION = 0.005, 0.7
_NEAR_FIELDS = "near_px", "near_percent", "near_deg", "nearest_object_px"
_FAR_FIELDS = "far_px", "far_percent", "far_deg", "farthest_object_px"
_FRACTION_FIELDS = "too_near_percent", "too_far_percent", "outside_percent", "divergent_percent"


@dataclass(frozen=True)
class Shot:
    """A shot's assessment, with the inputs of shift planning, correction and plotting."""

    assessment: ShotAssessment
    attended_px: tuple[float, float] | None  # at the start and end; None if no jump applies
    plane: VerticalDisparityPlane
    thumbnail: bytes


class DepthSpeedometer:
    """The highest sustained speed in depth. The median rejects steps, as of an entering object."""

    def __init__(self) -> None:
        self.max_speed = 0.0
        self._samples: deque[tuple[float, ...]] = deque()

    def add_sample(self, time_s: float, angles_deg: Sequence[float]) -> None:
        """Add the angles of several features of the scene at `time_s`."""
        samples = self._samples
        samples.append((time_s, *angles_deg))
        while (
            len(samples) > _MIN_MOTION_SAMPLE_COUNT + 1
            and time_s - samples[1][0] >= _MOTION_WINDOW_S
        ):
            samples.popleft()
        if len(samples) > _MIN_MOTION_SAMPLE_COUNT and time_s - samples[0][0] >= _MOTION_WINDOW_S:
            steps = np.diff(np.array(samples), axis=0)
            speeds = np.sort(steps[:, 1:] / steps[:, :1], axis=0)
            # Three quarters of the steps must reach the speed, in one direction.
            quartile = len(speeds) // 4
            sustained = max(speeds[quartile].max(), -speeds[-1 - quartile].min())
            self.max_speed = max(self.max_speed, float(sustained))


class ShotAccumulator:
    """Consumes the frames of one shot, and holds a bounded number of them."""

    def __init__(
        self, video: StereoVideo, display: Display, geometry: ViewingGeometry, first: TrackedFrame
    ) -> None:
        self._video, self._display, self._geometry = video, display, geometry
        self._start_index, self._start_s = first.frame.index, first.frame.time_s
        self._selector = KeyFrameSelector(video, display, first)
        self._offset_estimator, self._speedometer = OffsetEstimator(), DepthSpeedometer()
        self._attended_px = array.array("f")
        self._frame_count = self._unmatched_count = 0
        self.cut_offset = 0  # frames from the left view's cut to the right view's

    def add_frame(self, tracked: TrackedFrame, *, has_right_cut: bool) -> None:
        """Add the next frame."""
        if has_right_cut and self._frame_count <= MAX_OFFSET_FRAMES and not self._attended_px:
            self.cut_offset = self._frame_count
        self._frame_count += 1
        self._selector.add_frame(tracked)
        if self._frame_count > 1:  # the first frame's motion crosses the cut
            self._offset_estimator.add_frame(tracked)
        if (depth := tracked.depth) is None:
            self._unmatched_count += tracked.is_steady
            return
        self._attended_px.append(depth.attended_px)
        if tracked.is_steady and not tracked.is_repeated:
            parallax_px = np.array([depth.parallax.near, depth.attended_px, depth.parallax.far])
            angles = self._geometry.convert_to_degrees(parallax_px)
            self._speedometer.add_sample(tracked.frame.time_s, angles)

    def finish(self, end_s: float, scorer: ShotScorer | None) -> Shot:
        """Assess the shot, which ends at `end_s`. `scorer` scores its worst frame."""
        clearest = self._selector.clearest
        key_frames = [] if clearest.content == BLANK else self._selector.finish()
        content = self._classify_content(key_frames)
        if key_frames and content in (STEREO, TITLE):
            assessment = _merge_key_frames([key.assessment for key in key_frames])
            worst_index, worst_time_s = key_frames[0].index, key_frames[0].time_s
        else:
            assessment = self._create_empty_assessment()
            worst_index, worst_time_s = clearest.frame.index, clearest.frame.time_s
        unmatched_s = self._unmatched_count / self._video.track.frame_rate
        if content == UNMATCHED or (content == STEREO and unmatched_s > _MAX_UNMATCHED_S):
            assessment = replace(assessment, grade="undetermined")
        offset, speed = 0, 0.0
        if content == STEREO:
            estimate = self._offset_estimator.estimate_offset()
            offset = self.cut_offset if estimate is None else estimate
            # An offset turns lateral motion into parallax, which is not reported again.
            speed = 0.0 if offset else self._speedometer.max_speed
        defects = grading.check_temporal_offset(offset), grading.check_depth_motion(speed)
        shot = ShotAssessment(
            start_frame=self._start_index,
            end_frame=self._start_index + self._frame_count,
            start_s=round(self._start_s, 3),
            end_s=round(end_s, 3),
            worst_frame=worst_index,
            worst_time_s=round(worst_time_s, 3),
            content=content,
            depth_motion_deg_per_s=round(speed, 2),
            temporal_offset_frames=offset,
            **get_assessment_fields(grading.add_defects(assessment, defects)),
        )
        worst_frame = self._selector.get_worst_frame(worst_index)
        if scorer and content == STEREO:
            try:
                score = scorer(self._video.convert_views(worst_frame))
                shot = replace(shot, model_score=round(score, 3))
            except InputError as error:
                shot = replace(shot, model_note=str(error))
        attended_px = None
        if content == STEREO and self._attended_px:
            count = len(self._attended_px) if offset else _EDGE_FRAME_COUNT
            attended_px = (
                statistics.median(self._attended_px[:count]),
                statistics.median(self._attended_px[-count:]),
            )
        planes = [list(vars(key.plane).values()) for key in key_frames] or [[0.0] * 3]
        plane = VerticalDisparityPlane(*np.median(planes, axis=0).tolist())
        return Shot(shot, attended_px, plane, encode_thumbnail(self._video, worst_frame))

    def _classify_content(self, key_frames: Sequence[KeyFrame]) -> str:
        clearest, width = self._selector.clearest, self._video.width
        if clearest.content == BLANK:
            return BLANK
        assessments = [k.assessment for k in key_frames if k.assessment.grade != "undetermined"]
        if not assessments:
            difference = cv2.absdiff(
                *(cv2.blur(v, (3, 3)) for v in (clearest.left, clearest.right))
            )
            if difference.max() < 0.1 * np.ptp(clearest.left):
                return MONOSCOPIC
            if clearest.contrast < _MAX_DARK_CONTRAST and not clearest.depth:
                return BLANK
            return STEREO if key_frames else UNMATCHED
        near = min(assessment.nearest_object_px for assessment in assessments)
        far = max(assessment.farthest_object_px for assessment in assessments)
        has_defects = any(assessment.defects for assessment in assessments)
        if max(-near, far) < max(0.5, _MAX_MONOSCOPIC_PARALLAX * width) and not has_defects:
            return MONOSCOPIC
        is_background = np.abs(clearest.left - np.median(clearest.left)) <= 2
        is_flat = all(a.far_px - a.near_px < _MAX_TITLE_DEPTH * width for a in assessments)
        is_title = is_flat and is_background.mean() > _MIN_TITLE_BACKGROUND_FRACTION
        return TITLE if is_title else STEREO

    def _create_empty_assessment(self) -> ComfortAssessment:
        """Return the assessment of a shot without parallax or defects."""
        geometry, image_width_m = self._geometry, self._geometry.image_width_m
        values: dict[str, Any] = {
            field.name: field.type()
            for field in fields(ComfortAssessment)
            if isinstance(field.type, type) and field.type is not str
        }
        values |= {
            "width_px": self._video.width,
            "height_px": self._video.height,
            "display_width_m": self._display.width_m,
            "display_distance_m": self._display.distance_m,
            "zone_near_px": round(geometry.zone_px[0], 2),
            "zone_far_px": round(geometry.zone_px[1], 2),
            "within_one_degree": True,
            "projection": self._video.projection,
            "image_width_m": image_width_m and round(image_width_m, 4),
            "view_order": "undetermined",
            "defects": (),
            **dict.fromkeys(("grade", "verdict", "verdict_after_shift"), "comfortable"),
        }
        return ComfortAssessment(**values)


def _merge_key_frames(assessments: Sequence[ComfortAssessment]) -> ComfortAssessment:
    """Extend the first, worst assessment by the extremes and defects of the others."""
    changes: dict[str, Any] = {
        name: select([getattr(assessment, name) for assessment in assessments])
        for names, select in (
            ((*_NEAR_FIELDS, "within_one_degree"), min),
            ((*_FAR_FIELDS, *_FRACTION_FIELDS, "diverges", "window_violation"), max),
            (("window_left_percent", "window_right_percent"), max),
        )
        for name in names
    }
    # The order is constant within a shot, so the key frames vote on it.
    orders = [assessment.view_order for assessment in assessments]
    balance = orders.count("correct") - orders.count("swapped")
    is_swapped = balance < 0 and 3 * orders.count("swapped") >= len(orders)
    view_order = "swapped" if is_swapped else "correct" if balance > 0 else "undetermined"
    defects = [
        defect
        for assessment in assessments
        for defect in assessment.defects
        if is_swapped or defect.name != "swapped_views"
    ]
    merged = replace(assessments[0], **changes, view_order=view_order, defects=())
    return grading.add_defects(merged, defects)
