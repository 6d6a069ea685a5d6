"""Scanpath metrics: MultiMatch, ScanMatch, dynamic time warping (DTW) and edit distance."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from stereogaze.compute.jit import kernel
from stereogaze.core.errors import InputError
from stereogaze.core.validation import validate_integer
from stereogaze.fixation.density import Size, find_cell_indices
from stereogaze.fixation.metrics.names import SCANPATH_METRICS
from stereogaze.fixation.validation import validate_fixations, validate_image_shape

SCANMATCH_GRID = (8, 12)
EDIT_GRID = (5, 5)
_SCANMATCH_THRESHOLD = 3.5  # in cells
_MIN_MULTIMATCH_LENGTH = 3
_MAX_LENGTH = 10_000  # an alignment takes quadratic time and memory
_X, _Y, _DURATION, _DX, _DY, _AMPLITUDE, _ANGLE, _COLUMN, _ROW, _LETTER, _BINS = range(11)


def compare_scanpaths(
    first: ArrayLike,
    second: ArrayLike,
    image_shape: Sequence[int],
    *,
    scanmatch_grid: tuple[int, int] = SCANMATCH_GRID,
    time_bin_ms: float | None = None,
    edit_grid: tuple[int, int] = EDIT_GRID,
) -> dict[str, float]:
    """Compare two scanpaths on one image.

    Parameters
    ----------
    first, second : array_like of shape (fixations, 2) or (fixations, 3)
        The x, y of each fixation in pixels from the top left corner, and optionally its duration
        in milliseconds. The lengths may differ.
    image_shape : sequence of int
        The height and width of the image, such as `image.shape`.
    scanmatch_grid : tuple of int, default (8, 12)
        The row and column counts of ScanMatch's grid. Its threshold is 3.5 cells; gaps cost 0.
    time_bin_ms : float, optional
        If given, ScanMatch repeats each fixation once per `time_bin_ms` of its duration.
    edit_grid : tuple of int, default (5, 5)
        The row and column counts of the grid whose cells are the edit distance's alphabet.

    Returns
    -------
    dict of str to float
        `multimatch_vector`, `multimatch_direction`, `multimatch_length`, `multimatch_position`
        and `multimatch_duration` are similarities from 0 to 1, without scanpath simplification.
        They are NaN for fewer than 3 fixations, and the last is NaN without durations.
        `scanmatch` is a similarity from 0 to 1. `dtw` is the sum of the distances in pixels
        between aligned fixations, and `edit_distance` the Levenshtein distance.

    Raises
    ------
    InputError
        If a scanpath is empty, malformed or not within the image, or an option is invalid.

    References
    ----------
    Dewhurst, Nyström, Jarodzka, Foulsham, Johansson and Holmqvist (2012). It depends on how you
    look at it. Behavior Research Methods 44. doi:10.3758/s13428-012-0212-2

    Cristino, Mathôt, Theeuwes and Gilchrist (2010). ScanMatch: a novel method for comparing
    fixation sequences. Behavior Research Methods 42. doi:10.3758/BRM.42.3.692
    """
    size = validate_image_shape(image_shape)
    scanpaths = validate_fixations(first, size, "first"), validate_fixations(second, size, "second")
    for name, grid in ("scanmatch_grid", scanmatch_grid), ("edit_grid", edit_grid):
        if np.shape(grid) != (2,):
            raise InputError(f"{name} must be (rows, columns); got {grid!r}")
        for count in grid:
            validate_integer(count, name, 1)
    if time_bin_ms is not None and not 0 < time_bin_ms < math.inf:
        raise InputError(f"time_bin_ms must be positive and finite; got {time_bin_ms}")
    values = compare_scanpath_pairs(
        scanpaths, np.array([[0, 1]]), size, scanmatch_grid, time_bin_ms, edit_grid
    )
    return dict(zip(SCANPATH_METRICS, values[0].tolist(), strict=True))


def compare_scanpath_pairs(
    scanpaths: Sequence[np.ndarray],
    pairs: np.ndarray,
    size: Size,
    scanmatch_grid: tuple[int, int] = SCANMATCH_GRID,
    time_bin_ms: float | None = None,
    edit_grid: tuple[int, int] = EDIT_GRID,
) -> np.ndarray:
    """Compute a row of `SCANPATH_METRICS` for each row of two indices into `scanpaths`."""
    offsets = np.cumsum([0, *map(len, scanpaths)])
    rows = np.full((offsets[-1], _BINS + 1), np.nan)
    for offset, scanpath in zip(offsets, scanpaths, strict=False):
        rows[offset : offset + len(scanpath), : scanpath.shape[1]] = scanpath
    points = rows[:, :2]
    # The saccade from the last fixation of a scanpath is never read.
    rows[:-1, _DX], rows[:-1, _DY] = np.diff(points, axis=0).T
    rows[:, _AMPLITUDE] = np.hypot(rows[:, _DX], rows[:, _DY])
    rows[:, _ANGLE] = np.arctan2(rows[:, _DY], rows[:, _DX])
    cells = find_cell_indices(points, size, tuple(scanmatch_grid))
    rows[:, _ROW], rows[:, _COLUMN] = np.divmod(cells, scanmatch_grid[1])
    rows[:, _LETTER] = find_cell_indices(points, size, tuple(edit_grid))
    rows[:, _BINS] = np.rint(rows[:, _DURATION] / time_bin_ms) if time_bin_ms else 1
    if np.isnan(rows[:, _BINS]).any():
        raise InputError("time_bin_ms needs the duration of every fixation in a third column")
    length = np.add.reduceat(rows[:, _BINS].clip(min=1), offsets[:-1]).max()
    if length > _MAX_LENGTH:
        message = f"a scanpath must have at most {_MAX_LENGTH:,} fixations or time bins"
        raise InputError(f"{message}; got {length:,.0f}")
    out = np.full((len(pairs), len(SCANPATH_METRICS)), np.nan)
    _compare_pairs(rows, offsets, np.ascontiguousarray(pairs, np.int64), math.hypot(*size), out)
    return out


@kernel
def _compare_pairs(
    rows: np.ndarray, offsets: np.ndarray, pairs: np.ndarray, diagonal: float, out: np.ndarray
) -> None:
    for index in range(len(pairs)):
        first = rows[offsets[pairs[index, 0]] : offsets[pairs[index, 0] + 1]]
        second = rows[offsets[pairs[index, 1]] : offsets[pairs[index, 1] + 1]]
        if min(len(first), len(second)) >= _MIN_MULTIMATCH_LENGTH:
            _compute_multimatch(first[:-1], second[:-1], diagonal, out[index])
        out[index, 5] = _compute_scanmatch(first, second)
        out[index, 6] = _accumulate_distances(first, second, _X)[-1, -1]
        out[index, 7] = _compute_edit_distance(first, second)


@kernel
def _compute_distance(first: np.ndarray, second: np.ndarray, column: int) -> float:
    """Compute the Euclidean distance between the vectors in `column` and `column + 1`."""
    dx, dy = first[column] - second[column], first[column + 1] - second[column + 1]
    return math.sqrt(dx * dx + dy * dy)


@kernel
def _accumulate_distances(first: np.ndarray, second: np.ndarray, column: int) -> np.ndarray:
    """Return the cost of the best monotonic alignment of `first[:i]` and `second[:j]` at [i, j]."""
    costs = np.full((len(first) + 1, len(second) + 1), np.inf)
    costs[0, 0] = 0
    for i in range(len(first)):
        for j in range(len(second)):
            previous = min(costs[i, j], costs[i, j + 1], costs[i + 1, j])
            costs[i + 1, j + 1] = previous + _compute_distance(first[i], second[j], column)
    return costs


@kernel
def _compute_multimatch(
    first: np.ndarray, second: np.ndarray, diagonal: float, out: np.ndarray
) -> None:
    """Align the saccade vectors, and write 1 minus each normalised median difference to `out`."""
    costs = _accumulate_distances(first, second, _DX)
    differences = np.empty((5, len(first) + len(second)))
    i, j, count = len(first), len(second), 0
    while i > 0:
        a, b = first[i - 1], second[j - 1]
        angle, duration = abs(a[_ANGLE] - b[_ANGLE]), abs(a[_DURATION] - b[_DURATION])
        differences[0, count] = _compute_distance(a, b, _DX) / (2 * diagonal)
        differences[1, count] = min(angle, 2 * math.pi - angle) / math.pi
        differences[2, count] = abs(a[_AMPLITUDE] - b[_AMPLITUDE]) / diagonal
        differences[3, count] = _compute_distance(a, b, _X) / diagonal
        differences[4, count] = duration / max(a[_DURATION], b[_DURATION], 1e-300)
        count += 1
        if costs[i - 1, j - 1] <= min(costs[i - 1, j], costs[i, j - 1]):
            i, j = i - 1, j - 1
        elif costs[i - 1, j] <= costs[i, j - 1]:
            i -= 1
        else:
            j -= 1
    for dimension in range(5):
        out[dimension] = 1 - _compute_median(differences[dimension, :count])


@kernel
def _compute_median(values: np.ndarray) -> float:
    """Compute the median of all but the NaN `values`, which it reorders by insertion sort."""
    count = 0
    for value in values:
        if not math.isnan(value):
            index = count
            while index > 0 and values[index - 1] > value:
                values[index] = values[index - 1]
                index -= 1
            values[index] = value
            count += 1
    return (values[(count - 1) // 2] + values[count // 2]) / 2 if count else math.nan


@kernel
def _compute_scanmatch(first: np.ndarray, second: np.ndarray) -> float:
    """Compute the Needleman-Wunsch score as a fraction of the maximum for the longer sequence."""
    first_length, second_length = int(first[:, _BINS].sum()), int(second[:, _BINS].sum())
    scores = np.zeros(second_length + 1)
    for a in first:
        for _ in range(int(a[_BINS])):
            diagonal, j = 0.0, 1
            for b in second:
                gain = _SCANMATCH_THRESHOLD - _compute_distance(a, b, _COLUMN)
                for _ in range(int(b[_BINS])):
                    diagonal, scores[j] = scores[j], max(diagonal + gain, scores[j], scores[j - 1])
                    j += 1
    return scores[-1] / (_SCANMATCH_THRESHOLD * max(first_length, second_length))


@kernel
def _compute_edit_distance(first: np.ndarray, second: np.ndarray) -> int:
    distances = np.arange(len(second) + 1)
    for i in range(len(first)):
        diagonal, distances[0] = distances[0], i + 1
        for j in range(len(second)):
            substitution = diagonal + (first[i, _LETTER] != second[j, _LETTER])
            diagonal = distances[j + 1]
            distances[j + 1] = min(substitution, diagonal + 1, distances[j] + 1)
    return distances[-1]
