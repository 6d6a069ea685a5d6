from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage, stats

import stereogaze as sg
from stereogaze.fixation.density import estimate_fixation_density, find_cell_indices, resize_map
from stereogaze.fixation.metrics import saliency
from stereogaze.fixation.metrics.information_gain import compute_scores
from stereogaze.fixation.metrics.names import SCANPATH_METRICS
from stereogaze.fixation.metrics.records import Trial
from stereogaze.fixation.metrics.scoring import Scorer
from stereogaze.fixation.models.baselines import compute_spectral_residual, fit_centre_bias
from stereogaze.fixation.protocols import PrecomputedMap
from stereogaze.stats.intervals import estimate_mean_interval
from stereogaze.stats.splits import assign_folds

# What pysaliency 0.2.22 gives for `create_case()`: SaliencyMapModel.AUC (uniform and shuffled) and
# .NSS, metrics.CC, SIM and MIT_KLDiv, and Model.information_gain. It cannot be a test dependency,
# as it imports torch and pkg_resources and calls numpy.trapz.
PYSALIENCY = {
    "auc": 0.7787708333,
    "shuffled_auc": 0.7207407407,
    "nss": 1.0184878993,
    "cc": 0.7802312924,
    "sim": 0.5992215593,
    "kl": 0.4866026165,
    "gain": -0.3203628153,
}


def create_case():
    rng = np.random.default_rng(7)
    y, x = np.indices((30, 40))
    blob = np.exp(-((x - 15) ** 2 + (y - 12) ** 2) / 90)
    saliency_map = np.round(10 * blob + 3 * rng.random((30, 40)))  # with ties and zeros
    empirical = np.exp(-((x - 18) ** 2 + (y - 14) ** 2) / 50)
    cells = rng.choice(1200, 60, p=(empirical / empirical.sum()).ravel())
    return saliency_map, empirical, cells, rng.integers(300, 900, 90), blob + 0.05


def test_metrics_equal_pysaliency():
    saliency_map, empirical, cells, negative_cells, baseline = create_case()
    ratios = (
        saliency.compute_likelihood_ratios(saliency.normalize_density(m), cells)
        for m in (saliency_map + 1, baseline)
    )
    actual = {
        "auc": saliency.compute_auc(saliency_map, cells),
        "shuffled_auc": saliency.compute_auc(saliency_map, cells, negative_cells),
        "nss": saliency.compute_nss(saliency_map, cells),
        "cc": saliency.compute_cc(saliency_map, empirical),
        "sim": saliency.compute_sim(saliency_map, empirical),
        "kl": saliency.compute_kl(saliency_map, empirical),
        "gain": saliency.compute_information_gain(*ratios),
    }
    assert actual == pytest.approx(PYSALIENCY, abs=1e-9)


def test_a_constant_map_scores_chance():
    _, empirical, cells, *_ = create_case()
    flat = np.full(empirical.shape, 0.1)
    scores = (
        saliency.compute_auc(flat, cells),
        saliency.compute_nss(flat, cells),
        saliency.compute_cc(flat, empirical),
    )
    assert scores == (0.5, 0, 0)


def test_points_fall_in_their_cells():
    points = np.array([[0, 0], [19.9, 9.9], [20, 10], [80, 30], [-3, 15]])
    assert find_cell_indices(points, (80, 30), (3, 4)).tolist() == [0, 0, 5, 11, 4]


def test_the_density_equals_blurred_counts():
    counts = np.zeros((40, 60))
    counts[10, 50], counts[25, 3] = 2, 1
    expected = ndimage.gaussian_filter(counts, 3, mode="constant", truncate=10)
    density = estimate_fixation_density(
        np.array([[101, 21], [101, 21], [7, 51]]), (120, 80), (40, 60), 6
    )
    np.testing.assert_allclose(density, expected / expected.sum(), atol=1e-12)


def test_intervals_equal_scipy():
    values = [0.3, 0.9, 0.4, 0.75]
    interval = estimate_mean_interval([*values, None])
    high = stats.ttest_1samp(values, 0).confidence_interval().high
    assert interval.mean + interval.margin == pytest.approx(high)
    assert (interval.is_above(0), interval.is_above(0.5)) == (True, False)
    assert estimate_mean_interval([1]).is_above(0) is None


def test_the_centre_bias_recovers_a_known_density():
    images = np.random.default_rng(0).normal((0.6, 0.4), 0.1, (40, 100, 2))
    truth = estimate_fixation_density(np.array([0.6, 0.4]), (1, 1), (100, 100), 0.1)
    assert saliency.compute_sim(fit_centre_bias(images), truth) > 0.93


def test_the_spectral_residual_is_finite_on_a_flat_image():
    assert np.isfinite(compute_spectral_residual(np.zeros((20, 30), np.uint8))).all()


def test_folds_are_balanced():
    assert np.bincount(assign_folds(11, 3, 0)).tolist() == [4, 4, 3]


def test_the_true_density_exceeds_the_ceiling_and_a_wrong_map_becomes_uniform():
    rng, size = np.random.default_rng(0), (400, 300)
    centres = rng.uniform((60, 60), (340, 240), (8, 2))
    trials = [
        Trial(size, rng.normal(centre, 12, (6, 9, 2)), i % 4) for i, centre in enumerate(centres)
    ]
    scorer = Scorer(trials, 12, 0)
    for index, centre in enumerate(centres):
        right, wrong = (
            estimate_fixation_density(xy, size, (60, 80), 12) for xy in (centre, np.zeros(2))
        )
        scorer.add_models(index, {"right": PrecomputedMap(right), "wrong": PrecomputedMap(wrong)})
        scorer.add_ceiling(index)

    scores = compute_scores(scorer.measurements, [trial.fold for trial in trials])

    def compute_mean(model, metric):
        return np.mean([getattr(row, metric) for row in scores if row.model == model])

    gains = [compute_mean(m, "information_gain") for m in ("right", "people", "wrong")]
    assert gains == sorted(gains, reverse=True)
    # A Gaussian's entropy against that of the uniform density, to which the wrong map falls back.
    expected = np.log2(400 * 300 / (2 * np.pi * np.e * 12**2))
    assert gains[0] - gains[2] == pytest.approx(expected, abs=0.2)
    assert (
        compute_mean("people", "shuffled_auc")
        > 0.9
        > 0.55
        > compute_mean("centre_bias", "shuffled_auc")
    )


def convert_to_points(cells):
    """Return the centres of `create_case`'s cells on an image of 400 x 300 pixels."""
    return np.column_stack(np.divmod(cells, 40)[::-1]) * 10 + 5


def test_the_public_function_equals_pysaliency():
    saliency_map, _, cells, negative_cells, baseline = create_case()
    points, other_points = convert_to_points(cells), convert_to_points(negative_cells)
    metrics = sg.compute_saliency_metrics(
        saliency_map + 1, points, (300, 400, 3), baseline=baseline, other_fixations=other_points
    )
    counts = np.bincount(cells, minlength=1200).reshape(30, 40).astype(float)
    empirical = ndimage.gaussian_filter(counts, 1.2, mode="constant", truncate=30)
    expected = {key: PYSALIENCY[key] for key in ("auc", "shuffled_auc", "nss")}
    expected["information_gain"] = PYSALIENCY["gain"]
    expected["cc"] = stats.pearsonr(saliency_map.ravel(), empirical.ravel()).statistic
    expected["kl"] = stats.entropy(empirical.ravel(), saliency_map.ravel() + 1)
    expected["sim"] = saliency.compute_sim(saliency_map + 1, empirical)
    assert metrics == pytest.approx(expected)


def test_the_map_format_does_not_change_its_metrics():
    saliency_map, _, cells, *_ = create_case()
    values, points = saliency_map + 1, convert_to_points(cells)
    expected = sg.compute_saliency_metrics(values, points, (300, 400))
    for variant in (values.astype(np.uint8), values[None, None], np.log(values / values.sum())):
        assert sg.compute_saliency_metrics(variant, points, (300, 400)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("density", "options", "message"),
    [
        (np.ones((30, 40, 3)), {}, "2-D array"),
        (np.ones((400, 300)), {}, "transpose"),
        (np.full((30, 40), np.nan), {}, "must be finite"),
        (np.ones((30, 40)), {"sigma_px": 0}, "sigma_px must be positive"),
        (np.ones((30, 40)), {"other_fixations": [[5, 301]]}, "other_fixations has the point"),
    ],
)
def test_the_public_function_rejects_invalid_input(density, options, message):
    with pytest.raises(sg.InputError, match=message):
        sg.compute_saliency_metrics(density, [[5, 5]], (300, 400), **options)


def test_a_fine_map_is_resized_without_aliasing():
    stripes = np.tile([0.0, 0, 0, 0, 1], (50, 20))
    np.testing.assert_allclose(resize_map(stripes, (10, 20)), 0.2)


def score_trials(trials, model):
    scorer = Scorer(trials, 12, 0)
    for index in range(len(trials)):
        scorer.add_models(index, {"model": model})
        scorer.add_ceiling(index)
    scores = compute_scores(scorer.measurements, [trial.fold for trial in trials])
    return {row.model: row for row in scores if row.trial_index == 0}


class LeftHalfModel:
    """A conditional model under which fixations in the right half are impossible."""

    start = (200, 150)

    def density(self, history=None):
        return np.array([[1.0, 0.0]])

    def simulate_scanpaths(self, *, paths, fixations, seed):
        return np.full((paths, fixations, 2), 100.0)


POINTS = np.random.default_rng(0).uniform(0, 300, (4, 3, 6, 2))


def test_an_impossible_fixation_leaves_the_gain_finite():
    trials = [Trial((400, 300), points, index % 2) for index, points in enumerate(POINTS)]
    assert -1 < score_trials(trials, LeftHalfModel())["model_history"].information_gain < 1


def test_unordered_fixations_get_only_the_saliency_metrics():
    trials = [Trial((400, 300), points, index % 2) for index, points in enumerate(POINTS)]
    unordered = [replace(trial, has_order=False) for trial in trials]
    pooled = [replace(trial, scanpaths=[np.vstack(trial.scanpaths)]) for trial in unordered]
    full, without_order, without_observers = (
        score_trials(variant, LeftHalfModel()) for variant in (trials, unordered, pooled)
    )
    assert list(without_order) == ["centre_bias", "model", "people"]
    assert list(without_observers) == ["centre_bias", "model"]
    for name, row in (*without_order.items(), *without_observers.items()):
        assert row == replace(full[name], **dict.fromkeys(SCANPATH_METRICS), scanpath_length=None)


def test_a_repeated_viewing_does_not_predict_its_own_subject():
    trials = [Trial((400, 300), points, index % 2) for index, points in enumerate(POINTS)]
    repeated = [replace(t, scanpaths=[*t.scanpaths] * 2, observers=[*"abcabc"]) for t in trials]
    once, twice = (score_trials(v, LeftHalfModel())["people"] for v in (trials, repeated))
    assert (twice.nss, twice.cc, twice.dtw) == pytest.approx((once.nss, once.cc, once.dtw))
