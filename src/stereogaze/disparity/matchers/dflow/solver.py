"""The solver for one linearised update of the flow."""

from typing import Any

import numpy as np

from stereogaze.compute import simd
from stereogaze.compute.jit import inline, kernel
from stereogaze.compute.memory import allocate_aligned, round_up
from stereogaze.disparity.matchers.dflow.planes import LANES, LAST_LANE

EPSILON = 0.001
_RELAXATION = 1.9
_DAMPING = 1e-3  # the weight of the squared step, which keeps a flat image from drifting
_HALF_LANES = LANES // 2
# A row of the ring buffer has five terms: the coupling weights to the next column and the next row,
# the right-hand side, the reciprocal of the diagonal, and the solution. Each term stores its even
# and odd columns apart, each half after a vector of zeros, so a half-sweep uses every lane.
_TERM_COUNT = 5
_EAST, _SOUTH, _RHS, _INVERSE_DIAGONAL, _SOLUTION = range(_TERM_COUNT)


def update_flow(
    flow: np.ndarray,
    error: np.ndarray,
    gradient: np.ndarray,
    smoothness: float,
    *,
    robust: bool,
    sweep_count: int,
) -> np.ndarray:
    """Solve for `step`, clip it to 1 px and return `flow + step`.

    The step minimises the penalty of `error + gradient * step` plus `smoothness` times that of the
    differences between neighbours in `flow + step`. The penalty is quadratic or, if `robust`, the
    quadratic majoriser of `(x^2 + 0.001^2)^0.45` at the current flow. An output row depends on
    `2 * sweep_count` rows above and below.
    """
    height, width = flow.shape
    result = allocate_aligned(height, width)
    ring_length, half_size = 2 * sweep_count + 3, LANES + round_up(width // 2, LANES)
    # The extra row is a margin for the load after the last half.
    equations = allocate_aligned(ring_length + 1, _TERM_COUNT, 2, half_size)
    equations.fill(0)
    _solve_red_black(
        flow, error, gradient, float(smoothness), robust, sweep_count, equations[:-1], result
    )
    return result


@inline
def _compute_penalty_weight(x: Any, robust: bool) -> Any:
    """Return the penalty's derivative over `2 x`: 1, or `0.45 (x^2 + EPSILON^2)^-0.55` to 0.3%."""
    if not robust:
        return simd.splat(1, np.float32, LANES)
    square = simd.multiply_add(x, x, EPSILON**2)
    # The exponent is -0.5 - 0.05. For the second part, the float's bits approximate its log2.
    log2 = simd.convert(simd.reinterpret(square, np.int32), np.float32) * 2.0**-23 - 126.957
    t = log2 * (-0.05 * np.log(2))
    return ((((t * (1 / 24) + 1 / 6) * t + 0.5) * t + 1) * t + 1) * 0.45 / simd.sqrt(square)


@inline
def _get_offset(equations: np.ndarray, y: int, term: int, parity: int) -> int:
    """Return the offset in `equations` of the even or odd columns of `term` in row `y`."""
    half_index = (y % len(equations) * _TERM_COUNT + term) * 2 + parity
    return half_index * equations.shape[3] + LANES


@inline
def _store_term(equations: np.ndarray, y: int, term: int, x: int, vector: Any) -> None:
    """De-interleave `vector`, which starts at column `x`, into the two halves of `term`."""
    even = simd.slice_lanes(vector, vector, 0, 2, _HALF_LANES)
    odd = simd.slice_lanes(vector, vector, 1, 2, _HALF_LANES)
    simd.store(equations, _get_offset(equations, y, term, 0) + x // 2, even)
    simd.store(equations, _get_offset(equations, y, term, 1) + x // 2, odd)


@inline
def _load_term(equations: np.ndarray, y: int, term: int, x: int) -> Any:
    """Return the vector of `term` that starts at column `x`, in column order."""
    return simd.interleave(
        simd.load(equations, _get_offset(equations, y, term, 0) + x // 2, _HALF_LANES),
        simd.load(equations, _get_offset(equations, y, term, 1) + x // 2, _HALF_LANES),
    )


@inline
def _write_equations(
    flow: np.ndarray,
    error: np.ndarray,
    gradient: np.ndarray,
    smoothness: float,
    robust: bool,
    equations: np.ndarray,
    y: int,
) -> None:
    height, width = flow.shape
    south_offset = width if y < height - 1 else 0
    zero = previous_east = simd.splat(0, np.float32, LANES)
    for x in range(0, width, LANES):
        offset = y * width + x
        current = simd.load(flow, offset, LANES)
        following = simd.load(flow, offset + (LANES if x + LANES < width else 0), LANES)
        east = (
            _compute_penalty_weight(
                simd.slice_lanes(current, following, 1, 1, LANES) - current, robust
            )
            * smoothness
        )
        east = simd.select(simd.iota(np.int32, LANES) + x < width - 1, east, 0)
        west = simd.slice_lanes(previous_east, east, LAST_LANE, 1, LANES)
        south = (
            _compute_penalty_weight(simd.load(flow, offset + south_offset, LANES) - current, robust)
            * smoothness
        )
        south = south if south_offset else zero
        north = _load_term(equations, y - 1, _SOUTH, x)
        residual = simd.load(error, offset, LANES)
        local_gradient = simd.load(gradient, offset, LANES)
        weighted_gradient = _compute_penalty_weight(residual, robust) * local_gradient
        data_diagonal = weighted_gradient * local_gradient + _DAMPING
        diagonal = data_diagonal + east + west + north + south
        _store_term(equations, y, _EAST, x, east)
        _store_term(equations, y, _SOUTH, x, south)
        _store_term(equations, y, _RHS, x, data_diagonal * current - weighted_gradient * residual)
        _store_term(equations, y, _INVERSE_DIAGONAL, x, 1 / diagonal)
        _store_term(equations, y, _SOLUTION, x, current)
        previous_east = east


@inline
def _relax_row(equations: np.ndarray, y: int, parity: int) -> None:
    """Apply one over-relaxation update to the even or the odd columns of row `y`."""
    term_size = 2 * equations.shape[3]
    row, above = _get_offset(equations, y, 0, parity), _get_offset(equations, y - 1, 0, parity)
    below = _get_offset(equations, y + 1, 0, parity)
    west = _get_offset(equations, y, 0, 1 - parity) + parity - 1

    def load_vector(offset: int, term: int) -> Any:
        return simd.load(equations, offset + term * term_size, LANES)

    for x in range(0, equations.shape[3] - LANES, LANES):
        total = load_vector(row + x, _RHS) + load_vector(west + x, _EAST) * load_vector(
            west + x, _SOLUTION
        )
        total = simd.multiply_add(
            load_vector(row + x, _EAST), load_vector(west + x + 1, _SOLUTION), total
        )
        total = simd.multiply_add(
            load_vector(row + x, _SOUTH), load_vector(below + x, _SOLUTION), total
        )
        total = simd.multiply_add(
            load_vector(above + x, _SOUTH), load_vector(above + x, _SOLUTION), total
        )
        current = load_vector(row + x, _SOLUTION)
        change = simd.multiply_add(total, load_vector(row + x, _INVERSE_DIAGONAL), -current)
        updated = simd.multiply_add(change, _RELAXATION, current)
        simd.store(equations, row + _SOLUTION * term_size + x, updated)


# Red-black successive over-relaxation as a wavefront: each half-sweep lags the previous one by a
# row, so a row's equations stay in a cached ring buffer until every sweep has used them.
@kernel
def _solve_red_black(
    flow: np.ndarray,
    error: np.ndarray,
    gradient: np.ndarray,
    smoothness: float,
    robust: bool,
    sweep_count: int,
    equations: np.ndarray,
    result: np.ndarray,
) -> None:
    height, width = flow.shape
    for wavefront in range(height + 2 * sweep_count + 1):
        if wavefront < height:
            _write_equations(flow, error, gradient, smoothness, robust, equations, wavefront)
        for half_sweep in range(max(0, wavefront - height), min(2 * sweep_count, wavefront)):
            # Row `wavefront - 1 - half_sweep` updates the columns of parity `row + half_sweep`.
            _relax_row(equations, wavefront - 1 - half_sweep, (wavefront - 1) & 1)
        finished_y = wavefront - 2 * sweep_count - 1
        if finished_y >= 0:
            for x in range(0, width, LANES):
                offset = finished_y * width + x
                initial = simd.load(flow, offset, LANES)
                step = _load_term(equations, finished_y, _SOLUTION, x) - initial
                simd.store(result, offset, initial + simd.maximum(simd.minimum(step, 1), -1))
