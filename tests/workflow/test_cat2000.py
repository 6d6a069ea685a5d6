"""From CAT2000's layout to the table of the test of Tu's hypothesis."""

import csv
import importlib.util
import subprocess

import numpy as np
import pytest
import scipy.io
from PIL import Image
from running import BIN, run_stereogaze

pytestmark = pytest.mark.workflow


def write_category(source, category, rng):
    """Write padded images whose fixations are on a bright square, with one on the padding."""
    for name in ("Stimuli", "FIXATIONLOCS"):
        (source / name / category).mkdir(parents=True)
    for index in range(5):
        image, locations = np.full((160, 320), 126, np.uint8), np.zeros((160, 320), np.uint8)
        image[:, 40:280] = rng.integers(20, 40, (160, 240))
        y, x = rng.integers((16, 64), (96, 208))
        image[y : y + 48, x : x + 48] *= 6
        locations[y + rng.integers(48, size=80), x + rng.integers(48, size=80)] = 1
        locations[rng.integers(160, size=20), rng.integers(48, 272, size=20)] = 1
        locations[80, 5] = 1
        Image.fromarray(image).save(source / f"Stimuli/{category}/{index:03}.jpg")
        scipy.io.savemat(source / f"FIXATIONLOCS/{category}/{index:03}.mat", {"fixLocs": locations})


def test_imported_set_runs_the_hypothesis_target(tmp_path):
    responses = ["paper", "neural"] if importlib.util.find_spec("torch") else ["paper"]
    rng, source, study = np.random.default_rng(0), tmp_path / "trainSet", tmp_path / "study"
    for category in ("Noisy", "OutdoorNatural"):
        write_category(source, category, rng)
    subprocess.run([BIN / "stereogaze", "import", "cat2000", source, study], check=True)
    if "neural" in responses:
        config_path = study / "config/config.yaml"
        config_path.write_text(config_path.read_text().replace("neural: false", "neural: true"))
    run_stereogaze(study, "hypothesis", "--cores", "1")
    tables = study / "results/fixation/tables"
    assert {path.stem for path in tables.iterdir()} == {"hypothesis"}
    rows = list(csv.DictReader((tables / "hypothesis.csv").read_text().splitlines()))
    assert [(row["category"], row["role"], row["response"]) for row in rows] == [
        (category, role, response)
        for category, role in (("Noisy", "distorted"), ("OutdoorNatural", "control"))
        for response in responses
    ]
    assert all(row["masked_count"] == "5" for row in rows)
    assert all(float(row["response_gain"]) > 0.5 for row in rows if row["response"] == "paper")
    assert all(float(row["nu"]) > 0 for row in rows if row["response"] == "neural")
