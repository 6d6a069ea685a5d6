import numpy as np
import pytest
from scipy import stats

from stereogaze.stats.inference import estimate_srocc_interval, estimate_srocc_intervals
from stereogaze.stats.resampled_srocc import compute_dense_ranks, compute_resampled_srocc


def compute_weighted_srocc(x, y, weights):
    weights = weights / weights.sum()
    covariance = np.cov([np.sign(v[:, None] - v) @ weights for v in (x, y)], aweights=weights)
    return covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])


@pytest.mark.parametrize("seed", range(4))
def test_srocc_equals_scipys_and_its_variance_equals_finite_differences(seed):
    rng = np.random.default_rng(seed)
    scenes = rng.permutation(np.repeat(np.arange(12), rng.integers(1, 7, 12)))
    x = rng.normal(size=len(scenes)).round(1)
    y = (x + rng.normal(size=len(scenes))).round(1)
    draw_counts = rng.multinomial(12, np.full(12, 1 / 12), 3)
    rhos, variances = compute_resampled_srocc(
        *map(compute_dense_ranks, (x, y, scenes)), draw_counts
    )
    for counts, rho, variance in zip(draw_counts, rhos, variances, strict=True):
        weights, step = counts[scenes], 1e-6
        assert rho == pytest.approx(stats.spearmanr(x.repeat(weights), y.repeat(weights)).statistic)
        perturbed = [
            compute_weighted_srocc(x, y, weights + step * (scenes == s)) for s in range(12)
        ]
        assert variance == pytest.approx(
            counts @ ((np.array(perturbed) - rho) / step) ** 2, rel=1e-4
        )


def test_a_models_interval_is_independent_of_the_other_models():
    rng, scenes = np.random.default_rng(0), np.arange(60) // 3
    mos = rng.normal(size=60)
    predictions = mos + rng.normal(size=(3, 60))
    expected = [estimate_srocc_interval(predicted, mos, scenes) for predicted in predictions]
    np.testing.assert_allclose(estimate_srocc_intervals(predictions, mos, scenes), expected)
