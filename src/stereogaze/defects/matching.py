"""Dense matching of a stereo photograph with unknown search range, alignment and defects."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import check_view_shapes, compute_luminance, convert_to_rgb
from stereogaze.defects.color import ColorMismatch, fit_tone_table, measure_color_mismatch
from stereogaze.defects.correlation import (
    find_detail,
)
from stereogaze.defects.objects import add_uniform_objects, add_unmatched_objects
from stereogaze.defects.overlays import add_overlays
from stereogaze.defects.padding import ContentBox, find_content_boxes
from stereogaze.defects.registration import (
    MIN_MATCHED_FRACTION,
    SparseMatch,
    match_sparsely,
    refine_plane,
)
from stereogaze.defects.sharpness import equalize_blur, estimate_relative_blur
from stereogaze.defects.verification import (
    compute_matched_detail_fraction,
    find_interior,
    find_textureless_outliers,
    verify_matches,
)
from stereogaze.disparity.alignment import DownscaledPair, VerticalDisparityPlane, downscale_pair
from stereogaze.disparity.matchers.sgm.matcher import match_with_hole_mask

DENSE_PIXEL_COUNT = 960 * 540  # full HD is downscaled by exactly 2, which is fast
_MIN_SIDE_PX = 48
_NEGLIGIBLE_OFFSET_PX = 0.75


@dataclass(frozen=True)
class StereoMatchResult:
    """A pair's geometry, in pixels of the input views. Maps and boxes may have a lower resolution.

    `left` and `right` are the RGB views that were matched: rectified, and equalised in tone and
    sharpness. `color` and `relative_blur` are the differences that the equalisation removed.
    """

    shape: tuple[int, int]  # (height, width) of the input views
    plane: VerticalDisparityPlane
    vertical_px: float  # the contrast-weighted median of the vertical disparity
    disparity: np.ndarray  # the horizontal disparity map
    confidence_mask: np.ndarray
    matched_detail_fraction: float
    left: np.ndarray
    right: np.ndarray
    left_box: ContentBox
    right_box: ContentBox  # after rectification
    color: ColorMismatch
    relative_blur: float  # the sigma by which the right view is blurrier

    @property
    def scale(self) -> float:
        """The width of the input views divided by that of the maps."""
        return self.shape[1] / self.disparity.shape[1]


def match_photograph(
    left: np.ndarray, right: np.ndarray, pixel_count: int = DENSE_PIXEL_COUNT
) -> StereoMatchResult:
    """Estimate the vertical disparity, the search range and a map of up to `pixel_count` pixels.

    Raises `InputError` if the views are too small, textureless or not a stereo pair.
    """
    left, right = convert_to_rgb(left), convert_to_rgb(right)
    check_view_shapes(left, right)
    height, width = left.shape[:2]
    if min(height, width) < _MIN_SIDE_PX:
        raise InputError(
            f"views of {width} x {height} pixels are too small to match; "
            f"each side must be at least {_MIN_SIDE_PX} pixels"
        )
    pair = downscale_pair(left, right, pixel_count)
    left_box, right_box, rows = _find_content(pair)
    left, right = pair.left[rows], pair.right[rows]
    sparse = match_sparsely(left, right)
    if sparse.matched_fraction < MIN_MATCHED_FRACTION:
        raise InputError(
            "the views do not show one scene from two positions side by side "
            f"(only {sparse.matched_fraction:.0%} of the image's detail matches)"
        )
    left, right, blur = _equalize_views(left, right, sparse)
    margin = 0.03 * left.shape[1] + 2
    search_range = (
        math.floor(sparse.disparity.min() - margin),
        math.ceil(sparse.disparity.max() + margin),
    )
    plane, vertical_px = refine_plane(
        compute_luminance(left), compute_luminance(right), sparse.plane, search_range
    )
    unrectified, right = right, plane.rectify_view(right)
    disparity, holes = match_with_hole_mask(left, right, search_range, align=False)

    padding = rows.start, len(pair.left) - rows.stop
    left, right, unrectified, disparity, holes = (
        cv2.copyMakeBorder(image, *padding, 0, 0, cv2.BORDER_REPLICATE)
        for image in (left, right, unrectified, disparity, holes.view(np.uint8))
    )
    plane = replace(plane, offset=plane.offset - plane.slope_y * rows.start)
    right_box = _rectify_box(right_box, plane, left_box)
    left_box = left_box._replace(top=right_box.top, bottom=right_box.bottom)
    in_content = left_box.create_mask(left.shape)
    left_grey, right_grey = compute_luminance(left), compute_luminance(right)
    is_confident = verify_matches(
        left_grey, right_grey, disparity, in_content & (cv2.medianBlur(holes, 5) == 0)
    )
    is_confident &= ~find_textureless_outliers(left_grey, disparity, is_confident)
    # A composited object does not share the cameras' misalignment.
    is_misaligned = np.abs(plane.evaluate_at_corners(left.shape)).max() > _NEGLIGIBLE_OFFSET_PX
    for view in (right, unrectified) if is_misaligned else (right,):
        add_unmatched_objects(left_grey, compute_luminance(view), disparity, is_confident)
    add_uniform_objects(left, right, disparity, is_confident)
    add_overlays(left_grey, right_grey, compute_luminance(unrectified), disparity, is_confident)
    is_confident &= in_content & find_interior(disparity, left_box, right_box)
    if not is_confident.any():  # in strong noise, only the sparse matches are reliable
        x, y = np.rint(sparse.left_points).astype(int).T
        disparity[rows][y, x], is_confident[rows][y, x] = sparse.disparity, True
    matched_detail_fraction = compute_matched_detail_fraction(
        find_detail(left_grey) & in_content,
        find_detail(right_grey) & right_box.create_mask(right.shape),
        disparity,
        is_confident,
    )
    return StereoMatchResult(
        (height, width),
        plane.scale_offset(pair.scale),
        vertical_px * pair.scale,
        disparity * np.float32(pair.scale),
        is_confident,
        matched_detail_fraction,
        left,
        right,
        left_box,
        right_box,
        measure_color_mismatch(sparse.left_colors, sparse.right_colors),
        blur * pair.scale,
    )


def is_same_scene(left: np.ndarray, right: np.ndarray) -> bool:
    """Return whether enough of the two views matches after vertical alignment."""
    return compute_matched_fraction(left, right) >= MIN_MATCHED_FRACTION


def compute_matched_fraction(left: np.ndarray, right: np.ndarray) -> float:
    """Return the fraction of the left view's detail that has a unique match in the right view."""
    pair = downscale_pair(convert_to_rgb(left), convert_to_rgb(right), DENSE_PIXEL_COUNT)
    *_, rows = _find_content(pair)
    return match_sparsely(pair.left[rows], pair.right[rows]).matched_fraction


def _find_content(pair: DownscaledPair) -> tuple[ContentBox, ContentBox, slice]:
    """Return each view's content box, and the rows to match, of which there must be enough."""
    left_box, right_box = find_content_boxes(*map(compute_luminance, (pair.left, pair.right)))
    top, bottom = min(left_box.top, right_box.top), max(left_box.bottom, right_box.bottom)
    margin = max(0, _MIN_SIDE_PX - (bottom - top))
    return left_box, right_box, slice(max(0, top - margin), min(len(pair.left), bottom + margin))


def _rectify_box(
    box: ContentBox, plane: VerticalDisparityPlane, left_box: ContentBox
) -> ContentBox:
    """Return the right view's `box` after rectification, limited to the rows of `left_box`."""
    x = (box.left + box.right) / 2
    top, bottom = (round(y - float(plane.evaluate_at(x, y))) for y in (box.top, box.bottom))
    return box._replace(top=max(top, left_box.top), bottom=max(0, min(bottom, left_box.bottom)))


def _equalize_views(
    left: np.ndarray, right: np.ndarray, sparse: SparseMatch
) -> tuple[np.ndarray, np.ndarray, float]:
    """Equalise the tones to the higher contrast and the sharpness to the lower; add the blur."""
    if sparse.left_colors.std(axis=0).sum() >= sparse.right_colors.std(axis=0).sum():
        right = cv2.LUT(right, fit_tone_table(sparse.right_colors, sparse.left_colors))
    else:
        left = cv2.LUT(left, fit_tone_table(sparse.left_colors, sparse.right_colors))
    blur = estimate_relative_blur(
        compute_luminance(left), compute_luminance(right), sparse.left_points, sparse.right_points
    )
    return *equalize_blur(left, right, blur), blur
