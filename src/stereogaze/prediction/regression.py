"""Support vector regression on standardised features."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from stereogaze.prediction.grid_search import search_grid
from stereogaze.prediction.rbf_kernel import compute_kernel_sums, transpose_and_pad

MIN_KERNEL_VALUE = 0.01

_TOLERANCE = 1e-3  # LIBSVM's default
_SCALE_LOW, _SCALE_HIGH = 1, 5  # the rating scale that epsilon and the grid of C are chosen for
_SCALE_MARGIN = 0.5  # normalising each rater's scores moves a mean slightly past the scale's ends
_MIN_SCORE_SPAN = 0.5


@dataclass(frozen=True)
class Regression:
    """`intercept + sum(coefficients * exp(-gamma * |(x - mean) / scale - support|^2))`.

    The fields are keys of the model file.
    """

    mean: np.ndarray
    scale: np.ndarray
    support: np.ndarray
    coefficients: np.ndarray
    intercept: float
    C: float
    gamma: float

    def to_record(self) -> dict[str, Any]:
        """Return the fields as JSON-serialisable lists and numbers."""
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Regression:
        """Invert `to_record`."""
        return cls(
            mean=np.array(record["mean"], float),
            scale=np.array(record["scale"], float),
            support=np.array(record["support"], np.float32).reshape(-1, len(record["mean"])),
            coefficients=np.array(record["coefficients"], float),
            intercept=record["intercept"],
            C=record["C"],
            gamma=record["gamma"],
        )

    def standardize(self, X: np.ndarray) -> np.ndarray:
        """Return the rows of `X` in the coordinates of `support`."""
        with np.errstate(over="ignore"):
            return np.ascontiguousarray((X - self.mean) / self.scale, np.float32)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the score of each row of the (pairs, features) array `X`."""
        points, columns = self.standardize(X), transpose_and_pad(self.support)
        return compute_kernel_sums(points, columns, self.gamma, self.coefficients) + self.intercept

    def is_outside_training_data(self, X: np.ndarray) -> np.ndarray:
        """Return the mask of rows for which no support vector reaches `MIN_KERNEL_VALUE`.

        The prediction of such a row is about `intercept`, whatever its features.
        """
        squared_distances = [
            np.square(self.support - point).sum(axis=1).min(initial=np.inf)
            for point in self.standardize(X).astype(float)
        ]
        return ~(self.gamma * np.array(squared_distances) <= -np.log(MIN_KERNEL_VALUE))


def fit_regression(
    X: np.ndarray,
    y: np.ndarray,
    fold_indices: np.ndarray,
    C: np.ndarray,
    gamma: np.ndarray,
    score_unit: float = 1.0,
) -> Regression:
    """Fit with the values of `C` and `gamma` that minimise the cross-validated squared error.

    `fold_indices` holds each row's fold, from 0. `C` and `gamma` are in ascending order.
    The solver sees `y / score_unit`, and the result predicts in the units of `y`.
    """
    mean, mean_y = X.sum(axis=0) / len(X), y.sum() / len(y)
    centred = X - mean
    scale = np.sqrt(np.square(centred).sum(axis=0) / len(X))
    scale[scale <= 1e-12 * np.abs(mean)] = 1  # a constant feature, to within rounding
    points = np.ascontiguousarray(centred / scale, np.float32)
    centred_y = (y - mean_y) / score_unit
    cost_index, gamma_index, beta, intercept = search_grid(
        points, centred_y, fold_indices, C, gamma, _TOLERANCE
    )
    is_support = beta != 0
    return Regression(
        mean=mean,
        scale=scale,
        support=points[is_support],
        coefficients=beta[is_support] * score_unit,
        intercept=float(intercept * score_unit + mean_y),
        C=float(C[cost_index]),
        gamma=float(gamma[gamma_index]),
    )


def compute_score_unit(y: np.ndarray) -> float:
    """Return the difference in `y` that corresponds to one step of the scale of 1 to 5.

    Scores on any other scale are mapped linearly, the lowest to 1 and the highest to 5.
    """
    low, high = float(y.min()), float(y.max())
    is_within_scale = low >= _SCALE_LOW - _SCALE_MARGIN and high <= _SCALE_HIGH + _SCALE_MARGIN
    if low == high or (is_within_scale and high - low > _MIN_SCORE_SPAN):
        return 1.0
    return (high - low) / (_SCALE_HIGH - _SCALE_LOW)
