"""Semi-global matching (Hirschmüller 2008) from coarse to fine."""

import math
import operator
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from stereogaze.compute.threads import map_in_threads, map_row_ranges
from stereogaze.disparity.matchers.fixed_point import (
    MAX_SPAN,
    SUBPIXEL_STEPS,
    clip_search_range,
    harmonize_channels,
    upscale_map,
)
from stereogaze.disparity.matchers.options import validate_integer_option
from stereogaze.disparity.matchers.sgm.costs import CostSettings
from stereogaze.disparity.matchers.sgm.filters import create_sample_offsets
from stereogaze.disparity.matchers.sgm.level import (
    Level,
    LevelSettings,
    filter_matches,
    find_matches,
)
from stereogaze.disparity.matchers.sgm.planes import (
    GREY_BITS,
    PAD,
    Planes,
    ViewCorrection,
    convert_to_planes,
    halve_plane,
)
from stereogaze.disparity.matchers.sgm.preprocessing import denoise_views, estimate_correction
from stereogaze.disparity.matchers.sgm.tiles import (
    MAX_FULL_SEARCH_COUNT,
    list_all_candidates,
    propose_candidates,
)

_STEP_PENALTY, _JUMP_PENALTY = 26, 160
_MAX_PENALTY = 200
_MAX_FULL_SEARCH_SIZE = 12_000_000  # pixels times disparities
_MIN_FULL_SEARCH_COUNT = 16  # about the mean number of proposed candidates
_RANGE_MARGIN_PX = 64
_STRICT_MARGINS, _STRICT_STEP_PENALTY = (22, 0), 44
_FINEST_SAMPLE_OFFSETS = create_sample_offsets((2, 4, 7))
_COARSE_SAMPLE_OFFSETS = create_sample_offsets((4, 12, 24))


def match_sgm(
    left: np.ndarray,
    right: np.ndarray,
    search_range: tuple[int, int],
    *,
    step_penalty: int = _STEP_PENALTY,
    jump_penalty: int = _JUMP_PENALTY,
    align: bool = True,
) -> np.ndarray:
    """Estimate disparity to 1/16 px, with occlusions filled from the background.

    Parameters
    ----------
    left, right
        8-bit grey or RGB views of one size.
    search_range
        The lowest and highest `d` in pixels.
    step_penalty
        The penalty for a change of 1 px between neighbours. A mismatch costs about 50.
    jump_penalty
        The penalty for a larger change between neighbours of equal colour, from `step_penalty`
        to 200.
    align
        Whether to estimate and remove vertical disparity and exposure differences first.
    """
    settings = _create_settings(*validate_penalties(step_penalty, jump_penalty))
    return _match_views(left, right, search_range, align, *settings)[0]


def match_with_hole_mask(
    left: np.ndarray, right: np.ndarray, search_range: tuple[int, int], *, align: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Return a map and the mask of its filled pixels, with stricter validation than `match_sgm`.

    The dense map has more errors, but the pixels outside the mask have fewer.
    """
    finest, coarse = _create_settings(_STRICT_STEP_PENALTY, _JUMP_PENALTY)
    strict = finest._replace(margins=_STRICT_MARGINS)
    return _match_views(left, right, search_range, align, strict, coarse)


def validate_penalties(step_penalty: int, jump_penalty: int) -> tuple[int, int]:
    """Return both options as ints, or raise `InputError`."""
    step_penalty = validate_integer_option(step_penalty, "sgm's step_penalty", 1, _MAX_PENALTY)
    return step_penalty, validate_integer_option(
        jump_penalty, "sgm's jump_penalty (at least step_penalty)", step_penalty, _MAX_PENALTY
    )


def _match_views(
    left: np.ndarray,
    right: np.ndarray,
    search_range: tuple[int, int],
    align: bool,
    settings: LevelSettings,
    coarse_settings: LevelSettings,
) -> tuple[np.ndarray, np.ndarray]:
    left, right = harmonize_channels(left, right)
    search_range = clip_search_range(search_range, left.shape[1])

    def estimate_right_correction() -> ViewCorrection:
        return estimate_correction(left, right, search_range) if align else ViewCorrection()

    def prepare_views() -> tuple[Planes, np.ndarray]:
        denoised_left, denoised_right = denoise_views(left, right)
        planes = convert_to_planes(denoised_left, ViewCorrection())
        _ = planes.half  # cached while the other thread estimates the correction
        return planes, denoised_right

    tasks: list[Callable[[], Any]] = [estimate_right_correction, prepare_views]
    correction, (left_planes, denoised_right) = map_in_threads(operator.call, tasks)
    right_planes = convert_to_planes(denoised_right, correction)
    return _match_planes(left_planes, right_planes, search_range, settings, coarse_settings)


def _create_settings(step_penalty: int, jump_penalty: int) -> tuple[LevelSettings, LevelSettings]:
    """Return the settings of the finest level and of all others, in the kernels' cost units."""
    finest = LevelSettings(
        gradient_shift=GREY_BITS,
        costs=CostSettings(
            max_gradient_x=3,
            max_gradient_y=10,
            max_colour=24,
            max_prior=12,
            min_out_of_view_cost=14,
            jump_penalty=math.ceil(0.75 * jump_penalty),
        ),
        step_penalty=math.ceil(step_penalty / 2),
        margins=(4, 4),
        removes_speckles=True,
        sample_offsets=_FINEST_SAMPLE_OFFSETS,
        contrast_shift=1,
    )
    # A coarse level has less noise, so it resolves fainter gradients. Its map is only a prior, so
    # it keeps small objects and is smoothed widely over uniform colour.
    coarse = finest._replace(
        gradient_shift=GREY_BITS - 2,
        costs=CostSettings(
            max_gradient_x=4,
            max_gradient_y=10,
            max_colour=0,
            max_prior=8,
            min_out_of_view_cost=17,
            jump_penalty=math.ceil(1.25 * jump_penalty),
        ),
        removes_speckles=False,
        sample_offsets=_COARSE_SAMPLE_OFFSETS,
        contrast_shift=0,
    )
    return finest, coarse


def _match_planes(
    left: Planes,
    right: Planes,
    search_range: tuple[int, int],
    settings: LevelSettings,
    coarse_settings: LevelSettings,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the map in pixels and its hole mask, for a range of any width."""
    low, high = search_range
    if high - low > MAX_SPAN:
        coarse, holes = _match_planes(
            *_halve_views(left, right), (low // 2, math.ceil(high / 2)), settings, coarse_settings
        )
        low = max(low, int(2 * coarse.min()) - _RANGE_MARGIN_PX)
        high = min(high, int(2 * coarse.max()) + _RANGE_MARGIN_PX)
        if high - low > MAX_SPAN:
            shape = left.grey[:, PAD:-PAD].shape
            holes = upscale_map(holes.view(np.uint8), 1, shape, (0, 1)).view(bool)
            return upscale_map(coarse, 2, shape, (low, high)), holes
    maps, holes = _match_level(left, right, (low, high), settings, coarse_settings)
    disparity = np.empty(holes.shape, np.float32)
    map_row_ranges(_convert_to_pixels, len(disparity), maps[1, :, PAD:-PAD], low, disparity)
    return disparity, holes


def _convert_to_pixels(
    fixed_disparity: np.ndarray, low: int, out: np.ndarray, start: int, stop: int
) -> None:
    """Write the 3 x 3 median of the fixed-point `d - low` to rows `start` to `stop` of `out`."""
    top = max(start - 1, 0)
    median = cv2.medianBlur(fixed_disparity[top : stop + 1], 3)[start - top : stop - top]
    cv2.addWeighted(median, 1 / SUBPIXEL_STEPS, median, 0, low, out[start:stop], cv2.CV_32F)


def _halve_views(left: Planes, right: Planes) -> tuple[Planes, Planes]:
    """Halve both views. Coarse levels have no colour cost, so both get the left view's colour."""
    return left.half, Planes(left.half.colour, halve_plane(right.grey))


def _match_level(
    left: Planes,
    right: Planes,
    search_range: tuple[int, int],
    settings: LevelSettings,
    coarse_settings: LevelSettings,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the stack of a level's unfiltered and filtered padded maps, and its hole mask."""
    low, high = search_range
    height, stride = left.grey.shape
    shape, count = (height, stride - 2 * PAD), high - low + 1
    max_count = min(MAX_FULL_SEARCH_COUNT, _MAX_FULL_SEARCH_SIZE // math.prod(shape))
    if settings is coarse_settings and count <= max(max_count, _MIN_FULL_SEARCH_COUNT):
        tiles, prior = list_all_candidates(shape, count), np.zeros((1, stride), np.int16)
        settings = settings._replace(costs=settings.costs._replace(max_prior=0))
    else:
        coarse_range = low // 2, math.ceil(high / 2)
        coarse_maps, _ = _match_level(
            *_halve_views(left, right), coarse_range, coarse_settings, coarse_settings
        )
        tiles, prior = propose_candidates(shape, search_range, coarse_maps), coarse_maps[1]
    maps = np.empty((2, height, stride), np.int16)
    level = Level(left, right, low, high, tiles, prior, settings)
    find_matches(level, maps[0])
    return maps, filter_matches(level, *maps)
