"""Every claim has inputs that confirm it, inputs that refute it, and inputs that cannot test it."""

import dataclasses

import pytest

from stereogaze.datasets.labels import Labels
from stereogaze.features.registry import PRIOR_MODELS
from stereogaze.study.discomfort.claims import create_discomfort_claims
from stereogaze.study.discomfort.records import Scores
from stereogaze.study.discomfort.results import ModelPerformance, StudyResults, StudySummary
from stereogaze.study.discomfort.timings import MatcherCosts

MATCHERS = ("dsad", "dssim", "dflow")
BAD_PERCENT = {"dsad": 30.0, "dssim": 12.0, "dflow": 8.0}
ADDED_FEATURES = {"UM": "disparity+um", "NSS": "disparity+nss", "UM + NSS": "disparity+um+nss"}
PRIOR_CLAIMS = {
    name: f"DSAD with UM + NSS {'comes close to' if name == 'park' else 'beats'} the model {title}"
    for name, title in PRIOR_MODELS.items()
}
ACCURACY_CLAIM = "Accuracy ranks DFLOW > DSSIM > DSAD"
PREDICTION_CLAIM = "Prediction ranks DFLOW > DSSIM > DSAD"
NSS_CLAIM = "NSS helps DFLOW more than UM does"


def create_confirming_models():
    """Return the fields, by model key, of results that confirm every claim."""
    gains = {"disparity": 0, "disparity+um": 0.05, "disparity+nss": 0.08, "disparity+um+nss": 0.1}
    means = {
        (matcher, feature_set): baseline + gain
        for matcher, baseline in zip(MATCHERS, (0.6, 0.65, 0.7), strict=True)
        for feature_set, gain in (gains | {"um": -0.2, "nss": -0.2}).items()
    }
    means |= {("dflow", name): 0.71 if name == "park" else 0.69 for name in PRIOR_MODELS}
    return {
        key: {"srocc_mean": mean, "srocc_std": 0.05 if key[1] == "disparity" else 0.04}
        | {"srocc_low": 0.01}
        for key, mean in means.items()
    }


def compute_verdicts(models, bad_percent=BAD_PERCENT, f_tests=None):
    """Return each claim's verdict. `f_tests` overrides a model's result against its baseline."""
    defaults = {field.name: 0 for field in dataclasses.fields(ModelPerformance)}
    performances = [
        ModelPerformance(**defaults | fields | {"algorithm": key[0], "feature_set": key[1]})
        for key, fields in models.items()
    ]
    matrix = [
        [
            (f_tests or {}).get(row, "1") if column == (row[0], "disparity") != row else "-"
            for column in models
        ]
        for row in models
    ]
    summary = StudySummary(Labels(), 0, 0, 0, performances, matrix, [], Scores([], [], []), [])
    costs = {matcher: MatcherCosts(bad_percent=value) for matcher, value in bad_percent.items()}
    table = create_discomfort_claims(StudyResults(summary, costs))
    return {row["claim"]: row["holds"] for row in table.rows}


def list_refutations():
    """Yield a claim, a model, and a change to one of the model's fields that refutes the claim."""
    yield PREDICTION_CLAIM, ("dsad", "disparity"), "srocc_mean", 0.65
    yield PREDICTION_CLAIM, ("dflow", "disparity"), "srocc_mean", 0.65
    yield NSS_CLAIM, ("dflow", "disparity+um"), "srocc_mean", 0.79
    yield NSS_CLAIM, ("dflow", "disparity"), "srocc_mean", 0.79  # NSS only harms less than UM
    for matcher, baseline in zip(MATCHERS, (0.6, 0.65, 0.7), strict=True):
        for title, feature_set in ADDED_FEATURES.items():
            yield f"{title} helps {matcher.upper()}", (matcher, feature_set), "srocc_mean", baseline
        for group in ("um", "nss"):
            claim = f"{group.upper()} predicts alone, with each matcher"
            yield claim, (matcher, group), "srocc_low", 0
    for matcher in ("dsad", "dssim"):
        claim = f"UM + NSS lowers the spread of {matcher.upper()}"
        yield claim, (matcher, "disparity+um+nss"), "srocc_std", 0.05
    for name, claim in PRIOR_CLAIMS.items():
        yield claim, ("dflow", name), "srocc_mean", 0.721 if name == "park" else 0.701


SIGNIFICANCE_CLAIMS = {
    f"{title} helps {matcher.upper()} significantly": (matcher, feature_set)
    for matcher in MATCHERS
    for title, feature_set in ADDED_FEATURES.items()
}
ALL_CLAIMS = {ACCURACY_CLAIM, *SIGNIFICANCE_CLAIMS, *(case[0] for case in list_refutations())}


def test_confirming_results_confirm_exactly_the_papers_claims():
    assert compute_verdicts(create_confirming_models()) == dict.fromkeys(ALL_CLAIMS, "yes")


def test_empty_results_test_no_claim():
    assert compute_verdicts({}, {}) == dict.fromkeys(ALL_CLAIMS, "not tested")


@pytest.mark.parametrize(("claim", "model", "field", "value"), list(list_refutations()))
def test_changed_statistic_refutes_claim(claim, model, field, value):
    models = create_confirming_models()
    models[model][field] = value
    assert compute_verdicts(models)[claim] == "no"


@pytest.mark.parametrize("f_test", ["0", "-"])
@pytest.mark.parametrize(("claim", "model"), SIGNIFICANCE_CLAIMS.items())
def test_f_test_refutes_only_its_own_claim(claim, model, f_test):
    verdicts = compute_verdicts(create_confirming_models(), f_tests={model: f_test})
    assert verdicts == dict.fromkeys(ALL_CLAIMS, "yes") | {claim: "no"}


@pytest.mark.parametrize(
    ("change", "expected"),
    [({"dsad": 12.0}, "no"), ({"dflow": 12.0}, "no"), ({"dssim": None}, "not tested")],
)
def test_accuracy_ranking_requires_a_strict_order(change, expected):
    assert compute_verdicts({}, BAD_PERCENT | change)[ACCURACY_CLAIM] == expected


def test_missing_baseline_leaves_only_its_claims_untested():
    models = create_confirming_models()
    del models["dssim", "disparity"]
    expected = {
        claim: "not tested" if "DSSIM" in claim and claim != ACCURACY_CLAIM else "yes"
        for claim in ALL_CLAIMS
    }
    assert compute_verdicts(models) == expected
