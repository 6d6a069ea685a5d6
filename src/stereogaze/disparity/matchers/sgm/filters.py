"""Post-processing of padded disparity maps: speckle removal and edge-aware median filtering."""

import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import kernel
from stereogaze.disparity.matchers.fixed_point import SUBPIXEL_STEPS
from stereogaze.disparity.matchers.sgm.costs import compute_contrast
from stereogaze.disparity.matchers.sgm.planes import LANES, PAD

MIN_SUPPORT = 6
MAX_WEIGHT = 15
_INLIER_RADIUS = 3 * SUBPIXEL_STEPS // 2


def create_sample_offsets(radii: tuple[float, float, float]) -> np.ndarray:
    """Return the (dy, dx) of a centre and of rings with 4, 4 and 8 samples, from the inside out."""
    directions = np.exp(1j * np.pi / 8 * np.arange(16))
    rings = directions[2::4], directions[::4], directions[1::2]
    points = np.concatenate([[0], *(r * ring for r, ring in zip(radii, rings, strict=True))])
    return np.rint([points.imag, points.real]).T.astype(np.int64, order="C")


@kernel(_nrt=False)
def remove_speckles(fixed_disparity: np.ndarray, out: np.ndarray, start: int, stop: int) -> None:
    """Copy the matches that agree with `MIN_SUPPORT` of 5 x 5 nearby samples.

    This approximates a speckle filter with vector operations and no connected components.
    """
    height, stride = fixed_disparity.shape
    for y in range(start, stop):
        for x in range(PAD, stride - PAD, LANES):
            centre = simd.load(fixed_disparity, y * stride + x, LANES)
            lower = simd.maximum(centre - 2 * SUBPIXEL_STEPS, 0)  # excludes holes
            upper = centre + 2 * SUBPIXEL_STEPS
            support = simd.splat(25, np.int16, LANES)
            for j in range(5):
                index = min(max(y + 2 * j - 4, 0), height - 1) * stride + x
                for i in range(5):
                    neighbour = simd.load(fixed_disparity, index + 2 * i - 4, LANES)
                    support -= simd.convert((neighbour < lower) | (neighbour > upper), np.int16)
            simd.store(out, y * stride + x, simd.select(support >= MIN_SUPPORT, centre, -1))


@kernel(_nrt=False)
def apply_guided_median(
    colour: np.ndarray,
    fixed_disparity: np.ndarray,
    sample_offsets: np.ndarray,
    contrast_shift: int,
    indices: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Filter a map without holes, and write rows `start` to `stop` of `out`.

    A sample's weight falls from `MAX_WEIGHT` by its colour difference `>> contrast_shift`.
    `indices` and `weights` are buffers for a scalar and a vector per sample.

    The weighted medians are found by bisection, which needs no sorting and terminates immediately
    on smooth surfaces. The weighted mean of the samples near the median is the sub-pixel value.
    """
    height, stride = fixed_disparity.shape
    zero = simd.splat(0, np.int16, LANES)
    for y in range(start, stop):
        for k in range(len(indices)):
            sample_y = min(max(y + sample_offsets[k, 0], 0), height - 1)
            indices[k] = sample_y * stride + sample_offsets[k, 1]
        for x in range(PAD, stride - PAD, LANES):
            total, lower, upper = zero, zero + 0x7FFF, zero
            for k in range(len(indices)):
                contrast = compute_contrast(colour, y * stride + x, indices[k] + x)
                weight = simd.convert(
                    simd.sub_saturated(MAX_WEIGHT, contrast >> contrast_shift), np.int16
                )
                simd.store(weights, k * LANES, weight)
                total += weight
                value = simd.load(fixed_disparity, indices[k] + x, LANES)
                lower, upper = simd.minimum(lower, value), simd.maximum(upper, value)
            while simd.find_first_set(upper - lower > SUBPIXEL_STEPS) < LANES:
                middle = lower + (upper - lower >> 1)
                weight_above = zero
                for k in range(len(indices)):
                    is_above = simd.load(fixed_disparity, indices[k] + x, LANES) > middle
                    weight_above += simd.select(is_above, simd.load(weights, k * LANES, LANES), 0)
                is_below_median = weight_above + weight_above > total
                lower = simd.select(is_below_median, middle + 1, lower)
                upper = simd.select(is_below_median, upper, middle)
            median = lower + (upper - lower >> 1)
            moment = total = zero
            for k in range(len(indices)):
                deviation = simd.load(fixed_disparity, indices[k] + x, LANES) - median
                weight = simd.load(weights, k * LANES, LANES)
                weight = simd.select(abs(deviation) > _INLIER_RADIUS, 0, weight)
                moment += weight * deviation
                total += weight
            mean = simd.convert(moment, np.float32) / simd.convert(total, np.float32)
            simd.store(out, y * stride + x, median + simd.convert(simd.floor(mean + 0.5), np.int16))
