"""The measurement of every frame at low resolution: parallax, motion and contrast."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from stereogaze.comfort.geometry import ViewingGeometry
from stereogaze.comfort.parallax import ParallaxRange, measure_parallax
from stereogaze.comfort.video.motion import Motion, MotionEstimator
from stereogaze.comfort.video.report import BLANK, STEREO, UNMATCHED
from stereogaze.core.image_arrays import convert_to_rgb
from stereogaze.defects.correlation import find_detail
from stereogaze.defects.padding import find_content_boxes
from stereogaze.defects.registration import MIN_MATCHED_FRACTION, match_sparsely
from stereogaze.defects.verification import find_interior, verify_matches
from stereogaze.disparity.alignment import VerticalDisparityPlane
from stereogaze.disparity.matchers.sgm.matcher import match_with_hole_mask
from stereogaze.io.stereo.layouts import PLANAR
from stereogaze.io.video.reading import StereoFrame, StereoVideo

_PLANAR_PIXEL_COUNT, _PANORAMA_PIXEL_COUNT = 288 * 162, 576 * 324
_MAX_BLANK_STD, _MAX_BLANK_RANGE = 3, 24  # grey levels
_MAX_STILL_DIFFERENCE = 3  # grey levels, of any block of 4 x 4 pixels
_MAX_STEADY_CONTRAST_CHANGE = 0.03  # per frame; a larger change is a fade
_SEARCH_MARGIN_FRACTION = 0.12  # of the width, beyond the registered range
_MIN_MATCHED_FRACTION, _MIN_MATCHED_PIXEL_COUNT = 0.15, 50
_LOST_MATCH_RATIO = 0.75  # of the matched fraction at registration
_MIN_CONTINUITY = 0.35
_REGISTRATION_INTERVAL = 5  # frames between attempts within a shot
_ATTENTION_SIGMA = 0.2  # of each side


@dataclass(frozen=True)
class FrameDepth:
    """The parallax of a frame, in pixels of the stored views."""

    parallax: ParallaxRange
    attended_px: float
    outside_fraction: float
    matched_fraction: float  # of the detail
    disparity: np.ndarray  # in its own pixels, as is `mask`
    mask: np.ndarray


@dataclass(frozen=True)
class TrackedFrame:
    """A frame with its measurements. `left` and `right` are small, greyscale and rectified."""

    frame: StereoFrame
    left: np.ndarray
    right: np.ndarray
    contrast: float
    is_steady: bool = False  # not in a fade
    is_repeated: bool = False  # both views equal those of the last matched frame
    motions: tuple[Motion, Motion] | None = None  # None for a blank frame
    depth: FrameDepth | None = None
    depth_change: float = 0.0  # the median change of the parallax, as a fraction of the width

    @property
    def content(self) -> str:
        """`blank`, `stereo` or `unmatched`."""
        return BLANK if self.motions is None else STEREO if self.depth else UNMATCHED


class FrameTracker:
    """Measures consecutive frames, and reuses the alignment and search range within a shot."""

    def __init__(self, video: StereoVideo, geometry: ViewingGeometry) -> None:
        self._video, self._geometry = video, geometry
        pixel_count = _PLANAR_PIXEL_COUNT if video.projection == PLANAR else _PANORAMA_PIXEL_COUNT
        width = min(video.width, max(48, round(math.sqrt(pixel_count * video.aspect))))
        height = min(video.height, max(48, round(pixel_count / width)))
        self._size = width, height
        self._row_weights = geometry.compute_row_weights(height)[::2, None]
        self._attention = np.outer(
            *(cv2.getGaussianKernel(side, _ATTENTION_SIGMA * side)[::2] for side in (height, width))
        )
        self._estimators = MotionEstimator(), MotionEstimator()
        self._plane = VerticalDisparityPlane()
        self._search_range: tuple[int, int] | None = None
        self._registered_fraction, self._next_registration_index = 1.0, 0
        self._previous: TrackedFrame | None = None
        self._matched_blocks: np.ndarray | None = None

    def track_frame(self, frame: StereoFrame) -> TrackedFrame:
        """Measure the next frame."""
        views = self._video.convert_views(frame, "gray", self._size)
        left, right = views.left, views.right
        contrast = max(float(cv2.meanStdDev(view)[1].item()) for view in (left, right))
        if contrast < _MAX_BLANK_STD and max(np.ptp(left), np.ptp(right)) < _MAX_BLANK_RANGE:
            return TrackedFrame(frame, left, right, contrast)
        previous = self._previous
        left_motion = self._estimators[0].estimate_motion(left)
        is_repeated = self._is_repeated(left, right)
        if previous and is_repeated:
            depth = previous.depth
        else:
            depth = self._match_views(frame.index, left, right, left_motion.continuity)
        disparity = depth.disparity if depth else None
        right_motion = self._estimators[1].estimate_motion(right, disparity)
        tracked = TrackedFrame(
            frame,
            left,
            self._plane.rectify_view(right),
            contrast,
            is_repeated=is_repeated,
            motions=(left_motion, right_motion),
            depth=depth,
        )
        if previous:
            tracked = replace(
                tracked,
                is_steady=abs(contrast / previous.contrast - 1) < _MAX_STEADY_CONTRAST_CHANGE,
                depth_change=_compute_depth_change(previous.depth, depth),
            )
        self._previous = tracked
        return tracked

    def _is_repeated(self, left: np.ndarray, right: np.ndarray) -> bool:
        """Compare with the last frame that was matched, so that slow changes accumulate."""
        blocks = cv2.blur(np.hstack([left, right]), (4, 4))
        reference = self._matched_blocks
        if reference is not None and cv2.absdiff(blocks, reference).max() <= _MAX_STILL_DIFFERENCE:
            return True
        self._matched_blocks = blocks
        return False

    def _match_views(
        self, index: int, left: np.ndarray, right: np.ndarray, continuity: float
    ) -> FrameDepth | None:
        """Match with the current registration, and register again after a cut or if it fails."""
        was_matched = bool(self._previous and self._previous.depth)
        is_new_scene = continuity < _MIN_CONTINUITY and not (
            self._previous
            and self._previous.motions
            and self._previous.motions[0].continuity < _MIN_CONTINUITY
        )
        depth = None
        if not is_new_scene:
            depth = self._measure_depth(left, right)
            if depth and depth.matched_fraction > _LOST_MATCH_RATIO * self._registered_fraction:
                return depth
            if index < self._next_registration_index and (depth or not was_matched):
                return depth
        self._next_registration_index = index + _REGISTRATION_INTERVAL
        sparse = match_sparsely(convert_to_rgb(left), convert_to_rgb(right))
        if sparse.matched_fraction < MIN_MATCHED_FRACTION:
            return self._measure_depth(left, right) if is_new_scene else depth
        margin = _SEARCH_MARGIN_FRACTION * left.shape[1]
        self._plane = sparse.plane
        self._search_range = (
            math.floor(sparse.disparity.min() - margin),
            math.ceil(sparse.disparity.max() + margin),
        )
        if depth := self._measure_depth(left, right):
            self._registered_fraction = depth.matched_fraction
        return depth

    def _measure_depth(self, left: np.ndarray, right: np.ndarray) -> FrameDepth | None:
        if self._search_range is None:
            return None
        boxes = find_content_boxes(left, right)
        right = self._plane.rectify_view(right)
        disparity, holes = match_with_hole_mask(left, right, self._search_range, align=False)
        in_content = boxes[0].create_mask(left.shape)
        mask = verify_matches(left, right, disparity, in_content & ~holes)
        mask &= find_interior(disparity, *boxes)
        matched_count = np.count_nonzero(mask)
        detail_count = np.count_nonzero(find_detail(left) & in_content | mask)
        assessed = mask[::2, ::2] & (self._row_weights > 0)
        if (
            matched_count < _MIN_MATCHED_FRACTION * detail_count
            or np.count_nonzero(assessed) < _MIN_MATCHED_PIXEL_COUNT
        ):
            return None
        width = self._video.width
        parallax_map = disparity[::2, ::2] * (self._row_weights * (width / left.shape[1]))
        values, (zone_near, zone_far) = parallax_map[assessed], self._geometry.zone_px
        attended = np.quantile(
            values[::3], 0.5, weights=self._attention[assessed][::3], method="inverted_cdf"
        )
        return FrameDepth(
            measure_parallax(parallax_map, assessed, width),
            float(attended),
            float(np.mean((values < zone_near) | (values > zone_far))),
            float(matched_count / detail_count),
            disparity,
            mask,
        )


def _compute_depth_change(previous: FrameDepth | None, current: FrameDepth | None) -> float:
    if previous is None or current is None or previous is current:
        return 0.0
    changes = (current.disparity - previous.disparity)[current.mask & previous.mask][::8]
    return float(np.median(np.abs(changes))) / current.mask.shape[1] if changes.size else 0.0
