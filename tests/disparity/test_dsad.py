import numpy as np
import pytest
from oracles.matchers import match_dsad_reference

import stereogaze as sg
from stereogaze.core.image_arrays import compute_luminance
from stereogaze.datasets.middlebury import read_scene


def generate_random_pair(shape, levels, seed=0):
    values = np.random.default_rng(seed).integers(0, levels, (2, *shape))
    return (values * (255 // (levels - 1))).astype(np.uint8)


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (5, 58), (9, 64), (101, 123)])
@pytest.mark.parametrize("search_range", [(-9, 6), (0, 0), (3, 11), (-140, 135), (-300, -290)])
@pytest.mark.parametrize("levels", [2, 256])
def test_equals_the_oracle_with_borders_and_ties(shape, search_range, levels):
    left, right = generate_random_pair(shape, levels)
    disparity = sg.estimate_disparity(left, right, "dsad", search_range)
    np.testing.assert_array_equal(disparity, match_dsad_reference(left, right, search_range))


@pytest.mark.parametrize("window", [1, 3, np.int64(15), 17, 55])
def test_other_windows_equal_the_oracle_up_to_the_highest_cost(window):
    left, right = generate_random_pair((40, 131), 2)
    left[:, :70], right[:, :70] = 255, 0
    disparity = sg.estimate_disparity(left, right, "dsad", (-20, 25), window=window)
    np.testing.assert_array_equal(disparity, match_dsad_reference(left, right, (-20, 25), window))


def test_random_sizes_and_ranges_equal_the_oracle():
    rng = np.random.default_rng(1)
    for seed in range(40):
        left, right = generate_random_pair(rng.integers(1, (30, 140)), 3, seed)
        search_range = sorted(rng.integers(-50, 50, 2))
        disparity = sg.estimate_disparity(left, right, "dsad", search_range)
        np.testing.assert_array_equal(disparity, match_dsad_reference(left, right, search_range))


def test_ties_prefer_the_smallest_magnitude_then_the_negative_sign():
    stripes = np.tile(np.uint8([0, 0, 200, 200]), (9, 20))
    disparity = sg.estimate_disparity(stripes, np.roll(stripes, 2, axis=1), "dsad", (-10, 10))
    assert (disparity[:, 10:-10] == -2).all()


@pytest.mark.parametrize("window", [0, -3, 4, 57, 7.0, "7", True, None])
def test_invalid_window_is_rejected(window):
    with pytest.raises(sg.InputError, match="window must be an odd integer"):
        sg.estimate_disparity(*generate_random_pair((4, 4), 2), "dsad", window=window)


def test_teddy_has_the_reference_disparity_features(shared):
    scene = read_scene(shared / "data/middlebury/classic/Teddy")
    disparity = sg.estimate_disparity(scene.left, scene.right, "dsad", (-59, 10))
    expected = match_dsad_reference(
        compute_luminance(scene.left), compute_luminance(scene.right), (-59, 10)
    )
    np.testing.assert_array_equal(disparity, expected)
    values, tail = np.sort(disparity, axis=None).astype(float), disparity.size // 20
    parts = values[values > 0], values[values <= 0], values[:tail], values[-tail:]
    means = [part.mean() for part in parts]
    assert means == pytest.approx([7.1189, -26.470, -46.234, 6.6108], rel=5e-5)
