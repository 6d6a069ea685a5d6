"""The parameters of a stereo correction: estimated once, and applied to any number of frames."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from stereogaze.core.image_arrays import convert_to_rgb
from stereogaze.defects.color import fit_tone_table
from stereogaze.defects.matching import StereoMatchResult
from stereogaze.defects.window import MAX_VIOLATING_ROW_FRACTION, WindowViolation
from stereogaze.disparity.alignment import VerticalDisparityPlane
from stereogaze.io.stereo.containers import StereoViews
from stereogaze.io.stereo.layouts import EQUIRECTANGULAR_360, PLANAR

_COLOR_SAMPLE_COUNT = 20_000
_MID_GREY = 118
_MIN_MASK_FRACTION, _MAX_MASK_FRACTION = 0.01, 0.1  # of the width, for a floating window


class CropBox(NamedTuple):
    """A rectangle of the left view, in stored pixels."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True, eq=False)
class Correction:
    """The corrections of a pair, in the order of their application, in stored pixels."""

    swaps_views: bool = False
    tone_tables: tuple[np.ndarray | None, np.ndarray | None] = (None, None)  # for `cv2.LUT`
    plane: VerticalDisparityPlane = VerticalDisparityPlane()  # noqa: RUF009
    # Treat the plane's slopes as a rotation and a scale, which also have a horizontal part.
    is_similarity: bool = True
    shift_px: int = 0  # added to the parallax
    # A floating window: black columns at the left of the left view and the right of the right.
    mask_px: tuple[int, int] = (0, 0)

    def apply(self, views: StereoViews, crop: CropBox | None = None) -> StereoViews:
        """Return the corrected `views`, cropped to `crop`, by default `compute_overlap(views)`.

        Only the right view is resampled.
        """
        pair = (views.right, views.left) if self.swaps_views else (views.left, views.right)
        left, right = map(_apply_tone_table, pair, self.tone_tables, strict=True)
        x, y, width, height = crop or self.compute_overlap(views)
        matrix = self._compute_matrix(views)
        matrix[:, 2] += matrix[:, :2] @ (x, y)
        is_whole_pixel_shift = np.array_equal(matrix, np.c_[np.eye(2), matrix[:, 2].round()])
        interpolation = cv2.INTER_NEAREST if is_whole_pixel_shift else cv2.INTER_CUBIC
        is_periodic = views.projection == EQUIRECTANGULAR_360
        right = cv2.warpAffine(
            right,
            matrix,
            (width, height),
            flags=interpolation | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_WRAP if is_periodic else cv2.BORDER_REPLICATE,
        )
        left = left[y : y + height, x : x + width].copy()
        self.draw_window(left, right)
        return replace(
            views,
            left=left,
            right=right,
            is_transposed=False,
            is_corrected=True,
            stored_shift_px=None,
        )

    def draw_window(self, left: np.ndarray, right: np.ndarray) -> None:
        """Draw the floating window on the otherwise corrected views, in place."""
        left[:, : self.mask_px[0]] = right[:, max(0, right.shape[1] - self.mask_px[1]) :] = 0

    def compute_overlap(self, views: StereoViews) -> CropBox:
        """Return the region that both corrected views cover. A panorama keeps its full size."""
        height, width = views.left.shape[:2]
        if views.projection != PLANAR:
            return CropBox(0, 0, width, height)
        corners = np.array([[0, width - 1] * 2, [0, 0, height - 1, height - 1], [1] * 4])
        x, y = cv2.invertAffineTransform(self._compute_matrix(views)) @ corners
        left, top = (max(0, math.ceil(side.max() - 0.5)) for side in (x[::2], y[:2]))
        right = min(width, math.floor(x[1::2].min() + 1.5))
        bottom = min(height, math.floor(y[2:].min() + 1.5))
        return CropBox(left, top, max(1, right - left), max(1, bottom - top))

    def _compute_matrix(self, views: StereoViews) -> np.ndarray:
        """Return the affine map from the left view's coordinates to those of the right view."""
        plane, (height, width) = self.plane, views.left.shape[:2]
        x_row = np.array([1.0, 0.0, 0.0])
        if self.is_similarity and views.projection == PLANAR:
            aspect = views.pixel_aspect[1] / views.pixel_aspect[0]
            tangent = plane.slope_x * aspect
            scaled_cosine = (1 + plane.slope_y) / (1 + tangent**2)
            x_row[:2] = scaled_cosine, -scaled_cosine * tangent * aspect
            x_row[2] = (width - 1) / 2 - x_row[:2] @ ((width - 1) / 2, (height - 1) / 2)
        elif views.projection == EQUIRECTANGULAR_360:  # a slope would open a seam
            plane = VerticalDisparityPlane(float(plane.evaluate_at(width / 2, height / 2)))
        x_row[2] -= x_row[0] * self.shift_px
        return np.array([x_row, plane.slope_x * x_row + (0, 1 + plane.slope_y, plane.offset)])


def estimate_correction(
    views: StereoViews, match: StereoMatchResult, *, corrects_color: bool
) -> Correction:
    """Estimate the alignment and tone of `views`, which are in the order of `match`."""
    if not corrects_color:
        return Correction(plane=match.plane)
    colors = _sample_corresponding_colors(views, match)
    # Keep the view whose exposure and white balance are nearer to mid grey.
    left_error, right_error = (np.linalg.norm(c.mean(axis=0) - _MID_GREY) for c in colors)
    if left_error <= right_error:
        return Correction(tone_tables=(None, fit_tone_table(*colors[::-1])), plane=match.plane)
    return Correction(tone_tables=(fit_tone_table(*colors), None), plane=match.plane)


def compute_window_masks(
    match: StereoMatchResult, window: WindowViolation, width_px: int
) -> tuple[int, int]:
    """Return the `mask_px` that move violated edges in front, for views `width_px` wide."""
    map_width = match.disparity.shape[1]
    bar_widths = match.left_box.left, map_width - match.right_box.right
    masks = [0, 0]
    for index, edge in enumerate((window.left, window.right)):
        if edge.row_fraction > MAX_VIOLATING_ROW_FRACTION / 2:
            depth = np.clip(edge.depth_px / match.shape[1], _MIN_MASK_FRACTION, _MAX_MASK_FRACTION)
            masks[index] = math.ceil((bar_widths[index] / map_width + depth) * width_px)
    return masks[0], masks[1]


def _sample_corresponding_colors(
    views: StereoViews, match: StereoMatchResult
) -> tuple[np.ndarray, np.ndarray]:
    """Return the RGB colours, of shape (n, 3), of matched points in the stored views."""
    indices = np.flatnonzero(match.confidence_mask)
    indices = indices[:: max(1, len(indices) // _COLOR_SAMPLE_COUNT)]
    y, x = (match.scale * (i + 0.5) for i in np.unravel_index(indices, match.disparity.shape))
    x_right = x + match.disparity.flat[indices]
    y_right = y + match.plane.evaluate_at(x_right, y)

    def sample_view(view: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        rows, columns = np.clip(rows, 0, len(view) - 1), np.clip(columns, 0, view.shape[1] - 1)
        return convert_to_rgb(view[rows.astype(int), columns.astype(int)][:, None])[:, 0]

    return sample_view(views.left, y, x), sample_view(views.right, y_right, x_right)


def _apply_tone_table(view: np.ndarray, table: np.ndarray | None) -> np.ndarray:
    return view if table is None else cv2.LUT(convert_to_rgb(view), table)
