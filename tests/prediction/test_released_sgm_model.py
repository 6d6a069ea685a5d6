import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from oracles.scenes import add_vertical_offset, render_box_pair

import stereogaze as sg
from stereogaze.cli.main import main
from stereogaze.disparity.registry import MATCHERS, SGM_VERSION_1
from stereogaze.prediction.model_file import read_model, write_model

# `sgm: disparity+nss` from a default run of release 0.1.0, whose scores are model-labelled.
MODEL_PATH = Path(__file__).with_name("model-release-0.1.0-sgm.json")
# The predictions of that release, by the arguments of `render_noisy_pair`.
RELEASED_SCORES = {
    (6, -9, 0): 3.664591,
    (14, 3, 0): 3.461742,
    (-8, -22, 0): 3.418957,
    (2, -14, 1.5): 3.333076,
}


def render_noisy_pair(far, near, vertical_offset):
    left, right, *_ = render_box_pair(270, 480, far=far, near=near)
    if vertical_offset:
        right = add_vertical_offset(right, vertical_offset, 0.002)
    rng = np.random.default_rng(0)
    return [
        cv2.GaussianBlur(view, (0, 0), 1.5) // 2 + rng.integers(60, 68, view.shape, np.uint8)
        for view in (left, right)
    ]


@pytest.mark.parametrize(("scene", "expected"), RELEASED_SCORES.items())
def test_library_predicts_the_released_score(scene, expected):
    score = sg.load_model(MODEL_PATH).score(*render_noisy_pair(*scene))
    assert score == pytest.approx(expected, abs=0.01)


def test_command_predicts_the_released_score(tmp_path, capsys):
    paths = [str(tmp_path / f"pair_{side}.png") for side in ("left", "right")]
    for path, view in zip(paths, render_noisy_pair(6, -9, 0), strict=True):
        cv2.imwrite(path, view[..., ::-1])
    main(["score", *paths, "--model", str(MODEL_PATH), "--json"])
    (report,) = json.loads(capsys.readouterr().out)
    assert report["model_score"] == pytest.approx(RELEASED_SCORES[6, -9, 0], abs=0.01)


def test_saving_a_released_model_keeps_its_matcher(tmp_path):
    stored, path = read_model(MODEL_PATH), tmp_path / "copy.json"
    write_model(
        path,
        stored.specification,
        features=stored.features,
        regression=stored.regression,
        pair_count=160,
        srocc_mean=0.9,
    )
    score = sg.load_model(path).score(*render_noisy_pair(6, -9, 0))
    assert score == pytest.approx(RELEASED_SCORES[6, -9, 0], abs=0.01)


def test_only_version_1_uses_the_released_matcher(tmp_path):
    record = json.loads(MODEL_PATH.read_text()) | {"version": 2, "alignment": "none"}
    (tmp_path / "model.json").write_text(json.dumps(record))
    assert read_model(tmp_path / "model.json").specification.matcher.function == "sgm"
    assert SGM_VERSION_1 not in {matcher.function for matcher in MATCHERS.values()}
