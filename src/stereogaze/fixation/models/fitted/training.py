"""Maximum-likelihood estimation of the fitted observer from eye movements."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stereogaze.fixation.density import Size, count_fixations
from stereogaze.fixation.models.fitted.network import (
    OUTPUT_SIGMA,
    POOLING_SIGMAS,
    Activations,
    Weights,
    pool_gaussian,
    run_network,
)
from stereogaze.fixation.models.fitted.observer import FittedObserver
from stereogaze.fixation.models.fitted.parameters import ObserverParameters, get_weight_shapes
from stereogaze.fixation.models.posterior.centre_bias import compute_position_terms
from stereogaze.fixation.models.posterior.fitting import fit_saccade_weights
from stereogaze.fixation.models.posterior.logit import compute_softmax
from stereogaze.fixation.models.posterior.saccades import TERMS

_MIN_EPOCHS = 12
_MIN_STEPS = 300
_LEARNING_RATE = 0.006
_WARM_UP_STEPS = 50
_AUGMENTATION_SIGMA = 0.2
_WEIGHT_DECAY = 0.3
_DECAYED_WEIGHTS = ("first", "second", "context", "output", "direct")


class TrainingExample(NamedTuple):
    """An image's cue maps and size, and one scanpath per subject as rows of x, y in pixels."""

    cues: np.ndarray
    size: Size
    paths: Sequence[np.ndarray]


def fit_observer(
    cue_names: tuple[str, ...],
    examples: Sequence[TrainingExample],
    *,
    seed: int = 0,
    origin: str = "",
) -> ObserverParameters:
    """Fit the response and the centre bias, then the weights of the saccade terms."""
    rng = np.random.default_rng(seed)
    network = _fit_network(examples, rng)
    static_parameters = ObserverParameters(cue_names, network, np.zeros(len(TERMS), np.float32))
    observers = [FittedObserver.from_cues(e.cues, e.size, static_parameters) for e in examples]
    saccade_weights = fit_saccade_weights(observers, [e.paths for e in examples], len(TERMS), rng)
    return ObserverParameters(cue_names, network, saccade_weights, origin)


def compute_gradient(weights: Weights, activations: Activations, counts: np.ndarray) -> Weights:
    """Backpropagate the negative log likelihood of the per-cell fixation `counts`."""
    shape = counts.shape
    probabilities = compute_softmax(activations.log_response + activations.log_centre_bias)
    logit_gradient = (probabilities * counts.sum() - counts.ravel()).astype(np.float32)
    output_gradient = pool_gaussian(logit_gradient, shape, OUTPUT_SIGMA, adjoint=True)
    second_gradient = np.outer(weights["output"], output_gradient) * (activations.second_layer > 0)
    bias_gradient = second_gradient.sum(axis=1, keepdims=True)
    first_gradient = weights["context"].T @ bias_gradient / counts.size
    pooled_gradients = np.split(weights["second"].T @ second_gradient, len(POOLING_SIGMAS))
    for pooled_gradient, sigma in zip(pooled_gradients, POOLING_SIGMAS, strict=True):
        first_gradient = first_gradient + pool_gaussian(pooled_gradient, shape, sigma, adjoint=True)
    first_gradient *= activations.first_layer > 0
    return {
        "centre_bias": compute_position_terms(shape) @ logit_gradient,
        "direct": activations.inputs @ output_gradient,
        "output": activations.second_layer @ output_gradient,
        "second": second_gradient @ activations.pooled.T,
        "second_bias": bias_gradient,
        "context": np.outer(bias_gradient, activations.first_layer.mean(axis=1)),
        "first": first_gradient @ activations.inputs.T,
        "first_bias": first_gradient.sum(axis=1, keepdims=True),
    }


def _fit_network(examples: Sequence[TrainingExample], rng: np.random.Generator) -> Weights:
    """Train the network by Adam with decoupled weight decay, on one image per step.

    Random perturbation of each cue's gain and offset regularises against reliance on a single cue.
    """
    cue_count = len(examples[0].cues)
    weights = {
        name: np.zeros(shape, np.float32) for name, shape in get_weight_shapes(cue_count).items()
    }
    for name in ("first", "second", "output"):
        weights[name] += rng.normal(0, 0.6 / weights[name].shape[-1] ** 0.5, weights[name].shape)
    weights["centre_bias"][:2] = -1
    variance = np.mean(
        [example.cues.astype(np.float32).var(axis=(1, 2)) for example in examples], axis=0
    )
    # A cue without variance, such as colour in grey images, keeps a scale of 0.
    np.divide(1, np.sqrt(variance), out=weights["scale"][:, 0], where=variance > 1e-6)
    deviation = np.sqrt(variance)[:, None, None]
    counts = [
        count_fixations(np.vstack(example.paths), example.size, example.cues.shape[1:])
        for example in examples
    ]

    epoch_count = max(_MIN_EPOCHS, math.ceil(_MIN_STEPS / len(examples)))
    order = np.concatenate([rng.permutation(len(examples)) for _ in range(epoch_count)])
    first_moments, second_moments = (
        {name: np.zeros_like(array) for name, array in weights.items()} for _ in range(2)
    )
    for step, index in enumerate(order, 1):
        gain, offset = _AUGMENTATION_SIGMA * rng.standard_normal((2, cue_count, 1, 1), np.float32)
        activations = run_network(weights, examples[index].cues * (1 + gain) + offset * deviation)
        learning_rate = _LEARNING_RATE * min(1, step / _WARM_UP_STEPS) * (1 - step / len(order))
        for name, gradient in compute_gradient(weights, activations, counts[index]).items():
            first_moments[name] += 0.1 * (gradient - first_moments[name])
            second_moments[name] += 0.01 * (gradient**2 - second_moments[name])
            update = first_moments[name] / (np.sqrt(second_moments[name] / (1 - 0.99**step)) + 1e-6)
            decay = _WEIGHT_DECAY if name in _DECAYED_WEIGHTS else 0
            weights[name] -= learning_rate * (update + decay * weights[name])
    return weights
