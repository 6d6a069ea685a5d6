import subprocess
import sys

import numpy as np
import pytest
from oracles.features import compute_reference_confidence_mask
from small_study import render_shifted_pair

import stereogaze as sg
from stereogaze.datasets.manifest import read_manifest
from stereogaze.datasets.synthetic.labels import simulate_mean_rating
from stereogaze.datasets.synthetic.rendering import render_scene
from stereogaze.disparity.confidence import compute_confidence_mask
from stereogaze.features.disparity_statistics import compute_disparity_statistics
from stereogaze.features.reliable import compute_comfort_statistics, reliable_features

DISPLAY = sg.Display()


@pytest.mark.parametrize("size", [(128, 72), (960, 300)])
def test_reliable_features_ignore_false_matches(size):
    shift = -size[0] // 16 + 1  # the nearer third lies just outside the comfort zone
    left, right, truth = render_shifted_pair(0, shift, size)
    rng, disparity = np.random.default_rng(0), truth.copy()
    is_outlier = rng.random(disparity.shape) < 0.15
    disparity[is_outlier] = (
        rng.choice([-1, 1], is_outlier.sum()) * rng.uniform(0.2, 0.4, is_outlier.sum()) * size[0]
    )
    expected = compute_comfort_statistics(truth.ravel(), size[0], DISPLAY)
    assert reliable_features(left, right, disparity) == pytest.approx(expected, abs=0.02)
    assert expected["reliable_p02_deg"] == pytest.approx(DISPLAY.degrees(shift - 2, size[0]))


@pytest.mark.parametrize("seed", range(4))
def test_confidence_mask_equals_the_reference(seed):
    left, right, disparity = render_shifted_pair(seed, 4 * seed - 6)
    rng = np.random.default_rng(seed)
    disparity += rng.normal(0, 0.3, disparity.shape).round(seed)
    disparity[rng.random(disparity.shape) < 0.1] += 3  # competes for its neighbours' matches
    expected = compute_reference_confidence_mask(left, right, disparity)
    assert 0.3 < expected.mean() < 0.95
    np.testing.assert_array_equal(compute_confidence_mask(left, right, disparity), expected)


def test_confidence_mask_rejects_a_smooth_false_region_and_out_of_view_pixels():
    left, right, disparity = render_shifted_pair(1, -6)
    disparity[10:35, 50:90] = 7
    is_confident = compute_confidence_mask(left, right, disparity)
    assert not is_confident[10:35, 50:90].any()
    assert not is_confident[:, :6].any()
    assert is_confident[55:, 15:].mean() > 0.99


@pytest.mark.parametrize("shape", [(1, 1), (1, 700), (40, 3), (30, 50)])
def test_reliable_features_of_a_uniform_pair_use_every_pixel(shape):
    uniform = np.zeros(shape, np.uint8)
    actual = reliable_features(uniform, uniform, np.full(shape, -0.1 * shape[1]))
    assert actual["reliable_too_near_share"] == 1
    assert actual["reliable_p50_deg"] == pytest.approx(DISPLAY.degrees(-0.1, 1))


def compute_closed_gap_fraction(pairs, search_range, display):
    """Return the fraction of the SROCC gap from dsad to true disparity that `reliable` closes."""
    tables, mos, scenes = ([], [], []), [], []
    for left, right, truth, score, scene in pairs:
        disparity = sg.estimate_disparity(left, right, "dsad", search_range)
        finite_truth = truth[np.isfinite(truth)]
        rows = (
            compute_disparity_statistics(disparity),
            reliable_features(left, right, disparity, display),
            compute_disparity_statistics(finite_truth),
        )
        for table, row in zip(tables, rows, strict=True):
            table.append(list(row.values()))
        mos.append(score)
        scenes.append(scene)
    baseline, reliable, ceiling = (
        sg.evaluate_features(X, mos, scenes, 200)["srocc"].mean() for X in tables
    )
    return (reliable - baseline) / (ceiling - baseline)


def test_reliable_closes_three_quarters_of_the_gap_on_rendered_scenes():
    rng = np.random.default_rng(0)
    pairs = (
        (*pair, simulate_mean_rating(pair[2], DISPLAY, rng), scene)
        for scene in range(32)
        for pair in render_scene(scene)
    )
    assert compute_closed_gap_fraction(pairs, (-30, 23), DISPLAY) >= 0.75


def test_reliable_closes_three_quarters_of_the_gap_on_photographs(shared, tmp_path):
    subprocess.run([sys.executable, shared / "tools/make_rated_pairs.py", tmp_path], check=True)
    pairs = (
        (sg.read_image(pair.left), sg.read_image(pair.right), np.load(pair.truth), mos, pair.scene)
        for pair, mos, _ in read_manifest(tmp_path / "manifest.csv")
    )
    assert compute_closed_gap_fraction(pairs, (-88, 80), sg.Display(0.11, 0.5)) >= 0.75
