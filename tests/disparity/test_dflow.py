import cv2
import numpy as np
import pytest
from oracles import flow as oracle
from scipy import ndimage

import stereogaze as sg
from stereogaze.datasets.middlebury import load_motorcycle_scene, read_scene
from stereogaze.disparity.matchers.dflow import planes
from stereogaze.disparity.matchers.dflow.nonlocal_term import (
    FILTER_HALO,
    compute_occlusion_cost,
    filter_flow,
)
from stereogaze.disparity.matchers.dflow.pyramid import list_pyramid_sizes
from stereogaze.disparity.matchers.dflow.solver import update_flow
from stereogaze.disparity.matchers.dflow.texture import compute_structure
from stereogaze.disparity.matchers.dflow.warp import compute_gradient, linearise_data_term
from stereogaze.disparity.matchers.dflow.weighted_median import (
    FLOW_STEPS,
    apply_weighted_median,
    create_colour_guide,
)

SHAPES = [(1, 16), (2, 32), (37, 48)]


def generate_noise(shape, scale, count, seed=0):
    return np.random.default_rng(seed).normal(0, scale, (count, *shape)).astype(np.float32)


def generate_colours(shape, levels=25):
    return np.random.default_rng(1).integers(0, levels, (*shape, 3), np.uint8)


@pytest.fixture(scope="module")
def scene():
    return load_motorcycle_scene()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("iteration_count", [0, 1, 13, 100])
def test_structure_equals_the_oracle(shape, iteration_count):
    image = 128 + generate_noise(shape, 40, 1)[0]
    expected = oracle.compute_structure(image, iteration_count)
    np.testing.assert_allclose(
        compute_structure(image, iteration_count=iteration_count), expected, atol=0.01
    )


@pytest.mark.parametrize("shape", [(1, 1), (3, 2), (5, 16), (20, 41), (33, 66)])
@pytest.mark.parametrize("is_smooth", [False, True])
def test_linearisation_equals_the_oracle(shape, is_smooth):
    left, right, flow = generate_noise(shape, 4, 3)
    if is_smooth:  # each row has one integer part, so that its taps are consecutive
        flow = flow / 100 + np.arange(shape[0], dtype=np.float32)[:, None] - 16.5
    flow[:, 0] = 0
    width, padded = shape[1], planes.convert_to_plane(left)
    error, gradient = linearise_data_term(
        padded, compute_gradient(padded), *map(planes.convert_to_plane, (right, flow)), width
    )

    x = np.arange(width) + flow.astype(float)
    in_bounds = (x >= 0) & (x <= width - 1)
    derivative = (
        oracle.interpolate_cubic(right, x + 1e-6) - oracle.interpolate_cubic(right, x - 1e-6)
    ) / 2e-6
    left_gradient = ndimage.correlate1d(left, np.array([1, -8, 0, 8, -1]) / 12, mode="nearest")
    expected = oracle.interpolate_cubic(right, x) - left
    np.testing.assert_allclose(error[:, :width], expected * in_bounds, atol=1e-3)
    np.testing.assert_allclose(
        gradient[:, :width], (derivative + left_gradient) / 2 * in_bounds, atol=1e-3
    )
    assert not error[:, width:].any() and not gradient[:, width:].any()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("robust", [False, True])
def test_the_solver_converges_on_the_direct_solution_clipped(shape, robust):
    flow, error, gradient = generate_noise(shape, 1, 3)
    step = update_flow(flow, error, gradient, 3, robust=robust, sweep_count=1500) - flow
    expected = oracle.solve_step(flow, error, gradient, 3, robust)
    assert np.abs(expected).max() > 1
    np.testing.assert_allclose(step, expected.clip(-1, 1), atol=5e-3 if robust else 1e-4)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("spread", "offset", "levels"), [(1, 0, 25), (40, 512, 25), (1, -9, 256)])
def test_the_weighted_median_lies_at_half_of_the_weight(shape, spread, offset, levels):
    flow, cost = generate_noise(shape, 1, 2)
    flow, cost, lab = flow * spread + offset, cost**2 + 200, generate_colours(shape, levels)
    result = np.empty_like(flow)
    apply_weighted_median(
        flow, create_colour_guide(lab, shape[1]), cost, np.arange(flow.size), result
    )
    low, high = (oracle.compute_weighted_quantile(flow, lab, cost, q) for q in (0.495, 0.505))
    assert ((low - 0.5 / FLOW_STEPS <= result) & (result <= high + 0.5 / FLOW_STEPS)).all()


def test_the_filter_is_a_median_that_is_weighted_only_near_edges():
    shape = 40, 64
    flow, error = generate_noise(shape, 0.1, 2)
    flow[15:, 30:] -= 4
    error *= 100
    lab = generate_colours(shape)
    result = filter_flow(flow, error, create_colour_guide(lab, shape[1]), slice(0, 40))

    median = ndimage.median_filter(flow, 5, mode="nearest")
    cost = compute_occlusion_cost(flow, error)
    edges = oracle.compute_edge_mask(median)
    assert 0.05 < edges.mean() < 0.5
    np.testing.assert_array_equal(result[~edges], median[~edges])
    np.testing.assert_allclose(
        cost, oracle.compute_occlusion_cost(flow, error), rtol=1e-4, atol=1e-6
    )
    expected = oracle.compute_weighted_quantile(flow, lab, cost, 0.5)
    assert np.mean(np.abs(result - expected)[edges] <= 1 / FLOW_STEPS) > 0.98


@pytest.mark.parametrize("strip_height", [7, 20])
def test_strips_equal_a_single_call(monkeypatch, strip_height):
    monkeypatch.setattr(planes, "_MIN_STRIP_PIXELS", 0)
    shape = 61, 32
    flow, error, gradient = generate_noise(shape, 1, 3)
    guide = create_colour_guide(generate_colours(shape), shape[1])

    def solve_strip(input_rows, output_rows):
        return update_flow(
            flow[input_rows], error[input_rows], gradient[input_rows], 3, robust=True, sweep_count=3
        )[output_rows]

    def filter_strip(input_rows, output_rows):
        return filter_flow(flow[input_rows], error[input_rows], guide[input_rows], output_rows)

    for function, halo in ((solve_strip, 6), (filter_strip, FILTER_HALO)):
        expected = function(slice(0, 61), slice(0, 61))
        np.testing.assert_array_equal(
            planes.map_strips(function, shape, halo, strip_height), expected
        )


def test_the_pyramid_halves_down_to_8_columns():
    assert list_pyramid_sizes((100, 3)) == [(100, 3), (50, 2), (25, 1), (13, 1), (7, 1)]


@pytest.mark.parametrize("shift", [-70.25, -0.5, 3.3, 60.0])
def test_recovers_signed_shifts_regardless_of_the_search_range(scene, shift):
    left, right = (
        cv2.warpAffine(scene.left, np.array([[1, 0, x - 200], [0, 1, -100.0]]), (340, 256))
        for x in (0, shift)
    )
    disparity = sg.estimate_disparity(left, right, "dflow", (0, 0))
    assert np.mean(np.abs(disparity[:, 75:-75] - shift) < 0.25) > 0.97


def test_outperforms_dssim_with_and_without_an_exposure_change(scene):
    def compute_error_percent(right, algorithm):
        return scene.compute_bad_pixel_percent(
            sg.estimate_disparity(scene.left, right, algorithm, (-69, 0))
        )

    limit = compute_error_percent(scene.right, "dssim")
    assert compute_error_percent(scene.right, "dflow") < limit
    assert (
        compute_error_percent(cv2.convertScaleAbs(scene.right, alpha=0.9, beta=15), "dflow") < limit
    )


def test_options_change_the_map(scene):
    left, right = scene.left[100:200, :300], scene.right[100:200, :300]
    default, smooth, single_warp = (
        sg.estimate_disparity(left, right, "dflow", **options)
        for options in ({}, {"smoothness": 1000}, {"warps": 1})
    )
    assert np.abs(np.diff(smooth)).mean() < np.abs(np.diff(default)).mean()
    assert not np.array_equal(single_warp, default)


@pytest.mark.parametrize("option", ["smoothness", "warps"])
@pytest.mark.parametrize("value", [0, -1, 1e9, np.nan, "3", True, None])
def test_invalid_option_is_rejected(option, value):
    view = np.zeros((4, 4), np.uint8)
    with pytest.raises(sg.InputError, match=f"dflow's {option} must be"):
        sg.estimate_disparity(view, view, "dflow", **{option: value})


def test_bad_pixel_rate_is_at_most_7_percent_on_classic_scenes(shared):
    scenes = [read_scene(path) for path in (shared / "data/middlebury/classic").iterdir()]
    error_percents = [
        scene.compute_bad_pixel_percent(sg.estimate_disparity(scene.left, scene.right, "dflow"))
        for scene in scenes
    ]
    assert len(error_percents) == 4 and np.mean(error_percents) <= 7
