"""Users' spreadsheets, names, image and code, through the whole workflow."""

import csv
import json
import re
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from running import ROOT, count_rule_jobs, run_snakemake
from small_study import HEADER, read_results, render_shifted_pair, write_small_study

import stereogaze as sg

pytestmark = pytest.mark.workflow


def test_awkward_names_and_mixed_widths(tmp_path):
    data = tmp_path / "mes données {1} 'a' \"b\" $x"
    rows, config = write_small_study(data)
    names = ["007", "NA", "1e3", "=1+1", "<b>$\\x{y}$ & 50%", "é; ü"]
    for row, name in zip(rows, names, strict=False):
        row[0] = name
    for file in rows[1][2:4]:  # the same image at twice the size
        Image.open(data / file).resize((256, 144), Image.NEAREST).save(data / file)
    with (data / "manifest.csv").open("w", newline="", encoding="utf-8-sig") as file:
        lines = [["My ratings"], [], [f" {name.upper()}" for name in HEADER]]
        lines += [
            [*r[:2], *(p.replace("/", "\\") for p in r[2:4]), str(r[4]).replace(".", ",")]
            for r in rows
        ]
        csv.writer(file, delimiter=";").writerows(lines)
    config["dataset"]["manifest"] = str(data / "manifest.csv")
    config |= {"figures": {"pairs": names[3:]}, "results": "my results é"}
    run_snakemake(tmp_path, config, "discomfort")

    directory = tmp_path / "my results é/discomfort"
    features = pd.read_parquet(directory / "features/dsad.parquet").set_index("id")
    assert set(features.index) == {row[0] for row in rows}
    left, right, _ = render_shifted_pair(1, -1)
    expected = sg.extract_features(
        left, right, sg.estimate_disparity(left, right, "dsad", (-12, 10))
    )
    assert features.loc["NA"].to_dict() == expected
    assert not re.search(r'^"?=', (directory / "predictions.csv").read_text(), re.MULTILINE)
    record = json.loads((directory / "provenance.json").read_text())
    assert record["config"]["evaluation"]["splits"] == 12
    assert record["versions"]["numpy"] == np.__version__


def test_the_manuals_example_of_own_methods(tmp_path):
    rows, config = write_small_study(tmp_path)
    page = (ROOT / "docs/own-methods.md").read_text()
    source = tmp_path / "my_methods.py"
    source.write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    example = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    for section, values in example.items():
        config[section] |= values
    config["batch_size"] = 16
    (tmp_path / "maps").mkdir()
    for k, row in enumerate(rows):
        cv2.imwrite(
            str(tmp_path / f"maps/{row[0]}.pfm"), -render_shifted_pair(k, k * 5 % 13 - 6)[2]
        )
    run_snakemake(tmp_path, config, "discomfort")

    results, directory = read_results(tmp_path), tmp_path / "results/discomfort"
    for name in config["disparity"]["algorithms"]:
        for table in ("1_disparity", "2_matchers", f"3_{name}", "7_f_test", "8_all_models"):
            assert name in (directory / f"tables/table{table}.md").read_text().lower()
    assert b"disparity+edges" in results["tables/table9_comparisons.csv"]
    supplied, narrow, wide = (
        pd.read_parquet(directory / f"features/{name}.parquet")
        for name in ("theirs", "dsad", "dsad15")
    )
    assert supplied.loc[0, ["disparity_low_mean", "disparity_high_mean"]].tolist() == [-8, -6]
    assert not narrow.equals(wide)

    with pytest.raises(sg.InputError, match="would run my_methods"):
        sg.load_model(directory / "models/smooth.disparity+edges.json")
    with pytest.raises(sg.InputError, match="supplied maps"):
        sg.load_model(directory / "models/theirs.disparity.json").score(
            *render_shifted_pair(0, 0)[:2]
        )

    source.write_text(
        source.read_text() + "\n\ndef smooth_sad(left, *_, **__):\n    return left[1:]\n"
    )
    job_counts = count_rule_jobs(run_snakemake(tmp_path, config, "discomfort", "--dry-run"))
    assert (job_counts["match"], job_counts["inspect_pairs"]) == (1, 0)
    output = run_snakemake(
        tmp_path, config, "results/discomfort/features/smooth.parquet", fails=True
    )
    assert "pair 'a00': the map from my_methods:smooth_sad has shape (71, 128)" in output


def test_use_as_a_module(tmp_path):
    _, config = write_small_study(tmp_path)
    outer = tmp_path / "outer"
    outer.mkdir()
    page = (ROOT / "docs/clusters.md").read_text()
    (outer / "Snakefile").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    shutil.copy(tmp_path / "manifest.csv", outer)
    run_snakemake(tmp_path, {"stereogaze": config}, root=outer)
    assert read_results(tmp_path)["tables/table1_disparity.csv"].count(b"dsad") == 1
