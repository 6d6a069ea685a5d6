"""The job that writes Tables 1 to 7 of Chen et al. (2016), two further tables and the claims."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from stereogaze.features.registry import PRIOR_MODELS, TRUTH
from stereogaze.plotting.tables import IS_REFERENCE, BestValue, Column, Table
from stereogaze.study.discomfort.claims import create_discomfort_claims
from stereogaze.study.discomfort.comparison_tables import (
    create_comparison_table,
    create_f_test_table,
)
from stereogaze.study.discomfort.display_names import format_matcher_name
from stereogaze.study.discomfort.results import (
    BASELINE_FEATURE_SET,
    STANDALONE_FEATURE_SETS,
    ModelPerformance,
    StudyResults,
)
from stereogaze.study.discomfort.table_parts import (
    BOLD_NOTE,
    CEILING_ROW,
    FEATURES_COLUMN,
    MATCHER_COLUMN,
    create_labelled_table,
)

_MIN_SROCC_GAP = 0.01
_MAX_LISTED_SCENES = 6

_STATISTICS: Sequence[tuple[str, str, BestValue]] = (
    ("mean", "mean", "max"),
    ("median", "median", "max"),
    ("std", "SD", "min"),
)
_CORRELATION_COLUMNS = [
    Column(f"{measure}_{statistic}", f"{measure.upper()} {heading}", ".4f", best)
    for measure in ("srocc", "lcc")
    for statistic, heading, best in _STATISTICS
]
_TRUTH_NOTE = "The true disparity is a reference, and does not compete for the best value."
_GAZE_NOTE = "Model-labelled scores know nothing of gaze, so they cannot show whether it helps."
_PRIOR_MODEL_NOTE = "The prior models follow descriptions, not their authors' formulas."


def write_discomfort_tables(
    summary_path: str,
    cost_paths: Iterable[str],
    output_directory: str | Path,
    *,
    matchers: Sequence[str],
    tables: Mapping[str, str | None],
) -> None:
    """Write `tables`, which maps each file stem to its matcher, or to None if it has none."""
    results = StudyResults.read(summary_path, cost_paths, matchers)
    for stem, matcher in tables.items():
        create_table(results, stem, matcher).write(Path(output_directory, stem))


def create_table(results: StudyResults, stem: str, matcher: str | None = None) -> Table:
    """Create the table with the file stem `stem`. Tables 3 to 5 require `matcher`."""
    if matcher:
        number = stem.removeprefix("table").partition("_")[0]
        return _create_matcher_table(results, number, matcher)
    factories = {
        "table1_disparity": _create_baseline_table,
        "table2_matchers": _create_cost_table,
        "table6_alone": _create_standalone_table,
        "table7_f_test": create_f_test_table,
        "table8_all_models": _create_all_models_table,
        "table9_comparisons": create_comparison_table,
        "claims": create_discomfort_claims,
    }
    return factories[stem](results)


def _create_performance_table(
    results: StudyResults,
    title: str,
    models: Sequence[ModelPerformance],
    *table_notes: str,
    measure_columns: Sequence[Column] = _CORRELATION_COLUMNS,
) -> Table:
    """Create a table with one row per model, and the notes that apply to `models`."""
    summary = results.summary
    notes = [
        f"{results.models[0].splits} splits by scene of {summary.pair_count} pairs "
        f"from {summary.scene_count} scenes.",
        *table_notes,
        BOLD_NOTE,
    ]
    if any(model.algorithm == TRUTH for model in models):
        notes.append(_TRUTH_NOTE)
    uses_gaze = any("gaze" in model.feature_set.split("+") for model in models)
    if uses_gaze and summary.labels.origin == "model":
        notes.append(_GAZE_NOTE)
    columns = [
        MATCHER_COLUMN,
        FEATURES_COLUMN,
        *measure_columns,
        Column("constant_splits", "Constant splits", "d"),
    ]
    rows = [
        {
            **vars(model),
            "features": model.feature_set_title,
            "gap_closed_percent": _compute_gap_closed_percent(results, model),
            IS_REFERENCE: model.algorithm == TRUTH,
        }
        for model in models
    ]
    if rows and summary.rater_agreement:
        rows.append(CEILING_ROW | vars(summary.rater_agreement))
    return create_labelled_table(results, title, columns, rows, *notes)


def _compute_gap_closed_percent(results: StudyResults, model: ModelPerformance) -> float | None:
    """Compute the model's SROCC gain over its baseline, as a percentage of the true disparity's."""
    if model.feature_set in (BASELINE_FEATURE_SET, *STANDALONE_FEATURE_SETS):
        return None
    baseline = results.find_model(model.algorithm, BASELINE_FEATURE_SET)
    ceiling = results.find_model(TRUTH, BASELINE_FEATURE_SET)
    if not baseline or not ceiling:
        return None
    gap = ceiling.srocc_mean - baseline.srocc_mean
    return 100 * (model.srocc_mean - baseline.srocc_mean) / gap if gap >= _MIN_SROCC_GAP else None


def _create_baseline_table(results: StudyResults) -> Table:
    title = "Table 1. Prediction of {target} from the disparity features alone"
    models = [model for model in results.models if model.feature_set == BASELINE_FEATURE_SET]
    return _create_performance_table(results, title, models)


def _create_cost_table(results: StudyResults) -> Table:
    pair_count = results.summary.pair_count
    columns = [
        MATCHER_COLUMN,
        Column("seconds", "Time per pair (s)", ".4f", "min"),
        Column("set_seconds", "Time for the set (s)", ".1f", "min"),
        Column("um_nss_seconds", "UM + NSS per pair (s)", ".4f"),
        Column("bad_percent", "Bad pixels (%)", ".2f", "min"),
    ]
    rows = [
        {
            **vars(costs),
            "algorithm": matcher,
            "set_seconds": None if costs.seconds is None else costs.seconds * pair_count,
        }
        for matcher, costs in results.matcher_costs.items()
    ]
    scenes = max((costs.scenes for costs in results.matcher_costs.values()), key=len)
    is_listed = 0 < len(scenes) <= _MAX_LISTED_SCENES
    scene_description = ", ".join(scenes) if is_listed else f"{len(scenes)} scenes"
    note = (
        f"Median processor time over the {pair_count} rated pairs, without decoding or "
        "compilation; that of UM + NSS includes the four disparity features. Bad pixels are "
        f"visible and more than 1 px wrong, as a mean over {scene_description} (Middlebury)."
    )
    title = "Table 2. Time and accuracy of the matchers"
    return create_labelled_table(results, title, columns, rows, note, BOLD_NOTE)


def _create_matcher_table(results: StudyResults, number: str, matcher: str) -> Table:
    models = [
        model
        for model in results.models
        if model.algorithm == matcher and model.feature_set not in STANDALONE_FEATURE_SETS
    ]
    has_prior_models = any(model.feature_set in PRIOR_MODELS for model in models)
    notes = [_PRIOR_MODEL_NOTE] if has_prior_models else []
    if ceiling := results.find_model(TRUTH, BASELINE_FEATURE_SET):
        models.append(ceiling)
    title = f"Table {number}. Prediction of {{target}} from {format_matcher_name(matcher)}"
    return _create_performance_table(results, title, models, *notes)


def _create_standalone_table(results: StudyResults) -> Table:
    title = "Table 6. Prediction of {target} from UM and NSS alone"
    models = [model for model in results.models if model.feature_set in STANDALONE_FEATURE_SETS]
    return _create_performance_table(results, title, models)


def _create_all_models_table(results: StudyResults) -> Table:
    columns = [
        Column("srocc_mean", "SROCC", ".4f", "max"),
        Column("gap_closed_percent", "Gap closed (%)", ".0f"),
        Column("kendall_mean", "Kendall", ".4f", "max"),
        Column("lcc_logistic_mean", "Logistic LCC", ".4f", "max"),
        Column("rmse_mean", "RMSE", ".4f", "min"),
        Column("srocc_pooled", "Pooled SROCC", ".3f", "max"),
        Column("srocc_low", "95% CI of pooled SROCC", ".3f", upper_key="srocc_high"),
    ]
    note = (
        "Means over the splits. The gap is that in SROCC between the matcher's disparity features "
        f"and those of the true disparity, where it is {_MIN_SROCC_GAP} or more. The pooled SROCC "
        "is that of each pair's mean prediction, with an interval from a bootstrap over scenes."
    )
    title = "Table 8. Prediction of {target} by every model"
    return _create_performance_table(results, title, results.models, note, measure_columns=columns)
