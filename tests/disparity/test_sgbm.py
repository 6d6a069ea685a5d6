"""Tests of sgbm, and of the behaviour that it has in common with sgm."""

import cv2
import numpy as np
import pytest
from oracles.scenes import compute_bad_pixel_percent, generate_texture, render_box_pair

from stereogaze import InputError, estimate_disparity
from stereogaze.disparity.matchers import sgbm
from stereogaze.disparity.matchers.holes import fill_holes

parametrize_matchers = pytest.mark.parametrize("matcher", ["sgbm", "sgm"])


def test_holes_take_the_larger_adjacent_value():
    rng = np.random.default_rng(0)
    fixed_disparity = np.where(
        rng.random((9, 150)) < rng.random((9, 1)), -1, rng.integers(0, 99, (9, 150))
    )
    fixed_disparity[:, 70], fixed_disparity[4, 3:69] = 5, -1
    expected = fixed_disparity.copy()
    for y, x in np.argwhere(fixed_disparity < 0):
        before, after = (
            part[part >= 0] for part in (fixed_disparity[y, :x], fixed_disparity[y, x:])
        )
        expected[y, x] = max([*before[-1:], *after[:1]])
    fixed_disparity = fixed_disparity.astype(np.int16)
    fill_holes(fixed_disparity, 0)
    assert np.array_equal(fixed_disparity, expected)


def test_empty_rows_and_maps_are_filled():
    fixed_disparity = np.array([[-1, -1], [3, 4], [-1, -1]], np.int16)
    fill_holes(fixed_disparity, 9)
    assert fixed_disparity.tolist() == [[3, 4]] * 3
    fixed_disparity[:] = -1
    fill_holes(fixed_disparity, 9)
    assert (fixed_disparity == 9).all()


def test_agrees_with_opencv_on_its_valid_pixels():
    left, right, *_ = render_box_pair()
    opencv_disparity = sgbm.create_sgbm((-16, 15)).compute(left, right)
    is_valid = opencv_disparity >= -15 * 16
    disparity = estimate_disparity(left, right, "sgbm", (-16, 15))
    assert 0.7 < is_valid.mean() < 0.95
    assert np.mean(disparity[is_valid] == opencv_disparity[is_valid] / -16) > 0.98


@pytest.mark.parametrize("mode", sgbm.MODES)
@pytest.mark.parametrize(("far", "near"), [(6, -10), (40, 25), (-25, -40)])
def test_borders_are_matched_for_either_sign(far, near, mode):
    left, right, truth, visible = render_box_pair(far=far, near=near)
    disparity = estimate_disparity(left, right, "sgbm", (near - 20, far + 9), mode=mode)
    for columns in (np.s_[:], np.s_[:60], np.s_[-60:]):
        assert (
            compute_bad_pixel_percent(disparity[:, columns], truth[:, columns], visible[:, columns])
            < 3
        )


@pytest.mark.parametrize(
    "options", [{"block": 4}, {"block": 3.0}, {"block": True}, {"mode": "fast"}]
)
def test_invalid_option_is_rejected(options):
    with pytest.raises(InputError, match=next(iter(options))):
        estimate_disparity(*render_box_pair(20, 40)[:2], "sgbm", (-4, 4), **options)


@parametrize_matchers
def test_range_wider_than_max_span_does_not_overflow(matcher):
    left = generate_texture(256, 4800)
    right = generate_texture(256, 4800, seed=1)
    right[:128, 1200:], right[128:, :-1200] = left[:128, :-1200], left[128:, 1200:]
    disparity = estimate_disparity(left, right, matcher, (-1300, 1300))
    assert np.median(disparity[:128, 1300:3500]) == pytest.approx(1200, abs=2)
    assert np.median(disparity[128:, 1300:3500]) == pytest.approx(-1200, abs=2)


@parametrize_matchers
@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (2, 3), (7, 65), (33, 129), (200, 21)])
@pytest.mark.parametrize(
    "search_range", [(0, 0), (-3, 2), (5, 9), (-500, 400), (-4096, -4000), (300, 301)]
)
def test_any_shape_and_range_gives_a_map_within_it(matcher, shape, search_range):
    left, right = np.random.default_rng(0).integers(0, 256, (2, *shape, 3), np.uint8)
    disparity = estimate_disparity(left[::-1], right[:, ::-1], matcher, search_range)
    assert disparity.shape == shape
    assert disparity.dtype == np.float32
    assert search_range[0] <= disparity.min() <= disparity.max() <= search_range[1]


@parametrize_matchers
def test_a_flat_pair_gives_a_flat_map(matcher):
    flat = np.full((90, 200), 117, np.uint8)
    assert np.ptp(estimate_disparity(flat, flat, matcher, (-30, 20))) == 0


@parametrize_matchers
def test_greyscale_result_is_independent_of_the_channel_count(matcher):
    left, right, truth, visible = render_box_pair()
    greys = [cv2.cvtColor(view, cv2.COLOR_RGB2GRAY) for view in (left, right)]
    stacked = [np.dstack([grey] * 3) for grey in greys]
    disparity = estimate_disparity(*greys, matcher, (-20, 20))
    assert compute_bad_pixel_percent(disparity, truth, visible) < 2
    for pair in (stacked, (greys[0], stacked[1]), (left, greys[1]), (stacked[0], right)):
        assert np.array_equal(estimate_disparity(*pair, matcher, (-20, 20)), disparity)
