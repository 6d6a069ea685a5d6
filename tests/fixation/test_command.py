import csv
import json

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from skimage import data

import stereogaze as sg
from stereogaze.cli.main import main
from stereogaze.fixation.models.bayesian.parameters import ResponseParameters
from stereogaze.quality.compression import compress_image

IMAGE = data.chelsea()


@pytest.fixture
def photo(tmp_path):
    """An image stored rotated, with the EXIF orientation that restores it."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(IMAGE)).save(tmp_path / "the $cat {1}.png", exif=exif)
    return tmp_path / "the $cat {1}.png"


def run_scanpath(*arguments):
    return main(["scanpath", *map(str, arguments)])


@pytest.mark.parametrize("observer", ["fitted", "nelm"])
def test_output_equals_the_library_scanpath_and_is_plotted(photo, observer, capsys):
    options = "--observer", observer, "--fixations", 5, "--seed", 3
    assert run_scanpath(photo, *options, "--plot", photo.parent / "plots") == 0
    header, *lines = capsys.readouterr().out.splitlines()
    assert header == "order,x,y"
    expected = sg.simulate_scanpath(IMAGE, observer, 5, 3)
    np.testing.assert_allclose(np.loadtxt(lines, delimiter=",")[:, 1:], expected, atol=0.006)
    for kind in ("path", "heat"):
        assert sg.read_image(photo.parent / f"plots/{photo.stem}-{observer}-{kind}.png").std() > 20


def test_quality_selects_the_compressed_response_parameters(photo, tmp_path):
    assert (
        run_scanpath(photo, "--observer", "elm", "--quality", 5, "--output", tmp_path / "o.json")
        == 0
    )
    record = json.loads((tmp_path / "o.json").read_text())
    recipe = ResponseParameters(tau=1, equalise=True)
    expected = sg.simulate_scanpath(compress_image(IMAGE, "jpeg", 5), "elm", recipe=recipe)
    assert [[f["x"], f["y"]] for f in record["fixations"]] == expected.tolist()
    assert (record["width"], record["height"], record["quality"]) == (451, 300, 5)


def test_never_overwrites_its_input(photo, tmp_path, capsys):
    input_path = photo.rename(tmp_path / "photo.json")
    content = input_path.read_bytes()
    assert run_scanpath(input_path, "--output", tmp_path / "x/../photo.json") == 1
    assert run_scanpath(input_path, "--output", input_path) == 1
    (tmp_path / "photo-fitted-heat.png").symlink_to(input_path)
    assert run_scanpath(input_path, "--plot", tmp_path) == 0
    assert (tmp_path / "photo-fitted-2-heat.png").exists()
    assert capsys.readouterr().err.count("will not be overwritten") == 2
    assert input_path.read_bytes() == content


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--quality", 0], "1 to 100"),
        (["--fixations", 0], "fixations must be"),
        (["--observer", "map", "--parameters", "fit.json"], "does not apply"),
        (["--paths", 0], "paths must be"),
        (["--px-per-degree", 30], "--px-per-degree does not apply"),
        (["--codec", "jpeg"], "needs --quality"),
        (["--output", "other.jpg"], ".csv or .json"),
    ],
)
def test_invalid_options_report_an_error(photo, options, message, capsys):
    assert run_scanpath(photo, *options) == 1
    assert message in capsys.readouterr().err


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "images").mkdir()
    for index, name in enumerate(("=a.png", "b.bmp", "b.png")):
        Image.fromarray(IMAGE[40 * index :][:100, :160]).save(tmp_path / "images" / name)
    return tmp_path / "images"


def test_a_batch_equals_its_single_images_and_survives_an_invalid_one(directory, capsys):
    (directory / "a.jpg").write_text("not an image")
    (directory / "notes.txt").write_text("not an image")
    assert run_scanpath(directory, directory / "b.png", "--observer", "elm", "--paths", 2) == 1
    output, errors = capsys.readouterr()
    assert "a.jpg" in errors
    assert "skipped" in errors
    header, *rows = csv.reader(output.splitlines())
    assert header == ["image", "scanpath", "order", "x", "y"]
    expected_keys = [[name, path] for name in ("'=a.png", "b.bmp", "b.png") for path in "12"]
    assert [row[:2] for row in rows[::12]] == expected_keys
    assert run_scanpath(directory / "b.png", "--observer", "elm") == 0
    assert [",".join(row[2:]) for row in rows[48:60]] == capsys.readouterr().out.split()[1:]


def test_json_is_a_list_for_a_batch(directory, capsys):
    assert run_scanpath(directory, "--json", "--fixations", 2) == 0
    records = json.loads(capsys.readouterr().out)
    assert run_scanpath(directory / "b.png", "--json", "--fixations", 2) == 0
    assert records[2:] == [json.loads(capsys.readouterr().out)]


def test_densities_have_the_image_size_and_distinct_names(directory, tmp_path):
    assert run_scanpath(directory, "--density", tmp_path / "maps") == 0
    names = sorted(path.name for path in (tmp_path / "maps").iterdir())
    assert names == ["=a.npy", "b.bmp.npy", "b.png.npy"]
    density = np.load(tmp_path / "maps/=a.npy")
    expected = cv2.resize(sg.FittedObserver(IMAGE[:100, :160]).density(), (160, 100))
    np.testing.assert_allclose(density, expected / expected.sum(), rtol=1e-5)


def test_plots_and_densities_never_replace_earlier_ones(directory, tmp_path):
    output = tmp_path / "output"
    arguments = directory / "b.png", "--observer", "map", "--plot", output, "--density", output
    assert run_scanpath(*arguments) == 0
    earlier = {path: path.read_bytes() for path in output.iterdir()}
    assert run_scanpath(*arguments, "--seed", 1, "--paths", 5) == 0
    assert {path: path.read_bytes() for path in earlier} == earlier
    new_names = {path.name for path in output.iterdir() if path not in earlier}
    assert new_names == {"b-map-2-path.png", "b-map-2-heat.png", "b-2.npy"}


def test_durations_are_written_for_an_observer_that_predicts_them(photo, monkeypatch, capsys):
    def predict_durations(_, scanpaths):
        return scanpaths[..., 0] + 100

    monkeypatch.setattr(sg.FittedObserver, "predict_durations", predict_durations, raising=False)
    assert run_scanpath(photo) == 0
    header, *lines = capsys.readouterr().out.splitlines()
    assert header == "order,x,y,duration_ms"
    _, x, _, durations = np.loadtxt(lines, delimiter=",").T
    np.testing.assert_allclose(durations, x + 100, atol=0.011)
