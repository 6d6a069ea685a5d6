"""Small objects far from the scene's depth, such as subtitles, which dense matching misses."""

import bisect
import math

import cv2
import numpy as np

from stereogaze.core.resampling import halve_image
from stereogaze.defects.correlation import (
    compute_local_correlation,
    find_detail,
    find_pixels,
    project_mask,
    smooth_view,
)
from stereogaze.disparity.patches import find_patches
from stereogaze.disparity.survey import MAX_DISPARITY_FRACTION

MIN_OBJECT_FRACTION = 0.0025
"""The area of the smallest object that sets the verdict, as a fraction of the image."""

MATCHED_OBJECT_FRACTION = 0.6 * MIN_OBJECT_FRACTION  # an object's outline does not match
_MAX_SEED_PIXEL_COUNT = 200_000
_MAX_SEED_COUNT = 5000
_MIN_CLUSTER_SIZE = 3
_MAX_HYPOTHESIS_COUNT = 6
_MIN_CORRELATION = 0.85
_MAX_MEAN_DIFFERENCE = 20  # grey levels
_MAX_UNIFORM_GRADIENT = 12  # grey levels in 3 x 3 pixels
_MIN_OVERLAP = 0.8  # intersection over union
_MIN_HIDDEN_FRACTION = 0.75
_MAX_COST_RATIO = 0.3
_GAP_FRACTION = 0.012  # of the width; parts closer than this, such as letters, are one object


def estimate_scene_range(disparity: np.ndarray, mask: np.ndarray) -> tuple[float, float]:
    """Return the range of disparity in which a further object could not change the verdict."""
    samples = disparity[::4, ::4][mask[::4, ::4]]
    near, far = np.quantile(samples, [0.02, 0.98]) if len(samples) else (0, 0)
    return float(near - 2), float(far + 2)


def add_unmatched_objects(
    left: np.ndarray, right: np.ndarray, disparity: np.ndarray, mask: np.ndarray
) -> None:
    """Match what is unmatched in both rectified greyscale views, and update the maps in place.

    Patches that match anywhere in their row propose a disparity. It is accepted for the regions
    around them that correlate at that disparity and are large enough.
    """
    height, width = left.shape
    right_mask = project_mask(mask, disparity)
    seeds = _match_seeds(left, right, mask, right_mask)
    near, far = estimate_scene_range(disparity, mask)
    seeds = seeds[(seeds[:, 2] < near) | (seeds[:, 2] > far)]
    min_area = MATCHED_OBJECT_FRACTION * left.size
    for _ in range(_MAX_HYPOTHESIS_COUNT):
        if len(seeds) < _MIN_CLUSTER_SIZE:
            break
        neighbours = (np.abs(seeds[:, None, 2] - seeds[:, 2]) <= 1.5) & (
            np.abs(seeds[:, None, 1] - seeds[:, 1]) <= 0.1 * height
        )
        in_cluster = neighbours[neighbours.sum(axis=1).argmax()]
        if in_cluster.sum() < _MIN_CLUSTER_SIZE:
            break
        cluster, seeds = seeds[in_cluster], seeds[~in_cluster]
        offset, margin = float(np.median(cluster[:, 2])), width // 20
        rows = slice(max(0, int(cluster[:, 1].min()) - margin), int(cluster[:, 1].max()) + margin)
        matrix = np.array([[1, 0, -offset], [0, 1, 0]])
        first, right_rows = smooth_view(left[rows]), smooth_view(right[rows])
        second = cv2.warpAffine(right_rows, matrix, first.shape[::-1])
        is_matched = (
            (compute_local_correlation(first, second, 7) > _MIN_CORRELATION)
            & (cv2.blur(np.abs(first - second), (7, 7)) < _MAX_MEAN_DIFFERENCE)
            & ~mask[rows]
        )
        labels, areas = _label_objects(is_matched, width)
        seed_labels = labels[cluster[:, 1].astype(int) - rows.start, cluster[:, 0].astype(int)]
        seed_counts = np.bincount(seed_labels, minlength=len(areas))
        for label in np.flatnonzero((areas >= min_area) & (seed_counts >= _MIN_CLUSTER_SIZE)):
            is_object = (labels == label) & is_matched
            if _is_unique(is_object, offset, first, right_rows) and not _is_half_occluded(
                is_object, offset, disparity[rows], mask[rows], right_mask[rows]
            ):
                disparity[rows][is_object] = offset
                mask[rows] |= is_object


def add_uniform_objects(
    left: np.ndarray, right: np.ndarray, disparity: np.ndarray, mask: np.ndarray
) -> None:
    """Match textureless objects of the rectified RGB views by their shape and colour, in place.

    An object is accepted if it has one counterpart, unless `disparity` explains it differently.
    """
    left_labels, left_regions = _label_uniform_regions(left)
    if not len(left_regions):
        return
    right_labels, right_regions = _label_uniform_regions(right)
    for label, x, y, width, height in left_regions:
        box = np.s_[y : y + height, x : x + width]
        is_similar = (np.abs(right_regions[:, 2:] - (y, width, height)) <= 3 + width // 50).all(1)
        if not is_similar.any():
            continue
        is_object = left_labels[box] == label
        color = _compute_mean_color(left[box], is_object)
        offsets = []
        for right_label, right_x, _, right_width, _ in right_regions[is_similar]:
            start = np.clip(right_x + (right_width - width) // 2, 0, left.shape[1] - width)
            right_box = np.s_[y : y + height, start : start + width]
            is_counterpart = right_labels[right_box] == right_label
            overlap = np.count_nonzero(is_object & is_counterpart) / np.count_nonzero(
                is_object | is_counterpart
            )
            color_difference = np.abs(
                _compute_mean_color(right[right_box], is_object) - color
            ).max()
            if overlap > _MIN_OVERLAP and color_difference < _MAX_MEAN_DIFFERENCE:
                offsets.append(start - x)
        if len(offsets) != 1:
            continue
        rows, columns = find_pixels(is_object)
        values = disparity[box][is_object]
        if (
            abs(np.median(values) - offsets[0]) < 1
            or _compute_mismatch_fraction(right, y + rows, x + columns + values, color) > 0.2
        ):
            disparity[box][is_object] = offsets[0]
            mask[box] |= is_object


def _compute_mean_color(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return np.array(cv2.mean(image, mask.view(np.uint8))[:3])


def _compute_mismatch_fraction(
    view: np.ndarray, y: np.ndarray, x: np.ndarray, color: np.ndarray
) -> float:
    """Return the fraction of the points at which `view` differs from `color`."""
    colors = view[y, np.clip(np.rint(x), 0, view.shape[1] - 1).astype(int)]
    return float(np.mean(np.abs(colors - color).max(axis=1) > _MAX_MEAN_DIFFERENCE))


def find_extreme_objects(disparity: np.ndarray, mask: np.ndarray) -> tuple[float, float] | None:
    """Return the disparity of the nearest and of the farthest object of `MIN_OBJECT_FRACTION`."""
    step = max(1, round(math.sqrt(mask.size / 60_000)))
    disparity, mask = disparity[::step, ::step], mask[::step, ::step]
    near, negated_far = (_find_lowest_object(sign * disparity, mask) for sign in (1, -1))
    return None if near is None or negated_far is None else (near, -negated_far)


def _find_lowest_object(values: np.ndarray, mask: np.ndarray) -> float | None:
    """Bisect for the lowest threshold under which the `values` in `mask` contain an object."""
    min_area = math.ceil(MATCHED_OBJECT_FRACTION * mask.size)
    candidates = np.sort(values[mask])
    if len(candidates) <= min_area:
        return None
    thresholds = candidates[np.geomspace(min_area, len(candidates) - 1, 32).astype(int)]

    def contains_object(threshold: float) -> bool:
        _, areas = _label_objects(mask & (values <= threshold), mask.shape[1])
        return bool(areas.max() >= min_area)

    index = bisect.bisect_left(thresholds, True, key=contains_object)
    return float(thresholds[index]) if index < len(thresholds) else None


def _label_objects(mask: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Label groups of nearby pixels, and return the labels with each group's pixel count."""
    gap = max(2, round(_GAP_FRACTION * width))
    dilated = cv2.dilate(mask.view(np.uint8), np.ones((max(2, gap // 3), gap), np.uint8))
    label_count, labels = cv2.connectedComponents(dilated)
    return labels, np.bincount(labels[mask], minlength=label_count)


def _is_unique(is_object: np.ndarray, offset: float, left: np.ndarray, right: np.ndarray) -> bool:
    """Test whether a whole region matches much better at `offset` than elsewhere in its rows."""
    width = left.shape[1]
    y, x = find_pixels(is_object)
    step = math.ceil(len(x) / 400)
    y, x = y[::step], x[::step]
    left, right = (view - cv2.blur(view, (7, 7)) for view in (left, right))
    offsets = np.arange(-width // 2, width // 2)
    source, targets = left[y, x], right[y, np.clip(x + offsets[:, None], 0, width - 1)]
    norms = np.linalg.norm(targets, axis=1) * np.linalg.norm(source)
    costs = 1.02 - targets @ source / (norms + 1e-3)
    is_peak = np.abs(offsets - offset) <= 3
    return bool(costs[is_peak].min() < _MAX_COST_RATIO * costs[~is_peak].min())


def _is_half_occluded(
    is_object: np.ndarray,
    offset: float,
    disparity: np.ndarray,
    mask: np.ndarray,
    right_mask: np.ndarray,
) -> bool:
    """Test whether parallax explains why a region and its counterpart at `offset` are unmatched.

    In a repeating pattern, such regions match each other. A real object hides background, which
    is then unmatched in the other view at the disparity of the object's surroundings.
    """
    width = mask.shape[1]
    y, x = find_pixels(is_object)
    rows, margin = slice(y.min(), y.max() + 1), width // 20
    hidden_fractions = []
    for columns, sign, other_mask in ((x, 1, right_mask), (x + offset, -1, mask)):
        own_columns = np.arange(width) + (sign < 0) * disparity[rows]
        is_nearby = (own_columns > columns.min() - margin) & (own_columns < columns.max() + margin)
        surroundings = disparity[rows][mask[rows] & is_nearby]
        if not len(surroundings):
            surroundings = disparity[mask] if mask.any() else np.zeros(1)
        other_x = np.rint(columns + sign * np.median(surroundings)).astype(int)
        is_in_view = (other_x >= 0) & (other_x < width)
        hidden_fractions.append(np.mean(is_in_view & ~other_mask[y, other_x % width]))
    return bool(max(hidden_fractions) < _MIN_HIDDEN_FRACTION)


def _label_uniform_regions(view: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return labels, and the rows (label, x, y, width, height) of regions clear of the sides."""
    gradient = cv2.morphologyEx(view, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    is_uniform = cv2.inRange(gradient, (0, 0, 0), (_MAX_UNIFORM_GRADIENT,) * 3)
    _, labels = cv2.connectedComponents(is_uniform, connectivity=4)
    # OpenCV's statistics visit every pixel, which takes thrice as long as the runs of equal labels.
    flat_labels = labels.ravel()
    starts = np.flatnonzero(np.append(True, flat_labels[1:] != flat_labels[:-1]))
    run_labels, lengths = flat_labels[starts], np.diff(starts, append=labels.size)
    is_kept = np.bincount(run_labels, lengths) >= MATCHED_OBJECT_FRACTION * labels.size
    is_kept[labels[:, [0, -1]]] = is_kept[0] = False  # 0 is the label of the textured pixels
    regions = []
    for label in np.flatnonzero(is_kept):
        runs = np.flatnonzero(run_labels == label)
        y, x = np.divmod(starts[runs], view.shape[1])
        regions.append((label, x.min(), y[0], np.ptp([x, x + lengths[runs]]), np.ptp(y) + 1))
    return labels, np.array(regions, int).reshape(-1, 5)


def _match_seeds(
    left: np.ndarray, right: np.ndarray, mask: np.ndarray, right_mask: np.ndarray
) -> np.ndarray:
    """Return the rows (x, y, disparity) of patches that are unmatched in both views and match."""
    scale = 2 if left.size > _MAX_SEED_PIXEL_COUNT else 1
    if scale == 2:
        left, right = halve_image(left), halve_image(right)
    width = left.shape[1]
    is_free_left, is_free_right = (
        cv2.blur(matched[::scale, ::scale] * np.uint8(255), (5, 5)) < 100
        for matched in (mask, right_mask)
    )
    is_candidate = is_free_left & find_detail(left, 5)
    step = max(3, math.ceil(math.sqrt(is_candidate.sum() / _MAX_SEED_COUNT)))
    y, x = (step * indices for indices in np.nonzero(is_candidate[::step, ::step]))
    max_dx = math.ceil(MAX_DISPARITY_FRACTION * width)
    forward = find_patches(left, right, x, y, (-max_dx, max_dx), radius=3)
    x_right = np.clip(np.rint(x + forward.dx).astype(int), 0, width - 1)
    is_seed = forward.is_distinct(_MIN_CORRELATION, 0.6) & is_free_right[y, x_right]
    x, y, x_right, dx = (values[is_seed] for values in (x, y, x_right, forward.dx))
    backward = find_patches(right, left, x_right, y, (-max_dx, max_dx), radius=3)
    return scale * np.column_stack([x, y, dx])[np.abs(backward.dx + dx) <= 1]
