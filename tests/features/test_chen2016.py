import numpy as np
import pytest
from oracles.features import (
    compute_reference_features,
    compute_reference_maps,
    fit_reference_ggd_shape,
)
from small_study import render_shifted_pair

import stereogaze as sg
from stereogaze.compute.threads import get_thread_count, set_threads
from stereogaze.datasets.middlebury import read_scene
from stereogaze.features.chen2016 import compute_feature_maps
from stereogaze.features.distributions import compute_moments, fit_ggd_shape


def create_ill_conditioned_case(seed, shape):
    """Return bright, low-variance views and a large disparity, which cause float32 cancellation."""
    rng = np.random.default_rng(seed)
    left, right = (250 + rng.integers(0, 2 + 2 * (seed % 3), shape) for _ in range(2))
    left[: shape[0] // 3] = right[: shape[0] // 3] = 255
    disparity = np.where(rng.random(shape) < 0.03, rng.normal(0, 90, shape), -110.25).astype(
        np.float32
    )
    return left.astype(np.uint8), right.astype(np.uint8), disparity


@pytest.mark.parametrize("seed, shape", list(enumerate([(40, 61), (23, 241), (57, 500), (90, 7)])))
def test_features_equal_the_float64_reference(seed, shape):
    case = create_ill_conditioned_case(seed, shape)
    actual, expected = sg.extract_features(*case), compute_reference_features(*case)
    assert list(actual) == list(expected)
    assert actual == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (30, 1), (3, 4), (12, 481)])
def test_maps_equal_the_float64_reference_at_any_size(shape):
    rng = np.random.default_rng(0)
    case = [
        rng.uniform(*bounds, shape).astype(np.float32) for bounds in ((2, 255), (2, 255), (-9, 9))
    ]
    np.testing.assert_allclose(
        compute_feature_maps(*case)[1:], compute_reference_maps(*case), atol=1e-4
    )


@pytest.mark.parametrize("exponent", [0.2, 1, 2, 5])
def test_ggd_shape_equals_the_reference(exponent):
    samples = np.random.default_rng(0).normal(size=5000)
    values = (np.sign(samples) * np.abs(samples) ** exponent).astype(np.float32)
    expected = fit_reference_ggd_shape(values.astype(np.float64))
    assert fit_ggd_shape(compute_moments(values)) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("level", [0, 200])
@pytest.mark.parametrize("disparity", [0, -37.3, 4000])
def test_constant_input_gives_finite_features(level, disparity):
    image = np.full((30, 50), level, np.uint8)
    features = sg.extract_features(image, image, np.full(image.shape, disparity))
    assert np.isfinite(list(features.values())).all()
    assert features["nss_std"] == features["um_skewness"] == 0


def test_features_are_independent_of_thread_count_and_memory_layout():
    left, right, disparity = create_ill_conditioned_case(1, (77, 300))
    thread_count, expected = get_thread_count(), sg.extract_features(left, right, disparity)
    set_threads(1)
    try:
        rgb_left = np.dstack([left] * 3)
        assert (
            sg.extract_features(rgb_left, np.asfortranarray(right), disparity.astype(float))
            == expected
        )
    finally:
        set_threads(thread_count)


def test_invalid_maps_raise_input_error():
    left, right, disparity = render_shifted_pair(0, 3)
    with pytest.raises(sg.InputError, match=r"shape \(71, 128\)"):
        sg.extract_features(left, right, disparity[1:])
    disparity[2, 5] = np.nan
    with pytest.raises(sg.InputError, match="x = 5, y = 2"):
        sg.extract_features(left, right, disparity)


def test_teddy_has_the_reference_values(shared):
    scene = read_scene(shared / "data/middlebury/classic/Teddy")
    disparity = sg.estimate_disparity(scene.left, scene.right, "dsad", (-59, 10))
    expected = [7.1189, -26.470, -46.234, 6.6108, -2.6309, 1.3699, 2.3626, 8.4665]
    expected += [-0.0041521, 0.972, 0.58369, 0.26182, 10.600, 0.0035073]
    actual = sg.extract_features(scene.left, scene.right, disparity)
    assert list(actual.values()) == pytest.approx(expected, rel=1e-3)
