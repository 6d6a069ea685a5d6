"""Structure-texture decomposition, which removes shading from an image."""

import cv2
import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import kernel
from stereogaze.compute.memory import allocate_aligned
from stereogaze.disparity.matchers.dflow.planes import LANES, LAST_LANE

THETA = 127.5 / 8  # 1/8 on an image that spans -1 to 1
STRUCTURE_WEIGHT = 0.95
GAIN = 4.0
_ITERATIONS_PER_PASS = 10  # iterations fused into one pass over the image


def compute_structure(image: np.ndarray, *, iteration_count: int = 100) -> np.ndarray:
    """Denoise the plane `image` by the Rudin-Osher-Fatemi model, with Chambolle's projection."""
    compute_structure, dual = allocate_aligned(*image.shape), allocate_aligned(2, *image.shape)
    dual.fill(0)
    for completed_count in range(0, iteration_count + 1, _ITERATIONS_PER_PASS):
        _iterate_projection(
            image,
            dual,
            compute_structure,
            min(_ITERATIONS_PER_PASS, iteration_count + 1 - completed_count),
        )
    return compute_structure


def compute_texture(image: np.ndarray) -> np.ndarray:
    """Return the plane `image` minus 0.95 of its structure, scaled to span about 255 levels."""
    structure = compute_structure(image)
    return cv2.addWeighted(image, GAIN, structure, -GAIN * STRUCTURE_WEIGHT, 0, dst=structure)


# Each iteration lags the previous one by a row, so ten of them need one pass through memory. The
# dual field is stored multiplied by THETA, in the units of the image.
@kernel
def _iterate_projection(
    image: np.ndarray, dual: np.ndarray, structure: np.ndarray, iteration_count: int
) -> None:
    """Iterate `structure = image + div(dual)`, `dual += grad(structure) / 4`, `|dual| <= THETA`."""
    height, width = image.shape
    zero = simd.splat(0, np.float32, LANES)
    for wavefront in range(height + iteration_count):
        for y in range(min(wavefront, height), max(wavefront - iteration_count, -1), -1):
            if y < height:
                previous = zero
                for offset in range(y * width, (y + 1) * width, LANES):
                    horizontal = simd.load(dual, offset, LANES)
                    vertical = simd.load(dual, image.size + offset, LANES)
                    if y:
                        vertical -= simd.load(dual, image.size + offset - width, LANES)
                    divergence = (
                        horizontal
                        - simd.slice_lanes(previous, horizontal, LAST_LANE, 1, LANES)
                        + vertical
                    )
                    simd.store(structure, offset, simd.load(image, offset, LANES) + divergence)
                    previous = horizontal
            if y:
                south_offset = width if y < height else 0
                following = simd.splat(structure[y - 1, width - 1], np.float32, LANES)
                for offset in range(y * width - LANES, (y - 1) * width - 1, -LANES):
                    current = simd.load(structure, offset, LANES)
                    horizontal = simd.slice_lanes(current, following, 1, 1, LANES) - current
                    vertical = simd.load(structure, offset + south_offset, LANES) - current
                    horizontal = simd.multiply_add(horizontal, 0.25, simd.load(dual, offset, LANES))
                    vertical = simd.multiply_add(
                        vertical, 0.25, simd.load(dual, image.size + offset, LANES)
                    )
                    norm = simd.sqrt(simd.multiply_add(horizontal, horizontal, vertical * vertical))
                    shrinkage = THETA / simd.maximum(norm, THETA)
                    simd.store(dual, offset, horizontal * shrinkage)
                    simd.store(dual, image.size + offset, vertical * shrinkage)
                    following = current
