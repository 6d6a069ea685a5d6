"""Tables 7 and 9: the F-tests and the paired comparisons between models."""

import dataclasses
from collections.abc import Sequence

from stereogaze.disparity.registry import MATCHERS
from stereogaze.features.registry import PRIOR_MODELS, TRUTH
from stereogaze.plotting.tables import Column, Row, Table
from stereogaze.study.discomfort.display_names import format_model_name
from stereogaze.study.discomfort.results import ModelComparison, ModelPerformance, StudyResults
from stereogaze.study.discomfort.table_parts import create_labelled_table

_SIGNIFICANCE_LEVEL = 0.05
_PAPER_FEATURE_SETS = (
    *("disparity", "disparity+um", "disparity+nss", "disparity+um+nss"),
    *PRIOR_MODELS,
)
_LATER_MATCHERS = {*MATCHERS, TRUTH} - {"dsad", "dssim", "dflow"}
_MODEL_COLUMN = Column("model", "Model", get_display_name=format_model_name)


def create_f_test_table(results: StudyResults) -> Table:
    """Create Table 7 of the paper's feature sets, on its matchers and on users'.

    Its CSV file has all models, and so does the table if fewer than two would remain.
    """
    complete_table = _create_f_test_matrix(results, results.models)
    models = [
        model
        for model in results.models
        if model.feature_set in _PAPER_FEATURE_SETS and model.algorithm not in _LATER_MATCHERS
    ]
    if len(models) in (0, 1, len(results.models)):
        return complete_table
    excerpt = _create_f_test_matrix(
        results, models, f"The CSV file has all {len(results.models)} models."
    )
    return dataclasses.replace(excerpt, csv_table=complete_table)


def _create_f_test_matrix(
    results: StudyResults, models: Sequence[ModelPerformance], *notes: str
) -> Table:
    columns = [
        Column("number", "No.", "d"),
        _MODEL_COLUMN,
        *(Column(model.display_name, str(number)) for number, model in enumerate(models, 1)),
    ]
    rows = [
        {
            "number": number,
            "model": model.display_name,
            **{other.display_name: results.get_f_test(model, other) for other in models},
        }
        for number, model in enumerate(models, 1)
    ]
    note = (
        "1: the row's residuals vary less than the column's at the 99.9% level; 0: more; "
        "-: neither. The test takes pairs of one scene, and two models' errors, as independent."
    )
    title = "Table 7. F-tests on the residuals in {target}"
    return create_labelled_table(results, title, columns, rows, note, *notes)


def create_comparison_table(results: StudyResults) -> Table:
    """Create Table 9, with one row per comparison."""
    summary = results.summary
    columns = [
        _MODEL_COLUMN,
        Column("baseline", "Baseline", get_display_name=format_model_name),
        Column("srocc_difference", "SROCC difference", "+.3f"),
        Column("mse_difference", "MSE difference", "+#.3g"),
        Column("low", "95% CI of MSE difference", "+#.3g", upper_key="high"),
        Column("p", "p", ".4f"),
        Column("verdict", "Verdict"),
    ]
    rows = [_create_comparison_row(results, comparison) for comparison in summary.comparisons]
    note = (
        "Differences are the model minus the baseline. MSE is the mean squared error of each "
        f"pair's mean prediction, tested by {summary.resample_count} wild bootstrap resamples of "
        f"the scenes. Intervals and p hold for all {len(rows)} comparisons at once."
    )
    title = "Table 9. Paired comparisons of the models of {target}"
    return create_labelled_table(results, title, columns, rows, note)


def _create_comparison_row(results: StudyResults, comparison: ModelComparison) -> Row:
    model = results.models[comparison.model_index]
    baseline = results.models[comparison.baseline_index]
    direction = "better" if comparison.mse_difference < 0 else "worse"
    return {
        "model": model.display_name,
        "baseline": baseline.display_name,
        "srocc_difference": model.srocc_mean - baseline.srocc_mean,
        "mse_difference": comparison.mse_difference,
        "low": comparison.low,
        "high": comparison.high,
        "p": comparison.p_value,
        "verdict": direction if comparison.p_value <= _SIGNIFICANCE_LEVEL else "undecided",
    }
