"""Every matcher and feature set on a small built-in set, and the report."""

import json

import numpy as np
import pandas as pd
import pytest
from running import run_snakemake

import stereogaze as sg
from stereogaze.prediction.regression import Regression

pytestmark = pytest.mark.workflow

CONFIG = {"dataset": {"builtin": {"scenes": 8}}, "evaluation": {"splits": 20, "bootstrap": 199}}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    work = tmp_path_factory.mktemp("builtin")
    run_snakemake(work, CONFIG, "discomfort")
    return work / "results/discomfort"


def test_performance_is_the_librarys_on_the_cached_features(directory):
    performance = pd.read_csv(directory / "performance.csv").set_index(["algorithm", "feature_set"])
    assert len(performance) == 5 * 9 + 5 + 2
    scores = json.loads((directory / "work/scores.json").read_text())
    X = pd.read_parquet(directory / "features/dssim.parquet").filter(regex="^(disparity|nss)_")
    expected = sg.evaluate_features(X, scores["mos"], scores["scenes"], splits=20)
    row = performance.loc["dssim", "disparity+nss"]
    assert row["srocc_mean"] == pytest.approx(expected["srocc"].mean())
    assert row["lcc_median"] == pytest.approx(expected["lcc"].median())
    assert performance.loc[("truth", "disparity"), "srocc_mean"] > 0.85


def test_every_table_describes_its_scores_and_alignment(directory):
    tables = list((directory / "tables").iterdir())
    assert {path.name[:6] for path in tables} == {"claims", *(f"table{n}" for n in range(1, 10))}
    assert [path.name for path in tables if "model-labelled" not in path.read_text()] == []
    for path in [*directory.glob("tables/*.csv"), directory / "performance.csv"]:
        assert set(pd.read_csv(path)["rated"]) == {"comfort"}
    for path in directory.glob("tables/*.md"):
        assert "0 of 40 pairs were aligned" in path.read_text()
    assert set(pd.read_csv(directory / "tables/claims.csv")["holds"]) == {"yes", "no"}


@pytest.mark.parametrize(
    "name", ["dsad.disparity+um+nss", "sgm.reliable", "sgm.gaze", "dflow.park"]
)
def test_a_saved_model_computes_the_features_of_training(directory, name):
    path = directory / f"models/{name}.json"
    record, model = json.loads(path.read_text()), sg.load_model(path)
    table = pd.read_parquet(directory / f"features/{name.split('.')[0]}.parquet").set_index("id")
    regression = Regression.from_record(record["regression"])
    expected = regression.predict(table.loc[["scene03_1"], model.features].to_numpy())[0]
    views = [
        sg.read_image(directory / f"builtin/scene03_1_{side}.png") for side in ("left", "right")
    ]
    assert model.score(*views) == pytest.approx(expected, abs=1e-9)
    doubled = (np.repeat(np.repeat(view, 2, 0), 2, 1) for view in views)
    assert model.score(*doubled) == pytest.approx(expected, abs=1e-9)
    assert "model-labelled" in model.label_note


def test_a_model_refuses_another_display_and_range(directory):
    model = sg.load_model(directory / "models/dsad.disparity.json")
    left = sg.read_image(directory / "builtin/scene00_2_left.png")
    with pytest.raises(sg.InputError, match="trained for a display"):
        model.score(left, left, sg.Display(0.5, 0.7))
    with pytest.raises(sg.InputError, match="outside the model's search range"):
        model.score(left[:, :-60], left[:, 60:])


def test_the_report_has_every_table_and_figure(directory):
    work = directory.parents[1]
    run_snakemake(work, CONFIG, "discomfort", "--report", work / "report.html")
    page = (work / "report.html").read_text()
    shown = [*directory.glob("tables/*.html"), *directory.glob("*/*.png")]
    assert [p.name for p in shown if p.parent.name != "builtin" and p.name not in page] == []
    assert "Histograms of the locally normalised disparity" in page
