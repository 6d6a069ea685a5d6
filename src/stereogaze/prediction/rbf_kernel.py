"""The RBF kernel in float32, stored as its complement, `1 - kernel`.

The complement keeps its relative precision for a small gamma. Arrays over samples are padded to a
multiple of `LANES`.
"""

from typing import Any

import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import inline, kernel
from stereogaze.compute.memory import round_up

LANES = 16

_LOG2_E = 1.4426950408889634
_LN2_HIGH, _LN2_LOW = 0.693359375, -2.12194440e-4  # Cody and Waite's split of ln 2


def transpose_and_pad(points: np.ndarray) -> np.ndarray:
    """Return `points.T`, with zero columns up to a multiple of `LANES`."""
    columns = np.zeros((points.shape[1], round_up(len(points), LANES)), np.float32)
    columns[:, : len(points)] = points.T
    return columns


@inline
def _compute_expm1(x: Any) -> Any:
    """Return exp(x) - 1 for a vector of x <= 0, to float32 precision."""
    x = simd.maximum(x, -30)
    exponent = simd.floor(simd.multiply_add(x, _LOG2_E, 0.5))
    remainder = simd.multiply_add(exponent, -_LN2_LOW, simd.multiply_add(exponent, -_LN2_HIGH, x))
    series = simd.multiply_add(remainder, 1 / 5040, 1 / 720)
    for factorial in (120, 24, 6, 2, 1):
        series = simd.multiply_add(series, remainder, 1 / factorial)
    scale = simd.reinterpret((simd.convert(exponent, np.int32) + 127) << 23, np.float32)
    return simd.multiply_add(scale, series * remainder, scale - 1)


@inline
def _add_square(total: Any, value: Any) -> Any:
    return simd.multiply_add(value, value, total)


@kernel(_nrt=False)
def fill_gram_matrix(
    points: np.ndarray, columns: np.ndarray, gamma: float, gram: np.ndarray
) -> None:
    """Set `gram[i, j] = 1 - exp(-gamma |points[i] - columns[:, j]|^2)`."""
    (feature_count, stride), last = columns.shape, len(points) - 1
    for a in range(0, len(points), 3):  # three rows share each load of `columns`
        b, c = min(a + 1, last), min(a + 2, last)
        for j in range(0, stride, LANES):
            distance_a = distance_b = distance_c = simd.splat(0, np.float32, LANES)
            for k in range(feature_count):
                values = simd.load(columns, k * stride + j, LANES)
                distance_a = _add_square(distance_a, values - points[a, k])
                distance_b = _add_square(distance_b, values - points[b, k])
                distance_c = _add_square(distance_c, values - points[c, k])
            for i, distance in ((a, distance_a), (b, distance_b), (c, distance_c)):
                simd.store(gram, i * stride + j, distance * -gamma)
        for offset in range(a * stride, (c + 1) * stride, LANES):
            simd.store(gram, offset, abs(_compute_expm1(simd.load(gram, offset, LANES))))


@kernel(_nrt=False)
def quadruple_gamma(source: np.ndarray, target: np.ndarray) -> None:
    """Square the kernel twice: set `target` to the Gram matrix of 4 times the gamma of `source`."""
    for offset in range(0, source.size, LANES):
        complement = simd.load(source, offset, LANES)
        complement *= 2 - complement
        simd.store(target, offset, complement * (2 - complement))


@kernel
def compute_kernel_sums(
    points: np.ndarray, columns: np.ndarray, gamma: float, beta: np.ndarray
) -> np.ndarray:
    """Return `sum(beta * (kernel(point, columns) - 1))` for each row of `points`."""
    sums, gram_row = np.zeros(len(points)), np.empty((1, columns.shape[1]), np.float32)
    for i in range(len(points)):
        fill_gram_matrix(points[i : i + 1], columns, gamma, gram_row)
        for j in range(len(beta)):
            sums[i] -= beta[j] * gram_row[0, j]
    return sums
