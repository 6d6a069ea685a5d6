"""Regions that appear in one view only and that parallax does not explain."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from stereogaze.core.image_arrays import compute_luminance
from stereogaze.defects.matching import StereoMatchResult
from stereogaze.defects.padding import ContentBox

_CELL_COUNT = 8_000
# A distance of 1 is 14 grey levels in shadows, 28 in highlights, or a factor of 2.2 in detail.
_COLOR_WEIGHT, _DETAIL_WEIGHT = 1.14, 0.86
_DETAIL_FLOOR = 2.0
_MIN_TEXTURE_SIMILARITY = 0.65


@dataclass(frozen=True)
class Obstruction:
    """The largest unexplained region. `mask` is in the left view, at the maps' resolution."""

    percent: float  # of the image area
    mask: np.ndarray


@dataclass(frozen=True)
class _CellGrid:
    """Both views as coarse cells, each described by its colour and its amount of detail."""

    left: np.ndarray  # of shape (rows, columns, 4)
    right: np.ndarray
    is_matched: np.ndarray
    cell_size: int  # in pixels of the maps

    def compute_distances(self, shift: int) -> np.ndarray:
        """Compare each left cell with the right cell `shift` columns away; NaN out of view."""
        column_count = self.left.shape[1]
        distances = np.full(self.left.shape[:2], np.nan, np.float32)
        start, stop = max(0, -shift), min(column_count, column_count - shift)
        if start < stop:
            difference = cv2.absdiff(
                self.left[:, start:stop], self.right[:, start + shift : stop + shift]
            )
            distances[:, start:stop] = np.maximum.reduce(cv2.split(difference))
        return distances


def _create_cell_grid(match: StereoMatchResult) -> _CellGrid:
    """Describe the matched views at the resolution of the obstruction test."""
    height, width = match.disparity.shape
    cell_size = max(1, min(round(math.sqrt(height * width / _CELL_COUNT)), height, width))

    def average_cells(image: np.ndarray) -> np.ndarray:
        image = image[: height - height % cell_size, : width - width % cell_size]
        size = width // cell_size, height // cell_size
        return cv2.resize(image, size, interpolation=cv2.INTER_AREA).astype(np.float32)

    views, kernel = (match.left, match.right), np.ones((3, 3), np.uint8)
    gradients = [
        average_cells(cv2.morphologyEx(compute_luminance(view), cv2.MORPH_GRADIENT, kernel))
        for view in views
    ]
    noise = float(np.quantile(gradients, 0.02, axis=(1, 2)).max())  # noise in one view is no detail
    left, right = (
        cv2.blur(
            np.dstack(
                [
                    _COLOR_WEIGHT * np.sqrt(average_cells(view) + 16),
                    _DETAIL_WEIGHT * np.log2(np.maximum(gradient, noise) + _DETAIL_FLOOR),
                ]
            ),
            (3, 3),
        )
        for view, gradient in zip(views, gradients, strict=True)
    )
    is_matched = average_cells(match.confidence_mask.view(np.uint8) * np.uint8(255)) > 128
    return _CellGrid(left, right, is_matched, cell_size)


def measure_obstruction(match: StereoMatchResult) -> Obstruction:
    """Find the largest region whose appearance the other view lacks at every scene disparity.

    A half-occluded strip usually resembles the visible part of its surface, so it is explained.
    """
    grid = _create_cell_grid(match)
    cell_px = grid.cell_size * match.scale
    samples = match.disparity[match.confidence_mask][::7] / cell_px
    near, median, far = np.quantile(samples, [0.02, 0.5, 0.98])
    shifts = range(math.floor(near), math.ceil(far) + 1)
    left_content, right_content = (
        ContentBox(*(round(side / grid.cell_size) for side in box)).create_mask(grid.left.shape)
        for box in (match.left_box, match.right_box)
    )
    left_distances, right_distances = [], []
    for shift in shifts:
        distances = grid.compute_distances(shift)
        distances[~(left_content & np.roll(right_content, -shift, axis=1))] = np.nan
        left_distances.append(distances)
        right_distances.append(np.roll(distances, shift, axis=1))
    # NaN propagates, so a cell that some disparity moves out of the other view is explained.
    is_left_only, is_right_only = (
        np.min(distances, axis=0) > 1 for distances in (left_distances, right_distances)
    )
    is_unexplained = (is_left_only | np.roll(is_right_only, -round(median), 1)) & ~grid.is_matched
    regions = cv2.morphologyEx(is_unexplained.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3)))
    regions = cv2.morphologyEx(regions, cv2.MORPH_OPEN, np.ones((5, 5)))
    _, labels = cv2.connectedComponents(regions)
    areas = np.bincount(labels[regions > 0], minlength=1)
    candidates = (labels == label for label in np.argsort(-areas) if areas[label])
    largest = next(
        (region for region in candidates if not _has_shared_texture(grid, region, shifts)),
        np.zeros(labels.shape, bool),
    )
    mask = cv2.resize(
        largest.view(np.uint8), match.disparity.shape[::-1], interpolation=cv2.INTER_NEAREST
    )
    return Obstruction(100 * float(largest.mean()), mask.view(bool))


def _has_shared_texture(grid: _CellGrid, region: np.ndarray, shifts: range) -> bool:
    """Test whether `region` differs only in brightness, as under flare or on a faded print."""
    left, right = (
        cells[..., 1] - cv2.blur(cells[..., 1], (5, 5)) for cells in (grid.left, grid.right)
    )
    source = left[region]
    return any(
        2 * source @ target > _MIN_TEXTURE_SIMILARITY * (source @ source + target @ target)
        for target in (np.roll(right, -shift, axis=1)[region] for shift in shifts)
    )
