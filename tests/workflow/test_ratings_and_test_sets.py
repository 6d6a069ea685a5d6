"""One run with raw ratings, test sets, named comparisons and the group asymmetry."""

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from running import count_rule_jobs, run_snakemake
from small_study import HEADER, add_pair, write_manifest, write_small_study

from stereogaze import load_model, read_image

pytestmark = pytest.mark.workflow


def write_ratings(path, rows, sign=1):
    """Write the ratings of 8 raters who agree, and of one whose scale is reversed."""
    scores = sign * np.array([row[-1] for row in rows])
    noise = np.random.default_rng(0).normal(0, 0.2, (8, len(rows)))
    columns = {f"rater{index}": scores + values for index, values in enumerate(noise)}
    sheet = pd.DataFrame(columns | {"contrary": scores.max() + scores.min() - scores})
    sheet.set_axis([row[0] for row in rows]).round(2).to_csv(path, index_label="id")


def write_other_study(directory):
    """Write a study at twice the width with a DMOS, whose scene `again` is `scene0`."""
    rows = [add_pair(directory, f"a{k:02d}", f"scene{k // 2}", 50 + k, -k) for k in range(8)]
    rows.append(add_pair(directory, "copy", "again", 0, -6))
    for path in (directory / "views").iterdir():
        Image.open(path).resize((256, 144), Image.Resampling.LANCZOS).save(path)
    write_manifest(directory, [row[:-1] for row in rows], HEADER[:-1])
    write_ratings(directory / "ratings.csv", rows, sign=-1)
    dataset = {"manifest": "manifest.csv", "ratings": {"sheet": "ratings.csv"}}
    config = {
        "dataset": dataset | {"rated": "quality", "higher_is_better": False},
        "disparity": {"search_range": [-31, 4]},
    }
    (directory / "config").mkdir()
    (directory / "config/config.yaml").write_text(yaml.safe_dump(config))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    directory = tmp_path_factory.mktemp("study")
    rows, config = write_small_study(directory, algorithms=("dsad", "sgbm"))
    write_ratings(directory / "ratings.csv", rows)
    write_other_study(directory / "other")
    pilot = directory / "pilot"
    write_manifest(pilot, [add_pair(pilot, f"p{k}", f"s{k}", 80 + k, -k) for k in range(4)])
    config["dataset"]["ratings"] = {"sheet": "ratings.csv"}
    config["features"]["sets"] = ["disparity", "disparity+asymmetry"]
    config["evaluation"] |= {
        "test_sets": {"lab-2": "other", "pilot": "pilot/manifest.csv"},
        "comparisons": [["sgbm:disparity+asymmetry", "dsad:disparity"]],
    }
    return directory, config, run_snakemake(directory, config, "discomfort")


def read_result(study, name):
    return pd.read_csv(study[0] / "results/discomfort" / name)


def test_models_are_trained_on_the_screened_scores(study):
    raters = read_result(study, "tables/raters.csv")
    assert raters.rater[raters.status == "dropped"].tolist() == ["contrary"]
    expected = (
        pd.read_csv(study[0] / "ratings.csv", index_col="id").filter(like="rater").mean(axis=1)
    )
    for name in ("scores.csv", "predictions.csv"):
        table = read_result(study, name)
        assert table.mos.tolist() == pytest.approx(expected[table.id].tolist())
    ceiling = read_result(study, "tables/table1_disparity.csv").set_index("algorithm").loc["raters"]
    assert 0.9 < ceiling.srocc_mean <= 1


def test_test_set_is_reconciled_and_its_shared_scene_is_left_out(study):
    shared_scenes = read_result(study, "test_sets/lab-2/shared_scenes.csv")
    assert shared_scenes.to_numpy().tolist() == [["scene0", "again"]]
    table = read_result(study, "tables/table10_lab-2.csv")
    assert table.srocc[0] > 0.7 and set(table.rated) == {"quality"}
    text = (study[0] / "results/discomfort/tables/table10_lab-2.html").read_text()
    assert "128 px over the range [-16, 10]" in text and "Trained on 14 pairs" in text


def test_saved_model_reproduces_the_predictions_for_a_test_set(study):
    model = load_model(study[0] / "results/discomfort/models/dsad.disparity+asymmetry.json")
    predictions = read_result(study, "test_sets/pilot/predictions.csv")
    index = predictions["far:dsad:disparity+asymmetry"].idxmin()
    views = (read_image(study[0] / f"pilot/views/{80 + index}_{s}.png") for s in ("left", "right"))
    assert model.score(*views) == pytest.approx(predictions["dsad:disparity+asymmetry"][index])


def test_asymmetry_is_computed_once_for_all_matchers(study):
    jobs = count_rule_jobs(study[2])
    assert jobs["extract_view_features"] == jobs["inspect_pairs"] == jobs["match"] / 2


def test_table_9_has_only_the_named_comparison(study):
    assert len(read_result(study, "tables/table9_comparisons.csv")) == 1


def test_report_names_the_tables_of_each_set(study):
    directory, config, _ = study
    run_snakemake(directory, config, "discomfort", "--report", directory / "report.html")
    report = (directory / "report.html").read_text("utf-8")
    assert "Table 10: lab-2" in report and '"test_sets/lab-2/raters"' in report


def test_edited_test_ratings_rerun_only_their_own_jobs(study):
    directory, config, _ = study
    with (directory / "other/ratings.csv").open("a") as file:
        file.write("training_trial,-3\n")
    jobs = count_rule_jobs(run_snakemake(directory, config, "discomfort", "--dry-run"))
    expected = {"screen_raters", "write_rater_table", "evaluate_test_set", "write_test_set_table"}
    assert jobs == dict.fromkeys(expected, 1)
