import tracemalloc

import numba
import numpy as np
import pytest
from small_study import render_shifted_pair

import stereogaze as sg
from stereogaze.compute.threads import set_threads
from stereogaze.core.image_arrays import compute_luminance, convert_to_rgb
from stereogaze.datasets.middlebury import load_motorcycle_scene
from stereogaze.disparity.registry import MATCHERS

CHEN2016_MATCHERS = ["dsad", "dssim", "dflow"]
VIEW = np.zeros((6, 8), np.uint8)
PLUGIN_SOURCE = """
import numpy as np

def return_bound(left, right, search_range, index=0):
    left[...] = 9
    return np.full(left.shape[:2], search_range[index])

def return_wrong_shape(left, right, search_range):
    return np.zeros((2, 2))

def return_nan(left, right, search_range):
    return np.full(left.shape[:2], np.nan)

def divide_by_zero(left, right, search_range):
    return 1 / 0
"""


@pytest.fixture(scope="module")
def views():
    scene = load_motorcycle_scene()
    return scene.left[:301, 150:551], scene.right[:301, 150:551]


@pytest.fixture
def plugin_module(tmp_path, monkeypatch):
    (tmp_path / "plugin_matchers.py").write_text(PLUGIN_SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    return "plugin_matchers"


@pytest.mark.parametrize("algorithm", MATCHERS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 37), (37, 1), (2, 2, 3), (17, 33, 3), (3, 700)])
@pytest.mark.parametrize("search_range", [None, (0, 0), (-4096, 4096), (50, 60), (-60, -50)])
def test_any_size_and_range_give_a_finite_map(algorithm, shape, search_range):
    left, right = np.random.default_rng(0).integers(0, 256, (2, *shape), np.uint8)
    disparity = sg.estimate_disparity(left, right, algorithm, search_range)
    assert (
        disparity.shape == shape[:2]
        and disparity.dtype == np.float32
        and disparity.flags.c_contiguous
    )
    assert np.isfinite(disparity).all()
    if search_range and MATCHERS[algorithm].uses_range:
        assert search_range[0] <= disparity.min() and disparity.max() <= search_range[1]


@pytest.mark.parametrize("algorithm", MATCHERS)
@pytest.mark.parametrize("levels", [(0, 0), (255, 255), (90, 120)])
def test_flat_views_give_a_finite_map_that_is_zero_for_chen2016_matchers(algorithm, levels):
    left, right = (np.full((45, 67), level, np.uint8) for level in levels)
    disparity = sg.estimate_disparity(left, right, algorithm, (-8, 8))
    assert np.isfinite(disparity).all()
    if algorithm in CHEN2016_MATCHERS:
        np.testing.assert_allclose(disparity, 0, atol=0.01)


@pytest.mark.parametrize("algorithm", MATCHERS)
@pytest.mark.parametrize("shift", [-7, 5])
def test_disparity_is_the_right_column_minus_the_left(views, algorithm, shift):
    disparity = sg.estimate_disparity(
        views[0], np.roll(views[0], shift, axis=1), algorithm, (-12, 12)
    )
    assert np.mean(np.abs(disparity[:, 20:-20] - shift) < 0.5) > 0.97


@pytest.mark.parametrize("algorithm", CHEN2016_MATCHERS)
def test_greyscale_result_is_independent_of_dtype_and_layout(views, algorithm):
    left, right = (compute_luminance(view[:60]) for view in views)
    expected = sg.estimate_disparity(left, right, algorithm, (-40, 0))
    read_only = np.asfortranarray(left)
    read_only.flags.writeable = False
    for pair in [
        (convert_to_rgb(left), convert_to_rgb(right)),
        (left, convert_to_rgb(right)),
        (read_only, right.repeat(2, axis=1)[:, ::2]),
        (left / 255, right.astype(np.uint16) * 257),
    ]:
        np.testing.assert_array_equal(sg.estimate_disparity(*pair, algorithm, (-40, 0)), expected)


@pytest.mark.skipif(numba.config.NUMBA_NUM_THREADS < 2, reason="needs two threads")
@pytest.mark.parametrize("algorithm", MATCHERS)
def test_result_is_independent_of_the_thread_count(views, algorithm):
    original_count, maps = numba.get_num_threads(), []
    try:
        for thread_count in (1, numba.config.NUMBA_NUM_THREADS):
            set_threads(thread_count)
            maps.append(sg.estimate_disparity(*views, algorithm, (-60, 0)))
    finally:
        set_threads(original_count)
    np.testing.assert_array_equal(*maps)


@pytest.mark.parametrize("algorithm", ["dsad", "dssim"])
def test_no_cost_volume_is_allocated(views, algorithm):
    left, right = (view[:60] for view in views)
    sg.estimate_disparity(left, right, algorithm, (-400, 400))
    tracemalloc.start()
    sg.estimate_disparity(left, right, algorithm, (-400, 400))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60 * 401 * 801 / 2


@pytest.mark.parametrize(
    "search_range", [(3, 1), (0.5, 2), (1,), (1, 2, 3), 5, "ab", (np.nan, 1), (0, np.inf)]
)
def test_malformed_search_range_is_rejected(search_range):
    with pytest.raises(sg.InputError, match="two integers"):
        sg.estimate_disparity(VIEW, VIEW, "dsad", search_range)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((VIEW, VIEW, "dsad", (-4097, 0)), "exceeds the limit"),
        ((VIEW, VIEW.T, "dsad"), "8 x 6 and 6 x 8"),
        ((VIEW, VIEW, "sad"), "unknown matcher 'sad'; choose from dsad"),
        ((VIEW[0], VIEW[0], "dsad"), "shape"),
        ((VIEW[:0], VIEW[:0], "dsad"), "shape"),
        ((VIEW + np.nan, VIEW, "dsad"), "must be in 0 to 1"),
        ((VIEW.astype(str), VIEW, "dsad"), "dtype must be numeric"),
        ((VIEW, VIEW, "no_such_module:match"), "cannot be imported"),
    ],
)
def test_invalid_input_raises_a_specific_error(arguments, message):
    with pytest.raises(sg.InputError, match=message):
        sg.estimate_disparity(*arguments)


@pytest.mark.parametrize("algorithm", MATCHERS)
def test_unknown_option_is_reported(algorithm):
    with pytest.raises(sg.InputError, match="widow"):
        sg.estimate_disparity(VIEW, VIEW, algorithm, widow=3)


def test_plugin_receives_copies_options_and_the_scaled_default_range(plugin_module):
    view = np.zeros((2, 960), np.uint8)
    low, high = (
        sg.estimate_disparity(view, view, f"{plugin_module}:return_bound", index=index)
        for index in (0, 1)
    )
    assert low.dtype == np.float32 and (low == -60).all() and (high == 45).all()
    assert not view.any()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("return_wrong_shape", r"shape \(2, 2\)"),
        ("return_nan", "non-finite"),
        ("divide_by_zero", "ZeroDivisionError"),
    ],
)
def test_plugin_failure_is_reported(plugin_module, name, message):
    with pytest.raises(sg.InputError, match=message):
        sg.estimate_disparity(VIEW, VIEW, f"{plugin_module}:{name}")


@pytest.mark.parametrize("algorithm", ["dsad", "sgm"])
@pytest.mark.parametrize("shift", [-40, 35])
def test_the_default_range_widens_to_cover_the_pair(algorithm, shift):
    left, right, truth = render_shifted_pair(0, shift, (256, 144))
    error = np.abs(sg.estimate_disparity(left, right, algorithm) - truth)
    assert np.mean(error[:, 50:-50] < 1) > 0.95


def test_the_default_range_is_the_papers_where_that_covers_the_pair():
    left, right, _ = render_shifted_pair(0, -14, (256, 144))
    expected = sg.estimate_disparity(left, right, "dsad", (-16, 12))
    np.testing.assert_array_equal(sg.estimate_disparity(left, right, "dsad"), expected)
