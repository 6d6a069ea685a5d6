"""The search for the SVR's cost C and gamma by cross-validation."""

from typing import NamedTuple

import numpy as np

from stereogaze.compute.jit import inline, kernel
from stereogaze.compute.memory import allocate_aligned
from stereogaze.prediction.rbf_kernel import fill_gram_matrix, quadruple_gamma, transpose_and_pad
from stereogaze.prediction.smo import GRADIENT, ROW_COUNT
from stereogaze.prediction.svr_solver import (
    MAX_PLAIN_SMO_SAMPLES,
    initialize_workspace,
    solve_folds,
    start_from_lower_cost,
)

_TOLERANCE_FACTORS = (100.0, 10.0, 1.0)  # each search stage's tolerance, relative to the final one
_PRUNING_MARGIN = 0.2  # in tolerances: a grid point further above the lowest RMSE is pruned
_MAX_INTERLEAVED_SAMPLES = 256  # above it the workspaces of all folds exceed the L1 cache
_MAX_GRADIENT_SCALING = 100  # scaling a gradient further would amplify its rounding errors too much
_MAX_CACHED_VALUE_COUNT = 2 << 20  # of all Gram matrices; above it only one is kept


class _GramCache(NamedTuple):
    """The Gram matrices of `points`, each with its gamma; 0 marks one that is not filled yet."""

    points: np.ndarray
    columns: np.ndarray
    matrices: np.ndarray
    gammas: np.ndarray


def search_grid(
    points: np.ndarray,
    y: np.ndarray,
    fold_indices: np.ndarray,
    costs: np.ndarray,
    gammas: np.ndarray,
    tolerance: float,
) -> tuple[int, int, np.ndarray, float]:
    """Select the cost C and gamma with the lowest cross-validated RMSE, and fit all samples.

    `costs` and `gammas` are in ascending order. Returns the index into `costs`, the index into
    `gammas`, the coefficients and the intercept.
    """
    columns = transpose_and_pad(points)
    stride, fold_count = columns.shape[1], int(fold_indices.max()) + 1
    matrix_count = len(gammas) if len(gammas) * stride**2 <= _MAX_CACHED_VALUE_COUNT else 1
    matrices = allocate_aligned(matrix_count, len(points), stride)
    workspaces = allocate_aligned(len(gammas), len(costs), fold_count, ROW_COUNT, stride)
    buffer = allocate_aligned(stride**2 // 4)
    return _search_and_fit(
        points, columns, y, fold_indices, costs, gammas, tolerance, matrices, workspaces, buffer
    )


@kernel
def _load_gram_matrix(cache: _GramCache, gammas: np.ndarray, gamma_index: int) -> np.ndarray:
    """Return the Gram matrix of `gammas[gamma_index]`, computing it unless it is in `cache`."""
    slot, previous_slot = gamma_index % len(cache.gammas), (gamma_index - 1) % len(cache.gammas)
    gamma, gram = gammas[gamma_index], cache.matrices[slot]
    if cache.gammas[slot] != gamma:
        if 4 * cache.gammas[previous_slot] == gamma and len(gram) > MAX_PLAIN_SMO_SAMPLES:
            quadruple_gamma(cache.matrices[previous_slot], gram)
        else:
            fill_gram_matrix(cache.points, cache.columns, gamma, gram)
        cache.gammas[slot] = gamma
    return gram


@inline
def _compute_cross_validated_rmse(
    gram: np.ndarray,
    fold_indices: np.ndarray,
    cost: float,
    tolerance: float,
    betas: np.ndarray,
    workspace: np.ndarray,
    buffer: np.ndarray,
    cutoff: float,
) -> float:
    """Solve the folds in place, and return the RMSE on held-out samples.

    Once the solved folds alone take the RMSE above `cutoff`, return that lower bound.
    """
    fold_count, stride = betas.shape
    group_size = fold_count if stride <= _MAX_INTERLEAVED_SAMPLES else 1
    squared_error = 0.0
    for start in range(0, fold_count, group_size):
        stop = start + group_size
        intercepts = solve_folds(
            gram, cost, tolerance, betas[start:stop], workspace[start:stop], buffer
        )
        for fold in range(start, stop):
            for i in range(len(gram)):
                residual = workspace[fold, GRADIENT, i] + intercepts[fold - start]
                squared_error += residual**2 * (fold_indices[i] == fold)
        if np.sqrt(squared_error / len(gram)) > cutoff:
            break
    return np.sqrt(squared_error / len(gram))


@kernel
def _search_and_fit(
    points: np.ndarray,
    columns: np.ndarray,
    y: np.ndarray,
    fold_indices: np.ndarray,
    costs: np.ndarray,
    gammas: np.ndarray,
    tolerance: float,
    matrices: np.ndarray,
    workspaces: np.ndarray,
    buffer: np.ndarray,
) -> tuple[int, int, np.ndarray, float]:
    # Most iterations only refine the last digits. So each grid point is solved to a coarse
    # tolerance, and only those near the lowest RMSE are refined.
    _, _, fold_count, _, stride = workspaces.shape
    cache = _GramCache(points, columns, matrices, np.zeros(len(matrices)))
    all_betas = np.zeros((len(gammas), len(costs), fold_count, stride))
    errors = np.zeros((len(gammas), len(costs)))
    is_plain = len(y) <= MAX_PLAIN_SMO_SAMPLES
    gamma_index, cost_index, cutoff = 0, 0, np.inf
    for stage, factor in enumerate(_TOLERANCE_FACTORS):
        min_error, margin = np.inf, _PRUNING_MARGIN * factor * tolerance
        for g in range(len(gammas)):
            for c, cost in enumerate(costs):
                if not errors[g, c] <= cutoff:
                    errors[g, c] = np.inf
                    continue
                gram = _load_gram_matrix(cache, gammas, g)
                betas, workspace = all_betas[g, c], workspaces[g, c]
                if stage == 0 and c > 0 and is_plain:
                    for fold in range(fold_count):
                        for i in range(len(y)):
                            betas[fold, i] = all_betas[g, c - 1, fold, i]
                elif stage == 0 and c > 0:
                    lower = costs[c - 1], all_betas[g, c - 1], workspaces[g, c - 1]
                    start_from_lower_cost(y, fold_indices, *lower, cost, betas, workspace)
                if is_plain or (stage == 0 and (c == 0 or cost > _MAX_GRADIENT_SCALING * costs[0])):
                    initialize_workspace(gram, y, fold_indices, cost, betas, workspace)
                needs_all_folds = is_plain and stage == 0 and c + 1 < len(costs)  # as warm starts
                errors[g, c] = _compute_cross_validated_rmse(
                    gram,
                    fold_indices,
                    cost,
                    factor * tolerance,
                    betas,
                    workspace,
                    buffer,
                    np.inf if needs_all_folds else min_error + margin,
                )
                if errors[g, c] < min_error:
                    min_error, gamma_index, cost_index = errors[g, c], g, c
        cutoff, candidate_count = min_error + margin, 0
        for error in errors.flat:
            candidate_count += 1 if error <= cutoff else 0
        if candidate_count == 1:
            break

    # The first fold's solution starts the fit on all samples, of which none is in that fold.
    gram, cost = _load_gram_matrix(cache, gammas, gamma_index), costs[cost_index]
    betas, workspace = all_betas[gamma_index, cost_index, :1], workspaces[0, 0, :1]
    initialize_workspace(gram, y, np.ones(len(y), np.intp), cost, betas, workspace)
    intercept = solve_folds(gram, cost, tolerance, betas, workspace, buffer)[0]
    return cost_index, gamma_index, betas[0, : len(y)], intercept
