import dataclasses
import json

import cv2
import numpy as np
import pytest
from oracles.photographs import load_motorcycle
from oracles.scenes import add_vertical_offset, generate_texture, render_box_pair

from benchmarks.defect_scenes import add_finger, apply_gains, warp_view
from stereogaze import Display, InputError, assess_comfort, read_stereo
from stereogaze.comfort.displays import DISPLAYS, override_display


def get_severities(assessment):
    return {defect.name: defect.severity for defect in assessment.defects}


def test_pair_without_defects_is_comfortable():
    assessment = assess_comfort(*render_box_pair(270, 480)[:2], Display())
    assert (assessment.grade, assessment.verdict) == ("comfortable", "comfortable")
    assert json.loads(json.dumps(dataclasses.asdict(assessment), allow_nan=False))["defects"] == []


@pytest.mark.parametrize(
    ("name", "degrade", "marginal_amount", "uncomfortable_amount"),
    [
        ("vertical_offset", lambda view, dy: warp_view(view, dy=dy), 10, 20),
        ("rotation", warp_view, 0.75, -1.3),
        ("scale_mismatch", lambda view, scale: warp_view(view, scale=scale), 1.018, 0.97),
        ("color_mismatch", apply_gains, -0.7, -1.3),
        ("color_mismatch", lambda view, stops: apply_gains(view, [stops, 0, 0]), -0.45, -0.8),
        (
            "sharpness_mismatch",
            lambda view, sigma: cv2.GaussianBlur(view, (0, 0), sigma),
            0.9,
            1.47,
        ),
        (
            "obstruction",
            lambda view, area: add_finger(view, np.random.default_rng(0), area),
            0.03,
            0.1,
        ),
    ],
)
def test_severity_follows_the_limits(name, degrade, marginal_amount, uncomfortable_amount):
    left, right = load_motorcycle()
    marginal = assess_comfort(left, degrade(right, marginal_amount))
    assert get_severities(marginal)[name] == marginal.grade == "marginal"
    assert marginal.verdict == "comfortable"
    uncomfortable = assess_comfort(left, degrade(right, uncomfortable_amount))
    defect = uncomfortable.defects[0]
    assert (defect.name, defect.severity) == (name, uncomfortable.grade) == (name, "uncomfortable")
    assert defect.value > defect.limit
    assert uncomfortable.verdict == name.replace("_", " ")


def test_swapped_views_are_uncomfortable():
    assessment = assess_comfort(*load_motorcycle()[::-1])
    assert (assessment.view_order, assessment.verdict) == ("swapped", "swapped views")
    assert get_severities(assessment)["swapped_views"] == assessment.grade == "uncomfortable"


@pytest.mark.parametrize(
    ("far", "near", "verdict", "grade"),
    [
        (6, -29, "comfortable", "comfortable"),
        (6, -31, "too near", "marginal"),
        (6, -34, "too near", "uncomfortable"),
        (25, 0, "too far", "marginal"),
        (30, -34, "too near and too far", "uncomfortable"),
    ],
)
def test_parallax_is_marginal_within_ten_percent_of_the_limit(far, near, verdict, grade):
    assessment = assess_comfort(*render_box_pair(270, 480, far, near)[:2])
    assert (assessment.verdict, assessment.grade) == (verdict, grade)


@pytest.mark.parametrize("is_textured", [True, False])
@pytest.mark.parametrize(("disparity", "name"), [(-150, "too_near"), (120, "too_far")])
def test_small_object_sets_the_verdict(disparity, name, is_textured):
    left, right, *_ = render_box_pair(540, 960, 6, -10)
    patch = generate_texture(40, 40, 7) if is_textured else (250, 240, 30)  # 0.31% of the image
    left[60:100, 400:440] = right[60:100, 400 + disparity : 440 + disparity] = patch
    assessment = assess_comfort(left, right)
    assert get_severities(assessment) == {name: "uncomfortable"}
    assert max(assessment.near_px, assessment.far_px, key=abs) == pytest.approx(disparity, abs=1)


def test_tiny_object_does_not_set_the_verdict():
    left, right, *_ = render_box_pair(540, 960, 6, -10)
    left[60:78, 400:418] = right[60:78, 250:268] = generate_texture(18, 18, 7)
    assert assess_comfort(left, right).grade == "comfortable"


@pytest.mark.parametrize(("font_scale", "thickness"), [(0.8, 2), (1.5, 4)])
def test_subtitle_sets_the_verdict(font_scale, thickness):
    left, right = map(np.copy, load_motorcycle())
    for view, x in ((left, 200), (right, 110)):
        cv2.putText(view, "Where are we going?", (x, 450), 0, font_scale, (255,) * 3, thickness)
    assessment = assess_comfort(left, right)
    assert assessment.verdict == "too near"
    assert assessment.near_px == pytest.approx(-90, abs=1)


def test_pair_with_little_matched_detail_is_undetermined():
    left, right = generate_texture(540, 960, 1), generate_texture(540, 960, 2)
    right[190:360, 300:660] = left[190:360, 296:656]
    assessment = assess_comfort(left, right)
    assert assessment.grade == assessment.verdict == "undetermined"


@pytest.mark.parametrize(("level", "noise"), [(245, 0), (0, 0), (200, 2)])
def test_subject_on_a_plain_background_is_scored(level, noise):
    views = np.random.default_rng(0).normal(level, noise, (2, 360, 640, 3)).astype(np.uint8)
    views[0, 140:220, 280:360] = views[1, 140:220, 268:348] = generate_texture(80, 80)
    assessment = assess_comfort(*views)
    assert (assessment.near_px, assessment.far_px) == pytest.approx((-12, -12), abs=0.5)
    assert assessment.grade == "comfortable"


def test_replicated_padding_is_not_matched():
    views = render_box_pair(80, 640, 2, -2)[:2]
    views = [add_vertical_offset(view, offset) for view, offset in zip(views, (0, 3), strict=True)]
    assessment = assess_comfort(*(np.pad(v, ((120, 120), (0, 0), (0, 0)), "edge") for v in views))
    assert (assessment.near_px, assessment.far_px) == pytest.approx((-2, 2), abs=0.5)
    assert assessment.vertical_px == pytest.approx(3, abs=0.2)
    assert assessment.matched_percent <= 25


def test_portrait_image_is_fitted_inside_a_preset_and_fills_a_width():
    views = render_box_pair(480, 270, 20, 0)[:2]
    fitted = assess_comfort(*views, "television")
    assert fitted.image_width_m == pytest.approx(1.018 * (9 / 16) ** 2, abs=1e-4)
    assert fitted.verdict == "comfortable"
    filling = override_display(DISPLAYS["television"], 1.018, None)
    assert vars(filling) == {"width_m": 1.018, "distance_m": 1.7}
    assert assess_comfort(*views, filling).verdict == "too far"
    assert override_display(DISPLAYS["television"], None, 3).height_m == 1.018 * 9 / 16


@pytest.mark.parametrize(("span", "width"), [(180, 360), (360, 720)])
def test_panorama_has_the_angles_of_its_projection_and_no_window(span, width):
    left, right, *_ = render_box_pair(360, width, -2, -6)
    projection = f"equirectangular-{span}"
    assessment = assess_comfort(left, add_vertical_offset(right, 0.7), projection=projection)
    assert assessment.near_deg == pytest.approx(-3, abs=0.1)
    assert assessment.display_distance_m == DISPLAYS["headset"].distance_m
    assert get_severities(assessment) == {"vertical_offset": "marginal"}
    assert assessment.defects[0].value == pytest.approx(21, abs=3)
    assert not assessment.window_violation


@pytest.mark.parametrize(
    ("far", "near", "verdict"), [(0, -6, "comfortable"), (-2, -14, "too near"), (3, -4, "too far")]
)
def test_panorama_zone_extends_from_the_near_limit_to_infinity(far, near, verdict):
    views = render_box_pair(360, 360, far, near)[:2]
    assessment = assess_comfort(*views, "headset", projection="equirectangular-180")
    assert assessment.verdict == verdict
    # Shibata's near limit is 1.087 dioptres at a focal distance of 2 m.
    assert assessment.zone_near_px / 2 == pytest.approx(-np.degrees(0.063 * 1.087), abs=0.02)


@pytest.mark.parametrize("arguments", [{"display": "wall"}, {"projection": "fisheye"}])
def test_unknown_names_are_rejected(arguments):
    with pytest.raises(InputError, match="must be one of"):
        assess_comfort(*render_box_pair()[:2], **arguments)


@pytest.mark.parametrize(
    ("file_stem", "expected"),
    [
        ("clean", None),
        ("swapped", "swapped_views"),
        ("vertical_55px", "vertical_offset"),
        ("rotation_3deg", "rotation"),
        ("scale_5pct", "scale_mismatch"),
        ("blur_sigma4", "sharpness_mismatch"),
        ("dark_25pct", "color_mismatch"),
        ("color_cast", "color_mismatch"),
        ("obstruction", "obstruction"),
        ("object_90px", "too_near"),
        ("object_130px", "too_near"),
        ("subtitle", "too_near"),
    ],
)
def test_defective_photographs_get_exactly_their_defect(shared, file_stem, expected):
    severities = get_severities(
        assess_comfort(*read_stereo(shared / f"cases/defects/{file_stem}_sbs.jpg"))
    )
    severities.pop("window_violation", None)
    assert severities == ({expected: "uncomfortable"} if expected else {})


def test_thin_subtitle_over_misaligned_cameras_sets_the_verdict():
    left, right, *_ = render_box_pair(360, 640)
    right = add_vertical_offset(right, 2)
    for view, x in ((left, 200), (right, 130)):
        cv2.putText(view, "Where are we going?", (x, 320), 0, 0.7, (255,) * 3, 1)
    assert assess_comfort(left, right).near_px == pytest.approx(-70, abs=1)


def test_half_occlusions_of_a_repeating_pattern_are_not_objects():
    background = np.tile(generate_texture(270, 60), (1, 9, 1))
    background = cv2.addWeighted(background, 0.7, generate_texture(270, 540, 1), 0.3, 0)
    left, right = background[:, :480].copy(), background[:, 4:484].copy()
    left[60:200, 200:260] = right[60:200, 172:232] = generate_texture(140, 60, 2)
    assessment = assess_comfort(left, right)
    extremes = assessment.nearest_object_px, assessment.farthest_object_px
    assert extremes == pytest.approx((-28, -4), abs=1)


def test_object_over_a_monoscopic_image_is_scored():
    left, right, *_ = render_box_pair(270, 480, 0, -60, side=0.1)
    assert assess_comfort(left, right).verdict == "too near"


@pytest.mark.parametrize("shape", [(48, 48), (48, 900), (900, 48), (61, 77)])
@pytest.mark.parametrize("projection", ["planar", "equirectangular-360"])
def test_extreme_shapes_are_scored(shape, projection):
    left, right, *_ = render_box_pair(*shape, 2, -2)
    assessment = assess_comfort(left[..., 0], right[..., 0], projection=projection)
    assert 0 < assessment.far_px < 3
