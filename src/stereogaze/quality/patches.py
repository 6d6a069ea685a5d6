"""The grid of non-overlapping square patches that the Bayesian observers (Tu 2021) use."""

import numpy as np

from stereogaze.core.errors import InputError
from stereogaze.core.validation import validate_integer

PATCH_PX = 16


def compute_patch_grid(shape: tuple[int, ...], patch_px: int = PATCH_PX) -> tuple[int, int]:
    """Return the row and column counts of complete patches in an image of `shape`.

    The grid is aligned to the top left corner, like JPEG blocks. Incomplete patches at the right
    and bottom borders are excluded.
    """
    patch_px = validate_integer(patch_px, "patch_px", 2)
    if min(shape[:2]) < patch_px:
        raise InputError(
            f"an image of {shape[1]} x {shape[0]} pixels is smaller than one patch "
            f"of {patch_px} x {patch_px}"
        )
    return shape[0] // patch_px, shape[1] // patch_px


def compute_patch_means(values: np.ndarray, patch_px: int = PATCH_PX) -> np.ndarray:
    """Average `values` over the pixels and channels of each patch, in float64."""
    row_count, column_count = compute_patch_grid(values.shape, patch_px)
    cropped = values[: row_count * patch_px, : column_count * patch_px]
    patches = cropped.reshape(row_count, patch_px, column_count, patch_px, -1)
    return patches.mean(axis=(1, 3, 4), dtype=float)
