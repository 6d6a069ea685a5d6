"""Semi-global matching (Hirschmüller 2008) from coarse to fine."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from stereogaze.compute.threads import map_in_threads, map_row_ranges
from stereogaze.core.resampling import halve_image
from stereogaze.disparity.alignment import halve_pair
from stereogaze.disparity.matchers.block_search import choose_band_height
from stereogaze.disparity.matchers.fixed_point import (
    MAX_SPAN,
    SUBPIXEL_STEPS,
    clip_search_range,
    harmonize_channels,
    upscale_map,
)
from stereogaze.disparity.matchers.holes import fill_holes
from stereogaze.disparity.matchers.sgm.filters import remove_speckles
from stereogaze.disparity.matchers.sgm.matcher import validate_penalties
from stereogaze.disparity.matchers.sgm.preprocessing import denoise_views, fit_exposure
from stereogaze.disparity.matchers.sgm_v1.aggregation import LANES, SearchParameters, match_band
from stereogaze.disparity.matchers.sgm_v1.filters import apply_guided_median
from stereogaze.disparity.matchers.sgm_v1.planes import PAD, convert_to_planes

_MAX_BAND_HEIGHT = 96
_WINDOW_RADIUS = LANES // 2 - 6  # from a window's centre, less a margin for coarse errors


class _LevelSettings(NamedTuple):
    """The settings of one pyramid level; see `SearchParameters` and the filters."""

    prior_radius: int
    out_of_view_cost: int
    uniqueness_margin: int
    spacing: int
    colour_tolerance: int


_FINEST_SETTINGS = _LevelSettings(
    prior_radius=8,
    out_of_view_cost=18,
    uniqueness_margin=18,
    spacing=1,
    colour_tolerance=90,
)
# A coarse map is only a prior, so it keeps small objects and smooths widely over uniform colour.
_COARSE_SETTINGS = _LevelSettings(
    prior_radius=0,
    out_of_view_cost=27,
    uniqueness_margin=6,
    spacing=4,
    colour_tolerance=20,
)


def match_sgm(
    left: np.ndarray,
    right: np.ndarray,
    search_range: tuple[int, int],
    *,
    step_penalty: int = 26,
    jump_penalty: int = 160,
    align: bool = True,
) -> np.ndarray:
    """Estimate disparity to 1/16 px. The arguments are those of `sgm.matcher.match_sgm`."""
    penalties = validate_penalties(step_penalty, jump_penalty)
    left, right = denoise_views(*harmonize_channels(left, right), base_sigma=0.4)
    low, high = clip_search_range(search_range, left.shape[1])
    if align:
        right = _correct_right_view(left, right, (low, high))
    return _match_level(left, right, low, high, penalties, _FINEST_SETTINGS)


def _correct_right_view(
    left: np.ndarray, right: np.ndarray, search_range: tuple[int, int]
) -> np.ndarray:
    """Match the RGB view `right` to `left` in vertical alignment and exposure, if corners match."""
    pair = halve_pair(left, right, 200_000)
    low, high = (int(bound // pair.scale) for bound in search_range)
    alignment = pair.estimate_original_alignment((low - 1, high + 2), max_dy=7, corner_count=200)
    if alignment is None:
        return right
    if np.abs(alignment.plane.evaluate_at_corners(left.shape)).max() > 0.15:
        right = alignment.plane.rectify_view(right)
    gains, offsets = fit_exposure(pair, alignment)
    table = np.rint(np.arange(256)[:, None, None] * gains + offsets)
    return cv2.LUT(right, np.clip(table, 0, 255).astype(np.uint8))


def _match_level(
    left: np.ndarray,
    right: np.ndarray,
    low: int,
    high: int,
    penalties: tuple[int, int],
    settings: _LevelSettings = _COARSE_SETTINGS,
) -> np.ndarray:
    """Match one pyramid level, in search windows centred on the quarter-resolution map."""
    height, width = left.shape[:2]
    priors = np.full((math.ceil(height / 4), math.ceil(width / 4)), low, np.int16)
    if settings.prior_radius or high - low >= LANES:
        small_views = map_in_threads(lambda view: cv2.pyrDown(halve_image(view)), (left, right))
        coarse = _match_level(
            small_views[0], small_views[1], low // 4, math.ceil(high / 4), penalties
        )
        priors = np.clip(np.rint(4 * coarse), low, high).astype(np.int16)
        low, high = max(low, int(priors.min()) - LANES), min(high, int(priors.max()) + LANES)
        if high - low > MAX_SPAN:
            return upscale_map(coarse, 4, left.shape, (low, high))
    bases = _compute_window_bases(priors, low, high)
    prior_lanes, lane_count = (priors - bases).astype(np.uint8), min(LANES, high - low + 1)
    search = SearchParameters(
        bases,
        prior_lanes,
        low,
        lane_count,
        *penalties,
        settings.prior_radius,
        settings.out_of_view_cost,
        settings.uniqueness_margin,
    )

    planes = map_in_threads(convert_to_planes, (left, right))
    raw_disparity = np.full((height, width + 2 * PAD), -1, np.int16)
    band_height = choose_band_height(height, _MAX_BAND_HEIGHT)
    map_row_ranges(match_band, height, *planes, search, raw_disparity, range_length=band_height)

    supported = raw_disparity.copy()
    map_row_ranges(remove_speckles, height, raw_disparity, supported)
    fixed_disparity = supported if settings.prior_radius else raw_disparity
    holes = fixed_disparity < 0
    fill_holes(fixed_disparity, (min(max(0, low), high) - low) * SUBPIXEL_STEPS)
    disparity = np.empty((height, width), np.float32)
    filter_settings = settings.spacing, settings.colour_tolerance
    map_row_ranges(
        apply_guided_median,
        height,
        planes[0],
        fixed_disparity,
        holes.view(np.uint8),
        low,
        *filter_settings,
        disparity,
    )
    if not settings.prior_radius:
        # Restore small objects that the median moved outside the next level's search window.
        reliable = supported[:, PAD:-PAD] * np.float32(1 / SUBPIXEL_STEPS) + np.float32(low)
        np.copyto(
            disparity,
            reliable,
            where=(reliable >= low) & (np.abs(reliable - disparity) > _WINDOW_RADIUS / 4),
        )
    return disparity


def _compute_window_bases(priors: np.ndarray, low: int, high: int) -> np.ndarray:
    """Return the first disparity of each search window, covering its prior and nearby priors.

    A global window is shifted only as far as successively smaller neighbourhoods require, so both
    sides of a depth edge are searched and few messages need rebasing.
    """
    grid = np.ascontiguousarray(priors[::2, ::2])
    centres = np.full_like(grid, (int(grid.min()) + int(grid.max())) // 2)
    for side in (17, 5):
        footprint = np.ones((side, side), np.uint8)
        bounds = (
            cv2.dilate(grid, footprint) - _WINDOW_RADIUS,
            cv2.erode(grid, footprint) + _WINDOW_RADIUS,
        )
        centres = np.clip(centres, np.minimum(*bounds), np.maximum(*bounds))
    centres = cv2.resize(centres, priors.shape[::-1], interpolation=cv2.INTER_NEAREST)
    centres = np.clip(centres, priors - _WINDOW_RADIUS, priors + _WINDOW_RADIUS)
    return np.clip((centres - LANES // 2 + 2) & -4, low, max(low, high - LANES + 1))
