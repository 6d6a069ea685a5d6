"""`stereogaze import`, and its formats of rated stereo pairs."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import yaml
from PIL import Image
from small_study import render_shifted_pair

from stereogaze.cli.main import main
from stereogaze.datasets.labels import Labels
from stereogaze.datasets.loading import load_views
from stereogaze.datasets.manifest import read_manifest
from stereogaze.datasets.pairs import Batch
from stereogaze.study.config import Config

LEFT, RIGHT, _ = render_shifted_pair(0, -4)


def run_import(*arguments):
    return main(["import", *map(str, arguments)])


def read_config(directory):
    return Config.parse_mapping(yaml.safe_load((directory / "config/config.yaml").read_bytes()))


def list_files(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def write_phase1(directory, **variables):
    for stem in ("jp2k/im2_1", "wn/im2_1", "wn/im13_4"):
        (directory / stem).parent.mkdir(parents=True, exist_ok=True)
        for side, view in zip("lr", (LEFT, RIGHT), strict=True):
            Image.fromarray(view).save(directory / f"{stem}_{side}.bmp")
    defaults = {
        "img_names": np.array([r"jp2k\im2_1.bmp", r"wn\im2_1.bmp", r"wn\im13_4.bmp"], object),
        "ref_names": np.array([rf"refimgs\im{number}.bmp" for number in (2, 2, 13)], object),
        "dmos": [-1.5625, 17.25, 60.0],
    }
    scipy.io.savemat(directory / "data.mat", defaults | variables)
    return directory


def write_scene(directory, shift, size=(450, 300)):
    directory.mkdir(parents=True)
    left, right, truth = render_shifted_pair(1, shift, size)
    Image.fromarray(left).save(directory / "im0.png")
    Image.fromarray(right).save(directory / "im1.png")
    Image.fromarray(-truth).save(directory / "disp0GT.pfm")


@pytest.mark.parametrize("source", ["download", "download/live/phase 1"])
def test_phase1_is_found_at_or_below_the_source(tmp_path, monkeypatch, capsys, source):
    write_phase1(tmp_path / "download/live/phase 1")
    monkeypatch.chdir(tmp_path)
    assert run_import("live3d-phase1", source, "my study") == 0
    output = capsys.readouterr().out
    assert "stereogaze run 'my study' discomfort" in output and "Moorthy" in output

    config = read_config(tmp_path / "my study")
    assert config.dataset.to_labels() == Labels("human", "quality", higher_is_better=False)
    assert "# Assumed" in Path("my study/config/config.yaml").read_text("utf-8")
    monkeypatch.chdir("my study")
    rows = read_manifest(config.dataset.manifest)
    assert [(row.pair.id, row.pair.scene, row.mos) for row in rows] == [
        ("jp2k_im2_1", "im2", -1.5625),
        ("wn_im13_4", "im13", 60),
        ("wn_im2_1", "im2", 17.25),
    ]
    np.testing.assert_array_equal(load_views(rows[0].pair, Batch((), LEFT.shape[1])), (LEFT, RIGHT))


def test_phase2_is_read_side_by_side(tmp_path):
    names = ["003image_1_1.bmp", "021image_5_9.bmp"]
    (tmp_path / "Stimuli").mkdir()
    for name in names:
        Image.fromarray(np.hstack([LEFT, RIGHT])).save(tmp_path / "Stimuli" / name)
    references = np.array(["003image_1_0.bmp", "021image_1_0.bmp"], object)
    variables = {
        "StiFilename": np.array(names, object),
        "RefFilename": references,
        "Dmos": [35, 47],
    }
    scipy.io.savemat(tmp_path / "3DDmosRelease.mat", variables)
    assert run_import("live3d-phase2", tmp_path, tmp_path / "study") == 0
    rows = read_manifest(tmp_path / "study/manifest.csv")
    assert [(row.pair.scene, row.mos) for row in rows] == [("003image", 35), ("021image", 47)]
    np.testing.assert_array_equal(load_views(rows[0].pair, Batch((), LEFT.shape[1])), (LEFT, RIGHT))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda d: (d / "data.mat").unlink(), "does not contain LIVE 3D phase I"),
        (lambda d: (d / "data.mat").write_bytes(b"version https://git-lfs"), "not a readable MAT"),
        (lambda d: scipy.io.savemat(d / "data.mat", {"dmos": [1]}), "no variable img_names"),
        (lambda d: write_phase1(d, dmos=[1, 2]), "a finite score for each stimulus"),
        (lambda d: write_phase1(d, dmos=[1, 2, np.nan]), "a finite score for each stimulus"),
        (lambda d: (d / "wn/im2_1_r.bmp").unlink(), "im2_1_r.bmp does not exist"),
        (lambda d: write_phase1(d.with_name("copy")), "is in several directories"),
    ],
)
def test_invalid_source_leaves_no_output(tmp_path, capsys, damage, message):
    damage(write_phase1(tmp_path / "download/phase1"))
    assert run_import("live3d-phase1", tmp_path / "download", tmp_path / "new/study") == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("existing_name", ["config/config.yaml", "manifest.csv", "config"])
def test_existing_files_are_unchanged(tmp_path, existing_name):
    source, existing_path = write_phase1(tmp_path / "source"), tmp_path / "study" / existing_name
    existing_path.parent.mkdir(parents=True)
    existing_path.write_text("mine")
    expected = list_files(tmp_path)
    assert run_import("live3d-phase1", source, tmp_path / "study") == 1
    assert list_files(tmp_path) == expected


@pytest.mark.parametrize("shift", [-20, -130])
def test_middlebury_crops_agree_with_their_truth_and_range(tmp_path, shift):
    write_scene(tmp_path / "scenes/Wall1", shift)
    write_scene(tmp_path / "scenes/WallE", shift, size=(450, 200))
    assert run_import("middlebury", tmp_path / "scenes", tmp_path / "study") == 0
    config, rows = read_config(tmp_path / "study"), read_manifest(tmp_path / "study/manifest.csv")
    assert config.dataset.labels == "model"
    assert [row.pair.scene for row in rows] == ["Wall"] * 10
    low, high = config.disparity.search_range
    for row in rows:
        truth = np.load(row.pair.truth)
        left, right = load_views(row.pair, Batch((), truth.shape[1]))
        assert low <= truth.min() <= truth.max() <= high
        columns = np.arange(100, 240)
        matched = np.take_along_axis(right, columns + truth[:, columns].astype(int), 1)
        assert np.corrcoef(left[:, columns].ravel(), matched.ravel())[0, 1] > 0.9


def test_damaged_scene_removes_the_pairs_that_were_written(tmp_path, capsys):
    for name in "AB":
        write_scene(tmp_path / "scenes" / name, -20)
    (tmp_path / "scenes/B/im1.png").write_bytes(b"")
    assert run_import("middlebury", tmp_path / "scenes", tmp_path / "study") == 1
    assert "im1.png" in capsys.readouterr().err
    assert not (tmp_path / "study").exists()


def test_middlebury_scores_are_those_of_the_published_results(shared, tmp_path):
    assert run_import("middlebury", shared / "data/middlebury", tmp_path) == 0
    manifest = pd.read_csv(tmp_path / "manifest.csv")
    assert (len(manifest), manifest.scene.nunique()) == (150, 20)
    assert read_config(tmp_path).disparity.search_range == (-88, 80)
    rating_sums = (manifest.mos * 24).round().astype(int).tolist()
    assert hashlib.sha256(str(rating_sums).encode()).hexdigest().startswith("f3958f8a6d65aa14")
