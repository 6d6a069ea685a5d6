"""Edge-aware median filtering of disparity maps."""

import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import kernel
from stereogaze.disparity.matchers.fixed_point import SUBPIXEL_STEPS
from stereogaze.disparity.matchers.sgm_v1.planes import PAD

_LANES = 64
_UNIT_VECTORS = np.exp(1j * np.pi / 8 * np.arange(16))
_RINGS = np.concatenate(
    [[0], 2 * _UNIT_VECTORS[::2], 4 * _UNIT_VECTORS[1::2], 7 * _UNIT_VECTORS[::2]]
)
SAMPLE_OFFSETS = np.rint([_RINGS.imag, _RINGS.real]).T.astype(np.int64, order="C")
_MAX_WEIGHT = 24  # the weighted sum of the samples near a median must fit int16
_INLIER_RADIUS = 3 * SUBPIXEL_STEPS // 2


@kernel
def apply_guided_median(
    view: np.ndarray,
    fixed_disparity: np.ndarray,
    holes: np.ndarray,
    low: int,
    spacing: int,
    colour_tolerance: int,
    out: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Filter the fixed-point `d - low` and write rows `start` to `stop` of `out`, in pixels.

    `fixed_disparity` and its mask of filled `holes` are padded like `view`. Samples lie on three
    rings scaled by `spacing`, and have zero weight from a colour difference of `colour_tolerance`.

    Each lane is one pixel. The weighted medians are found by bisection, which needs no sorting and
    terminates immediately on smooth surfaces. The weighted mean of the samples near the median
    gives the sub-pixel value.
    """
    height, width = out.shape
    stride = view.shape[2]
    sample_count = len(SAMPLE_OFFSETS)
    sample_offsets = np.empty(sample_count, np.int64)
    colour_offsets = np.empty(sample_count, np.int64)
    weights = np.empty(sample_count * _LANES, np.int16)
    row_buffer = np.empty(width + _LANES, np.float32)
    zero = simd.splat(0, np.int16, _LANES)
    gain = _MAX_WEIGHT * 1024 // colour_tolerance**2
    for y in range(start, stop):
        for k in range(sample_count):
            v = min(max(y + spacing * SAMPLE_OFFSETS[k, 0], 0), height - 1)
            sample_offsets[k] = v * stride + PAD + spacing * SAMPLE_OFFSETS[k, 1]
            colour_offsets[k] = sample_offsets[k] + 3 * v * stride
        for x in range(0, width, _LANES):
            centre = 4 * y * stride + PAD + x
            total, lower, upper = zero, zero + 0x7FFF, zero
            for k in range(sample_count):
                contrast = simd.splat(0, np.uint8, _LANES)
                for plane in range(3):
                    a = simd.load(view, centre + plane * stride, _LANES)
                    b = simd.load(view, colour_offsets[k] + x + plane * stride, _LANES)
                    contrast = simd.maximum(contrast, simd.maximum(a, b) - simd.minimum(a, b))
                similarity = simd.sub_saturated(colour_tolerance, contrast)
                is_filled = simd.load(holes, sample_offsets[k] + x, _LANES) != 0
                weight_root = simd.convert(
                    simd.select(is_filled, similarity >> 1, similarity), np.int16
                )
                weight = (weight_root * weight_root * gain) >> 10
                simd.store(weights, k * _LANES, weight)
                total += weight
                value = simd.load(fixed_disparity, sample_offsets[k] + x, _LANES)
                lower, upper = simd.minimum(lower, value), simd.maximum(upper, value)
            while simd.find_first_set(upper - lower > SUBPIXEL_STEPS) < _LANES:
                middle = lower + ((upper - lower) >> 1)
                weight_below = zero
                for k in range(sample_count):
                    is_below = simd.load(fixed_disparity, sample_offsets[k] + x, _LANES) <= middle
                    weight_below = simd.select(
                        is_below,
                        weight_below + simd.load(weights, k * _LANES, _LANES),
                        weight_below,
                    )
                is_above_median = weight_below + weight_below >= total
                upper = simd.select(is_above_median, middle, upper)
                lower = simd.select(is_above_median, lower, middle + 1)
            median = lower + ((upper - lower) >> 1)
            moment = total = zero
            for k in range(sample_count):
                deviation = simd.load(fixed_disparity, sample_offsets[k] + x, _LANES) - median
                weight = simd.select(
                    abs(deviation) <= _INLIER_RADIUS, simd.load(weights, k * _LANES, _LANES), 0
                )
                moment += weight * deviation
                total += weight
            mean = simd.convert(moment, np.float32) / simd.convert(total, np.float32)
            result = simd.convert(median, np.float32) + simd.floor(mean + 0.5)
            simd.store(row_buffer, x, result * (1 / SUBPIXEL_STEPS) + low)
        for x in range(width):
            out[y, x] = row_buffer[x]
