"""Validation of the fixations and saliency maps that users supply."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from stereogaze.core.errors import InputError
from stereogaze.core.validation import validate_integer
from stereogaze.fixation.density import Size

_COORDINATE_HINT = "rows must be x, y in pixels from the top left corner of the image"
_LOG_DENSITY_TOLERANCE = 0.02  # of the sum of a log density's exponentials; allows for float16


def validate_image_shape(image_shape: Sequence[int]) -> Size:
    """Return the width and height of `image_shape`, which is (height, width[, channels])."""
    if np.shape(image_shape) not in ((2,), (3,)):
        raise InputError(
            f"image_shape must be (height, width), as image.shape; got {image_shape!r}"
        )
    height, width = (validate_integer(side, "image_shape", 1) for side in image_shape[:2])
    return width, height


def _convert_to_float(values: ArrayLike, name: str) -> np.ndarray:
    try:
        return np.asarray(values).astype(float, casting="same_kind")
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None


def validate_fixations(fixations: ArrayLike, size: Size, name: str) -> np.ndarray:
    """Return `fixations` as rows of x, y and an optional duration, which may be NaN."""
    rows = _convert_to_float(fixations, name)
    if rows.shape[1:] not in ((2,), (3,)) or not len(rows):
        raise InputError(
            f"{name} must have shape (fixations, 2), or (fixations, 3) with durations, "
            f"and at least one row; got {rows.shape}"
        )
    points, durations = rows[:, :2], rows[:, 2:]
    if not (is_inside := ((points >= 0) & (points <= size)).all(axis=1)).all():
        x, y = points[~is_inside][0]
        raise InputError(
            f"{name} has the point ({x:g}, {y:g}), outside the image of width {size[0]} and "
            f"height {size[1]}; {_COORDINATE_HINT}"
        )
    if points.max() <= 1 and (points % 1).any() and min(size) > 2:
        raise InputError(f"{name} has only coordinates between 0 and 1; {_COORDINATE_HINT}")
    if (is_invalid := (durations < 0) | np.isinf(durations)).any():
        raise InputError(f"{name} has the invalid duration {durations[is_invalid][0]:g}")
    return rows


def validate_saliency_map(saliency: ArrayLike, size: Size, name: str) -> np.ndarray:
    """Return `saliency` as a finite 2-D array. A normalised log density is exponentiated."""
    values = _convert_to_float(saliency, name)
    values = values.squeeze() if values.ndim > 2 else values
    if values.ndim != 2 or not values.size:
        raise InputError(f"{name} must be a 2-D array; got shape {values.shape}")
    if values.shape == size and size[0] != size[1]:
        raise InputError(
            f"{name} has shape {values.shape}, which is the transpose of the image's "
            f"(height, width), {size[::-1]}"
        )
    if values.max() < 0 and abs(np.exp(values).sum() - 1) < _LOG_DENSITY_TOLERANCE:
        return np.exp(values)
    if not (is_finite := np.isfinite(values)).all():
        raise InputError(f"{name} must be finite; got {values[~is_finite][0]}")
    return values
