"""Detection of swapped views from half-occlusions and the vertical gradient of depth."""

import numpy as np
from numpy.typing import ArrayLike

from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import check_view_shapes, convert_to_rgb, convert_views_to_uint8
from stereogaze.defects.correlation import find_pixels
from stereogaze.defects.matching import StereoMatchResult, match_photograph

EVIDENCE_THRESHOLD = 1.0
"""The magnitude of the evidence from which the order counts as determined."""

_OCCLUSION_WEIGHT, _GRADIENT_WEIGHT = 12.0, 2.0
_MAX_GRADIENT_EVIDENCE = 1.3  # a ceiling reverses the gradient, so any occlusions must outweigh it
_MIN_JUMP_PX, _MAX_STRIP_WEIGHT_PX = 1.5, 8
_MAX_GAP_EXCESS_PX = 12  # of a gap between two matches, over twice the width of its strip
_NEIGHBOUR_OFFSETS_PX = (3, 7)  # from a strip's ends
_COLOR_NOISE = 15  # grey levels, summed over the channels


def detect_view_order(left: ArrayLike, right: ArrayLike) -> str:
    """Detect whether the views of a stereo pair are in the correct order.

    The result does not depend on a horizontal shift between the views.

    Parameters
    ----------
    left, right
        Greyscale (height, width) or RGB (height, width, 3) views of equal size.

    Returns
    -------
    str
        `correct`, `swapped`, or `undetermined` if the scene is flat, the cues conflict or the
        views do not match.

    Raises
    ------
    InputError
        If a view is not an image, or the sizes differ.
    """
    return classify_view_order(estimate_order_evidence(left, right))


def estimate_order_evidence(left: ArrayLike, right: ArrayLike) -> float:
    """Match the views and return `measure_order_evidence`, or 0 if they do not match."""
    left, right = map(convert_to_rgb, convert_views_to_uint8(left, right))
    check_view_shapes(left, right)
    try:
        return measure_order_evidence(match_photograph(left, right))
    except InputError:
        return 0.0


def classify_view_order(evidence: float) -> str:
    """Convert the evidence of one pair, or the mean evidence of a scene, to the view order."""
    if abs(evidence) <= EVIDENCE_THRESHOLD:
        return "undetermined"
    return "correct" if evidence > 0 else "swapped"


def measure_order_evidence(match: StereoMatchResult) -> float:
    """Return the weighted sum of both cues, which is positive for the correct order."""
    gradient_evidence = np.clip(
        _GRADIENT_WEIGHT * _score_gradient(match), -_MAX_GRADIENT_EVIDENCE, _MAX_GRADIENT_EVIDENCE
    )
    # Blur mixes the colours on both sides of an edge, which makes the occlusions unreliable.
    reliability = 1 / (1 + 0.5 * (match.relative_blur / match.scale) ** 2)
    occlusion_evidence = _OCCLUSION_WEIGHT * reliability * _score_occlusions(match)
    evidence = occlusion_evidence + gradient_evidence
    if evidence * gradient_evidence < 0:  # to overrule the gradient, occlusions need a margin
        evidence = np.sign(evidence) * max(0, abs(evidence) - 0.75 * abs(gradient_evidence))
    return float(evidence)


def _score_occlusions(match: StereoMatchResult) -> float:
    """Score whether half-occluded strips resemble their farther neighbour, from -1 to 1."""
    width = match.disparity.shape[1]
    y, x = find_pixels(match.confidence_mask[::2])
    y *= 2
    disparity = match.disparity[y, x] / match.scale
    jumps = np.diff(disparity)
    indices = np.flatnonzero((np.abs(jumps) >= _MIN_JUMP_PX) & (y[1:] == y[:-1]))
    y, jumps = y[indices], jumps[indices]
    # Where the disparity falls, the strip is in the left view; where it rises, in the right view.
    in_right = jumps > 0
    start, stop = (x[i] + np.where(in_right, disparity[i], 0) for i in (indices, indices + 1))
    strip_widths = np.abs(jumps)
    is_valid = stop - start < 2 * strip_widths + _MAX_GAP_EXCESS_PX
    if not is_valid.any():
        return 0.0
    y, in_right, start, stop, strip_widths = (
        values[is_valid] for values in (y, in_right, start, stop, strip_widths)
    )
    centre = (start + stop) / 2

    def sample_colors(first: np.ndarray, last: np.ndarray) -> np.ndarray:
        columns = np.clip(np.rint(np.linspace(first, last, 4)).astype(int), 0, width - 1)
        colors = np.where(in_right[:, None], match.right[y, columns], match.left[y, columns])
        return colors.mean(axis=0)

    half, (inner, outer) = strip_widths / 2, _NEIGHBOUR_OFFSETS_PX
    strip = sample_colors(centre - half / 2, centre + half / 2)
    before, after = (
        np.abs(
            sample_colors(centre + sign * (half + inner), centre + sign * (half + outer)) - strip
        ).sum(1)
        for sign in (-1, 1)
    )
    votes = np.where(in_right, -1, 1) * (after - before) / (after + before + _COLOR_NOISE)
    weights = np.minimum(strip_widths, _MAX_STRIP_WEIGHT_PX)
    # The constant term shrinks the score of a scene with few occlusions towards 0.
    return float(votes @ weights / (weights.sum() + 0.8 * len(match.disparity)))


def _score_gradient(match: StereoMatchResult) -> float:
    """Score whether the lower of two points in a column is the nearer, from -1 to 1.

    A rotation of one view also tilts the disparity, so only a gradient that has the same sign
    with and without the measured rotation counts.
    """
    step = max(1, match.disparity.shape[1] // 120)
    disparity = np.where(match.confidence_mask, match.disparity, np.nan)[::step, ::step]
    tolerance = 0.002 * match.shape[1]
    row_tilt = match.plane.slope_x * step * match.scale
    totals, count = np.zeros(2), 0
    for lag in {max(1, len(disparity) // divisor) for divisor in (8, 4, 2)}:
        differences = disparity[:-lag] - disparity[lag:]
        differences = differences[np.isfinite(differences)]
        totals += [np.clip((differences - t) / tolerance, -1, 1).sum() for t in (0, row_tilt * lag)]
        count += len(differences)
    return float(np.median([0, *totals]) / (count + 0.02 * disparity.size))
