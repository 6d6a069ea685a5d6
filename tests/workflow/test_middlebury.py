"""Table 2's accuracy on the scenes of `dataset.middlebury`."""

import cv2
import numpy as np
import pandas as pd
import pytest
from running import run_snakemake
from small_study import render_shifted_pair, write_small_study

pytestmark = pytest.mark.workflow


def write_scene(directory, wrong_row_count):
    """Write a scene that dsad matches exactly, with a wrong true disparity in some rows."""
    left, right, truth = render_shifted_pair(0, -5)
    truth[:wrong_row_count] -= 4
    mask = np.zeros(truth.shape, np.uint8)
    mask[:40, 20:-10] = 255
    directory.mkdir(parents=True)
    files = {"im0.png": left, "im1.png": right, "disp0GT.pfm": -truth, "mask0nocc.png": mask}
    for name, values in files.items():
        cv2.imwrite(str(directory / name), values)
    (directory / "calib.txt").write_text("ndisp=12\n")


def test_bad_pixels_are_averaged_over_the_scenes(tmp_path):
    _, config = write_small_study(tmp_path)
    write_scene(tmp_path / "scenes/Exact", 0)
    write_scene(tmp_path / "scenes/nested/Quarter", 10)
    config["dataset"]["middlebury"] = "scenes"
    table = "results/discomfort/tables/table2_matchers"
    run_snakemake(tmp_path, config, f"{table}.csv")
    assert pd.read_csv(tmp_path / f"{table}.csv")["bad_percent"].tolist() == [12.5]
    assert "Exact, Quarter" in (tmp_path / f"{table}.md").read_text()
