"""Candidate ordering, band sizing and border clamping for the exhaustive block matchers."""

import math

import cv2
import numpy as np

from stereogaze.core.image_arrays import compute_luminance


def list_candidate_disparities(search_range: tuple[int, int], max_magnitude: int) -> np.ndarray:
    """Return the candidate disparities in tie-breaking order: 0, -1, 1, -2, ...

    From `max_magnitude` on, every window lies entirely on the clamped border and has the same
    cost, so larger magnitudes are omitted.
    """
    low, high = search_range
    candidates = np.arange(
        min(max(low, -max_magnitude), high), max(min(high, max_magnitude), low) + 1
    )
    return candidates[np.argsort(np.abs(candidates), kind="stable")]


def choose_band_height(height: int, max_band_height: int) -> int:
    """Return a band height that gives an even band count, which balances two threads."""
    return math.ceil(height / (2 * math.ceil(height / (2 * max_band_height))))


def crop_clamped_luminance(
    view: np.ndarray, top: int, left: int, row_count: int, column_count: int
) -> np.ndarray:
    """Return a rectangle of `view`'s luminance, with the border replicated outside the view."""
    (inner_rows, *row_padding), (inner_columns, *column_padding) = (
        _clamp_interval(top, row_count, view.shape[0]),
        _clamp_interval(left, column_count, view.shape[1]),
    )
    crop = compute_luminance(view[inner_rows])[:, inner_columns]
    return cv2.copyMakeBorder(crop, *row_padding, *column_padding, cv2.BORDER_REPLICATE)


def _clamp_interval(start: int, length: int, size: int) -> tuple[slice, int, int]:
    """Return the interval's slice of `range(size)`, and the padding before and after it."""
    first, last = (min(max(end, 0), size - 1) for end in (start, start + length - 1))
    padding = length - (last + 1 - first)
    padding_before = min(max(-start, 0), padding)
    return slice(first, last + 1), padding_before, padding - padding_before
