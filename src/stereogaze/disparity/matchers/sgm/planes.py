"""The padded planar image layout of the `sgm` kernels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import inline, kernel
from stereogaze.compute.threads import map_row_ranges
from stereogaze.core.resampling import halve_image

LANES = 32
"""The pixels in a vector."""

PAD = 64
"""Columns on each side of a plane or a map, so that no vector load needs a bounds check."""

GREY_BITS = 4
"""Fractional bits of the luminance. Texture fainter than one grey level decides many matches."""

_ONE = 1 << GREY_BITS
_MAX_GAIN = 8
_LUMINANCE_WEIGHTS = (5, 9, 2)  # in sixteenths


@dataclass(frozen=True)
class Planes:
    """A view whose rows have `PAD` replicated values on each side."""

    colour: np.ndarray  # uint8 (3, height, stride): red, green and blue
    grey: np.ndarray  # int16 (height, stride): the fixed-point luminance

    @cached_property
    def half(self) -> Planes:
        """Return the view at half the size."""
        colour = np.stack([halve_plane(plane) for plane in self.colour])
        return Planes(colour, halve_plane(self.grey))


class ViewCorrection(NamedTuple):
    """A vertical warp, as in `VerticalDisparityPlane`, and each channel's gain and offset."""

    plane: tuple[float, float, float] = (0, 0, 0)
    gains: tuple[float, float, float] = (1, 1, 1)
    offsets: tuple[float, float, float] = (0, 0, 0)


def convert_to_planes(rgb: np.ndarray, correction: ViewCorrection) -> Planes:
    """Convert an RGB view to planes, and apply `correction` at the luminance's precision."""
    shape = len(rgb), rgb.shape[1] + 2 * PAD
    planes = Planes(np.empty((3, *shape), np.uint8), np.empty(shape, np.int16))
    if rgb.shape[1] < LANES:
        rgb = cv2.copyMakeBorder(rgb, 0, 0, 0, LANES - rgb.shape[1], cv2.BORDER_REPLICATE)
    gains = np.minimum(np.multiply(correction.gains, 0x10000 / _MAX_GAIN), 0xFFFF)
    coefficients = np.array([gains, np.multiply(correction.offsets, _ONE), _LUMINANCE_WEIGHTS])
    map_row_ranges(
        _convert_rows,
        len(rgb),
        np.require(rgb, requirements=["C", "W"]),
        np.array(correction.plane, np.float32) * _ONE,
        np.rint(coefficients).astype(np.int64),
        planes.colour,
        planes.grey,
    )
    return planes


def halve_plane(plane: np.ndarray) -> np.ndarray:
    """Average the 2 x 2 blocks of a padded plane, and restore its padding."""
    return cv2.copyMakeBorder(halve_image(plane), 0, 0, PAD // 2, PAD // 2, cv2.BORDER_REPLICATE)


@inline
def _load_channel(rgb: np.ndarray, index: int, channel: int) -> Any:
    """Load one channel of the interleaved pixels that start at byte `index`, as int16."""
    pixels = simd.load(rgb, index, 96)
    if channel == 0:
        values = simd.slice_lanes(pixels, pixels, 0, 3, LANES)
    elif channel == 1:
        values = simd.slice_lanes(pixels, pixels, 1, 3, LANES)
    else:
        values = simd.slice_lanes(pixels, pixels, 2, 3, LANES)
    return simd.convert(values, np.int16)


@inline
def _multiply_high(values: Any, factor: int) -> Any:
    """Multiply non-negative int16 `values` by `factor` / 65536, which is below 1."""
    product = simd.convert(simd.convert(values, np.uint16), np.uint32) * np.uint16(factor)
    return simd.convert(product >> 16, np.int16)


@kernel(_nrt=False)
def _convert_rows(
    rgb: np.ndarray,
    plane: np.ndarray,
    coefficients: np.ndarray,
    colour: np.ndarray,
    grey: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Fill the planes. `coefficients` has each channel's fixed-point gain, offset and weight."""
    height, stride = grey.shape
    width, row_size = stride - 2 * PAD, 3 * rgb.shape[1]
    lane_shifts = simd.convert(simd.iota(np.int32, LANES), np.float32) * plane[1]
    for y in range(start, stop):
        for column in range(0, width, LANES):
            x = min(column, rgb.shape[1] - LANES)
            # All pixels of a vector are interpolated between the same two rows.
            source_y = y * (_ONE + plane[2]) + plane[0] + plane[1] * x + 0.5
            row = min(max(int(source_y + plane[1] * LANES / 2) >> GREY_BITS, 0), height - 1)
            fraction = simd.minimum(simd.maximum(lane_shifts + (source_y - row * _ONE), 0), _ONE)
            weight = simd.convert(fraction, np.int16)
            is_interpolated = row + 1 < height and simd.find_first_set(fraction >= 1) < LANES
            luminance = simd.splat(8, np.uint16, LANES)
            for channel in range(3):
                upper = _load_channel(rgb, row * row_size + 3 * x, channel)
                value = upper * _ONE
                if is_interpolated:
                    value += weight * (
                        _load_channel(rgb, (row + 1) * row_size + 3 * x, channel) - upper
                    )
                value = _multiply_high(value * _MAX_GAIN, coefficients[0, channel])
                value = simd.minimum(simd.maximum(value + coefficients[1, channel], 0), 255 * _ONE)
                luminance += simd.convert(value, np.uint16) * coefficients[2, channel]
                index = (channel * height + y) * stride + PAD + x
                simd.store(colour, index, simd.convert(value + _ONE // 2 >> GREY_BITS, np.uint8))
            simd.store(grey, y * stride + PAD + x, simd.convert(luminance >> 4, np.int16))
        for side in range(2):
            index, column = y * stride + side * (PAD + width), PAD + side * (width - 1)
            simd.store(grey, index, simd.splat(grey[y, column], np.int16, PAD))
            for channel in range(3):
                border = simd.splat(colour[channel, y, column], np.uint8, PAD)
                simd.store(colour, channel * height * stride + index, border)
