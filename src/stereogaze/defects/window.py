"""Stereo window violations: content in front of a side edge of the image that crops it."""

from dataclasses import dataclass

import cv2
import numpy as np

from stereogaze.defects.matching import StereoMatchResult

MAX_VIOLATING_ROW_FRACTION = 0.05
_BORDER_FRACTION = 0.02  # of the width, at each side of the stereo window
_MIN_CROSSED_PARALLAX_FRACTION = 0.0025  # of the width, to count as in front of the edge
_SEARCH_FRACTION = 0.3  # of the width, in which an unmatched object is looked for
_BACKGROUND_FRACTION = 0.05  # of the width; the farthest of these outermost matches is background
_MAX_OUTLINE_PX = 8  # the outline of a textureless object matches, which shortens its run
_MIN_OBJECT_FRACTION = 0.012  # of the width
_MIN_COLOR_DIFFERENCE = 30  # grey levels


@dataclass(frozen=True)
class EdgeViolation:
    """The violation of one edge. `mask` is in the left view, at the maps' resolution."""

    row_fraction: float
    depth_px: float  # the width of the mask that would move the edge in front of the content
    mask: np.ndarray


@dataclass(frozen=True)
class WindowViolation:
    """The violations of the left and the right edge."""

    left: EdgeViolation
    right: EdgeViolation

    @property
    def row_fraction(self) -> float:
        """The larger fraction of violating rows."""
        return max(self.left.row_fraction, self.right.row_fraction)

    @property
    def is_violated(self) -> bool:
        """Whether either edge crops content along more than 5% of its length."""
        return self.row_fraction > MAX_VIOLATING_ROW_FRACTION


def measure_window_violation(match: StereoMatchResult) -> WindowViolation:
    """Compare the content at each side with the parallax of the edge, which bars may change.

    The left edge crops an object in the right view first, and the right edge in the left view.
    """
    width = match.disparity.shape[1]
    left_box, right_box = match.left_box, match.right_box
    disparity = match.disparity / np.float32(match.scale)
    x = np.arange(width, dtype=np.float32) + 0.5
    border = max(_BORDER_FRACTION * width, _MAX_OUTLINE_PX)
    tolerance = _MIN_CROSSED_PARALLAX_FRACTION * width
    violations = []
    for is_left_edge, edge_parallax, is_at_edge in (
        (True, right_box.left - left_box.left, x + disparity < right_box.left + border),
        (False, right_box.right - left_box.right, x > left_box.right - border),
    ):
        mask = match.confidence_mask & is_at_edge & (disparity < edge_parallax - tolerance)
        is_violating = mask.any(axis=1)
        depths = np.zeros(len(mask))
        depths[is_violating] = edge_parallax - np.min(
            disparity[is_violating], axis=1, where=mask[is_violating], initial=np.inf
        )
        object_depths = _measure_unmatched_objects(
            match, disparity, edge_parallax, is_left_edge=is_left_edge
        )
        for row in np.flatnonzero(object_depths):
            start = left_box.left if is_left_edge else max(0, left_box.right - object_depths[row])
            mask[row, start : start + object_depths[row]] = True
        depths = np.maximum(depths, object_depths)
        depth = np.quantile(depths[depths > 0], 0.98) if depths.any() else 0
        row_fraction = int(np.count_nonzero(depths)) / max(1, left_box.bottom - left_box.top)
        violations.append(EdgeViolation(row_fraction, float(depth) * match.scale, mask))
    return WindowViolation(*violations)


def _measure_unmatched_objects(
    match: StereoMatchResult, disparity: np.ndarray, edge_parallax: int, *, is_left_edge: bool
) -> np.ndarray:
    """Return, for each row, the depth in front of the edge of an unmatched object that it crops.

    Such an object is textureless, or absent from the view that the edge crops first. It shows as
    a run of unmatched pixels that differ at the disparity of the surface behind it. The width of
    that run is a lower bound on the difference in disparity between the two.
    """
    height, width = disparity.shape
    left_box, right_box = match.left_box, match.right_box
    offsets = np.arange(max(3, round(_SEARCH_FRACTION * width)))
    columns = left_box.left + offsets if is_left_edge else left_box.right - 1 - offsets
    columns = np.clip(columns, 0, width - 1)
    is_matched = match.confidence_mask[:, columns]
    is_outermost = is_matched & (np.cumsum(is_matched, axis=1) <= _BACKGROUND_FRACTION * width)
    background = np.max(disparity[:, columns], axis=1, where=is_outermost, initial=-np.inf)
    has_background = np.isfinite(background)
    background[~has_background] = 0

    # The strips start where the background becomes visible in both views, and run inwards.
    if is_left_edge:
        x_left = np.maximum(left_box.left, right_box.left - background)[:, None] + offsets
    else:
        x_left = np.minimum(left_box.right, right_box.right - background)[:, None] - 1 - offsets
    x_left = x_left.astype(np.float32)
    y = np.broadcast_to(np.arange(height, dtype=np.float32)[:, None], x_left.shape)
    left, right, is_matched = (
        cv2.remap(image, x, y, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
        for image, x in (
            (match.left, x_left),
            (match.right, x_left + background[:, None]),
            (match.confidence_mask.view(np.uint8), x_left),
        )
    )
    left, right = cv2.blur(left, (3, 3)), cv2.blur(right, (3, 3))
    differs = _compute_color_distance(left, right) > _MIN_COLOR_DIFFERENCE
    is_object = cv2.medianBlur((differs & (is_matched == 0)).view(np.uint8), 5) > 0
    starts = is_object.argmax(axis=1)
    stops = (~is_object & (offsets > starts[:, None])).argmax(axis=1)

    # The object reaches the edge if the run does, or if it is uniform up to the end of the run.
    outer = left if is_left_edge else right
    edge_colors = np.repeat(outer[:, 2:3], len(offsets), axis=1)
    uniform_stops = (_compute_color_distance(outer, edge_colors) > _MIN_COLOR_DIFFERENCE).argmax(1)
    reaches_edge = (starts <= 2) | (np.abs(uniform_stops - stops) <= _MAX_OUTLINE_PX)
    run_widths = np.where(has_background & reaches_edge & is_object.any(axis=1), stops - starts, 0)
    is_cropped = (run_widths >= max(4, _MIN_OBJECT_FRACTION * width)) & (
        background - run_widths < edge_parallax - _MIN_CROSSED_PARALLAX_FRACTION * width
    )
    is_cropped[: left_box.top] = is_cropped[left_box.bottom :] = False
    depths = (is_cropped * (run_widths + np.maximum(edge_parallax - background, 0))).astype("u2")
    adjacent_rows = np.ones((max(3, height // 40) | 1, 1), np.uint8)
    return cv2.morphologyEx(depths[:, None], cv2.MORPH_OPEN, adjacent_rows)[:, 0].astype(int)


def _compute_color_distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.maximum.reduce(cv2.split(cv2.absdiff(first, second)))
