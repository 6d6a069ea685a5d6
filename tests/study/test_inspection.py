"""The checks of the rated pairs, by calling the jobs with the arguments of the plan."""

import unicodedata

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from small_study import HEADER, write_manifest, write_small_study

import stereogaze as sg
from stereogaze.core.errors import InputError
from stereogaze.datasets.loading import load_views
from stereogaze.datasets.synthetic.rendering import render_scene
from stereogaze.disparity.registry import MatcherFunction
from stereogaze.features.registry import EXTRACTORS
from stereogaze.io.arrays import read_record
from stereogaze.study.config import Config
from stereogaze.study.discomfort.feature_extraction import extract_batch_features
from stereogaze.study.discomfort.inspection import inspect_pairs, inspect_views
from stereogaze.study.discomfort.inspection_table import write_inspection_table
from stereogaze.study.discomfort.matching import match_batch
from stereogaze.study.discomfort.plan import DiscomfortPlan
from stereogaze.study.discomfort.stored_maps import restore_map_record
from stereogaze.study.discomfort.swapped_views import classify_scene_view_orders
from stereogaze.study.discomfort.validation import validate_pairs
from stereogaze.study.pipeline.parameters import compute_fingerprint
from stereogaze.study.pipeline.run import RunContext


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows, config = write_small_study(tmp_path)
    return rows, config | {"batch_size": 100}


def create_plan(config):
    settings = Config.parse_mapping(config)
    return DiscomfortPlan(settings, RunContext(settings.results, settings.batch_size))


def get_batch(plan):
    (batch,) = plan.batches.values()
    return batch


def run_inspection(config):
    """Run the three jobs in the working directory, and return the findings."""
    plan = create_plan(config)
    inspect_pairs("signatures.arrow", batch=get_batch(plan)).write("inspection.json")
    arguments = plan.get_inspection_table_arguments("")
    findings = write_inspection_table(
        ["inspection.json"], ["signatures.arrow"], "table.csv", **arguments
    )
    findings.write("findings.json")
    validate_pairs("findings.json", "table.csv", row_numbers=plan.dataset.row_numbers)
    return findings


def get_problems(config):
    with pytest.raises(InputError, match="failed the inspection"):
        run_inspection(config)
    table = pd.read_csv("table.csv").dropna(subset="problems")
    return dict(zip(table["id"], table["problems"], strict=True))


def write_rendered_pairs(scene_index):
    """Write the five pairs of a built-in scene, and return their rows."""
    rows = []
    for index, (left, right, _) in enumerate(render_scene(scene_index)):
        name = f"r{scene_index}_{index}"
        Image.fromarray(left).save(f"{name}_l.bmp")
        Image.fromarray(right).save(f"{name}_r.bmp")
        rows.append([name, f"r{scene_index}", f"{name}_l.bmp", f"{name}_r.bmp", 3])
    return rows


def test_a_valid_study_passes_with_a_row_for_each_pair(study):
    findings = run_inspection(study[1])
    table = pd.read_csv("table.csv")
    assert table["id"].tolist() == [row[0] for row in study[0]]
    assert table["problems"].isna().all()
    assert table.loc[0, ["disparity_p01_px", "disparity_p99_px"]].tolist() == pytest.approx(
        [-8, -6], abs=0.3
    )
    assert findings.note.startswith("0 of 16 pairs were aligned")


@pytest.mark.parametrize(
    "save_copy",
    [
        lambda image, stem: image.save(f"{stem}.img", "PNG"),
        lambda image, stem: image.convert("RGB").save(f"{stem}.img", "JPEG", quality=30),
        lambda image, stem: image.resize((192, 108)).save(f"{stem}.img", "BMP"),
        lambda image, stem: image.point(lambda value: value // 2).save(f"{stem}.img", "PNG"),
    ],
)
def test_a_copy_under_another_scene_name_stops_the_study(study, tmp_path, save_copy):
    rows, config = study
    for stem, path in zip("lr", rows[3][2:4], strict=True):
        save_copy(Image.open(path), stem)
    write_manifest(tmp_path, [*rows, ["copy", "other", "l.img", "r.img", 2]])
    assert get_problems(config) == {
        "a03": "same content as 'copy' of the scene 'other'",
        "copy": "same content as 'a03' of the scene 'scene1'",
    }
    write_manifest(tmp_path, [*rows, ["copy", "scene1", "l.img", "r.img", 2]])
    assert not run_inspection(config).problems


@pytest.mark.parametrize(
    "spelling", [unicodedata.normalize("NFD", "café"), "CAFÉ", "caf\u200bé", "\uff43afé"]
)
def test_scene_names_that_differ_in_unicode_form_are_rejected(study, tmp_path, spelling):
    rows, config = study
    rows[0][1], rows[5][1] = "café", spelling
    write_manifest(tmp_path, rows)
    with pytest.raises(InputError, match=r"row 7: the scenes .* Unicode form"):
        create_plan(config)


def test_an_offset_right_column_stops_the_study(study, tmp_path):
    rows, config = study
    right_paths = np.roll([row[3] for row in rows], 1)
    write_manifest(tmp_path, [[*r[:3], p, r[4]] for r, p in zip(rows, right_paths, strict=True)])
    problems = get_problems(config)
    assert [text.startswith("mismatched views") for text in problems.values()] == [True] * 16


def test_one_message_lists_all_rows_until_they_are_verified(study, tmp_path):
    rows, config = study
    rows[1][3] = rows[1][2]
    Image.open(rows[4][2]).save(rows[4][3], "JPEG", quality=75)
    rows[8][3] = rows[9][3]
    write_manifest(tmp_path, rows)
    with pytest.raises(InputError) as caught:
        run_inspection(config)
    lines = str(caught.value).splitlines()
    assert lines[:3] == [
        "3 of 16 pairs failed the inspection:",
        "  row 3, id 'a01': identical views",
        "  row 6, id 'a04': identical views",
    ]
    assert lines[3].startswith("  row 10, id 'b08': mismatched views")

    marks = {1: "yes", 4: "TRUE", 8: "1", 9: "no"}
    marked_rows = [[*row, marks.get(index, "")] for index, row in enumerate(rows)]
    write_manifest(tmp_path, marked_rows, [*HEADER, "verified"])
    assert run_inspection(config).verified_count == 3


def test_one_message_lists_all_unreadable_files(study, tmp_path):
    rows, config = study
    for index in (2, 11):
        (tmp_path / rows[index][2]).unlink()
    with pytest.raises(InputError, match=r"row 4 .*not exist\n.*row 13 .*not exist"):
        create_plan(config)


@pytest.mark.parametrize(("sigma", "noise"), [(0, 120), (10, 0)])
def test_heavily_distorted_views_are_neither_mismatched_nor_identical(sigma, noise):
    rng = np.random.default_rng(0)
    left, right, _ = next(render_scene(2))
    right = cv2.GaussianBlur(right, (0, 0), sigma) if sigma else right
    left, right = (
        np.clip(view + rng.normal(0, noise, view.shape), 0, 255).astype(np.uint8)
        for view in (left, right)
    )
    inspection, _ = inspect_views(left, right)
    assert inspection.view_correlation > 0.6
    assert not inspection.has_identical_views
    assert inspection.plane is None


@pytest.mark.parametrize("layout", ["side-by-side", "cross-eyed", "top-bottom"])
def test_a_stereo_file_gives_the_views_of_two_files(study, tmp_path, layout):
    rows, config = study
    expected = left, right = [sg.read_image(path) for path in rows[0][2:4]]
    views = (right, left) if layout == "cross-eyed" else (left, right)
    packed = Image.fromarray(np.concatenate(views, 0 if layout == "top-bottom" else 1))
    packed.save("packed.png")
    packed.save(f"named.{layout}.png")
    stereo_rows = [
        ["a00", "scene0", "", "", 2, "packed.png", layout],
        ["a01", "scene0", "", "", 3, f"named.{layout}.png", ""],
    ]
    header = [*HEADER, "stereo", "layout"]
    write_manifest(tmp_path, [*stereo_rows, *([*row, "", ""] for row in rows[2:])], header)
    batch = get_batch(create_plan(config))
    for pair in batch.pairs[:2]:
        np.testing.assert_array_equal(load_views(pair, batch), expected)
    assert not run_inspection(config).problems


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["l", "r", 1, "s", "", ""], "either stereo, or left and right"),
        (["l", "", 1, "", "", ""], "right is empty"),
        (["", "", 1, "s", "diagonal", ""], "unknown layout 'diagonal'"),
        (["l", "r", 1, "", "sbs", ""], "stereo is empty"),
        (["l", "r", 1, "", "", "maybe"], "verified must be"),
        (["", "", 1, "views/0_left.png", "", ""], "layout"),
    ],
)
def test_an_invalid_row_is_named(study, tmp_path, cells, message):
    rows = [["x", "x", *cells], *([*row, "", "", ""] for row in study[0])]
    write_manifest(tmp_path, rows, [*HEADER, "stereo", "layout", "verified"])
    with pytest.raises(InputError, match=f"row 2.*{message}"):
        create_plan(study[1])


def test_scores_scenes_and_verification_do_not_change_image_jobs(study, tmp_path):
    def compute_fingerprints():
        plan = create_plan(config)
        (name,) = plan.batches
        return (
            compute_fingerprint("match", plan.get_match_arguments("dsad", name)),
            compute_fingerprint("inspect_pairs", {"batch": plan.dataset.track_batch(name)}),
        )

    rows, config = study
    expected = compute_fingerprints()
    changed_rows = [[r[0], f"new {r[0]}", *r[2:4], 20 * r[4], "yes"] for r in rows]
    write_manifest(tmp_path, changed_rows, [*HEADER, "verified"])
    config["dataset"] |= {"rated": "quality", "higher_is_better": False}
    assert compute_fingerprints() == expected


def test_a_vertical_offset_is_removed_for_matching_and_features(study, tmp_path):
    rows, config = study
    left, right, truth = next(render_scene(0))
    Image.fromarray(left).save(rows[0][2])
    Image.fromarray(np.pad(right, ((2, 0), (0, 0), (0, 0)), "edge")[:-2]).save(rows[0][3])
    config["dataset"]["width_px"] = 480
    config["disparity"]["search_range"] = [-40, 30]
    assert run_inspection(config).note.startswith("1 of 16 pairs were aligned")
    assert pd.read_csv("table.csv")["vertical_offset_px"][0] == pytest.approx(2, abs=0.1)

    batch = get_batch(create_plan(config))
    batch = type(batch)(batch.pairs[:1], batch.width_px)
    arguments = {"batch": batch, "matcher": MatcherFunction("dsad"), "search_range": (-40, 30)}
    errors, uncertainties = {}, {}
    for alignment in ("auto", "none"):
        match_batch("maps.arrow", "inspection.json", alignment=alignment, **arguments)
        record = restore_map_record(read_record("maps.arrow"), batch.pairs[0], batch)
        errors[alignment] = np.mean(np.abs(record["disparity"] - truth) > 1)
        features = extract_batch_features(
            ["maps.arrow"], batch=batch, extractor=EXTRACTORS["paper"], display=None
        )
        uncertainties[alignment] = features.rows["a00"]["um_log_mean"]
    disparity = sg.estimate_disparity(left, right, "dsad", (-40, 30))
    expected_error = np.mean(np.abs(disparity - truth) > 1)
    expected_uncertainty = sg.extract_features(left, right, disparity)["um_log_mean"]
    assert errors["auto"] == pytest.approx(expected_error, abs=0.01)
    assert errors["none"] > expected_error + 0.1
    assert uncertainties["auto"] == pytest.approx(expected_uncertainty, abs=0.05)
    assert uncertainties["none"] > expected_uncertainty + 0.5

    config["dataset"]["alignment"] = "none"
    assert run_inspection(config).note.startswith("No pair was aligned; 1 of 16 pairs have")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, -6), ({"missing_value": None}, 0), ({"scale": 1 / 128}, 0)],
)
def test_zero_is_unknown_in_a_kitti_map(study, settings, expected):
    rows, config = study
    stored = np.full((72, 128), 6 * 256, np.uint16)
    stored[:, 64:], stored[:, 50:64], stored[:5] = 9 * 256, 0, 0
    for row in rows:
        Image.fromarray(stored).save(f"{row[0]}.png")
    maps = {"maps": "{id}.png", "sign": -1, "scale": 0.00390625} | settings
    config["disparity"] |= {"algorithms": ["kitti"], "custom": {"kitti": maps}}
    plan = create_plan(config)
    assert plan.create_model_specification(plan.models[0]).alignment == "none"
    matcher = plan.matchers["kitti"]
    match_batch(
        "m.arrow", batch=get_batch(plan), matcher=matcher, search_range=None, alignment="none"
    )
    disparity = read_record("m.arrow")["disparity"]
    assert (disparity[:, 50:64] == expected).all()
    assert (disparity[:5, :50] == expected).all()
    assert (disparity[5:, 64:] == -9 * 256 * matcher.scale).all()


@pytest.mark.parametrize("swapped_indices", [[], [1], [0, 3], [0, 1, 2, 3, 4]])
def test_swapped_views_stop_the_study(study, tmp_path, swapped_indices):
    rows, config = study
    rendered_rows = write_rendered_pairs(0)
    for index in swapped_indices:
        rendered_rows[index][2:4] = rendered_rows[index][3:1:-1]
    write_manifest(tmp_path, rows + rendered_rows)
    config["dataset"]["width_px"] = 480
    config["disparity"]["search_range"] = [-60, 60]
    if swapped_indices:
        expected = {rendered_rows[index][0]: "swapped views" for index in swapped_indices}
        assert get_problems(config) == expected
    else:
        assert not run_inspection(config).problems


@pytest.mark.parametrize("bit_depth", [10, 12, 16])
def test_a_set_has_one_bit_depth_whatever_its_darkest_pair(study, bit_depth):
    rows, config = study
    expected = []
    for index, row in enumerate(rows):
        views = [sg.read_image(path) // (17 if index == 0 else 1) for path in row[2:4]]
        expected.append(views)
        for path, view in zip(row[2:4], views, strict=True):
            Image.fromarray(view.astype(np.uint16) << bit_depth - 8).save(path)
    batch = get_batch(create_plan(config))
    np.testing.assert_array_equal([load_views(pair, batch) for pair in batch.pairs], expected)
    assert f"read as {bit_depth}-bit data" in run_inspection(config).note


def test_mixed_bit_depths_stop_the_study(study):
    rows, config = study
    for row, shift in zip(rows, (2, 8) * 8, strict=True):
        for path in row[2:4]:
            Image.fromarray(sg.read_image(path).astype(np.uint16) << shift).save(path)
    with pytest.raises(InputError, match=r"row 2 .* use 10 bits, but other .* use 16"):
        create_plan(config)


@pytest.mark.parametrize(
    ("evidence", "signs", "expected_indices"),
    [
        ([3, -4, 2, 2], [1, 1, 1, 1], []),  # one outlier, whose depth agrees with the others
        ([0.2, 0.1, 0, 0.3], [1, 1, -1, 1], [2]),
        ([-3, -3, 3, -3], [1, 1, -1, 1], [0, 1, 3]),
        ([-0.5, -0.9, 0, -0.2], [1, 1, 1, 1], []),
    ],
)
def test_view_order_is_pooled_over_a_scene(evidence, signs, expected_indices):
    depth = np.random.default_rng(0).normal(0, 3, (8, 12))
    grids = np.array([sign * depth + 5 * index for index, sign in enumerate(signs)])
    orders = classify_scene_view_orders(np.array(evidence), grids)
    assert [index for index, order in enumerate(orders) if order == "swapped"] == expected_indices
