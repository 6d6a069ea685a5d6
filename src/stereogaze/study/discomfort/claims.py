"""The claims of Chen et al. (2016), tested on a study's results."""

import dataclasses
from collections.abc import Iterator

from stereogaze.features.registry import PRIOR_MODELS
from stereogaze.plotting.claims import Claim, create_claims_table
from stereogaze.plotting.tables import Table
from stereogaze.study.discomfort.display_names import format_target_name
from stereogaze.study.discomfort.results import (
    BASELINE_FEATURE_SET,
    FULL_FEATURE_SET,
    StudyResults,
)

_RANKED_MATCHERS = ("dflow", "dssim", "dsad")
"""The paper's matchers, from best to worst."""
_ADDED_FEATURES = {"UM": "disparity+um", "NSS": "disparity+nss", "UM + NSS": FULL_FEATURE_SET}
_F_TEST_OUTCOMES = {"1": "better", "0": "worse", "-": "no difference"}
_SROCC_TOLERANCE = 0.02

_QUALITATIVE = "stated in words"
_REPORTED_SROCC = {
    ("dsad", "UM"): "0.5873 to 0.6793",
    ("dsad", "NSS"): "0.5873 to 0.6678",
    ("dsad", "UM + NSS"): "0.5873 to 0.7100",
    ("dssim", "UM + NSS"): "0.6628 to 0.7307",
}
_REPORTED_SPREAD = {"dsad": "SD 0.0493 to 0.0366", "dssim": _QUALITATIVE}
"""The paper claims a lower standard deviation of the SROCC for these matchers only."""


def create_discomfort_claims(results: StudyResults) -> Table:
    """Create the table of claims. A claim about a model that was not evaluated is not tested."""
    claims = [_test_accuracy_ranking(results), _test_prediction_ranking(results)]
    for matcher in reversed(_RANKED_MATCHERS):
        for added_features in _ADDED_FEATURES:
            claims += _test_improvement(results, matcher, added_features)
        if matcher in _REPORTED_SPREAD:
            claims.append(_test_spread_reduction(results, matcher))
    claims.append(_test_nss_against_um(results))
    claims += (_test_standalone_prediction(results, group) for group in ("um", "nss"))
    claims += (_test_against_prior_model(results, name) for name in PRIOR_MODELS)
    note = (
        "Figures are mean SROCC unless marked. The paper's are for comfort on IEEE-SA, as far as "
        "its text gives them. Significant means its own F-test at 99.9%. Predicting alone means "
        "that the 95% interval of the pooled SROCC lies above 0, and close means at most "
        f"{_SROCC_TOLERANCE} lower. {results.table_note}"
    )
    labels = results.summary.labels
    title = f"The claims of Chen et al. (2016) on {format_target_name(labels)}"
    if labels.rated != "comfort":
        title += ", not comfort"
    table = create_claims_table(title, claims, note, results.label_columns)
    return dataclasses.replace(table, label="discomfort-claims")


def _test_accuracy_ranking(results: StudyResults) -> Claim:
    statement = "Accuracy ranks DFLOW > DSSIM > DSAD"
    percentages = [
        costs.bad_percent
        for matcher in _RANKED_MATCHERS
        if (costs := results.matcher_costs.get(matcher)) and costs.bad_percent is not None
    ]
    if len(percentages) < len(_RANKED_MATCHERS):
        return Claim(statement, _QUALITATIVE)
    dflow, dssim, dsad = percentages
    measured = f"{dflow:.1f}, {dssim:.1f}, {dsad:.1f}% bad pixels"
    return Claim(statement, _QUALITATIVE, measured, dflow < dssim < dsad)


def _test_prediction_ranking(results: StudyResults) -> Claim:
    statement, reported = "Prediction ranks DFLOW > DSSIM > DSAD", "DSSIM 0.6628, DSAD 0.5873"
    models = [results.find_model(matcher, BASELINE_FEATURE_SET) for matcher in _RANKED_MATCHERS]
    if not all(models):
        return Claim(statement, reported)
    dflow, dssim, dsad = (model.srocc_mean for model in models if model)
    return Claim(statement, reported, f"{dflow:.4f}, {dssim:.4f}, {dsad:.4f}", dflow > dssim > dsad)


def _test_improvement(results: StudyResults, matcher: str, added_features: str) -> Iterator[Claim]:
    """Test whether `added_features` raise the mean SROCC, and whether they pass the F-test."""
    statement = f"{added_features} helps {matcher.upper()}"
    significance_statement = f"{statement} significantly"
    reported = _REPORTED_SROCC.get((matcher, added_features), _QUALITATIVE)
    baseline = results.find_model(matcher, BASELINE_FEATURE_SET)
    model = results.find_model(matcher, _ADDED_FEATURES[added_features])
    if not baseline or not model:
        yield Claim(statement, reported)
        yield Claim(significance_statement, _QUALITATIVE)
        return
    before, after = baseline.srocc_mean, model.srocc_mean
    yield Claim(statement, reported, f"{before:.4f} to {after:.4f}", after > before)
    outcome = _F_TEST_OUTCOMES[results.get_f_test(model, baseline)]
    yield Claim(significance_statement, _QUALITATIVE, f"F-test: {outcome}", outcome == "better")


def _test_spread_reduction(results: StudyResults, matcher: str) -> Claim:
    statement = f"UM + NSS lowers the spread of {matcher.upper()}"
    reported = _REPORTED_SPREAD[matcher]
    baseline = results.find_model(matcher, BASELINE_FEATURE_SET)
    model = results.find_model(matcher, FULL_FEATURE_SET)
    if not baseline or not model:
        return Claim(statement, reported)
    before, after = baseline.srocc_std, model.srocc_std
    return Claim(statement, reported, f"SD {before:.4f} to {after:.4f}", after < before)


def _test_nss_against_um(results: StudyResults) -> Claim:
    statement = "NSS helps DFLOW more than UM does"
    baseline = results.find_model("dflow", BASELINE_FEATURE_SET)
    nss, um = (results.find_model("dflow", _ADDED_FEATURES[name]) for name in ("NSS", "UM"))
    if not baseline or not nss or not um:
        return Claim(statement, _QUALITATIVE)
    nss_gain, um_gain = (model.srocc_mean - baseline.srocc_mean for model in (nss, um))
    measured = f"NSS {nss_gain:+.4f}, UM {um_gain:+.4f}"
    return Claim(statement, _QUALITATIVE, measured, nss_gain > max(um_gain, 0))


def _test_standalone_prediction(results: StudyResults, group: str) -> Claim:
    statement = f"{group.upper()} predicts alone, with each matcher"
    models = [model for name in _RANKED_MATCHERS if (model := results.find_model(name, group))]
    if not models:
        return Claim(statement, _QUALITATIVE)
    measured = ", ".join(f"{model.algorithm.upper()} {model.srocc_mean:.3f}" for model in models)
    return Claim(statement, _QUALITATIVE, measured, all(model.srocc_low > 0 for model in models))


def _test_against_prior_model(results: StudyResults, name: str) -> Claim:
    relation, tolerance = ("comes close to", _SROCC_TOLERANCE) if name == "park" else ("beats", 0)
    statement = f"DSAD with UM + NSS {relation} the model {PRIOR_MODELS[name]}"
    reported = "0.7100; theirs is not given"
    model = results.find_model("dsad", FULL_FEATURE_SET)
    prior = results.find_model("dflow", name)
    if not model or not prior:
        return Claim(statement, reported)
    measured = f"{model.srocc_mean:.4f} against {prior.srocc_mean:.4f}"
    return Claim(statement, reported, measured, model.srocc_mean > prior.srocc_mean - tolerance)
