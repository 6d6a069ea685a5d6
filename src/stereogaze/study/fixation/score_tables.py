"""The tables of scores against people."""

from collections.abc import Mapping, Sequence
from typing import Any

from stereogaze.fixation.metrics.names import (
    CEILING,
    HISTORY_SUFFIX,
    MAX_COMPARED_LENGTH,
    METRICS,
    MULTIMATCH_DIMENSIONS,
    SALIENCY_METRICS,
    SCANPATH_METRICS,
)
from stereogaze.io.atomic import write_text
from stereogaze.io.csv_output import format_csv
from stereogaze.plotting.tables import IS_REFERENCE, Column, Table
from stereogaze.study.fixation.comparisons import (
    Comparison,
    compare_models,
    create_comparisons_table,
)
from stereogaze.study.fixation.model_names import BUILT_IN_MODELS, get_model_title
from stereogaze.study.fixation.paths import FixationPaths
from stereogaze.study.fixation.records import HumanScores
from stereogaze.study.fixation.tables import create_interval_columns, summarize_values

_MODEL_COLUMN = Column("model", "Model", get_display_name=get_model_title)
_BOLD_NOTE = (
    "The best value is bold; people, and models that are given the history, do not compete."
)
_MARGIN_NOTE = "± is half the 95% confidence interval over images"


def _summarize_models(scores: HumanScores, metrics: Sequence[str]) -> list[dict[str, Any]]:
    """Return the means and margins of each model that has any of `metrics`."""
    rows = []
    for model in scores.list_models():
        group = [row for row in scores.rows if row.model == model]
        means = {**summarize_values(key, [getattr(row, key) for row in group]) for key in metrics}
        if any(value is not None for value in means.values()):
            is_reference = model == CEILING or model.endswith(HISTORY_SUFFIX)
            rows.append({"model": model, IS_REFERENCE: is_reference} | means)
    return rows


def _select_columns(columns: Sequence[Column], rows: Sequence[Mapping[str, Any]]) -> list[Column]:
    return [column for column in columns if any(row[column.key] is not None for row in rows)]


def create_scores_table(scores: HumanScores, descriptions: Mapping[str, str]) -> Table:
    """Create the table of saliency metrics. `descriptions` has those of users' models."""
    texts = {name: text.description for name, text in BUILT_IN_MODELS.items()} | dict(descriptions)
    rows = _summarize_models(scores, SALIENCY_METRICS)
    for row in rows:
        is_conditional = (model := row["model"]).endswith(HISTORY_SUFFIX)
        row["description"] = "The same, given the path so far" if is_conditional else texts[model]
        row["saccade_median_deg"] = scores.saccade_median_deg.get(model)
        row["saccade_distance_deg"] = scores.saccade_distance_deg.get(model)
    columns = [
        _MODEL_COLUMN,
        Column("description", "What it is"),
        *create_interval_columns("auc", "AUC", ".3f", "max"),
        Column("shuffled_auc", "Shuffled AUC", ".3f", "max"),
        *create_interval_columns("nss", "NSS", ".2f", "max"),
        Column("cc", "CC", ".3f", "max"),
        Column("sim", "SIM", ".3f", "max"),
        Column("kl", "KL", ".2f", "min"),
        *create_interval_columns("information_gain", "Gain, bits", ".2f", "max"),
    ]
    dropped = ", ".join(f"{count:,} {reason}" for reason, count in scores.dropped_counts.items())
    note = (
        f"Means over {len(scores.image_names):,} images with {scores.fixation_count:,} fixations "
        f"by people (dropped: {dropped}); {_MARGIN_NOTE}. The centre bias and the refit are "
        f"cross-validated in {scores.fold_count} folds by image. The shipped parameters were "
        "fitted on OSIE's first 160 images, and on those their rows are no test. The gain is in "
        "bits a fixation over the centre bias. "
    )
    if scores.has_order:
        columns.append(Column("saccade_median_deg", "Median saccade, deg", ".1f"))
        columns.append(Column("saccade_distance_deg", "From people's, deg", ".2f", "min"))
        note += (
            "The last column is the Wasserstein distance between the distributions of saccade "
            "length. "
        )
    else:
        note += "Without the fixations' observers and order, no sequence is scored. "
    if rows[-1]["model"] == CEILING:
        note += "For people, CC, SIM and KL compare one half of them with the other."
    else:
        note += "No image has two distinct observers, so there is no ceiling."
    return Table(
        "The observers against people's eye movements", columns, rows, f"{note} {_BOLD_NOTE}"
    )


def create_scanpaths_table(scores: HumanScores) -> Table:
    """Create the table of scanpath metrics."""
    rows = _summarize_models(scores, (*SCANPATH_METRICS, "scanpath_length"))
    columns = [
        _MODEL_COLUMN,
        *(
            Column(f"multimatch_{name}", name.capitalize(), ".3f", "max")
            for name in MULTIMATCH_DIMENSIONS
        ),
        *create_interval_columns("scanmatch", "ScanMatch", ".3f", "max"),
        *create_interval_columns("dtw", "DTW, px", ".0f", "min"),
        *create_interval_columns("edit_distance", "Edit distance", ".2f", "min"),
        Column("scanpath_length", "Fixations", ".1f"),
    ]
    note = (
        f"Means over {len(scores.image_names):,} images; {_MARGIN_NOTE}. The columns before "
        "ScanMatch are MultiMatch's dimensions. Higher is better, except for DTW and edit "
        "distance. A model's scanpaths replace each person's in turn: they are truncated to that "
        f"person's length, at most {MAX_COMPARED_LENGTH} fixations, and compared with the other "
        "people's. The last column is their mean length; shorter ones have lower distances. A "
        "model that has only a map draws its fixations independently."
    )
    return Table(
        "The scanpaths against people's",
        _select_columns(columns, rows),
        rows,
        f"{note} {_BOLD_NOTE}",
    )


def write_score_tables(
    scores: HumanScores, paths: FixationPaths, *, descriptions: Mapping[str, str]
) -> None:
    """Write the tables of means and of paired tests, and the CSV files with all their values."""
    create_scores_table(scores, descriptions).write(paths.people_table)
    if scores.has_order:
        create_scanpaths_table(scores).write(paths.scanpaths_table)
    comparisons = list(compare_models(scores))
    tested_models = {"fitted", "neural", *descriptions}
    create_comparisons_table(comparisons, tested_models).write(paths.comparisons_table)
    write_text(paths.paired_tests, format_csv(Comparison._fields, comparisons))
    rows = (
        [row.model, scores.image_names[row.trial_index], *(getattr(row, key) for key in METRICS)]
        for row in scores.rows
    )
    write_text(paths.scores_by_image, format_csv(("model", "image", *METRICS), rows))
