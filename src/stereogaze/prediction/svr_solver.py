"""The solver of epsilon-SVR: SMO with warm starts and shrinking. `smo` describes the arrays."""

import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import inline, kernel
from stereogaze.compute.memory import round_up
from stereogaze.prediction.rbf_kernel import LANES
from stereogaze.prediction.smo import (
    DOWN_SLOPE,
    GRADIENT,
    ROW_COUNT,
    UP_SLOPE,
    WORKING_PAIR,
    compute_slopes,
    exclude_sample,
    run_iterations,
)

MAX_PLAIN_SMO_SAMPLES = 500
"""Up to this count, results are reproduced bit for bit, so every step and rounding is fixed.

Larger problems use shrinking, scaled warm starts and derived Gram matrices. These reach the same
tolerance in far less time, but by other steps.
"""

_ROWS_PER_PASS = 8
_MAX_ITERATIONS_PER_SAMPLE = 20_000
_SHRINKING_INTERVAL = 256  # iterations
_SHRUNK_ITERATIONS_PER_SAMPLE = 8
_SHRINKING_MARGIN = 0.1  # relative to the largest violation of optimality
_SHRUNK_TOLERANCE_FACTOR = 0.9  # leaves room for rounding when the full gradient is updated
_MIN_BOUNDED_FRACTION = 1 / 3  # of the support vectors, for a warm start to scale the coefficients


@kernel(_nrt=False)
def _add_to_gradients(gram: np.ndarray, changes: np.ndarray, workspace: np.ndarray) -> None:
    """Add the effect of changing the coefficients by `changes[fold]` to each fold's gradient."""
    fold_count, stride = changes.shape
    for first_row in range(0, len(gram), _ROWS_PER_PASS):
        for fold in range(fold_count):
            weights = -simd.load(changes, fold * stride + first_row, _ROWS_PER_PASS)
            if simd.find_first_set(weights != 0) == _ROWS_PER_PASS:
                continue
            for t in range(0, stride, LANES):
                offset = fold * ROW_COUNT * stride + t
                gradient = simd.load(workspace, offset, LANES)
                for k in range(_ROWS_PER_PASS):
                    # Zero weights, which include those of the padding, all read row 0.
                    weight = simd.extract_lane(weights, k)
                    row = simd.load(gram, (first_row + k if weight != 0 else 0) * stride + t, LANES)
                    gradient = simd.multiply_add(row, weight, gradient)
                simd.store(workspace, offset, gradient)


@kernel(_nrt=False)
def _reset_slopes(
    fold_indices: np.ndarray, cost: float, betas: np.ndarray, workspace: np.ndarray
) -> None:
    stride = betas.shape[1]
    for fold in range(len(betas)):
        for t in range(0, stride, 4):
            up, down = compute_slopes(simd.load(betas, fold * stride + t, 4), cost)
            simd.store(workspace, (fold * ROW_COUNT + UP_SLOPE) * stride + t, up)
            simd.store(workspace, (fold * ROW_COUNT + DOWN_SLOPE) * stride + t, down)
        for i in range(len(fold_indices), stride):
            workspace[fold, GRADIENT, i] = 0
            exclude_sample(workspace, fold, i)
    for i in range(len(fold_indices)):
        if fold_indices[i] < len(betas):
            exclude_sample(workspace, fold_indices[i], i)


@kernel(_nrt=False)
def initialize_workspace(
    gram: np.ndarray,
    y: np.ndarray,
    fold_indices: np.ndarray,
    cost: float,
    betas: np.ndarray,
    workspace: np.ndarray,
) -> None:
    """Compute `workspace` from `betas`. Fold `fold_indices[i]`, if present, holds out sample i."""
    _reset_slopes(fold_indices, cost, betas, workspace)
    for fold in range(len(betas)):
        for i in range(len(y)):
            workspace[fold, GRADIENT, i] = -y[i]
    _add_to_gradients(gram, betas, workspace)


@kernel(_nrt=False)
def start_from_lower_cost(
    y: np.ndarray,
    fold_indices: np.ndarray,
    lower_cost: float,
    lower_betas: np.ndarray,
    lower_workspace: np.ndarray,
    cost: float,
    betas: np.ndarray,
    workspace: np.ndarray,
) -> None:
    """Set `betas` and `workspace` for `cost` from the solution for `lower_cost`."""
    # Most bounded coefficients stay bounded, and scaling saves moving each to the new bound.
    bounded_count = support_count = 0
    for beta in lower_betas.flat:
        bounded_count += abs(beta) == lower_cost
        support_count += beta != 0
    is_scaled = bounded_count >= _MIN_BOUNDED_FRACTION * support_count
    factor = cost / lower_cost if is_scaled else 1.0
    for fold in range(len(betas)):
        for i in range(len(y)):
            beta = lower_betas[fold, i]
            betas[fold, i] = beta / lower_cost * cost if is_scaled else beta
            prediction = lower_workspace[fold, GRADIENT, i] + y[i]
            workspace[fold, GRADIENT, i] = prediction * factor - y[i]
    _reset_slopes(fold_indices, cost, betas, workspace)


@kernel
def _solve_shrunk_problem(
    gram: np.ndarray,
    cost: float,
    tolerance: float,
    betas: np.ndarray,
    workspace: np.ndarray,
    pairs: np.ndarray,
    buffer: np.ndarray,
    max_count: int,
) -> bool:
    """Optimise only the samples of one fold that violate optimality, or nearly do.

    Returns False, with no change, if they exceed `max_count` or do not fit `buffer`.
    """
    stride, low, high = betas.shape[1], pairs[0].min_up_slope, pairs[0].max_down_slope
    midpoint, margin = (low + high) / 2, _SHRINKING_MARGIN * (high - low)
    indices, count = np.zeros(stride + 1, np.uint32), 0
    for i in range(stride):
        slope = workspace[0, GRADIENT, i] - midpoint
        can_increase = slope + workspace[0, UP_SLOPE, i] < margin
        can_decrease = slope + workspace[0, DOWN_SLOPE, i] > -margin
        indices[count] = i
        count += can_increase | can_decrease
    size = round_up(count, LANES)
    if count > max_count or (size + ROW_COUNT) * size > len(buffer):
        return False

    shrunk_workspace = buffer[: ROW_COUNT * size].reshape(1, ROW_COUNT, size)
    shrunk_gram = buffer[ROW_COUNT * size : (ROW_COUNT + count) * size].reshape(count, size)
    shrunk_betas = np.zeros((1, size))
    for k in range(count):
        i = indices[k]
        shrunk_betas[0, k], shrunk_workspace[0, GRADIENT, k] = (
            betas[0, i],
            workspace[0, GRADIENT, i],
        )
        for t in range(size):
            shrunk_gram[k, t] = gram[i, indices[t]]
    _reset_slopes(np.ones(count, np.intp), cost, shrunk_betas, shrunk_workspace)
    tolerance, limit = _SHRUNK_TOLERANCE_FACTOR * tolerance, _SHRUNK_ITERATIONS_PER_SAMPLE * size
    run_iterations(shrunk_gram, cost, tolerance, limit, shrunk_betas, shrunk_workspace, pairs)

    changes = np.zeros((1, stride))
    for k in range(count):
        i = indices[k]
        changes[0, i], betas[0, i] = shrunk_betas[0, k] - betas[0, i], shrunk_betas[0, k]
        for row in (UP_SLOPE, DOWN_SLOPE):
            workspace[0, row, i] = shrunk_workspace[0, row, k]
    _add_to_gradients(gram, changes, workspace)
    return True


@inline
def _compute_intercept(workspace: np.ndarray, fold: int, default: float) -> float:
    """Return the intercept that the free samples imply on average, or `default` without any."""
    slope_sum, free_count = 0.0, 0
    for i in range(workspace.shape[2]):
        up_slope = workspace[fold, UP_SLOPE, i]
        is_free = up_slope == workspace[fold, DOWN_SLOPE, i]
        # Multiplying avoids an unpredictable branch.
        slope_sum += (workspace[fold, GRADIENT, i] + min(up_slope, np.float32(1))) * is_free
        free_count += is_free
    return -slope_sum / free_count if free_count else default


@kernel
def solve_folds(
    gram: np.ndarray,
    cost: float,
    tolerance: float,
    betas: np.ndarray,
    workspace: np.ndarray,
    buffer: np.ndarray,
) -> np.ndarray:
    """Optimise `betas` and `workspace` in place to `tolerance`, and return each fold's intercept.

    Above `MAX_PLAIN_SMO_SAMPLES` there must be one fold, and `buffer` holds its shrunk problems.
    On return, the gradient is each sample's prediction minus `y` and the intercept.
    """
    fold_count = len(betas)
    pairs, intercepts = np.zeros(fold_count, WORKING_PAIR), np.zeros(fold_count)
    total_limit = _MAX_ITERATIONS_PER_SAMPLE * len(gram)
    if len(gram) <= MAX_PLAIN_SMO_SAMPLES:
        run_iterations(gram, cost, tolerance, total_limit, betas, workspace, pairs)
    else:
        # Shrinking to k samples costs about as much as k iterations, so it waits for that many.
        max_count = 0
        for _ in range(0, total_limit, _SHRINKING_INTERVAL):
            run_iterations(gram, cost, tolerance, _SHRINKING_INTERVAL, betas, workspace, pairs)
            if pairs[0].is_converged:
                break
            max_count += _SHRINKING_INTERVAL
            if _solve_shrunk_problem(
                gram, cost, tolerance, betas, workspace, pairs, buffer, max_count
            ):
                max_count = 0
    for fold in range(fold_count):
        midpoint = (np.float64(pairs[fold].min_up_slope) + pairs[fold].max_down_slope) / 2
        intercepts[fold] = _compute_intercept(workspace, fold, -midpoint)
    return intercepts
