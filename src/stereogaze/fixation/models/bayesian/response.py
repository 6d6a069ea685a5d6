"""The response map: the conspicuity of each patch (Tu 2021, eq. 2 and 3)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stereogaze.compute.jit import kernel
from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import compute_luminance
from stereogaze.fixation.models.bayesian.parameters import ResponseParameters
from stereogaze.quality.brisque import local_brisque
from stereogaze.quality.patches import PATCH_PX, compute_patch_grid


class PatchMaps(NamedTuple):
    """The statistics of an image, with one value per patch."""

    contrast: np.ndarray
    """The standard deviation over the mean; 0 where the patch is black."""
    luminance: np.ndarray
    """The mean, on 0 to 255."""
    entropy: np.ndarray
    """Of the 256 grey levels, in bits."""
    brisque: np.ndarray | None = None


def compute_patch_maps(
    image: ArrayLike, recipe: ResponseParameters, *, patch_px: int = PATCH_PX
) -> PatchMaps:
    """Compute the maps that `recipe` needs; BRISQUE is omitted if `recipe.tau` is 0."""
    grey = compute_luminance(image)
    maps = np.empty((3, *compute_patch_grid(grey.shape, patch_px)))
    probabilities = np.arange(1, patch_px**2 + 1) / patch_px**2
    surprisal = np.append(0, -np.log2(probabilities))
    _compute_patch_statistics(grey, patch_px, surprisal, np.zeros(256, np.intp), maps)
    window_px = recipe.brisque_window_px
    brisque = local_brisque(grey, patch_px=patch_px, window_px=window_px) if recipe.tau else None
    return PatchMaps(maps[0], maps[1], maps[2], brisque)


def compute_response_map(maps: PatchMaps, recipe: ResponseParameters) -> np.ndarray:
    """Compute each patch's expected response, scaled to a mean of 1; uniform if all are 0."""
    response = maps.contrast**recipe.beta * maps.luminance**recipe.gamma * maps.entropy**recipe.eta
    if recipe.equalise:
        # In float32, so that patches which differ only by rounding keep one rank.
        levels = response.astype(np.float32)
        response = np.searchsorted(np.sort(levels, axis=None), levels, side="right").astype(float)
    if recipe.tau:
        if maps.brisque is None:
            raise InputError(f"maps.brisque is required unless tau is 0; got {recipe.tau}")
        response = response * np.maximum(maps.brisque, recipe.brisque_floor) ** recipe.tau
    return response / response.mean() if response.any() else np.ones_like(response)


@kernel
def _compute_patch_statistics(
    grey: np.ndarray, patch_px: int, surprisal: np.ndarray, histogram: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out` with contrast, luminance and entropy. `surprisal[n]` is -log2(n / pixel count).

    The sums are integers, so the contrast of a constant patch is exactly 0.
    """
    pixel_count = patch_px * patch_px
    for row in range(out.shape[1]):
        for column in range(out.shape[2]):
            for y in range(row * patch_px, (row + 1) * patch_px):
                for x in range(column * patch_px, (column + 1) * patch_px):
                    histogram[grey[y, x]] += 1
            total = square_total = 0
            bits = 0.0
            for level in range(256):
                count = histogram[level]
                total += count * level
                square_total += count * level * level
                bits += count * surprisal[count]
                histogram[level] = 0
            out[0, row, column] = math.sqrt(pixel_count * square_total - total * total) / max(
                total, 1
            )
            out[1, row, column] = total / pixel_count
            out[2, row, column] = bits / pixel_count
