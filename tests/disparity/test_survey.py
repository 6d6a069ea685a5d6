import cv2
import numpy as np
import pytest
from oracles.scenes import add_vertical_offset, generate_texture, render_box_pair

from stereogaze.core.image_arrays import compute_luminance
from stereogaze.datasets.middlebury import read_scene
from stereogaze.datasets.synthetic.rendering import render_scene
from stereogaze.disparity.alignment import (
    VerticalDisparityPlane,
    downscale_pair,
    estimate_alignment,
    halve_pair,
)
from stereogaze.disparity.patches import find_patches
from stereogaze.disparity.survey import disparity_quantiles


def compute_fraction_outside(quantiles, low, high):
    return np.mean((quantiles < low) | (quantiles > high))


def test_patches_agree_with_template_matching():
    left, right = map(compute_luminance, render_box_pair(60, 150)[:2])
    right = add_vertical_offset(right, 2)
    y, x = np.mgrid[10:50:9, 4:146:7].reshape(2, -1)
    peaks = find_patches(left, right, x, y, (-200, 200), max_dy=3)
    for index, (v, u) in enumerate(zip(y, x, strict=True)):
        patch = left[v - 4 : v + 5, u - 4 : u + 5]
        scores = cv2.matchTemplate(right[v - 7 : v + 8], patch, cv2.TM_CCOEFF_NORMED)
        row, column = np.unravel_index(scores.argmax(), scores.shape)
        assert peaks.correlation[index] == pytest.approx(scores.max(), abs=2e-3)
        assert (peaks.dx[index], peaks.dy[index]) == pytest.approx(
            (column + 4 - u, row - 3), abs=1.001
        )
        scores[:, max(column - 2, 0) : column + 3] = -1
        assert peaks.second_correlation[index] == pytest.approx(scores.max(), abs=2e-3)


def test_out_of_bounds_patch_has_no_match():
    view = compute_luminance(generate_texture(30, 40))
    peaks = find_patches(view, view, np.array([0, 20, 35]), np.array([15, 29, 15]), (5, 9))
    assert (peaks.correlation == -1).all()


def test_the_vertical_plane_is_recovered_and_removed():
    left, right = map(compute_luminance, render_box_pair()[:2])
    tilted = add_vertical_offset(right, -2.3, 0.015)
    plane = estimate_alignment(left, tilted, (-20, 20), 7).plane
    expected = VerticalDisparityPlane(-2.3 - 0.015 * 160, 0.015)
    assert plane.evaluate_at_corners(left.shape) == pytest.approx(
        expected.evaluate_at_corners(left.shape), abs=0.1
    )
    assert np.abs(plane.rectify_view(tilted).astype(int) - right)[8:-8].mean() < 3


@pytest.mark.parametrize("downscale", [downscale_pair, halve_pair])
def test_downscaled_alignment_is_in_original_pixels(downscale):
    left, right, *_ = render_box_pair(400, 640, far=12, near=-20)
    pair = downscale(left, add_vertical_offset(right, 6), 200 * 320)
    alignment = pair.estimate_original_alignment((-20, 20), 7)
    assert pair.scale == 2
    assert alignment.plane.evaluate_at_corners(left.shape) == pytest.approx(6, abs=0.3)
    assert np.median(alignment.dy) == pytest.approx(6, abs=0.3)
    assert np.median(alignment.x_right - alignment.x_left) == pytest.approx(12, abs=0.3)


def test_planes_compose():
    residual, coarse = (
        VerticalDisparityPlane(1, 0.02, -0.01),
        VerticalDisparityPlane(-7, 0.03, 0.05),
    )
    residual_dy = residual.evaluate_at(100, 50)
    assert residual.compose(coarse).evaluate_at(100, 50) == pytest.approx(
        residual_dy + coarse.evaluate_at(100, 50 + residual_dy)
    )


@pytest.mark.parametrize(("far", "near"), [(5, -130), (150, 20), (-60, -180)])
@pytest.mark.parametrize("offset", [0, 4])
def test_small_object_with_outlying_disparity_is_detected(far, near, offset):
    left, right, *_ = render_box_pair(270, 480, far, near, side=0.29)
    quantiles = disparity_quantiles(left, add_vertical_offset(right, offset))
    assert quantiles.shape == (201,)
    assert quantiles[[1, 10, 100, 199]] == pytest.approx([near, near, far, far], abs=1.5)


@pytest.mark.parametrize("period", [9, 24, 70])
def test_periodic_texture_gives_few_outliers(period):
    rng = np.random.default_rng(0)
    wide = generate_texture(270, 500)
    wide[:200] = np.tile(generate_texture(200, period, seed=1), (1, 500 // period + 1, 1))[:, :500]
    left, right = (
        np.clip(view + rng.normal(0, 3, view.shape), 0, 255)
        for view in (wide[:, 7:487], wide[:, :480])
    )
    assert compute_fraction_outside(disparity_quantiles(left, right), 5, 9) < 0.02


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 1), (8, 8), (270, 480)])
def test_flat_or_unrelated_views_give_none(shape):
    flat = np.full(shape, 90, np.uint8)
    assert disparity_quantiles(flat, flat) is None
    assert disparity_quantiles(generate_texture(*shape), generate_texture(*shape, seed=1)) is None


def test_rendered_scenes_give_few_outliers():
    for scene in range(4):
        for left, right, _ in render_scene(scene):
            assert compute_fraction_outside(disparity_quantiles(left, right), -30, 23) < 0.03


def test_agrees_with_middlebury_ground_truth(shared):
    directories = list((shared / "data/middlebury").glob("*/*"))
    assert directories
    for scene in map(read_scene, directories):
        quantiles = disparity_quantiles(scene.left, scene.right)
        assert (
            compute_fraction_outside(
                quantiles, np.nanmin(scene.truth) - 3, np.nanmax(scene.truth) + 3
            )
            < 0.02
        )
