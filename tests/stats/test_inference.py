import numpy as np
import pytest
from scipy import stats

from benchmarks.false_alarms import estimate_error_rates, simulate_equal_models
from stereogaze.stats.inference import (
    compare_errors,
    compute_f_test_matrix,
    estimate_srocc_interval,
)


def test_f_test_threshold_is_the_critical_ratio():
    base, critical_scale = (
        np.random.default_rng(0).normal(size=150),
        np.sqrt(stats.f.ppf(0.999, 149, 149)),
    )
    matrix = compute_f_test_matrix(
        np.array([base, 0.999 * critical_scale * base + 5, 1.001 * critical_scale * base])
    )
    assert matrix == [["-", "-", "1"], ["-", "-", "-"], ["0", "-", "-"]]


def test_false_positive_rate_and_coverage_are_nominal():
    by_scene, by_pair, coverage = estimate_error_rates(simulate_equal_models, 30, 5, 0.35, 600)
    assert 0.025 < by_scene < 0.075  # three standard errors
    assert by_pair > 0.15
    assert 0.92 < coverage < 0.98


def test_true_difference_is_significant_and_its_interval_excludes_zero():
    predicted, mos, scenes = simulate_equal_models(np.random.default_rng(0), 40, 3, 0.3)
    residuals = (predicted - mos) * [[1], [1], [2]]
    comparisons = compare_errors(residuals, scenes, [(0, 1), (0, 2), (2, 1), (1, 1)])
    assert (comparisons.p <= 0.05).tolist() == [False, True, True, False]
    assert ((comparisons.low > 0) | (comparisons.high < 0)).tolist() == [False, True, True, False]
    assert comparisons.difference[1] == pytest.approx(
        np.mean(residuals[0] ** 2 - residuals[2] ** 2)
    )
    assert comparisons.low[1] < comparisons.difference[1] < comparisons.high[1]


def test_interval_contains_scipy_srocc_and_is_invariant_to_duplicated_pairs():
    (predicted,), mos, scenes = simulate_equal_models(np.random.default_rng(1), 25, 1, 0.5)
    interval = estimate_srocc_interval(predicted.round(1), mos, scenes)
    assert interval[0] == pytest.approx(stats.spearmanr(predicted.round(1), mos).statistic)
    assert interval[1] < interval[0] < interval[2]
    duplicated = (np.tile(values, 3) for values in (predicted.round(1), mos, scenes))
    assert estimate_srocc_interval(*duplicated) == pytest.approx(interval)
    assert estimate_srocc_interval(np.ones(125), mos, scenes)[0] == pytest.approx(0)
