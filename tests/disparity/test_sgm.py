import tracemalloc

import cv2
import numpy as np
import pytest
from oracles.scenes import (
    add_vertical_offset,
    compute_bad_pixel_percent,
    generate_texture,
    render_box_pair,
)

from stereogaze import InputError, estimate_disparity
from stereogaze.compute.threads import get_thread_count, set_threads
from stereogaze.datasets.middlebury import load_motorcycle_scene, read_scene


def run_sgm(left, right, search_range, **options):
    return estimate_disparity(left, right, "sgm", search_range, **options)


@pytest.mark.parametrize("search_range", [(-12, 8), (-120, 90), (-4096, 4096)])
def test_finds_both_signs_in_any_range(search_range):
    left, right, truth, visible = render_box_pair()
    disparity = run_sgm(left, right, search_range)
    assert compute_bad_pixel_percent(disparity, truth, visible) < 1
    assert (
        compute_bad_pixel_percent(disparity, truth, ~visible) < 25
    )  # occlusions take the background's disparity
    assert np.array_equal(disparity * 16, np.rint(disparity * 16))


def test_recovers_a_disparity_step_of_150_px():
    left, right, truth, visible = render_box_pair(300, 640, far=40, near=-110, side=0.2)
    left, right = (view[..., 1] // 3 + 80 for view in (left, right))  # remove the colour cue
    disparity = run_sgm(left, right, (-150, 100))
    assert compute_bad_pixel_percent(disparity, truth, visible) < 1
    assert compute_bad_pixel_percent(disparity, truth, truth < 0) < 5


@pytest.mark.parametrize("shift", [0.25, 0.5, -3.3])
def test_recovers_subpixel_shifts(shift):
    left = generate_texture(120, 200)
    right = cv2.warpAffine(left, np.array([[1, 0, shift], [0, 1, 0]]), (200, 120), flags=2)
    assert np.median(run_sgm(left, right, (-8, 8))) == pytest.approx(shift, abs=0.2)


def test_corrects_misalignment_and_exposure():
    left, right, truth, visible = render_box_pair()
    right = (add_vertical_offset(right, 3.4, 0.012) * 0.6 + 15).astype(np.uint8)
    visible[-7:] = False
    assert compute_bad_pixel_percent(run_sgm(left, right, (-20, 20)), truth, visible) < 2
    assert (
        compute_bad_pixel_percent(run_sgm(left, right, (-20, 20), align=False), truth, visible) > 20
    )


def test_result_is_independent_of_the_thread_count():
    left, right, *_ = render_box_pair(401, 333, far=30, near=-50)
    original_count, maps = get_thread_count(), []
    for count in (1, 2, 3):
        set_threads(count)
        maps.append(run_sgm(left, right, (-90, 90)))
    set_threads(original_count)
    assert all(np.array_equal(maps[0], other) for other in maps[1:])


@pytest.mark.parametrize("seed", range(40))
def test_any_shape_and_range_gives_a_repeatable_map_within_the_range(seed):
    rng = np.random.default_rng(seed)
    shape = np.rint(np.exp(rng.uniform(0, [5, 8]))).astype(int)
    left = rng.integers(256, size=(*shape, 3), dtype=np.uint8)
    right = np.roll(left, rng.integers(-5, 6), axis=1) if seed % 2 else rng.permuted(left)
    bounds = np.sort(np.sinh(rng.uniform(-8.5, 8.5, 2)))
    low, high = round(bounds[0]), round(bounds[1]) + 1
    disparity = run_sgm(left, right, (low, high))
    assert low <= disparity.min() <= disparity.max() <= high
    assert np.array_equal(disparity, run_sgm(left, right, (low, high)))


@pytest.mark.parametrize(("far", "near"), [(30, -50), (1100, -1100)])
def test_range_beyond_the_fixed_point_format(far, near):
    left = generate_texture(64, 4000)
    right = np.vstack([np.roll(left[:32], far, axis=1), np.roll(left[32:], near, axis=1)])
    disparity = run_sgm(left, right, (-1200, 1200))[:, 1200:-1200]
    assert [np.median(half) for half in np.split(disparity, 2)] == pytest.approx([far, near], abs=1)


def test_memory_is_independent_of_the_search_range():
    left, right, *_ = render_box_pair(540, 960)
    peaks = []
    for search_range in ((-12, 8), (-12, 8), (-900, 900)):  # the first call may compile
        tracemalloc.start()
        run_sgm(left, right, search_range)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1] < 200 * left[..., 0].size


@pytest.mark.parametrize(
    "options", [{"step_penalty": 0}, {"jump_penalty": 9}, {"step_penalty": "2"}]
)
def test_invalid_penalty_is_rejected(options):
    with pytest.raises(InputError, match="step_penalty"):
        run_sgm(*render_box_pair(20, 40)[:2], (-4, 4), **options)


def assert_sgm_outperforms_sgbm(scenes):
    sgm_error, sgbm_error = (
        sum(
            scene.compute_bad_pixel_percent(
                estimate_disparity(scene.left, scene.right, name, scene.search_range)
            )
            for scene in scenes
        )
        for name in ("sgm", "sgbm")
    )
    assert sgm_error < 0.7 * sgbm_error


def test_outperforms_sgbm_on_a_real_scene():
    assert_sgm_outperforms_sgbm([load_motorcycle_scene()])


@pytest.mark.parametrize(
    "patterns",
    [
        ("classic/Teddy", "classic/Venus"),
        ("2006/Baby*", "2006/Cloth*", "2006/Lampshade*", "2006/Monopoly", "2006/Wood*"),
        ("2014/Motorcycle", "2014/Pipes", "2014/Recycle"),
    ],
)
def test_outperforms_sgbm_on_each_group_of_held_out_scenes(shared, patterns):
    directory = shared / "data/middlebury"
    assert_sgm_outperforms_sgbm(
        [read_scene(path) for name in patterns for path in directory.glob(name)]
    )
