import numpy as np
import pytest

from stereogaze.datasets.labels import Labels
from stereogaze.study.discomfort.claims import create_discomfort_claims
from stereogaze.study.discomfort.comparisons import select_comparisons
from stereogaze.study.discomfort.records import (
    BatchFeatures,
    MatcherAccuracy,
    MatchingTimes,
    ModelEvaluation,
    ModelKey,
    Scores,
)
from stereogaze.study.discomfort.results import StudyResults, StudySummary
from stereogaze.study.discomfort.summary import summarize_models
from stereogaze.study.discomfort.tables import create_table
from stereogaze.study.discomfort.timings import MatcherCosts, collect_matcher_costs

SROCC = {
    ModelKey("dsad", "disparity"): 0.6,
    ModelKey("dsad", "disparity+um"): 0.9,
    ModelKey("dsad", "disparity+nss"): 0.59,
    ModelKey("dsad", "disparity+um+nss"): 0.61,
    ModelKey("dflow", "park"): 0.62,
    ModelKey("dflow", "kim"): 0.62,
}


@pytest.fixture(scope="module")
def summary(tmp_path_factory):
    """A summary of 200 pairs, of which no split tested the first."""
    directory = tmp_path_factory.mktemp("summary")
    mos, noise = np.random.default_rng(0).normal(size=(2, 200))
    ids, scenes = [f"pair{i}" for i in range(200)], [f"scene{i // 5}" for i in range(200)]
    Scores(ids, scenes, mos.tolist()).write(directory / "scores.json")
    paths = [directory / f"{index}.json" for index in range(len(SROCC))]
    for path, srocc in zip(paths, SROCC.values(), strict=True):
        splits = dict.fromkeys(("srocc", "lcc", "lcc_logistic", "kendall", "rmse"), (srocc,))
        predicted = [None, *(mos + (1 - srocc) * noise)[1:].tolist()]
        ModelEvaluation(splits | {"constant": [0]}, predicted, [], {}).write(path)
    return summarize_models(
        paths,
        directory / "scores.json",
        models=list(SROCC),
        labels=Labels(),
        comparisons=select_comparisons(list(SROCC), "planned"),
        resample_count=99,
        seed=0,
    )


def test_summary_survives_a_round_trip(summary, tmp_path):
    summary.write(tmp_path / "summary.json")
    assert StudySummary.read(tmp_path / "summary.json") == summary


def test_untested_pairs_are_counted_but_have_no_prediction(summary):
    assert (summary.pair_count, summary.scene_count) == (200, 40)
    assert summary.tested_scores.ids[0] == "pair1"
    assert np.shape(summary.predictions) == (len(SROCC), 199)


def test_planned_comparisons_pair_each_model_with_its_baseline(summary):
    index_pairs = [(item.model_index, item.baseline_index) for item in summary.comparisons]
    assert index_pairs == [(1, 0), (2, 0), (3, 0), (4, 3), (5, 3)]


def test_disparity_features_are_the_baseline_in_any_order():
    models = [ModelKey("a", "um"), ModelKey("a", "disparity"), ModelKey("b", "disparity")]
    assert select_comparisons(models, "planned") == [(0, 1), (2, 1)]
    assert select_comparisons(models, "all") == [(0, 1), (0, 2), (2, 1)]


def test_comparison_verdicts_follow_the_residuals(summary):
    rows = create_table(StudyResults(summary, {}), "table9_comparisons").rows
    assert [row["verdict"] for row in rows[:2]] == ["better", "worse"]


def test_claim_verdicts_follow_the_evaluations(summary):
    bad_percent = {"dsad": 9, "dssim": 12, "dflow": 3}
    costs = {matcher: MatcherCosts(bad_percent=value) for matcher, value in bad_percent.items()}
    table = create_discomfort_claims(StudyResults(summary, costs))
    verdicts = {row["claim"]: row["holds"] for row in table.rows}
    expected = {
        "Accuracy ranks DFLOW > DSSIM > DSAD": "no",
        "Prediction ranks DFLOW > DSSIM > DSAD": "not tested",
        "UM helps DSAD significantly": "yes",
        "NSS helps DSAD": "no",
        "UM + NSS helps DSAD": "yes",
        "UM + NSS helps DSAD significantly": "no",
        "DSAD with UM + NSS comes close to the model after Park 2014": "yes",
        "DSAD with UM + NSS beats the model after Kim and Sohn 2011": "no",
    }
    assert {claim: verdicts[claim] for claim in expected} == expected


def test_costs_are_medians_over_the_pairs_of_all_batches(tmp_path):
    MatchingTimes([1.0, 2.0]).write(first := tmp_path / "first.json")
    MatchingTimes([9.0]).write(second := tmp_path / "second.json")
    BatchFeatures({}, [0.5]).write(features := tmp_path / "features.json")
    MatcherAccuracy(["Motorcycle"], 8.0).write(accuracy := tmp_path / "accuracy.json")
    costs = collect_matcher_costs([first, second], [features], [accuracy])
    assert costs == MatcherCosts(2.0, 0.5, 8.0, ["Motorcycle"])


def test_supplied_maps_have_no_costs(tmp_path):
    MatchingTimes([]).write(times := tmp_path / "times.json")
    assert collect_matcher_costs([times], [], []) == MatcherCosts()
