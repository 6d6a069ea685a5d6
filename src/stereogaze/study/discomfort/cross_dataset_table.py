"""Table 10: the models' performance on another data set."""

from stereogaze.core.text import format_names
from stereogaze.features.registry import get_feature_set_title
from stereogaze.plotting.tables import Column, Table
from stereogaze.study.discomfort.cross_dataset_records import CrossDatasetSummary
from stereogaze.study.discomfort.display_names import format_target_name
from stereogaze.study.discomfort.rater_records import RaterSummary
from stereogaze.study.discomfort.table_parts import (
    BOLD_NOTE,
    CEILING_ROW,
    FEATURES_COLUMN,
    MATCHER_COLUMN,
)

_COLUMNS = (
    MATCHER_COLUMN,
    FEATURES_COLUMN,
    Column("srocc", "SROCC", ".4f", "max"),
    Column("srocc_low", "95% CI of SROCC", ".3f", upper_key="srocc_high"),
    Column("kendall", "Kendall", ".4f", "max"),
    Column("lcc", "LCC", ".4f", "max"),
    Column("lcc_logistic", "Logistic LCC", ".4f", "max"),
)
_FAR_COLUMN = Column("far_pairs", "Far pairs", "d")


def create_cross_dataset_table(
    summary: CrossDatasetSummary, raters: RaterSummary | None, *, conditions_note: str
) -> Table:
    """Create the table. `raters` are those of the test set, if it has raw ratings."""
    rows = [
        {**vars(model), "features": get_feature_set_title(model.feature_set)}
        for model in summary.models
    ]
    if raters and (ceiling := raters.agreement):
        rows.append(CEILING_ROW | {"srocc": ceiling.srocc_mean, "lcc": ceiling.lcc_mean})
    has_far_pairs = any(model.far_pairs for model in summary.models)
    excluded_scenes = sorted({scene for scene, _ in summary.shared_scenes})
    notes = [
        f"Trained on {summary.training_pair_count} pairs from {summary.training_scene_count} "
        f"scenes; tested on {summary.test_pair_count} pairs from {summary.test_scene_count} "
        "scenes, with intervals from a bootstrap over those scenes.",
        f"Left out of training, because the test set shows them: {format_names(excluded_scenes)}."
        if excluded_scenes
        else "No scene was found in both sets.",
        "Far pairs are outside the training data, and count in the correlations."
        if has_far_pairs
        else "No test pair is outside the training data.",
        BOLD_NOTE,
        conditions_note,
        *([raters.note] if raters else []),
        _describe_labels(summary),
    ]
    columns = [*_COLUMNS, *[_FAR_COLUMN] * has_far_pairs]
    target = format_target_name(summary.test_labels)
    title = f"Table 10. Prediction of {target} on the test set {summary.name}"
    return Table(title, columns, rows, " ".join(notes), summary.label_columns)


def _describe_labels(summary: CrossDatasetSummary) -> str:
    training, test = summary.training_labels, summary.test_labels
    if training == test:
        return test.note
    note = f"Training set: {training.note} Test set: {test.note}"
    is_reversed = training.higher_is_better != test.higher_is_better
    return note + " The predictions were negated for the correlations." * is_reversed
