import numpy as np
import pytest
from scipy import optimize, stats
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import stereogaze as sg
from stereogaze.compute.threads import get_thread_count, set_threads
from stereogaze.prediction.cross_validation import CrossValidator
from stereogaze.prediction.regression import fit_regression
from stereogaze.stats.correlation import compute_agreement
from stereogaze.stats.splits import TEST_FOLD, assign_split_folds


def create_problem(seed, scene_count=30, feature_count=4, noise=0.3):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(5 * scene_count, feature_count))
    y = 3 + np.tanh(X[:, 0]) + 0.3 * X[:, -1] ** 2 + noise * rng.normal(size=len(X))
    return 50 * X + 1000, y, np.repeat(np.arange(scene_count), 5)


@pytest.mark.parametrize("C", [0.01, 1, 64, 256])
@pytest.mark.parametrize("gamma", [2**-10, 2**-4, 1])
@pytest.mark.parametrize(("scene_count", "feature_count"), [(7, 1), (30, 4), (100, 14)])
def test_predictions_equal_scikit_learns(C, gamma, scene_count, feature_count):
    X, y, scenes = create_problem(scene_count, scene_count, feature_count)
    is_train = scenes >= scene_count // 5
    scaled = StandardScaler().fit(X[is_train]).transform(X)
    oracle = SVR(C=C, gamma=gamma, epsilon=0.1, tol=1e-5).fit(scaled[is_train], y[is_train])
    regression = fit_regression(
        X[is_train],
        y[is_train],
        scenes[is_train] % 3,
        np.array([float(C)]),
        np.array([float(gamma)]),
    )
    np.testing.assert_allclose(regression.predict(X), oracle.predict(scaled), atol=0.01)


@pytest.mark.parametrize("seed", range(6))
def test_pruned_grid_search_equals_an_exhaustive_search(seed):
    X, y, scenes = create_problem(seed, noise=0.02 if seed % 2 else 0.4)
    costs, gammas, folds = 4.0 ** np.arange(4), 4.0 ** np.arange(-4, 0), scenes % 5
    scaled, cv = StandardScaler().fit_transform(X), PredefinedSplit(folds)
    errors = {
        (C, gamma): np.sqrt(
            np.mean((cross_val_predict(SVR(C=C, gamma=gamma), scaled, y, cv=cv) - y) ** 2)
        )
        for C in costs
        for gamma in gammas
    }
    regression = fit_regression(X, y, folds, costs, gammas)
    assert errors[regression.C, regression.gamma] <= min(errors.values()) + 2e-4


def test_a_split_groups_by_scene_and_does_not_leak_test_data():
    X, y, scenes = create_problem(0)
    folds = assign_split_folds(scenes, seed=0, split_index=0, fold_count=5)
    is_test = folds == TEST_FOLD
    assert (folds.reshape(-1, 5) == folds[::5, None]).all()
    assert np.bincount(folds + 1).tolist() == [30, 25, 25, 25, 25, 20]
    expected = CrossValidator(X, y, scenes).run_splits(1).predicted
    assert (np.isfinite(expected) == is_test).all()
    first, *others = np.flatnonzero(is_test)
    X[others], y[is_test] = 1e6, 4
    actual = CrossValidator(X, y, scenes).run_splits(1).predicted
    assert actual[first] == pytest.approx(expected[first])


def test_scenes_with_random_features_and_scores_do_not_leak():
    means = []
    for seed in range(20):
        rng, scenes = np.random.default_rng(seed), np.repeat(np.arange(40), 5)
        X, mos = rng.normal(size=(40, 6))[scenes], rng.uniform(1, 5, 40)[scenes]
        means.append(sg.evaluate_features(X, mos, scenes, splits=20, seed=seed)["srocc"].mean())
    assert abs(np.mean(means)) < 0.1


def test_results_depend_on_the_seed_and_not_on_the_thread_count():
    X, y, scenes = create_problem(1)
    thread_count = get_thread_count()
    expected = sg.evaluate_features(X, y, scenes, splits=70)
    set_threads(1)
    try:
        assert sg.evaluate_features(X, y, scenes, splits=9).equals(expected[:9])
    finally:
        set_threads(thread_count)
    assert not sg.evaluate_features(X, y, scenes, splits=9, seed=1).equals(expected[:9])
    assert expected["srocc"].mean() > 0.8


def test_constant_predictions_score_zero_and_are_marked():
    _, y, scenes = create_problem(2)
    actual = sg.evaluate_features(np.full((len(y), 2), 0.1), y, scenes.astype(str), splits=5)
    assert actual["constant"].all()
    assert (actual[["srocc", "lcc", "kendall", "lcc_logistic"]] == 0).all(axis=None)


@pytest.mark.parametrize(
    ("low", "span"), [(0, 1), (0, 100), (0, 0.2), (2, 0.2), (-3, 6), (1e6, 1e4)]
)
def test_results_are_independent_of_the_scale_of_the_scores(low, span):
    X, y, scenes = create_problem(3)
    unit_scores = (y - y.min()) / np.ptp(y)
    expected = CrossValidator(X, 10 * unit_scores, scenes).run_splits(5)
    actual = CrossValidator(X, low + span * unit_scores, scenes).run_splits(5)
    np.testing.assert_allclose((actual.predicted - low) / span, expected.predicted / 10, atol=1e-3)
    np.testing.assert_allclose(actual.splits["srocc"], expected.splits["srocc"], atol=1e-3)


def test_mapped_scores_predict_as_well_as_scores_on_1_to_5():
    X, y, scenes = create_problem(3)
    unit_scores = (y - y.min()) / np.ptp(y)
    native, mapped = (
        sg.evaluate_features(X, mos, scenes, splits=100)["srocc"].mean()
        for mos in (1 + 4 * unit_scores, 0.2 * unit_scores)
    )
    assert mapped == pytest.approx(native, abs=0.002)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"X": np.full((150, 2), np.nan)}, "not finite"),
        ({"mos": np.ones(149)}, "shapes"),
        ({"scenes": np.arange(150) % 5}, "require 6 scenes; got 5"),
        ({"scenes": [None] * 150}, "missing"),
        ({"splits": 0}, "splits"),
        ({"C": (0, 1)}, "positive"),
        ({"folds": 1}, "folds"),
    ],
)
def test_invalid_arguments_raise_input_error(overrides, message):
    X, mos, scenes = create_problem(0)
    with pytest.raises(sg.InputError, match=message):
        sg.evaluate_features(**{"X": X, "mos": mos, "scenes": scenes} | overrides)


@pytest.mark.parametrize("seed", range(12))
def test_measures_equal_scipys(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(3, 1, 30 + 20 * seed).round(1)
    y = (3 + (-1) ** seed * 2 * np.tanh(x - 3.4) + 0.3 * rng.normal(size=len(x))).round(1)

    def compute_logistic(x, a, b, c, s):
        return a + b / (1 + np.exp(-(x - c) / s))

    parameters, _ = optimize.curve_fit(compute_logistic, x, y, (3, (-1) ** seed, 3, 1))
    fitted = compute_logistic(x, *parameters)
    expected = [f(x, y).statistic for f in (stats.spearmanr, stats.pearsonr, stats.kendalltau)]
    expected += [np.sqrt(np.mean((x - y) ** 2)), stats.pearsonr(fitted, y).statistic]
    assert compute_agreement(x, y) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("scene_count", "feature_count", "rmse_sum", "intercept"),
    [
        (32, 4, 1.1499475860171906, 7.126167590872237),
        (73, 2, 0.9851232353577885, 4.443485775331623),
    ],
)
def test_results_up_to_500_pairs_equal_recorded_values(
    scene_count, feature_count, rmse_sum, intercept
):
    # Other steps to the same tolerance would change the fourth decimal, which the tables print.
    validator = CrossValidator(*create_problem(5, scene_count, feature_count))
    assert validator.run_splits(3).splits["rmse"].sum() == pytest.approx(rmse_sum, rel=1e-12)
    assert validator.fit_all().intercept == pytest.approx(intercept, rel=1e-12)


def test_results_of_1000_pairs_are_within_the_tolerance_of_plain_smo():
    validator = CrossValidator(*create_problem(5, 200, 8))
    assert validator.run_splits(3).splits["rmse"].sum() == pytest.approx(1.001142, abs=3e-4)
