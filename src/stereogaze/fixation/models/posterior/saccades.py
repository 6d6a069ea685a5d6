"""The regressors of the conditional logit model of the next fixation."""

import numpy as np

from stereogaze.compute.jit import inline, kernel

TERMS = (
    "response",
    "response_early",
    "response_nearby",
    "centre_bias",
    "centre_bias_early",
    "within_1",
    "within_2",
    "within_4",
    "within_8",
    "within_16",
    "length",
    "rightward",
    "downward",
    "horizontal",
    "cardinal",
    "first_within_2",
    "first_within_8",
    "first_length",
    "first_rightward",
    "first_downward",
    "onward",
    "in_line",
    "return_to_previous",
    "return_near_previous",
    "return_to_earlier",
    "return_near_earlier",
)
"""Keys of the parameter file. A negative return weight is inhibition.

Distances are in the observer's units, each about half a degree of visual angle.
"""

MEMORY_LENGTH = 16
"""The number of fixations before the current one that contribute to the return terms."""


def compute_saccade_terms(candidates: np.ndarray, history: np.ndarray) -> np.ndarray:
    """Evaluate `TERMS` for each candidate cell, as float32 of shape (terms, candidates).

    The rows of `candidates` are x, y, log response and log centre bias. `history` has a row of
    x, y for the start position and for each subsequent fixation.
    """
    terms = np.zeros((len(TERMS), candidates.shape[1]), np.float32)
    _fill_terms(
        np.ascontiguousarray(candidates, np.float32),
        np.array(history, np.float32, order="C"),
        terms,
    )
    return terms


@inline
def _compute_proximity(squared_distance: np.float32, radius: int) -> np.float32:
    """Evaluate a rational quadratic kernel, which approximates a Gaussian without `exp`."""
    root = np.float32(radius * radius) / (np.float32(radius * radius) + squared_distance)
    return root * root


@kernel
def _fill_terms(candidates: np.ndarray, history: np.ndarray, out: np.ndarray) -> None:
    """Fill the zero-initialised `out`, whose row indices are those of `TERMS`.

    Each loop writes few rows and uses only arithmetic and square roots, so that LLVM vectorises it.
    """
    x, y, response, centre_bias = candidates[0], candidates[1], candidates[2], candidates[3]
    history_length, one = len(history), np.float32(1)
    current_x, current_y = history[-1, 0], history[-1, 1]
    squared_lengths, rightward, downward = np.empty_like(x), out[11], out[12]
    for i in range(len(x)):
        dx, dy = x[i] - current_x, y[i] - current_y
        squared_lengths[i] = dx * dx + dy * dy
        # The added constant shrinks the direction vector of a short saccade towards 0.
        inverse_length = one / np.sqrt(squared_lengths[i] + np.float32(4))
        rightward[i], downward[i] = dx * inverse_length, dy * inverse_length
    for scale in range(5):
        for i in range(len(x)):
            out[5 + scale, i] = _compute_proximity(squared_lengths[i], 1 << scale)
    early_weight = one / np.float32(history_length)
    for i in range(len(x)):
        out[0, i] = response[i]
        out[1, i] = response[i] * early_weight
        out[2, i] = response[i] * out[7, i]
    for i in range(len(x)):
        out[3, i], out[4, i] = centre_bias[i], centre_bias[i] * early_weight
    for i in range(len(x)):
        horizontal = rightward[i] * rightward[i] - downward[i] * downward[i]
        out[10, i] = np.sqrt(squared_lengths[i]) / np.float32(32)
        out[13, i], out[14, i] = horizontal, horizontal * horizontal
    if history_length == 1:
        for term, source_term in enumerate((6, 8, 10, 11, 12)):
            for i in range(len(x)):
                out[15 + term, i] = out[source_term, i]
        return
    previous_dx, previous_dy = current_x - history[-2, 0], current_y - history[-2, 1]
    inverse_length = one / np.sqrt(
        previous_dx * previous_dx + previous_dy * previous_dy + np.float32(4)
    )
    for i in range(len(x)):
        onward = (rightward[i] * previous_dx + downward[i] * previous_dy) * inverse_length
        out[20, i], out[21, i] = onward, onward * onward
    for past_index in range(max(1, history_length - 1 - MEMORY_LENGTH), history_length - 1):
        term = 22 if past_index == history_length - 2 else 24
        narrow_return, wide_return = out[term], out[term + 1]
        past_x, past_y = history[past_index, 0], history[past_index, 1]
        for i in range(len(x)):
            dx, dy = x[i] - past_x, y[i] - past_y
            squared_distance = dx * dx + dy * dy
            narrow_return[i] = max(narrow_return[i], _compute_proximity(squared_distance, 2))
            wide_return[i] = max(wide_return[i], _compute_proximity(squared_distance, 6))
