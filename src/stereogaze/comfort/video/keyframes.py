"""The selection of a shot's key frames, and their assessment as photographs."""

import math
from collections import deque
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from stereogaze.comfort.correction_search import assess_views
from stereogaze.comfort.formatting import rank_severity
from stereogaze.comfort.report import ComfortAssessment
from stereogaze.comfort.video.tracking import TrackedFrame
from stereogaze.core.display import Display
from stereogaze.core.errors import InputError
from stereogaze.defects.view_order import EVIDENCE_THRESHOLD
from stereogaze.disparity.alignment import VerticalDisparityPlane
from stereogaze.io.video.reading import StereoFrame, StereoVideo

_FIRST_SAMPLE_S, _SAMPLE_INTERVAL_S = 0.5, 3.0
_MIN_CONTRAST_RATIO = 0.5  # of the shot's highest contrast; a darker frame is in a fade
_MIN_MATCH_DROP = 0.03  # between consecutive frames, as when a subtitle appears
# The excess over all assessed frames at which the extreme frame of a shot is assessed too:
# nearer and farther, as fractions of the width, and the unmatched fraction of the detail.
_EXTREME_MARGINS = np.array([0.004, 0.004, 0.1])
_MAX_UNCONFIRMED_EXCESS, _CONFIRMATION_DISTANCE = 0.02, 3  # of the width, and frames
_THUMBNAIL_WIDTH_PX = 240


@dataclass(frozen=True)
class KeyFrame:
    """The full assessment of one frame."""

    index: int
    time_s: float
    contrast: float
    assessment: ComfortAssessment
    plane: VerticalDisparityPlane
    order_evidence: float


class _Candidate(NamedTuple):
    tracked: TrackedFrame
    earlier: TrackedFrame  # a few frames before it, to confirm an outlier


class KeyFrameSelector:
    """Assesses periodic samples and the extreme frames of a shot, and holds few frames."""

    def __init__(self, video: StereoVideo, display: Display, first: TrackedFrame) -> None:
        self._video, self._display = video, display
        self._next_sample_s = first.frame.time_s + _FIRST_SAMPLE_S
        self._key_frames: dict[int, KeyFrame | None] = {}
        self._extremes: dict[int, tuple[float, _Candidate]] = {}
        self._assessed_extremes = np.full(len(_EXTREME_MARGINS), -math.inf)
        self._largest_drop: tuple[float, _Candidate | None] = _MIN_MATCH_DROP, None
        self._recent: deque[TrackedFrame] = deque(maxlen=_CONFIRMATION_DISTANCE + 2)
        self._worst: tuple[ComfortAssessment, StereoFrame] | None = None
        self.clearest = first

    def add_frame(self, tracked: TrackedFrame) -> None:
        """Consider the next frame of the shot."""
        recent = self._recent
        recent.append(tracked)
        self.clearest = max(self.clearest, tracked, key=lambda t: (bool(t.depth), t.contrast))
        if not tracked.is_steady or self._is_faded(tracked.contrast):
            return
        candidate = _Candidate(tracked, recent[max(0, len(recent) - 1 - _CONFIRMATION_DISTANCE)])
        if len(recent) == recent.maxlen and recent[0].depth and recent[1].depth:
            drop = recent[0].depth.matched_fraction - recent[1].depth.matched_fraction
            if drop > self._largest_drop[0]:
                self._largest_drop = drop, candidate
        for index, value in enumerate(self._compute_extremes(tracked).tolist()):
            if value > self._extremes.get(index, (-math.inf,))[0]:
                self._extremes[index] = value, candidate
        if tracked.frame.time_s >= self._next_sample_s:
            self._next_sample_s = tracked.frame.time_s + _SAMPLE_INTERVAL_S
            self._add_key_frame(candidate)
            self._add_largest_drop()

    def finish(self) -> list[KeyFrame]:
        """Return the key frames, worst first, without those in a fade."""
        self._add_largest_drop()
        for index, (value, candidate) in self._extremes.items():
            if value > self._assessed_extremes[index] + _EXTREME_MARGINS[index]:
                self._add_key_frame(candidate)
        if not self._list_key_frames():
            self._add_key_frame(_Candidate(self.clearest, self.clearest))
        if self._is_order_borderline():
            for tracked in (self.clearest, self._recent[0], self._recent[-1]):
                if tracked.depth:
                    self._add_key_frame(_Candidate(tracked, tracked))
        key_frames = self._list_key_frames()
        determined = [key for key in key_frames if key.assessment.grade != "undetermined"]
        return sorted(
            determined or key_frames, key=lambda key: rank_severity(key.assessment), reverse=True
        )

    def get_worst_frame(self, index: int) -> StereoFrame:
        """Return the frame `index` if it is still held, and otherwise the clearest frame."""
        is_held = self._worst and self._worst[1].index == index
        return self._worst[1] if self._worst and is_held else self.clearest.frame

    def _list_key_frames(self) -> list[KeyFrame]:
        return [k for k in self._key_frames.values() if k and not self._is_faded(k.contrast)]

    def _is_order_borderline(self) -> bool:
        """Return whether further frames could change the decision that the views are swapped."""
        evidence = [key.order_evidence for key in self._list_key_frames()]
        return bool(evidence and abs(np.median(evidence) / EVIDENCE_THRESHOLD + 1) < 0.5)

    def _is_faded(self, contrast: float) -> bool:
        return contrast < _MIN_CONTRAST_RATIO * self.clearest.contrast

    def _compute_extremes(self, tracked: TrackedFrame) -> np.ndarray:
        if (depth := tracked.depth) is None:
            return np.full(len(_EXTREME_MARGINS), -math.inf)
        near, far, width = depth.parallax.near, depth.parallax.far, self._video.width
        return np.array([-near / width, far / width, 1 - depth.matched_fraction])

    def _add_largest_drop(self) -> None:
        if candidate := self._largest_drop[1]:
            self._add_key_frame(candidate)
        self._largest_drop = _MIN_MATCH_DROP, None

    def _add_key_frame(self, candidate: _Candidate) -> None:
        """Assess `candidate`. An object that tracking did not find must be in two frames."""
        tracked, earlier = candidate
        if tracked.frame.index in self._key_frames or self._is_faded(tracked.contrast):
            return
        key = self._assess_frame(tracked)
        if key and earlier is not tracked and self._has_untracked_object(key, tracked):
            earlier_key = self._assess_frame(earlier)
            if earlier_key and not self._has_untracked_object(earlier_key, earlier):
                tracked, key = earlier, earlier_key
        self._key_frames[tracked.frame.index] = key
        if key is None or key.assessment.grade == "undetermined":
            return
        extremes = self._compute_extremes(candidate.tracked)
        self._assessed_extremes = np.maximum(self._assessed_extremes, extremes)
        if self._worst is None or rank_severity(key.assessment) > rank_severity(self._worst[0]):
            self._worst = key.assessment, tracked.frame

    def _has_untracked_object(self, key: KeyFrame, tracked: TrackedFrame) -> bool:
        if tracked.depth is None:
            return False
        excess_px = max(
            tracked.depth.parallax.nearest_object - key.assessment.nearest_object_px,
            key.assessment.farthest_object_px - tracked.depth.parallax.farthest_object,
        )
        return excess_px > _MAX_UNCONFIRMED_EXCESS * self._video.width

    def _assess_frame(self, tracked: TrackedFrame) -> KeyFrame | None:
        frame = tracked.frame
        # A shot may have zero parallax, for which a photograph is rejected.
        views = replace(self._video.convert_views(frame), is_corrected=True)
        try:
            pair = assess_views(views, self._display)
        except InputError:
            return None
        return KeyFrame(
            frame.index,
            frame.time_s,
            tracked.contrast,
            pair.assessment,
            pair.match.plane,
            pair.measurements.order_evidence,
        )


def encode_thumbnail(video: StereoVideo, frame: StereoFrame) -> bytes:
    """Return a small JPEG of the left view."""
    size = _THUMBNAIL_WIDTH_PX, max(2, round(_THUMBNAIL_WIDTH_PX / video.aspect))
    return cv2.imencode(".jpg", video.convert_views(frame, "bgr24", size).left)[1].tobytes()
