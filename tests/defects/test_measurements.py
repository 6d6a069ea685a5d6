import cv2
import numpy as np
import pytest
from oracles.photographs import load_motorcycle
from oracles.scenes import generate_texture, render_box_pair

from benchmarks.defect_scenes import add_finger, apply_gains, warp_view
from stereogaze.defects.correlation import project_mask
from stereogaze.defects.matching import match_photograph
from stereogaze.defects.measurements import measure_asymmetry, measure_defects
from stereogaze.defects.names import ASYMMETRY_NAMES


def measure_views(left, right):
    return measure_defects(match_photograph(left, right))


def test_untouched_pair_has_no_asymmetry():
    values = measure_asymmetry(*load_motorcycle())
    del values["window_violation_percent"], values["unmatched_detail_percent"]
    assert max(values.values()) < 0.4


@pytest.mark.parametrize(
    ("degrees", "scale", "dy"),
    [(2, 1, 0), (0, 0.95, 0), (-1, 1.03, 9), (12, 1, 0), (0, 1.2, 0), (0, 1, 110)],
)
def test_rotation_scale_and_offset_are_recovered(degrees, scale, dy):
    left, right = load_motorcycle()
    measurements = measure_views(left, warp_view(right, degrees, scale, dy))
    assert measurements.rotation_deg == pytest.approx(-degrees, abs=0.1)
    assert measurements.scale_percent == pytest.approx(100 * (scale - 1), abs=0.25)
    if dy:
        assert measurements.vertical_px == pytest.approx(dy, abs=2)


@pytest.mark.parametrize("gains", [(-1, -1, -1), (0, -0.5, -1)])
def test_channel_gains_are_recovered(gains):
    left, right = load_motorcycle()
    color = measure_views(left, apply_gains(right, np.array(gains))).color
    assert color.gains_stops == pytest.approx(gains, abs=0.1)
    assert color.cast_stops == pytest.approx(np.ptp(gains), abs=0.1)


def test_greyscale_view_has_a_cast():
    left, right, *_ = render_box_pair(270, 480)
    assert measure_views(left, cv2.cvtColor(right, cv2.COLOR_RGB2GRAY)).color.cast_stops > 0.6


@pytest.mark.parametrize("sigma", [1.2, 2, 4, 8])
def test_blur_is_recovered_with_the_sign_of_its_view(sigma):
    left, right = load_motorcycle()
    blurred_left, blurred_right = (
        cv2.GaussianBlur(view, (0, 0), sigma * view.shape[1] / 960) for view in (left, right)
    )
    assert measure_views(left, blurred_right).blur_px == pytest.approx(sigma, rel=0.25)
    assert measure_views(blurred_left, right).blur_px == pytest.approx(-sigma, rel=0.25)
    assert abs(measure_views(blurred_left, blurred_right).blur_px) < 0.5


@pytest.mark.parametrize("index", [0, 1])
@pytest.mark.parametrize("fraction", [0.1, 0.3])
def test_obstructed_area_is_recovered(index, fraction):
    views = list(load_motorcycle())
    views[index] = add_finger(views[index], np.random.default_rng(index), fraction)
    assert measure_views(*views).obstruction.percent == pytest.approx(100 * fraction, rel=0.35)


def test_uniform_side_of_one_view_is_an_obstruction_not_a_bar():
    left, right = map(np.copy, load_motorcycle())
    right[:, :250] = 0
    assert measure_views(left, right).obstruction.percent > 25


@pytest.mark.parametrize("bars", [(0, 0), (40, 0), (0, 60), (40, 60)])
@pytest.mark.parametrize(("far", "is_violated"), [(-8, True), (8, False)])
def test_window_is_the_inner_edge_of_the_bars(bars, far, is_violated):
    padding = (*((size, size) for size in bars), (0, 0))
    views = (np.pad(view, padding) for view in render_box_pair(270, 480, far, -20)[:2])
    window = measure_views(*views).window
    for edge in (window.left, window.right):
        assert edge.row_fraction == pytest.approx(float(is_violated), abs=0.05)
        assert edge.depth_px == pytest.approx(8 * is_violated, abs=0.5)


def test_floating_window_removes_the_violation():
    left, right, *_ = render_box_pair(270, 480, -12, -20)
    left[:, :13] = right[:, -13:] = 0
    measurements = measure_views(left, right)
    assert not measurements.window.is_violated
    assert measurements.obstruction.percent == 0


@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize(("object_width", "is_textured"), [(18, True), (18, False), (70, False)])
def test_unmatched_object_violates_the_window(is_mirrored, object_width, is_textured):
    left, right, *_ = render_box_pair(270, 480, 6, -4)
    left[90:170, :object_width] = generate_texture(80, object_width, 5) // 3 if is_textured else 20
    right[90:170, : max(0, object_width - 20)] = 20
    if is_mirrored:
        left, right = right[:, ::-1], left[:, ::-1]
    window = measure_views(left, right).window
    violated, other = (window.right, window.left) if is_mirrored else (window.left, window.right)
    assert violated.row_fraction == pytest.approx(80 / 270, abs=0.06)
    assert violated.depth_px >= 18
    assert other.row_fraction < 0.02


@pytest.mark.parametrize(
    "right", [generate_texture(90, 120, 1), np.zeros((90, 120), np.uint8), np.ones((90, 120))]
)
@pytest.mark.parametrize("size", [1, 20, 120])
def test_asymmetry_is_finite_without_matches(right, size):
    values = measure_asymmetry(generate_texture(90, 120)[:size, :size], right[:size, :size])
    assert tuple(values) == ASYMMETRY_NAMES
    assert np.isfinite(list(values.values())).all()
    assert values["unmatched_detail_percent"] == 100


def test_flare_is_not_an_obstruction():
    left, right = load_motorcycle()
    flare = 70 * np.clip(1.5 - np.arange(left.shape[1]) / 150, 0, 1)[:, None]
    right = np.clip(right + flare, 0, 255).astype(np.uint8)
    assert measure_views(left, right).obstruction.percent < 2.5


def test_projected_mask_matches_a_loop():
    rng = np.random.default_rng(0)
    mask, disparity = rng.random((9, 60)) < 0.1, rng.uniform(-20, 20, (9, 60)).astype(np.float32)
    expected = np.zeros(mask.shape, np.uint8)
    for y, x in np.argwhere(mask):
        if 0 <= (x_right := round(x + disparity[y, x])) < 60:
            expected[y, x_right] = 1
    expected = cv2.morphologyEx(expected, cv2.MORPH_CLOSE, np.ones((1, 3)))
    np.testing.assert_array_equal(project_mask(mask, disparity), expected)
