import csv
import io
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from oracles.scenes import add_vertical_offset, generate_texture, render_box_pair
from PIL import ExifTags, Image
from skimage import data

from stereogaze import Display, InputError, read_stereo
from stereogaze.cli.main import main
from stereogaze.cli.score_report import score_source
from stereogaze.comfort.displays import DISPLAYS
from stereogaze.comfort.parallax import compute_best_shift
from stereogaze.io.images import write_png

ROOT = Path(__file__).parents[2]
MODEL_PATH = ROOT / "tests/prediction/model-version-1.json"


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run_score(capsys):
    """Run `stereogaze score`, check its exit status and return its output; keep its stderr."""

    def run_command(*arguments, status=0, output_option="--json"):
        assert main(["score", *map(str, arguments), *filter(None, [output_option])]) == status
        stdout, run_command.stderr = capsys.readouterr()
        return json.loads(stdout) if output_option == "--json" and stdout else stdout

    return run_command


def write_test_pair(name="a.left-right.png", far=6, near=-10, offset=0.0, slope=0.0):
    left, right, *_ = render_box_pair(270, 480, far, near)
    write_png(name, np.hstack([left, add_vertical_offset(right, offset, slope)]))
    return name


def test_parallax_offset_and_rotation_are_measured(run_score):
    (report,) = run_score(write_test_pair(far=70, near=40, offset=-9, slope=0.02))
    assert (report["near_px"], report["far_px"]) == pytest.approx((40, 70), abs=0.5)
    assert report["far_percent"] == pytest.approx(100 * 70 / 480, abs=0.1)
    assert report["near_deg"] == pytest.approx(Display().degrees(40, 480), abs=0.05)
    assert report["vertical_px"] == pytest.approx(-9 + 0.02 * 35, abs=1)
    assert report["rotation_deg"] == pytest.approx(np.degrees(0.02), abs=0.03)
    assert (report["verdict"], report["verdict_after_shift"]) == ("too far", "comfortable")
    assert report["divergent_percent"] > 99
    assert not report["within_one_degree"]
    assert not report["window_violation"]


def test_outside_percent_and_window_violation_are_measured(run_score):
    (report,) = run_score(write_test_pair(far=-5, near=-40))
    assert report["verdict"] == "too near"
    assert report["outside_percent"] == report["too_near_percent"] == pytest.approx(16.5, abs=2)
    assert min(report["window_left_percent"], report["window_right_percent"]) > 90
    assert report["window_violation"]


def test_verdict_depends_on_the_display(run_score):
    name = write_test_pair()
    assert run_score(name, "--display", "phone")[0]["verdict"] == "comfortable"
    (report,) = run_score(name, "--display", "cinema")
    assert report["diverges"]
    assert report["zone_far_px"] == pytest.approx(0.063 / 10 * 480, abs=0.01)
    assert run_score(name, "--width", 10, "--distance", 15) == [report]


def test_best_shift_matches_an_exhaustive_search():
    zone, shifts = (-118, 93), np.arange(-400, 400)
    for near, far in ((-200, -20), (30, 60), (-100, 300)):
        zone_ratio = np.maximum((near + shifts) / zone[0], (far + shifts) / zone[1])
        assert abs(compute_best_shift(near, far, zone, 1920) - shifts[zone_ratio.argmin()]) <= 1


def test_half_width_reports_stored_pixels(run_score):
    left, right, *_ = render_box_pair(270, 480, 20, -8)
    write_png(
        "a.png", cv2.resize(np.hstack([left, right]), (480, 270), interpolation=cv2.INTER_AREA)
    )
    (report,) = run_score("a.png", "--layout", "half-width", "--fix", "out")
    assert (report["near_px"], report["far_px"]) == pytest.approx((-4, 10), abs=0.5)
    assert run_score(report["fixed"])[0]["shift_px"] == 0


@pytest.mark.parametrize(("far", "near"), [(70, 40), (-30, -50), (25, 25)])
def test_corrected_pair_has_no_residual_shift_or_misalignment(run_score, far, near):
    left, right, *_ = render_box_pair(270, 480, far, near)
    matrix = cv2.getRotationMatrix2D((239.5, 134.5), 1.2, 1.03)
    matrix[1, 2] += 7
    right = cv2.warpAffine(right, matrix, (480, 270), borderMode=cv2.BORDER_REFLECT)
    write_png("a.left-right.png", np.hstack([left, right]))
    (before,) = run_score("a.left-right.png", "--fix", "out")
    Path(before["fixed"]).rename("renamed.png")
    (after,) = run_score("renamed.png")
    assert after["shift_px"] == 0
    assert after["far_px"] == pytest.approx(far + before["fixed_shift_px"], abs=0.5)
    assert abs(after["vertical_px"]) < 0.2
    assert abs(after["rotation_deg"]) < 0.05
    assert abs(after["scale_percent"]) < 0.1


def test_outputs_do_not_overwrite_existing_files(run_score):
    write_test_pair("one/a.png", far=30)
    write_test_pair("two/a.png", far=20)
    write_test_pair("one/a.fixed.left-right.png", offset=3)
    before = {path: path.read_bytes() for path in Path().glob("*/*")}
    reports = run_score("one", "two", "--layout", "side-by-side", "--fix", "one", "--plot", "one")
    outputs = {Path(report[key]) for report in reports for key in ("fixed", "plot")}
    assert len(outputs - set(before)) == 6
    assert all(np.asarray(Image.open(path)).std() > 10 for path in outputs)
    assert all(path.read_bytes() == content for path, content in before.items())


@pytest.mark.parametrize("layout", [None, "side-by-side", "top-bottom", "half-width"])
@pytest.mark.parametrize("image_name", ["astronaut", "brick", "checkerboard", "coins"])
def test_monoscopic_photograph_is_rejected(run_score, image_name, layout):
    write_png("a.png", getattr(data, image_name)())
    assert run_score("a.png", *(["--layout", layout] if layout else []), status=1) == []
    assert "a.png" in run_score.stderr


def test_repeating_pattern_is_rejected(run_score):
    write_png("a.left-right.png", np.tile(generate_texture(270, 440), (1, 3, 1))[:, :960])
    assert run_score("a.left-right.png", status=1) == []
    assert "repeating pattern" in run_score.stderr


def test_error_for_an_undeclared_layout_suggests_one(run_score):
    run_score(write_test_pair("a.png"), status=1)
    assert "pass --layout side-by-side" in run_score.stderr


@pytest.mark.parametrize(
    ("right", "expected_message"),
    [
        (generate_texture(270, 480, seed=1), "do not show one scene"),
        (generate_texture(270, 480), "same image"),
        (generate_texture(270, 481), "differ in size"),
    ],
)
def test_two_files_that_are_not_a_pair_are_rejected(run_score, right, expected_message):
    write_png("a.png", generate_texture(270, 480))
    write_png("b.png", right)
    assert run_score("--left", "a.png", "--right", "b.png", status=1) == []
    assert expected_message in run_score.stderr


def test_mpo_with_a_vertical_baseline_is_rejected(run_score):
    left, right = map(Image.fromarray, render_box_pair(270, 480)[:2])
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    left.save("a.mpo", save_all=True, append_images=[right], exif=exif)
    run_score("a.mpo", status=1)
    assert "upright" in run_score.stderr


def test_invalid_file_does_not_abort_a_directory(run_score):
    left, right, *_ = render_box_pair(270, 480)
    write_test_pair("in/c.png")
    Path("in/a.jpg").write_text("not an image")
    Image.fromarray(np.hstack([right, left])).save("in/b.jps", "JPEG")
    write_png("in/d_left.png", left)
    write_png("in/d_right.png", right[..., 1])
    reports = run_score("in", "missing.mpo", "--layout", "side-by-side", status=1)
    assert [report["layout"] for report in reports] == ["cross-eyed", "side-by-side", "two files"]
    assert [report["near_px"] for report in reports] == pytest.approx([-10] * 3, abs=0.5)
    assert all(text in run_score.stderr for text in ("[2/5]", "a.jpg", "missing.mpo", "3 of 5"))


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ([], "pass a photograph"),
        (["--left", "a.png"], "used together"),
        (["a.png", "--width", "nan"], "metres"),
        (["a.png", "--width", "1018"], "metres"),
        (["a.png", "--layout", "anaglyph"], "unknown layout"),
        (["a.png", "--fix-format", "source"], "requires --fix"),
        (["."], "without image files"),
    ],
)
def test_invalid_arguments_are_rejected(run_score, arguments, expected_message):
    run_score(*arguments, status=1)
    assert expected_message in run_score.stderr


def test_anaglyph_is_rejected_by_name(run_score):
    left, right, _ = data.stereo_motorcycle()
    write_png("a.png", np.dstack([left[..., 0], right[..., 1:]]))
    for layout_arguments in ([], ["--layout", "side-by-side"]):
        run_score("a.png", *layout_arguments, status=1)
        assert "is an anaglyph" in run_score.stderr


def test_bit_depth_is_inferred_for_the_pair_and_reported(run_score):
    left, right = (view // 4 for view in render_box_pair(270, 480)[:2])
    left[0, 0] = 255  # alone, the right view would be read as 10 bits
    for name, view in (("left", left), ("right", right)):
        write_png(f"a_{name}.png", view)
        cv2.imwrite(f"b_{name}.png", view[..., ::-1].astype(np.uint16) * 16)
    control, report = run_score(".")
    assert report == control | {"file": "b_left.png", "right_file": "b_right.png", "bit_depth": 12}


def test_stored_shift_is_reported_with_its_own_verdict(shared, run_score):
    (report,) = run_score(shared / "cases/inputs/stored_parallax.mpo")
    assert (report["near_px"], report["verdict"]) == (pytest.approx(24, abs=0.5), "too far")
    assert (report["stored_shift_px"], report["verdict_at_stored_shift"]) == (-32, "comfortable")


@pytest.mark.parametrize(
    ("pattern", "expected_range"),
    [
        ("view_order/[auv]*", (-57, -9)),
        ("view_order/ster*", (-57, -9)),
        ("view_order/separation*", (-15, 32)),
        ("inputs/ten_bit", (-30, 6)),
        ("inputs/smeared", (-2, 2)),
        ("inputs/[dki]*", (-8, 6)),
        ("inputs/squeezed*", (-8, 6)),
    ],
)
def test_declared_order_and_geometry_are_applied(shared, run_score, pattern, expected_range):
    reports = run_score(*(shared / "cases").glob(pattern))
    assert reports
    for report in reports:
        assert (report["near_px"], report["far_px"]) == pytest.approx(expected_range, abs=1)


def test_projection_selects_the_headset_and_survives_correction(run_score):
    (report,) = run_score(write_test_pair(), "--projection", "equirectangular-180", "--fix", "out")
    assert report["display_distance_m"] == DISPLAYS["headset"].distance_m
    assert report["near_deg"] == pytest.approx(-10 * 180 / 480, abs=0.1)
    (fixed,) = run_score(report["fixed"], "--plot", "out")
    assert (fixed["projection"], fixed["width_px"]) == ("equirectangular-180", 480)


def test_summary_is_sorted_and_fail_on_sets_the_status(run_score):
    write_test_pair("in/a.sbs.png")
    write_test_pair("in/b.sbs.png", far=-5, near=-12)
    run_score("in", "--fail-on", "uncomfortable")
    run_score("in", "--fail-on", "marginal", status=1)
    write_test_pair("in/c.sbs.png", far=70, near=40)
    Path("in/notes.txt").touch()
    text = run_score("in", "--fail-on", "uncomfortable", status=1, output_option=None)
    assert text.splitlines()[-4:] == [
        "Summary: 1 uncomfortable, 1 marginal, 1 comfortable",
        "  in/c.sbs.png: uncomfortable: too far, and the eyes must diverge",
        "  in/b.sbs.png: marginal: window violation",
        "  in/a.sbs.png: comfortable",
    ]
    assert "skipped in/notes.txt" in run_score.stderr


@pytest.mark.parametrize("output_option", ["--csv", "--json"])
def test_interrupt_loses_no_result(run_score, monkeypatch, capsys, output_option):
    streamed = []

    def score_until_interrupted(source, options):
        if source.path.name == "b.png":
            streamed.append(capsys.readouterr().out)
            raise KeyboardInterrupt
        return score_source(source, options)

    monkeypatch.setattr("stereogaze.cli.score.score_source", score_until_interrupted)
    name = write_test_pair(far=70, near=40)
    output = run_score(name, "b.png", status=130, output_option=output_option)
    (record,) = output if output_option == "--json" else csv.DictReader(io.StringIO(streamed[0]))
    assert (record["file"], record["grade"]) == (name, "uncomfortable")
    assert "too_far" in str(record["defects"])


def test_file_names_are_escaped(run_score):
    name = write_test_pair("=1+$x^{ é\x1b.sbs.png")
    (row,) = csv.DictReader(io.StringIO(run_score(name, "--plot", "out", output_option="--csv")))
    assert row["file"] == f"'{name}"
    assert float(row["near_px"]) == pytest.approx(-10, abs=0.5)
    table = run_score(name, output_option=None)
    assert "comfortable" in table
    assert "\x1b" not in table


def test_model_receives_uncorrected_views_and_its_training_display(run_score, monkeypatch):
    name = write_test_pair(offset=5)

    def score_pair(left, right, display):
        if display != Display(2, 3):
            raise InputError("trained for another display")
        assert np.array_equal([left, right], read_stereo(name))
        return 3.25

    model = SimpleNamespace(
        name="m",
        display=Display(2, 3),
        labels="model",
        rated="quality",
        higher_is_better=False,
        label_note="From a formula.",
        score=score_pair,
    )
    monkeypatch.setattr("stereogaze.cli.score_options.load_model", lambda path, trust: model)
    table = run_score(name, "--model", "m.json", output_option=None)
    assert all(text in table for text in ("3.25", "model-labelled", "From a formula.", "2 m wide"))
    assert "3.25 for quality, lower is better" in table
    (report,) = run_score(name, "--model", "m.json", "--display", "phone")
    assert (report["model_score"], report["verdict"]) == (None, "comfortable")
    assert "another display" in report["model_note"]


def test_model_code_runs_only_with_trust_model(run_score, tmp_path, monkeypatch, request):
    Path("plugin_matcher.py").write_text(
        "from pathlib import Path\n"
        "from stereogaze import estimate_disparity\n"
        "Path('imported.txt').touch()\n"
        "def match_views(left, right, search_range):\n"
        "    return estimate_disparity(left, right, 'dsad', search_range)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    request.addfinalizer(lambda: sys.modules.pop("plugin_matcher", None))
    record = json.loads(MODEL_PATH.read_text())
    record["matcher"]["function"] = "plugin_matcher:match_views"
    Path("plugin.json").write_text(json.dumps(record))
    name = write_test_pair()

    assert run_score(name, "--model", "plugin.json", status=1) == ""
    assert "plugin_matcher:match_views" in run_score.stderr
    assert "--trust-model" in run_score.stderr
    assert not Path("imported.txt").exists()

    (report,) = run_score(name, "--model", "plugin.json", "--trust-model")
    (builtin_report,) = run_score(name, "--model", MODEL_PATH)
    assert Path("imported.txt").exists()
    assert report["model_score"] is not None
    assert report == builtin_report


def test_optional_fields_follow_the_assessment_in_order(run_score):
    name = write_test_pair()
    (report,) = run_score(name)
    (full_report,) = run_score(name, "--model", MODEL_PATH, "--plot", "out", "--fix", "out")
    assert list(report)[:4] == ["file", "right_file", "layout", "width_px"]
    assert list(full_report) == [
        *report,
        *("model", "model_labels", "model_score", "model_note"),
        *("model_rated", "model_higher_is_better", "plot", "fixed", "fixed_shift_px"),
        *("fixed_right_file", "fixed_grade", "fixed_outside_percent", "fixed_note"),
    ]


def test_every_field_is_documented(run_score):
    (report,) = run_score(write_test_pair(), "--fix", "out", "--model", MODEL_PATH)
    manual = (ROOT / "docs/photographs.md").read_text()
    assert [key for key in report if f"`{key}`" not in manual] == []


def test_scoring_does_not_import_unused_libraries():
    name = write_test_pair()
    code = (
        f"import sys; from stereogaze.cli.main import main; main(['score', {name!r}]);"
        "sys.exit(bool({'matplotlib', 'pandas', 'sklearn', 'skimage'} & set(sys.modules)))"
    )
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert "Verdict" in result.stdout


def test_help_does_not_import_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "stereogaze", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "score" in result.stdout
    assert "stereogaze.cli.score" in result.stderr
    assert "numpy" not in result.stderr


@pytest.mark.parametrize(
    ("pattern", "near", "far", "vertical"),
    [
        ("frozenpond*", 88, 104, 2),
        ("calf*", -35, 0, 2.5),
        ("stereograph*", 11, 44, 0.5),
        ("church*", 28, 59, 3.5),
    ],
)
def test_real_photographs_are_measured_and_corrected(
    shared, run_score, pattern, near, far, vertical
):
    (report,) = run_score(*(shared / "data/photos").glob(pattern), "--fix", "out")
    assert (report["near_px"], report["far_px"]) == pytest.approx(
        (near, far), abs=report["width_px"] / 100
    )
    assert report["vertical_px"] == pytest.approx(vertical, abs=1)
    assert run_score(report["fixed"])[0]["shift_px"] == 0

    sift = cv2.SIFT_create(2000)
    (left_points, left_descriptors), (right_points, right_descriptors) = (
        sift.detectAndCompute(view, None) for view in read_stereo(report["fixed"])
    )
    neighbours = cv2.BFMatcher().knnMatch(left_descriptors, right_descriptors, 2)
    offsets = [
        right_points[best.trainIdx].pt[1] - left_points[best.queryIdx].pt[1]
        for best, second_best in neighbours
        if best.distance < 0.7 * second_best.distance
    ]
    assert np.mean(np.abs(offsets) <= 2) >= 0.9
