"""BRISQUE (Mittal, Moorthy and Bovik 2012) in a window centred on each patch."""

import functools
import math
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from stereogaze.compute import simd
from stereogaze.compute.jit import inline, kernel
from stereogaze.compute.memory import allocate_aligned
from stereogaze.compute.threads import map_row_ranges
from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import compute_luminance
from stereogaze.core.validation import validate_integer
from stereogaze.quality.patches import PATCH_PX, compute_patch_grid

WINDOW_PX = 64
MAX_SCORE = 100.0
# The arguments of `cv2.quality.QualityBRISQUE_create`; data/NOTICE has the files' licence.
MODEL_FILE = str(Path(__file__).parent / "data/brisque_model_live.yml.gz")
RANGE_FILE = str(Path(__file__).parent / "data/brisque_range_live.yml")

_FEATURE_COUNT = 36
_LANES, _DOUBLE_LANES = 16, 32
_BLOCK_SIZE = 64  # support vectors per SIMD block
_WINDOWS_PER_TASK = 64
_GAUSSIAN = np.exp(-(np.arange(4.0) ** 2) / (2 * (7 / 6) ** 2))
_G0, _G1, _G2, _G3 = _GAUSSIAN / (2 * _GAUSSIAN.sum() - 1)
_CUBIC_WEIGHTS = (-3 / 32, 19 / 32, 19 / 32, -3 / 32)  # OpenCV's bicubic kernel at offset 0.5
_ZERO_TOLERANCE = 1e-9  # grey levels; smaller deviations from the local mean are set to 0


class BrisqueModel(NamedTuple):
    """OpenCV's RBF support vector regression on 36 features, trained on the LIVE database."""

    support_vectors: np.ndarray
    """Shape (blocks, features, vectors per block); the last block has zero-weight padding."""
    weights: np.ndarray
    intercept: float
    gamma: float
    feature_ranges: np.ndarray
    """Shape (2, features): the minimum and maximum of each feature, which map to -1 and 1."""


class _WindowGrid(NamedTuple):
    """A padded image and the geometry of its windows, which are indexed in row-major order."""

    padded: np.ndarray
    column_count: int
    patch_px: int
    window_px: int


@functools.cache
def load_brisque_model() -> BrisqueModel:
    """Load the bundled model and arrange its support vectors in aligned blocks."""
    svm = cv2.ml.SVM_load(MODEL_FILE)
    rho, weights, vector_indices = svm.getDecisionFunction(0)
    padding = -vector_indices.size % _BLOCK_SIZE
    padded_vectors = np.pad(svm.getSupportVectors()[vector_indices.ravel()], ((0, padding), (0, 0)))
    support_vectors = allocate_aligned(
        len(padded_vectors) // _BLOCK_SIZE, _FEATURE_COUNT, _BLOCK_SIZE, dtype=np.float64
    )
    support_vectors[:] = padded_vectors.reshape(-1, _BLOCK_SIZE, _FEATURE_COUNT).transpose(0, 2, 1)
    storage = cv2.FileStorage(RANGE_FILE, cv2.FILE_STORAGE_READ)
    feature_ranges = storage.getNode("range").mat().astype(float)
    return BrisqueModel(
        support_vectors, np.pad(weights.ravel(), (0, padding)), -rho, svm.getGamma(), feature_ranges
    )


def local_brisque(
    image: ArrayLike, *, patch_px: int = PATCH_PX, window_px: int = WINDOW_PX
) -> np.ndarray:
    """Compute the BRISQUE score of a window centred on each patch of an image.

    Parameters
    ----------
    image : array_like of shape (height, width) or (height, width, 3)
        A grey or RGB image. Only its luminance is used, with reflection padding at the borders.
    patch_px : int
        The side of a patch in pixels, at least 2.
    window_px : int
        The side of a window in pixels: a multiple of 32 from `patch_px` to 256.

    Returns
    -------
    ndarray of float64, shape (height // patch_px, width // patch_px)
        Scores from 0 (natural) to 100 (distorted).

    Raises
    ------
    InputError
        If the image is smaller than one patch, or `patch_px` or `window_px` is invalid.

    Notes
    -----
    Each score equals that of `cv2.quality` on the window, except in two cases where OpenCV's
    depends on rounding error. A coefficient that is zero in exact arithmetic is set to zero, and a
    degenerate window, whose coefficients or their products lack one sign, scores 100.

    References
    ----------
    Mittal, Moorthy and Bovik (2012). No-reference image quality assessment in the spatial domain.
    IEEE Transactions on Image Processing 21(12). doi:10.1109/TIP.2012.2214050
    """
    grey = compute_luminance(image)
    row_count, column_count = compute_patch_grid(grey.shape, patch_px)
    window_px = validate_integer(window_px, "window_px", patch_px)
    if window_px % _DOUBLE_LANES or window_px > 256:
        raise InputError(f"window_px must be a multiple of 32 and at most 256; got {window_px}")
    padded = np.pad(grey, ((window_px - patch_px) // 2, window_px // 2), mode="reflect")
    scores = np.empty(row_count * column_count)
    grid = _WindowGrid(padded, column_count, patch_px, window_px)
    arguments = grid, _build_shape_table(), load_brisque_model(), scores
    map_row_ranges(_score_windows, len(scores), *arguments, range_length=_WINDOWS_PER_TASK)
    return scores.reshape(row_count, column_count)


def _score_windows(
    grid: _WindowGrid,
    shape_table: np.ndarray,
    model: BrisqueModel,
    scores: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Fill `scores[start:stop]`. All computation is in kernels, which release the GIL."""
    window_px = grid.window_px
    buffer_size = (window_px + 6) * (window_px + 2 * _LANES)
    buffers = allocate_aligned(4, buffer_size, dtype=np.float64)
    buffers.fill(0)
    sums = np.empty((stop - start, 2, 5, 5))
    features = np.empty((stop - start, _FEATURE_COUNT))
    _sum_window_moments(*grid, start, buffers[:2], buffers[2:], allocate_aligned(buffer_size), sums)
    _compute_features(sums, window_px, shape_table, features)
    _predict_scores(features, *model, scores[start:stop])


@functools.cache
def _build_shape_table() -> np.ndarray:
    """Build the lookup table for the shape parameter of a generalised Gaussian.

    The rows are OpenCV's candidate shapes, their moment ratios E[|x|]^2 / E[x^2], and the
    midpoints between consecutive ratios.
    """
    shapes = np.arange(200, 10001) / 1000
    gamma = np.vectorize(math.gamma)
    ratios = gamma(2 / shapes) ** 2 / (gamma(1 / shapes) * gamma(3 / shapes))
    return np.array([shapes, ratios, np.append((ratios[1:] + ratios[:-1]) / 2, np.inf)])


@kernel
def _compute_features(
    sums: np.ndarray, window_px: int, shape_table: np.ndarray, out: np.ndarray
) -> None:
    """Fit asymmetric generalised Gaussians by moment matching; NaN if one sign has no samples."""
    for window in range(len(sums)):
        for scale in range(2):
            pixel_count = (window_px >> scale) ** 2
            for product in range(5):
                moments = sums[window, scale, product]
                left_variance = moments[2] / moments[0]
                right_variance = moments[3] / moments[1]
                sigma_ratio = math.sqrt(left_variance / right_variance)
                moment_ratio = moments[4] ** 2 / (pixel_count * (moments[2] + moments[3]))
                moment_ratio *= (sigma_ratio**3 + 1) * (sigma_ratio + 1) / (sigma_ratio**2 + 1) ** 2
                low, high = 0, shape_table.shape[1] - 1
                while low < high:
                    middle = (low + high) // 2
                    if shape_table[2, middle] < moment_ratio:
                        low = middle + 1
                    else:
                        high = middle
                # Each scale has 2 features of the coefficients, then 4 for each of 4 products.
                parameters = out[window, 18 * scale + max(4 * product - 2, 0) :]
                parameters[0] = shape_table[0, low]
                if product == 0:
                    parameters[1] = (left_variance + right_variance) / 2
                else:
                    sigma_difference = math.sqrt(right_variance) - math.sqrt(left_variance)
                    parameters[1] = sigma_difference * math.sqrt(shape_table[1, low])
                    parameters[2], parameters[3] = left_variance, right_variance


@inline
def _approximate_negative_exp(exponent: Any) -> Any:
    """Approximate exp(-exponent) within 1e-11 by a Taylor series with scaling and squaring."""
    x = simd.select(exponent > 50, 50, exponent) * (-1 / 1024)  # NaN propagates
    value = (((x * (1 / 24) + 1 / 6) * x + 1 / 2) * x + 1) * x + 1
    for _ in range(10):
        value = value * value
    return value


@kernel
def _predict_scores(
    features: np.ndarray,
    support_vectors: np.ndarray,
    weights: np.ndarray,
    intercept: float,
    gamma: float,
    feature_ranges: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Scale `features` in place and evaluate the regression, one cached block at a time."""
    for window in range(len(features)):
        scores[window] = intercept
        for feature in range(_FEATURE_COUNT):
            minimum, maximum = feature_ranges[0, feature], feature_ranges[1, feature]
            shifted = features[window, feature] - minimum
            features[window, feature] = 2 * shifted / (maximum - minimum) - 1
    for block in range(len(support_vectors)):
        for window in range(len(features)):
            squared_distance = simd.splat(0, np.float64, _BLOCK_SIZE)
            for feature in range(_FEATURE_COUNT):
                index = (block * _FEATURE_COUNT + feature) * _BLOCK_SIZE
                difference = (
                    simd.load(support_vectors, index, _BLOCK_SIZE) - features[window, feature]
                )
                squared_distance = simd.multiply_add(difference, difference, squared_distance)
            rbf_values = _approximate_negative_exp(squared_distance * gamma)
            contributions = rbf_values * simd.load(weights, block * _BLOCK_SIZE, _BLOCK_SIZE)
            scores[window] += simd.reduce_sum(contributions)
    for window in range(len(features)):
        # A degenerate window has a NaN score, which fails the comparison and becomes MAX_SCORE.
        scores[window] = max(scores[window], 0.0) if scores[window] < MAX_SCORE else MAX_SCORE


@inline
def _convolve_gaussian(values: np.ndarray, index: int, stride: int) -> Any:
    """Apply the 7-tap Gaussian at flat `index`, with taps `stride` elements apart."""
    total = simd.load(values, index, _LANES) * _G0
    for offset, weight in ((stride, _G1), (2 * stride, _G2), (3 * stride, _G3)):
        pair = simd.load(values, index - offset, _LANES) + simd.load(values, index + offset, _LANES)
        total = simd.multiply_add(pair, weight, total)
    return total


@inline
def _replicate_border(window: np.ndarray, size: int) -> None:
    """Pad `window` by 3 replicated pixels. Its origin is at row 3, column `_LANES`."""
    stride = size + _LANES
    for y in range(3, size + 3):
        row_start = y * stride + _LANES
        for k in range(3):
            window[row_start - 1 - k] = window[row_start]
            window[row_start + size + k] = window[row_start + size - 1]
    for k in range(3):
        for x in range(_LANES // 2, stride + _LANES // 2, _LANES):
            simd.store(window, k * stride + x, simd.load(window, 3 * stride + x, _LANES))
            last_row = simd.load(window, (size + 2) * stride + x, _LANES)
            simd.store(window, (size + 3 + k) * stride + x, last_row)


@inline
def _downsample_window(window: np.ndarray, size: int, out: np.ndarray) -> None:
    """Downsample `window` by 2 with bicubic interpolation into `out`."""
    for y in range(size // 2):
        for x in range(0, size // 2, _LANES):
            total = simd.splat(0, np.float64, _LANES)
            for j in range(4):
                index = (2 * y + j + 2) * (size + _LANES) + _LANES + 2 * x - 1
                for i in range(4):
                    pixels = simd.load(window, index + i, _DOUBLE_LANES)
                    even_pixels = simd.slice_lanes(pixels, pixels, 0, 2, _LANES)
                    weight = _CUBIC_WEIGHTS[i] * _CUBIC_WEIGHTS[j]
                    total = simd.multiply_add(even_pixels, weight, total)
            simd.store(out, (y + 3) * (size // 2 + _LANES) + _LANES + x, total)


@inline
def _compute_mscn(window: np.ndarray, size: int, row_filtered: np.ndarray, out: np.ndarray) -> None:
    """Write the mean-subtracted contrast-normalised (MSCN) coefficients to `out`, zero-padded.

    Filtering is in float64 to distinguish exact zeros from small coefficients; the rest is float32.
    """
    stride = size + _LANES
    means, mean_squares = row_filtered[0], row_filtered[1]
    # `means` holds the squared pixels until they have been filtered into `mean_squares`.
    for index in range(0, (size + 6) * stride + 2 * _LANES, _LANES):
        pixels = simd.load(window, index, _LANES)
        simd.store(means, index, pixels * pixels)
    for y in range(size + 6):
        for index in range(y * stride + _LANES, (y + 1) * stride, _LANES):
            simd.store(mean_squares, index, _convolve_gaussian(means, index, 1))
    for y in range(size + 6):
        for index in range(y * stride + _LANES, (y + 1) * stride, _LANES):
            simd.store(means, index, _convolve_gaussian(window, index, 1))
    out[: (size + 6) * stride] = 0
    for y in range(3, size + 3):
        for index in range(y * stride + _LANES, (y + 1) * stride, _LANES):
            mean = _convolve_gaussian(means, index, stride)
            mean_square = _convolve_gaussian(mean_squares, index, stride)
            variance = simd.convert(mean_square - mean * mean, np.float32)
            deviation = simd.convert(simd.load(window, index, _LANES) - mean, np.float32)
            deviation = simd.select(abs(deviation) > _ZERO_TOLERANCE, deviation, 0)
            simd.store(out, index, deviation / (simd.sqrt(simd.maximum(variance, 0)) + 1))


@inline
def _sum_moments(coefficients: np.ndarray, size: int, shift: int, out: np.ndarray) -> None:
    """Sum the moments of the coefficients, or of their products at flat offset `shift` if not 0.

    `out` receives the negative and positive counts, the negative and positive sums of squares, and
    the sum of absolute values.
    """
    stride = size + _LANES
    zero = simd.splat(0, np.float32, _LANES)
    negative_count = positive_count = negative_squares = positive_squares = absolute_sum = zero
    for y in range(3, size + 3):
        for index in range(y * stride + _LANES, (y + 1) * stride, _LANES):
            value = simd.load(coefficients, index, _LANES)
            if shift:
                value = value * simd.load(coefficients, index + shift, _LANES)
            negative, positive = simd.minimum(value, 0), simd.maximum(value, 0)
            negative_count = simd.select(value < 0, negative_count + 1, negative_count)
            positive_count = simd.select(value > 0, positive_count + 1, positive_count)
            negative_squares = simd.multiply_add(negative, negative, negative_squares)
            positive_squares = simd.multiply_add(positive, positive, positive_squares)
            absolute_sum = absolute_sum + abs(value)
    totals = (negative_count, positive_count, negative_squares, positive_squares, absolute_sum)
    for moment, total in enumerate(totals):
        out[moment] = simd.reduce_sum(total)


@kernel
def _sum_window_moments(
    padded: np.ndarray,
    column_count: int,
    patch_px: int,
    window_px: int,
    start: int,
    pyramid: np.ndarray,
    row_filtered: np.ndarray,
    coefficients: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Fill `sums[window, scale, product]` for the windows from index `start`.

    The buffers of one window fit in cache, padding removes all scalar remainder loops, and the
    five moments of a product are accumulated in one pass without storing the product.
    """
    for index in range(len(sums)):
        row, column = divmod(start + index, column_count)
        for y in range(window_px):
            source_index = (row * patch_px + y) * padded.shape[1] + column * patch_px
            for x in range(0, window_px, _LANES):
                pixels = simd.convert(simd.load(padded, source_index + x, _LANES), np.float64)
                simd.store(pyramid, (y + 3) * (window_px + _LANES) + _LANES + x, pixels)
        for scale in range(2):
            size, window = window_px >> scale, pyramid[scale]
            stride = size + _LANES
            _replicate_border(window, size)
            if scale == 0:
                _downsample_window(window, size, pyramid[1])
            _compute_mscn(window, size, row_filtered, coefficients)
            for product, shift in enumerate((0, 1, stride, stride + 1, 1 - stride)):
                _sum_moments(coefficients, size, shift, sums[index, scale, product])
