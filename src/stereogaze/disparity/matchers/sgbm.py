"""OpenCV's StereoSGBM, with border padding and hole filling."""

from typing import Any

import cv2
import numpy as np

from stereogaze.core.errors import InputError
from stereogaze.core.resampling import halve_image
from stereogaze.disparity.matchers.fixed_point import (
    MAX_SPAN,
    SUBPIXEL_STEPS,
    clip_search_range,
    harmonize_channels,
    upscale_map,
)
from stereogaze.disparity.matchers.holes import fill_holes
from stereogaze.disparity.matchers.options import validate_integer_option

MODES = {
    "3way": cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    "sgbm": cv2.STEREO_SGBM_MODE_SGBM,
    "hh4": cv2.STEREO_SGBM_MODE_HH4,
    "hh": cv2.STEREO_SGBM_MODE_HH,
}


def create_sgbm(
    search_range: tuple[int, int], *, channels: int = 3, block: int = 3, mode: str = "3way"
) -> Any:
    """Create the `cv2.StereoSGBM` of `match_sgbm`, for views with `channels` channels.

    Its `compute` returns `-16 d`, over the range extended downwards to a multiple of 16 values.
    """
    if mode not in MODES:
        raise InputError(f"sgbm's mode must be one of {', '.join(MODES)}; got {mode!r}")
    block = validate_integer_option(block, "sgbm's block", 1, 11, odd=True)
    low, high = search_range
    sample_count = channels * block**2
    return cv2.StereoSGBM_create(
        minDisparity=-high,
        numDisparities=(high - low) // 16 * 16 + 16,
        blockSize=block,
        P1=8 * sample_count,
        P2=24 * sample_count,
        disp12MaxDiff=1,
        preFilterCap=31,
        uniquenessRatio=10,
        speckleWindowSize=200,
        speckleRange=1,
        mode=MODES[mode],
    )


def match_sgbm(
    left: np.ndarray,
    right: np.ndarray,
    search_range: tuple[int, int],
    *,
    block: int = 3,
    mode: str = "3way",
) -> np.ndarray:
    """Estimate disparity to 1/16 px by StereoSGBM (Hirschmüller 2008) on the colour views.

    Parameters
    ----------
    left, right
        8-bit grey or RGB views of one size.
    search_range
        The lowest and highest `d` in pixels.
    block
        The side of the matching window in pixels: odd, from 1 to 11.
    mode
        OpenCV's aggregation mode: `3way` (the fastest), `sgbm`, `hh4` or `hh`.
    """
    left, right = harmonize_channels(left, right)
    height, width = left.shape[:2]
    low, high = clip_search_range(search_range, width)
    if high - low > MAX_SPAN:
        disparity = match_sgbm(
            halve_image(left), halve_image(right), (low // 2, -(-high // 2)), block=block, mode=mode
        )
        return upscale_map(disparity, 2, left.shape, (low, high))

    # Shifting the right view by `high` starts OpenCV's range at 0. OpenCV leaves the first
    # `numDisparities` columns unmatched, so the views are padded by that many.
    matcher = create_sgbm((low - high, 0), block=block, mode=mode)
    padding = matcher.getNumDisparities()
    size = padding + max(width, 16), max(height, 64)  # OpenCV's stripes need a minimum height
    padded = _crop_replicated(left, -padding, size), _crop_replicated(right, high - padding, size)
    raw_disparity = matcher.compute(*padded)[:height, padding : padding + width]
    fixed_disparity = np.where(
        raw_disparity < 0, np.int16(-1), (high - low) * SUBPIXEL_STEPS - raw_disparity
    )
    fixed_x_right = fixed_disparity + (np.arange(width, dtype=np.int32) + low) * SUBPIXEL_STEPS
    fixed_disparity[
        (fixed_x_right < 0) | (fixed_x_right > (width - 1) * SUBPIXEL_STEPS)
    ] = -1  # matched to padding
    fill_holes(fixed_disparity, (min(max(0, low), high) - low) * SUBPIXEL_STEPS)
    return fixed_disparity * np.float32(1 / SUBPIXEL_STEPS) + np.float32(low)


def _crop_replicated(view: np.ndarray, start: int, size: tuple[int, int]) -> np.ndarray:
    """Crop `size` (width, height) from column `start` of `view`, with the border replicated."""
    before, after = max(0, -start), max(0, start + size[0] - view.shape[1])
    padded = cv2.copyMakeBorder(view, 0, size[1] - len(view), before, after, cv2.BORDER_REPLICATE)
    return padded[:, start + before : start + before + size[0]]
