"""Training on one data set and testing on another."""

import dataclasses

import cv2
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from stereogaze.core.errors import InputError
from stereogaze.datasets.labels import Labels
from stereogaze.datasets.signatures import compute_signature
from stereogaze.prediction.cross_validation import DEFAULT_C, DEFAULT_GAMMA, CrossValidator
from stereogaze.study.discomfort.cross_dataset import MeasuredSet, evaluate_across_datasets
from stereogaze.study.discomfort.cross_dataset_records import CrossDatasetSummary
from stereogaze.study.discomfort.cross_dataset_table import create_cross_dataset_table
from stereogaze.study.discomfort.feature_table import FeatureTable
from stereogaze.study.discomfort.records import Scores

MODEL = "dsad:disparity"


def create_measured_set(content_seeds, seed):
    """Return 6 noisy pairs for each content. The scene names are the same in every set."""
    rng, signatures = np.random.default_rng(seed), []
    for content_seed in content_seeds:
        noise = np.random.default_rng(content_seed).normal(size=(72, 128))
        content = 128 + 300 * cv2.GaussianBlur(noise, (0, 0), 2)
        views = rng.normal(content, 5, (6, 2, 72, 128)).clip(0, 255).astype(np.uint8)
        signatures += [compute_signature(*pair) for pair in views]
    ids = [f"p{index:02d}" for index in range(len(signatures))]
    values = rng.uniform(-1, 1, (len(ids), 2))
    mos = rng.normal(3 + 1.5 * values[:, 0], 0.2).tolist()
    features = FeatureTable(ids, ["disparity_a", "disparity_b"], ["disparity"] * 2, values)
    scenes = [f"scene{index // 6}" for index in range(len(ids))]
    return MeasuredSet(Scores(ids, scenes, mos), np.array(signatures), {"dsad": features})


def evaluate_sets(training, test, **options):
    defaults = {"training_labels": Labels(), "test_labels": Labels(), "seed": 0, "folds": 5}
    return evaluate_across_datasets(
        training,
        test,
        name="other",
        feature_sets={"dsad": ["disparity"]},
        C=DEFAULT_C,
        gamma=DEFAULT_GAMMA,
        bootstrap=99,
        **defaults | options,
    )


def test_disjoint_sets_use_the_saved_model(tmp_path):
    training, test = create_measured_set(range(8), 0), create_measured_set(range(10, 16), 1)
    result = evaluate_sets(training, test)
    scores = training.scores
    regression = CrossValidator(
        training.features["dsad"].values, scores.mos, scores.scenes
    ).fit_all()
    expected = regression.predict(test.features["dsad"].values)
    assert result.predictions[MODEL] == pytest.approx(expected)
    (model,) = result.summary.models
    assert model.srocc == pytest.approx(stats.spearmanr(expected, test.scores.mos)[0])
    assert 0.7 < model.srocc_low < model.srocc < model.srocc_high < 1
    assert (result.summary.shared_scenes, model.far_pairs) == ([], 0)


def test_shared_scenes_are_listed_and_do_not_affect_the_predictions(tmp_path):
    training, test = create_measured_set(range(6), 0), create_measured_set([10, 1, 11, 0], 1)
    result = evaluate_sets(training, test)
    summary = result.summary
    assert summary.shared_scenes == [("scene0", "scene3"), ("scene1", "scene1")]
    assert (summary.training_scene_count, summary.test_pair_count) == (4, 24)
    training.scores.mos[:12] = [100] * 12
    training.features["dsad"].values[:12] = 100
    assert (evaluate_sets(training, test).predictions[MODEL] == result.predictions[MODEL]).all()
    summary.write(tmp_path / "summary.json")
    assert CrossDatasetSummary.read(tmp_path / "summary.json") == summary
    table = create_cross_dataset_table(summary, None, conditions_note="")
    assert "the test set shows them: 'scene0', 'scene1'" in table.note


def test_training_set_within_the_test_set_is_an_error():
    with pytest.raises(
        InputError, match="requires 2 scenes that the test set does not show; got 1"
    ):
        evaluate_sets(create_measured_set(range(4), 0), create_measured_set(range(3), 1))


def test_opposite_scale_gives_the_same_correlations():
    training, test = create_measured_set(range(6), 0), create_measured_set(range(10, 16), 1)
    expected = vars(evaluate_sets(training, test).summary.models[0])
    scores = dataclasses.replace(test.scores, mos=[100 - 20 * mos for mos in test.scores.mos])
    labels = Labels("human", "quality", higher_is_better=False)
    test = dataclasses.replace(test, scores=scores)
    summary = evaluate_sets(training, test, test_labels=labels).summary
    assert vars(summary.models[0]) == pytest.approx(expected)
    table = create_cross_dataset_table(summary, None, conditions_note="")
    assert labels.note in table.note and Labels().note in table.note


def test_far_pairs_are_scored_and_counted(tmp_path):
    training, test = create_measured_set(range(6), 0), create_measured_set(range(10, 14), 1)
    test.features["dsad"].values[[2, 9]] = 1000
    result = evaluate_sets(training, test)
    result.write_predictions(tmp_path / "predictions.csv")
    predictions = pd.read_csv(tmp_path / "predictions.csv")
    assert predictions[f"far:{MODEL}"].to_numpy().nonzero()[0].tolist() == [2, 9]
    (model,) = result.summary.models
    assert model.far_pairs == 2
    assert model.lcc == pytest.approx(np.corrcoef(predictions[MODEL], predictions.mos)[0, 1])
