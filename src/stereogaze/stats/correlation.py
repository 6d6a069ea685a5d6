"""Correlation and error measures between predictions and scores."""

import math

import numpy as np

from stereogaze.compute.jit import inline, kernel

METRIC_NAMES = ("srocc", "lcc", "kendall", "rmse", "lcc_logistic")
_CONSTANT_TOLERANCE = 1e-9


def is_constant(values: np.ndarray) -> bool:
    """Return whether `values` differ by no more than rounding error."""
    return bool(values.max() - values.min() <= _CONSTANT_TOLERANCE)


def compute_agreement(predicted: np.ndarray, mos: np.ndarray) -> tuple[float, ...]:
    """Compute `METRIC_NAMES` for two float64 vectors. Correlations are 0 if either is constant.

    `kendall` is tau-b, and `lcc_logistic` follows the least-squares mapping
    `a + b / (1 + exp(-(x - c) / s))` of the predictions to the scores.
    """
    rmse = math.sqrt(np.square(predicted - mos).sum() / len(mos))
    if is_constant(predicted) or is_constant(mos):
        return 0.0, 0.0, 0.0, rmse, 0.0
    srocc, lcc, kendall, lcc_logistic = _compute_correlations(predicted, mos)
    return srocc, lcc, kendall, rmse, lcc_logistic


@inline
def _compute_mean(values: np.ndarray) -> float:
    # Loading a kernel that calls `values.sum()` would import SciPy's linear algebra.
    total = 0.0
    for value in values:
        total += value
    return total / len(values)


@kernel
def _normalize_vector(values: np.ndarray) -> np.ndarray:
    """Centre `values` and scale them to norm 1 (or 0), so that a dot product is a correlation."""
    mean, squared_norm = _compute_mean(values), 0.0
    for value in values:
        squared_norm += (value - mean) ** 2
    factor = 1 / np.sqrt(squared_norm) if squared_norm > 0 else 0.0
    normalized = np.empty(len(values))
    for i in range(len(values)):
        normalized[i] = (values[i] - mean) * factor
    return normalized


@inline
def _compute_dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def _compute_logistic_lcc(x: np.ndarray, y: np.ndarray) -> float:
    """Maximise the correlation of `y` with `tanh(slope * x + shift)` by damped Gauss-Newton.

    `x` and `y` are centred and have norm 1. Correlation is invariant to the mapping's offset and
    gain, which leaves two parameters.
    """
    count = len(x)
    curve, shift_derivative, slope_derivative = np.empty(count), np.empty(count), np.empty(count)
    slope, shift = 0.5 * np.sqrt(count), 0.0
    best_lcc, slope_step, shift_step = 0.0, 0.0, 0.0
    for _ in range(60):
        for i in range(count):
            curve[i] = 1 - 2 / (1 + np.exp(2 * ((slope + slope_step) * x[i] + shift + shift_step)))
        unit_curve = _normalize_vector(curve)
        lcc = _compute_dot(unit_curve, y)
        if abs(abs(lcc) - best_lcc) < 1e-8:
            break
        if not abs(lcc) > best_lcc:
            slope_step, shift_step = slope_step / 4, shift_step / 4
            continue
        best_lcc, slope, shift = abs(lcc), slope + slope_step, shift + shift_step
        gain = lcc / _compute_dot(unit_curve, curve)
        for i in range(count):
            shift_derivative[i] = gain * (1 - curve[i] ** 2)
            slope_derivative[i] = shift_derivative[i] * x[i]
        # Project out the directions of the offset and the gain.
        for derivative in (shift_derivative, slope_derivative):
            mean, projection = _compute_mean(derivative), _compute_dot(derivative, unit_curve)
            for i in range(count):
                derivative[i] -= mean + projection * unit_curve[i]
        # Solve the normal equations [[a, b], [b, c]] @ step = [p, q].
        a = _compute_dot(slope_derivative, slope_derivative)
        b = _compute_dot(slope_derivative, shift_derivative)
        c = _compute_dot(shift_derivative, shift_derivative)
        p = _compute_dot(slope_derivative, y)
        q = _compute_dot(shift_derivative, y)
        determinant = 1.0001 * a * c - b * b
        if not determinant > 0:
            break
        slope_step, shift_step = (c * p - b * q) / determinant, (a * q - b * p) / determinant
        damping = max(1.0, abs(slope_step) / np.sqrt(count), abs(shift_step))
        slope_step, shift_step = slope_step / damping, shift_step / damping
    # A linear mapping is the limit of the logistic as its slope tends to 0.
    return max(best_lcc, abs(_compute_dot(x, y)))


@kernel
def _compute_correlations(x: np.ndarray, y: np.ndarray) -> tuple[float, float, float, float]:
    """Return SROCC, LCC, Kendall's tau-b and the LCC after a logistic mapping."""
    # Comparing all pairs gives ranks and concordance in one vectorised loop with no sort.
    count = len(x)
    ranks_x, ranks_y = np.empty(count), np.empty(count)
    concordance = untied_x = untied_y = 0
    for i in range(count):
        rank_x = rank_y = 0
        for j in range(count):
            sign_x = int(x[i] > x[j]) - int(x[i] < x[j])
            sign_y = int(y[i] > y[j]) - int(y[i] < y[j])
            rank_x += sign_x
            rank_y += sign_y
            concordance += sign_x * sign_y
            untied_x += sign_x & 1
            untied_y += sign_y & 1
        ranks_x[i], ranks_y[i] = rank_x, rank_y
    unit_x, unit_y = _normalize_vector(x), _normalize_vector(y)
    kendall = concordance / np.sqrt(np.float64(untied_x) * untied_y)
    srocc = _compute_dot(_normalize_vector(ranks_x), _normalize_vector(ranks_y))
    lcc = _compute_dot(unit_x, unit_y)
    return srocc, lcc, kendall, _compute_logistic_lcc(unit_x, unit_y)
