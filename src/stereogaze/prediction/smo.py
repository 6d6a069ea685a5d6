"""Sequential minimal optimisation (SMO) of epsilon-SVR, for folds that share one Gram matrix.

The dual has one coefficient `beta` in [-C, C] per sample, and they sum to 0. So the kernel minus 1
has the same solution, and `gram` is its negative. Each iteration increases one coefficient and
decreases another, chosen by the second-order working set selection of Fan, Chen and Lin (2005).

`betas[fold]` holds a fold's coefficients. `workspace[fold]` has three rows: the gradient of the
quadratic term, and the slopes of the epsilon term when a coefficient increases and when it
decreases. Infinite slopes exclude bounded, held-out and padding samples without a branch. Held-out
samples stay in the gradient, so their predictions need no further kernel evaluations.
"""

from typing import Any

import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import inline, kernel
from stereogaze.prediction.rbf_kernel import LANES

EPSILON = 0.1
ROW_COUNT = 3
GRADIENT, UP_SLOPE, DOWN_SLOPE = range(ROW_COUNT)

WORKING_PAIR = np.dtype(
    [
        ("i", np.uint32),
        ("j", np.uint32),
        ("step", np.float32),
        ("min_up_slope", np.float32),
        ("max_down_slope", np.float32),
        ("is_converged", np.bool_),
    ],
    align=True,
)
"""A fold's current iteration: `beta[i]` increases by `step`, and `beta[j]` decreases by it."""

_MIN_CURVATURE = 1e-12


@inline
def compute_slopes(betas: Any, cost: float) -> tuple[Any, Any]:
    """Return both slopes of the epsilon term for a vector; the slope past a bound is infinite."""
    up = (2 * simd.convert(betas >= 0, np.float64) - 1) * EPSILON
    down = (2 * simd.convert(betas > 0, np.float64) - 1) * EPSILON
    up, down = simd.select(betas >= cost, np.inf, up), simd.select(betas <= -cost, -np.inf, down)
    return simd.convert(up, np.float32), simd.convert(down, np.float32)


@inline
def exclude_sample(workspace: np.ndarray, fold: int, i: int) -> None:
    """Make both slopes of sample `i` infinite, so that no iteration selects it."""
    workspace[fold, UP_SLOPE, i], workspace[fold, DOWN_SLOPE, i] = np.inf, -np.inf


@inline
def _find_index(values: Any, target: float, offsets: Any) -> int:
    """Return the sample index of the first lane of `values` that equals `target`."""
    lane = simd.find_first_set(values == target) & (LANES - 1)  # no lane equals NaN
    return simd.extract_lane(offsets, lane) + lane


@inline
def _select_increasing(gram: np.ndarray, workspace: np.ndarray, fold: int, pair: Any) -> None:
    """Apply the previous step to the gradient, and select `i`, the steepest to increase."""
    stride = workspace.shape[2]
    start, row_i, row_j = fold * ROW_COUNT * stride, pair.i * stride, pair.j * stride
    step, min_slopes = pair.step, simd.splat(np.inf, np.float32, LANES)
    best_offsets = simd.splat(0, np.int32, LANES)
    for t in range(0, stride, LANES):
        delta = simd.load(gram, row_j + t, LANES) - simd.load(gram, row_i + t, LANES)
        gradient = simd.multiply_add(delta, step, simd.load(workspace, start + t, LANES))
        simd.store(workspace, start + t, gradient)
        slopes = gradient + simd.load(workspace, start + UP_SLOPE * stride + t, LANES)
        best_offsets = simd.select(slopes < min_slopes, t, best_offsets)
        min_slopes = simd.minimum(min_slopes, slopes)
    pair.min_up_slope = simd.reduce_min(min_slopes)
    pair.i = _find_index(min_slopes, pair.min_up_slope, best_offsets)


@inline
def _select_decreasing(gram: np.ndarray, workspace: np.ndarray, fold: int, pair: Any) -> None:
    """Select `j`, the coefficient to decrease, by the largest reduction of the objective."""
    stride = workspace.shape[2]
    start, row_i, min_up_slope = fold * ROW_COUNT * stride, pair.i * stride, pair.min_up_slope
    max_slopes = simd.splat(-np.inf, np.float32, LANES)
    # Gains are not negative, so their bits have the same order, and integer operations are faster.
    max_gains = best_offsets = simd.splat(0, np.int32, LANES)
    for t in range(0, stride, LANES):
        slopes = simd.load(workspace, start + t, LANES)
        slopes += simd.load(workspace, start + DOWN_SLOPE * stride + t, LANES)
        gaps = simd.reinterpret(slopes - min_up_slope, np.int32)
        gaps_or_zero = simd.reinterpret(simd.maximum(gaps, 0), np.float32)
        curvatures = _MIN_CURVATURE + simd.load(gram, row_i + t, LANES)
        gains = simd.reinterpret(gaps_or_zero * gaps_or_zero / curvatures, np.int32)
        best_offsets = simd.select(gains > max_gains, t, best_offsets)
        max_gains, max_slopes = simd.maximum(max_gains, gains), simd.maximum(max_slopes, slopes)
    pair.j = _find_index(max_gains, simd.reduce_max(max_gains), best_offsets)
    pair.max_down_slope = simd.reduce_max(max_slopes)


@inline
def _take_step(
    gram: np.ndarray, cost: float, betas: np.ndarray, workspace: np.ndarray, fold: int, pair: Any
) -> None:
    """Step to the minimum, but not past 0 or the bound of either coefficient."""
    i, j, stride = pair.i, pair.j, workspace.shape[2]
    gap = workspace[fold, GRADIENT, j] + workspace[fold, DOWN_SLOPE, j] - pair.min_up_slope
    # Both lanes of `values`, which are beta[i] and -beta[j], increase by the step.
    signs = 1 - 2 * simd.iota(np.float64, 2)
    values = signs * simd.interleave(
        simd.load(betas, fold * stride + i, 1), simd.load(betas, fold * stride + j, 1)
    )
    bounds = simd.select(values < 0, 0, simd.splat(cost, np.float64, 2))
    step = gap / (_MIN_CURVATURE + 2 * gram[i, j])
    pair.step = step = min(step, simd.reduce_min(bounds - values))
    values = signs * simd.select(bounds - values == step, bounds, values + step)
    up, down = compute_slopes(values, cost)
    for lane, index in enumerate((i, j)):
        betas[fold, index] = simd.extract_lane(values, lane)
        workspace[fold, UP_SLOPE, index] = simd.extract_lane(up, lane)
        workspace[fold, DOWN_SLOPE, index] = simd.extract_lane(down, lane)


@kernel(_nrt=False)
def run_iterations(
    gram: np.ndarray,
    cost: float,
    tolerance: float,
    iteration_limit: int,
    betas: np.ndarray,
    workspace: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Optimise all folds in place, until each reaches `tolerance` or `iteration_limit`."""
    # Each phase of an iteration waits for the result of the previous one. Running a phase for all
    # folds in turn lets the processor overlap those latencies.
    for pair in pairs:
        pair.i, pair.j, pair.step, pair.is_converged = 0, 0, 0, False
    for iteration in range(iteration_limit + 1):
        for fold in range(len(pairs)):
            if not pairs[fold].is_converged:
                _select_increasing(gram, workspace, fold, pairs[fold])
        for fold in range(len(pairs)):
            if not pairs[fold].is_converged:
                _select_decreasing(gram, workspace, fold, pairs[fold])
        is_finished = True
        for fold in range(len(pairs)):
            pair = pairs[fold]
            pair.is_converged = not pair.max_down_slope - pair.min_up_slope >= tolerance
            if not pair.is_converged and iteration < iteration_limit:
                _take_step(gram, cost, betas, workspace, fold, pair)
                is_finished = False
        if is_finished:
            break
