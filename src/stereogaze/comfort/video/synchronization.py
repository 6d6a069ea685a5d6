"""The temporal offset between the views of a shot. It is positive if the right view is late."""

from collections import defaultdict, deque
from typing import NamedTuple

import cv2
import numpy as np

from stereogaze.comfort.video.tracking import TrackedFrame
from stereogaze.disparity.patches import find_patches

MAX_OFFSET_FRAMES = 8
_MIN_POINT_COUNT = 3
_MIN_SPEED_PX, _MAX_VELOCITY_ERROR_PX = 0.1, 1.0  # of `Motion.velocity`
_VELOCITY_NOISE_PX = 0.04
_MIN_VELOCITY_GAIN_PX, _MIN_MATCHING_GAIN = 0.4, 0.1  # summed over the shot
_MAX_ERROR_RATIO = 0.5
_MATCHING_INTERVAL = 4  # frames
_MIN_CHANGE = 6  # grey levels
_MAX_MOVING_POINT_COUNT, _GRID_SPACING = 40, 6
_MAX_SYNCHRONOUS_COST = 0.06  # 1 - correlation


class _Sample(NamedTuple):
    views: tuple[np.ndarray, np.ndarray]
    velocities: tuple[np.ndarray, np.ndarray]


class _Evidence:
    """The summed errors of each offset, and those of offset 0 on the same points."""

    def __init__(self, min_gain: float) -> None:
        self._min_gain = min_gain
        self._sums: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(3))

    def add_errors(self, offset: int, error: float, baseline: float, *, is_match: bool) -> None:
        """Add one frame. `is_match` states that the views show the same motion at `offset`."""
        self._sums[offset] += error, baseline, is_match

    def select_offset(self) -> int | None:
        """Return the offset that explains the shot best, or None if the evidence is too weak."""
        ratios = {
            offset: error / baseline + 0.01 * abs(offset)  # periodic motion fits several offsets
            for offset, (error, baseline, match_count) in self._sums.items()
            if match_count > 1 and baseline - error > self._min_gain
            if error < _MAX_ERROR_RATIO * baseline
        }
        if ratios:
            return min(ratios, key=ratios.__getitem__)
        adjacent = self._sums[-1], self._sums[1]
        is_synchronous = all(
            error - baseline > self._min_gain and baseline < _MAX_ERROR_RATIO * error
            for error, baseline, _ in adjacent
        )
        return 0 if is_synchronous else None


class OffsetEstimator:
    """Accumulates two cues: changes of velocity, and the epipolar match of moving detail."""

    def __init__(self) -> None:
        self._history: deque[_Sample] = deque(maxlen=MAX_OFFSET_FRAMES)  # newest first
        self._velocity = _Evidence(_MIN_VELOCITY_GAIN_PX)
        self._matching = _Evidence(_MIN_MATCHING_GAIN)

    def add_frame(self, tracked: TrackedFrame) -> None:
        """Compare the next frame with its predecessors."""
        if tracked.motions is None:
            self._history.clear()
            return
        left_motion, right_motion = tracked.motions
        sample = _Sample(
            (tracked.left, tracked.right), (left_motion.velocity, right_motion.velocity)
        )
        if not tracked.is_repeated:
            needs_matching = (
                bool(self._history)
                and tracked.frame.index % _MATCHING_INTERVAL == 0
                and self._velocity.select_offset() is None
            )
            for side, sign in ((0, -1), (1, 1)):
                self._compare_velocities(sample, side, sign)
                if needs_matching:
                    self._compare_matches(sample, side, sign)
        self._history.appendleft(sample)

    def estimate_offset(self) -> int | None:
        """Return the offset in frames, or None if the shot's motion does not determine it."""
        offset = self._velocity.select_offset()
        return self._matching.select_offset() if offset is None else offset

    def _compare_velocities(self, sample: _Sample, side: int, sign: int) -> None:
        """Test whether the view `side` repeats the earlier velocities of the other view."""
        own, other = sample.velocities[side], sample.velocities[1 - side]
        is_moving = np.maximum(np.abs(own), np.abs(other)) > _MIN_SPEED_PX
        if is_moving.sum() < _MIN_POINT_COUNT:
            return
        # Before the shot, a late view may hold its first frame: its velocity is then 0.
        earlier = np.zeros((MAX_OFFSET_FRAMES, is_moving.sum()), complex)
        for row, old in zip(earlier, self._history, strict=False):
            row[:] = old.velocities[1 - side][is_moving]
        differences = own[is_moving] - np.stack(np.broadcast_arrays(earlier, other[is_moving]))
        differences[1, np.isnan(earlier)] = np.nan
        counts = np.isfinite(earlier).sum(axis=1)
        # NaN sorts last, so the median of each row is at half of its count.
        dx, dy = (
            np.sort(np.where(np.isnan(differences), np.nan, part))[
                :, np.arange(len(counts)), counts // 2
            ]
            for part in (differences.real, differences.imag)
        )
        errors = np.clip(np.hypot(dx, dy) - _VELOCITY_NOISE_PX, 0, _MAX_VELOCITY_ERROR_PX)
        errors[0, len(self._history) :] = errors[:, len(self._history) :].min(axis=0)
        speed = min(np.median(np.abs(own[is_moving])), _MAX_VELOCITY_ERROR_PX)
        for index in np.flatnonzero(counts >= _MIN_POINT_COUNT).tolist():
            error, baseline = errors[:, index]
            is_match = index < len(self._history) and error < _MAX_ERROR_RATIO * speed
            self._velocity.add_errors(sign * (index + 1), error, baseline, is_match=is_match)

    def _compare_matches(self, sample: _Sample, side: int, sign: int) -> None:
        """Test whether moving detail of the view `side` lies on its row in an earlier frame."""
        source = sample.views[side]
        change = cv2.blur(cv2.absdiff(source, self._history[0].views[side]), (7, 7))
        change = change[::_GRID_SPACING, ::_GRID_SPACING]
        y, x = np.nonzero(change > max(_MIN_CHANGE, change.max() // 3))
        if len(x) < _MIN_POINT_COUNT:
            return
        step = -(-len(x) // _MAX_MOVING_POINT_COUNT)
        x, y, max_dx = x[::step] * _GRID_SPACING, y[::step] * _GRID_SPACING, source.shape[1] // 5

        def compute_cost(target: _Sample) -> float:
            peaks = find_patches(source, target.views[1 - side], x, y, (-max_dx, max_dx))
            return 1 - float(np.median(peaks.correlation))

        if (synchronous_cost := compute_cost(sample)) > _MAX_SYNCHRONOUS_COST:
            for age, old in enumerate(self._history, 1):
                cost = compute_cost(old)
                is_match = cost < _MAX_ERROR_RATIO * synchronous_cost
                self._matching.add_errors(sign * age, cost, synchronous_cost, is_match=is_match)
