import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVR

from stereogaze.prediction.grid_search import search_grid
from stereogaze.prediction.rbf_kernel import fill_gram_matrix, quadruple_gamma, transpose_and_pad
from stereogaze.prediction.smo import EPSILON

TOLERANCE = 1e-3


def create_samples(seed, sample_count, feature_count, noise):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(sample_count, feature_count)).astype(np.float32)
    y = np.tanh(points[:, 0]) + noise * rng.normal(size=sample_count)
    return points, y - y.mean(), np.arange(sample_count) % 3


def compute_kernel_matrix(points, gamma):
    return np.exp(-gamma * cdist(points, points, "sqeuclidean"))


@pytest.mark.parametrize("sample_count", [1, 2, 3, 16, 50])
def test_filled_and_quadrupled_gram_matrices_equal_the_formula(sample_count):
    points, *_ = create_samples(0, sample_count, 5, 0)
    columns = transpose_and_pad(points)
    gram = np.empty((sample_count, columns.shape[1]), np.float32)
    fill_gram_matrix(points, columns, 4.0**-8, gram)
    for gamma in 4.0 ** np.arange(-8, 2):
        expected = 1 - compute_kernel_matrix(points, gamma)
        np.testing.assert_allclose(gram[:, :sample_count], expected, rtol=1e-6)
        quadruple_gamma(gram, gram)


@pytest.mark.parametrize("seed", range(24))
def test_the_fit_satisfies_the_optimality_conditions(seed):
    rng = np.random.default_rng(seed)
    sample_count = (7, 130, 257, 500, 501, 1500)[seed % 6]
    points, y, folds = create_samples(seed, sample_count, rng.integers(1, 9), rng.uniform(0, 0.6))
    if seed % 4 == 0:  # duplicates have no curvature
        points = points.round()
    costs, gammas = np.sort(10 ** rng.uniform(-2, 2, 3)), np.sort(10 ** rng.uniform(-3, 0, 2))
    cost_index, gamma_index, beta, intercept = search_grid(
        points, y, folds, costs, gammas, TOLERANCE
    )
    cost = costs[cost_index]
    residuals = compute_kernel_matrix(points, gammas[gamma_index]) @ beta + intercept - y
    up_slopes = (residuals + np.where(beta >= 0, EPSILON, -EPSILON))[beta < cost]
    down_slopes = (residuals + np.where(beta > 0, EPSILON, -EPSILON))[beta > -cost]
    assert np.abs(beta).max() <= cost
    assert beta.sum() == pytest.approx(0, abs=1e-9)
    assert max(-up_slopes.min(), down_slopes.max()) < 1.1 * TOLERANCE


@pytest.mark.parametrize(
    ("sample_count", "noise", "costs", "gammas"),
    [
        (400, 0.05, [1, 4, 16], [1 / 64, 1 / 16, 1 / 4]),
        (400, 0.5, [0.3, 3, 30], [0.01, 0.1, 1]),
        (1100, 0.3, [0.25, 4], [1 / 16, 1 / 4]),
        (90, 0.1, [1e-6, 1e-3, 1, 1000], [0.001, 0.02]),
    ],
)
def test_the_selection_equals_an_exhaustive_search(sample_count, noise, costs, gammas):
    points, y, folds = create_samples(1, sample_count, 4, noise)
    oracle = GridSearchCV(
        SVR(),
        {"C": costs, "gamma": gammas},
        scoring="neg_mean_squared_error",
        cv=PredefinedSplit(folds),
        refit=False,
    ).fit(points, y)
    errors = np.sqrt(-oracle.cv_results_["mean_test_score"]).reshape(len(costs), len(gammas))
    grids = np.array(costs, float), np.array(gammas)
    assert errors[search_grid(points, y, folds, *grids, TOLERANCE)[:2]] <= errors.min() + 2e-4
