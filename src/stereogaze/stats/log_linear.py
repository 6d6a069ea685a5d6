"""Maximum-likelihood fits of log-linear densities to the counts of several grids."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, stdtrit

from stereogaze.stats.intervals import Interval

_RIDGE = 1e-6  # per count; keeps the weight of a constant or separating term finite


class CountGrid(NamedTuple):
    """The `terms` (terms, cells) and `counts` (cells,) of a density `softmax(weights @ terms)`."""

    terms: np.ndarray
    counts: np.ndarray

    def compute_log_likelihood(self, weights: np.ndarray) -> float:
        """Return the sum of the log probabilities of the counts, in nats."""
        return float(self.counts @ log_softmax(weights @ self.terms))

    def compute_derivatives(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradient of the log-likelihood and the Fisher information."""
        probabilities = np.exp(log_softmax(weights @ self.terms))
        deviations = self.terms - (self.terms @ probabilities)[:, None]
        information = self.counts.sum() * (deviations * probabilities) @ deviations.T
        return deviations @ self.counts, information


def fit_weights(grids: Sequence[CountGrid], initial: np.ndarray | None = None) -> np.ndarray:
    """Return the weights that maximise the likelihood of all `grids`, which is concave."""
    count, identity = sum(grid.counts.sum() for grid in grids), np.eye(len(grids[0].terms))

    @functools.lru_cache(maxsize=1)
    def compute_derivatives(*weights: float) -> tuple[np.ndarray, np.ndarray]:
        gradients, informations = _stack_derivatives(grids, np.array(weights))
        return (
            _RIDGE * np.array(weights) - gradients.sum(axis=0) / count,
            _RIDGE * identity + informations.sum(axis=0) / count,
        )

    def compute_loss(weights: np.ndarray) -> float:
        log_likelihood = sum(grid.compute_log_likelihood(weights) for grid in grids)
        return float(_RIDGE * weights @ weights / 2 - log_likelihood / count)

    result = minimize(
        compute_loss,
        np.zeros(len(identity)) if initial is None else initial,
        method="trust-exact",
        jac=lambda weights: compute_derivatives(*weights)[0],
        hess=lambda weights: compute_derivatives(*weights)[1],
        options={"gtol": 1e-6, "initial_trust_radius": 10},
    )
    return np.asarray(result.x)


def estimate_weight_intervals(grids: Sequence[CountGrid], weights: np.ndarray) -> list[Interval]:
    """Return 95% intervals of the fitted `weights` that treat each grid as one sample.

    They are the jackknife's, with one Newton step for each omitted grid, so the counts within a
    grid need not be independent. The margin is NaN for a term that is constant on every grid.
    """
    gradients, informations = _stack_derivatives(grids, weights)
    ridge = _RIDGE * sum(grid.counts.sum() for grid in grids)
    total = informations.sum(axis=0)
    remaining = total + ridge * np.eye(len(weights)) - informations
    steps = np.linalg.solve(remaining, gradients[..., None])[..., 0]
    margins = stdtrit(len(grids) - 1, 0.975) * math.sqrt(len(grids) - 1) * steps.std(axis=0)
    margins[np.diag(total) < ridge] = math.nan
    return list(map(Interval, weights.tolist(), margins.tolist(), strict=True))


def _stack_derivatives(
    grids: Sequence[CountGrid], weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    gradients, informations = zip(*(g.compute_derivatives(weights) for g in grids), strict=True)
    return np.array(gradients), np.array(informations)
