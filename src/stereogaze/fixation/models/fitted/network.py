"""The response network: two ReLU layers that map the cues to a logit for each cell."""

import functools
from typing import NamedTuple

import numpy as np

from stereogaze.fixation.models.posterior.centre_bias import compute_position_terms

UNIT_COUNT = 16
POOLING_SIGMAS = (1.0, 4.0)
"""The standard deviations, in cells, of the Gaussian pooling between the two layers."""
OUTPUT_SIGMA = 0.7

type Weights = dict[str, np.ndarray]
"""The weight arrays by their keys in the parameter file."""


class Activations(NamedTuple):
    """The intermediate results of a forward pass. The last axis of each array indexes cells."""

    inputs: np.ndarray
    first_layer: np.ndarray
    pooled: np.ndarray
    second_layer: np.ndarray
    log_response: np.ndarray
    log_centre_bias: np.ndarray


@functools.lru_cache(64)
def _build_gaussian_matrix(size: int, sigma: float) -> np.ndarray:
    """Build the row-normalised (size, size) matrix of a one-dimensional Gaussian filter."""
    weights = np.exp(-0.5 * (np.subtract.outer(np.arange(size), np.arange(size)) / sigma) ** 2)
    weights[weights < 1e-6] = 0  # avoids slow subnormal arithmetic in the matrix products
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def pool_gaussian(
    values: np.ndarray, shape: tuple[int, ...], sigma: float, *, adjoint: bool = False
) -> np.ndarray:
    """Apply a Gaussian filter, or its `adjoint`, to flattened maps of `shape`."""
    vertical, horizontal = (_build_gaussian_matrix(size, sigma) for size in shape)
    if adjoint:
        vertical, horizontal = vertical.T, horizontal.T
    row_filtered = values.reshape(-1, shape[1]) @ horizontal.T
    return (vertical @ row_filtered.reshape(-1, *shape)).reshape(values.shape)


def run_network(weights: Weights, cues: np.ndarray) -> Activations:
    """Run the network on `cues` of shape (cues, rows, columns)."""
    shape = cues.shape[1:]
    inputs = cues.reshape(len(cues), -1) * weights["scale"]
    first_layer = np.maximum(weights["first"] @ inputs + weights["first_bias"], 0)
    pooled = np.concatenate([pool_gaussian(first_layer, shape, sigma) for sigma in POOLING_SIGMAS])
    bias = weights["second_bias"] + weights["context"] @ first_layer.mean(axis=1, keepdims=True)
    second_layer = np.maximum(weights["second"] @ pooled + bias, 0)
    log_response = pool_gaussian(
        weights["output"] @ second_layer + weights["direct"] @ inputs, shape, OUTPUT_SIGMA
    )
    log_centre_bias = weights["centre_bias"] @ compute_position_terms(shape)
    return Activations(inputs, first_layer, pooled, second_layer, log_response, log_centre_bias)
