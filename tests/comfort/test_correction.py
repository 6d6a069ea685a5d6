import cv2
import numpy as np
import pytest
from oracles.scenes import render_box_pair
from PIL import ExifTags, Image
from skimage import data

from stereogaze import Display
from stereogaze.cli.score_options import ScoreOptions
from stereogaze.cli.score_report import score_source
from stereogaze.comfort.correction import Correction
from stereogaze.comfort.correction_search import NoImprovementError, assess_views, find_correction
from stereogaze.comfort.report import GRADES
from stereogaze.comfort.sources import find_sources
from stereogaze.io.stereo.containers import StereoViews, pack_views, read_views, split_views
from stereogaze.io.stereo.layouts import LAYOUTS
from stereogaze.io.stereo.writing import StereoWriter

DISPLAY = Display()


def assess_pair(left, right):
    return assess_views(StereoViews(left, right, "two files"), DISPLAY)


def list_defects(pair):
    return [defect.name for defect in pair.assessment.defects]


def test_swapped_views_are_exchanged():
    left, right, _ = data.stereo_motorcycle()
    pair = assess_pair(right, left)
    result = find_correction(pair, DISPLAY)
    assert "swapped_views" in list_defects(pair)
    assert result.correction.swaps_views
    assert result.output.assessment.view_order == "correct"
    assert result.output.assessment.outside_percent == 0


@pytest.mark.parametrize("dark_index", [0, 1])
def test_the_darker_view_gets_the_colours_of_the_other(dark_index):
    original = render_box_pair(270, 480)[:2]
    views = list(original)
    views[dark_index] = np.rint(views[dark_index] * [0.6, 0.5, 0.35]).astype(np.uint8)
    pair = assess_pair(*views)
    correction = find_correction(pair, DISPLAY).correction
    output = Correction(tone_tables=correction.tone_tables).apply(pair.views)
    assert np.abs(np.array([output.left, output.right], int) - original).mean() < 2


def test_window_violation_is_masked_with_a_floating_window():
    left, right, *_ = render_box_pair(270, 480, far=-10, near=8)  # a frame around a recess
    pair = assess_pair(left, right)
    result = find_correction(pair, DISPLAY)
    views = result.output.views
    assert "window_violation" in list_defects(pair)
    assert "window_violation" not in list_defects(result.output)
    assert not views.left[:, :5].any()
    assert not views.right[:, -5:].any()
    assert views.left[:, -5:].any()


def test_comfortable_pair_is_not_rewritten(tmp_path):
    path = tmp_path / "a.sbs.png"
    Image.fromarray(np.hstack(render_box_pair(270, 480, 8, -10)[:2])).save(path)
    report = score_source(*find_sources([path]), ScoreOptions(fix_directory=tmp_path))
    assert report.to_record()["fixed"] is None
    assert report.fixed_note == "no correction is better than the input"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("seed", range(8))
def test_correction_is_never_worse(seed):
    rng = np.random.default_rng(seed)
    far = int(rng.integers(-10, 25))
    near, side = far - int(rng.integers(40, 80)), rng.uniform(0.15, 0.5)
    pair = assess_pair(*render_box_pair(180, 320, far, near, side, seed)[:2])
    try:
        output = find_correction(pair, DISPLAY).correction.apply(pair.views)
    except NoImprovementError:
        output = pair.views
    before, after = pair.assessment, assess_views(output, DISPLAY).assessment
    assert GRADES.index(after.grade) <= GRADES.index(before.grade)
    assert after.outside_percent <= before.outside_percent


def test_one_correction_applies_to_many_frames():
    pair = assess_pair(*render_box_pair(270, 480, 60, 40)[:2])
    correction = find_correction(pair, DISPLAY).correction
    frame = StereoViews(*render_box_pair(270, 480, 55, 45, seed=1)[:2], "two files")
    assessment = assess_views(correction.apply(frame), DISPLAY).assessment
    expected = 45 + correction.shift_px, 55 + correction.shift_px
    assert (assessment.near_px, assessment.far_px) == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("suffix", [".png", ".pns", ".jpg", ".jps"])
def test_written_file_reads_back_as_its_transcoding(tmp_path, layout, suffix):
    left, right = (view[:, :123] for view in render_box_pair(96, 128)[:2])
    views, writer = (
        split_views(pack_views(left, right, layout), layout),
        StereoWriter(layout, suffix),
    )
    (path,) = writer.write(tmp_path, "a.half-height-bottom-top", views)
    expected = writer.transcode(views)
    for name in (path.name, f"renamed{suffix}"):
        path = path.rename(tmp_path / name)
        actual = read_views(path)
        assert (actual.layout, actual.pixel_aspect) == (layout, views.pixel_aspect)
        np.testing.assert_array_equal([actual.left, actual.right], [expected.left, expected.right])


@pytest.mark.parametrize("names", [["a.mpo"], ["a.jps"], ["a.HTAB.jpg"], ["a_L.jpg", "a_R.jpg"]])
def test_source_format_keeps_the_layout_and_exif_data(tmp_path, names):
    left, right, *_ = render_box_pair(270, 480, 60, 40)
    images = {
        "a.jps": [np.hstack([right, left])],
        "a.HTAB.jpg": [
            cv2.resize(np.vstack([left, right]), (480, 270), interpolation=cv2.INTER_AREA)
        ],
    }.get(names[0], [left, right])
    images = [Image.fromarray(np.rot90(image, 2)) for image in images]
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 3, ExifTags.Base.Model: "W3"})
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2011:05:06 07:08:09"
    if names == ["a.mpo"]:
        images[1].save(tmp_path / "a.mpo", exif=exif, save_all=True, append_images=images[:1])
    else:
        for name, image in zip(names, images, strict=True):
            image.save(tmp_path / name, "JPEG", exif=exif)
    options = ScoreOptions(fix_directory=tmp_path / "out", fix_format="source")
    before = score_source(*find_sources([tmp_path]), options)
    after = score_source(*find_sources([tmp_path / "out"]), ScoreOptions())
    assert (after.file, after.right_file) == (before.fixed, before.fixed_right_file)
    assert (after.file[-4:], after.layout) == (names[0][-4:], before.layout)
    assert (after.grade, after.outside_percent) == (before.fixed_grade, 0)
    assert after.near_px == pytest.approx(40 + before.fixed_shift_px, abs=0.5)
    with Image.open(after.file) as image:
        assert image.getexif()[ExifTags.Base.Model] == "W3"
        assert "2011:05:06 07:08:09" in image.getexif().get_ifd(ExifTags.IFD.Exif).values()


def test_anaglyph_has_the_left_view_in_red(tmp_path):
    left, right = (view[..., 1].copy() for view in render_box_pair(96, 128)[:2])
    (path,) = StereoWriter("anaglyph").write(tmp_path, "a", StereoViews(left, right, "mpo"))
    assert path.name == "a.fixed.anaglyph.png"
    np.testing.assert_array_equal(Image.open(path), np.dstack([left, right, right]))


@pytest.mark.parametrize("shift_px", [-7, 12])
def test_whole_pixel_shift_copies_the_pixels(shift_px):
    left, right = np.random.default_rng(0).integers(0, 256, (2, 50, 80, 3), np.uint8)
    corrected = Correction(shift_px=shift_px).apply(StereoViews(left, right, "two arrays"))
    start, width = max(0, -shift_px), 80 - abs(shift_px)
    assert np.array_equal(corrected.right, right[:, start : start + width])
