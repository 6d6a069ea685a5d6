"""The job that computes the performance of all models and compares them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from stereogaze.datasets.labels import Labels
from stereogaze.io.atomic import write_text
from stereogaze.io.csv_output import format_csv
from stereogaze.stats.inference import (
    compare_errors,
    compute_f_test_matrix,
    estimate_srocc_intervals,
)
from stereogaze.study.discomfort.rater_records import RaterSummary
from stereogaze.study.discomfort.records import ModelEvaluation, ModelKey, Scores
from stereogaze.study.discomfort.results import (
    ModelComparison,
    ModelPerformance,
    StudySummary,
)

_MEASURES = ("srocc", "lcc", "lcc_logistic", "kendall", "rmse")


def summarize_models(
    evaluation_paths: Iterable[str],
    scores_path: str,
    *,
    models: Sequence[ModelKey],
    labels: Labels,
    comparisons: Sequence[tuple[int, int]],
    resample_count: int,
    seed: int,
    data_note: str = "",
    raters: RaterSummary | None = None,
) -> StudySummary:
    """Summarize the evaluations. `evaluation_paths` has one path for each of `models`.

    `comparisons` holds the index in `models` of each compared model and of its baseline.
    """
    split_measures, all_predictions = [], []
    for evaluation in map(ModelEvaluation.read, evaluation_paths):  # regressions are not retained
        split_measures.append(evaluation.splits)
        all_predictions.append(np.array(evaluation.predicted, float))
    is_tested = np.isfinite(all_predictions[0])  # all models use the same splits
    predictions = np.array(all_predictions)[:, is_tested]
    scores = Scores.read(scores_path)
    ids, scenes, mos = (np.array(v)[is_tested] for v in (scores.ids, scores.scenes, scores.mos))
    residuals = predictions - mos

    intervals = estimate_srocc_intervals(
        predictions, mos, scenes, resamples=resample_count, seed=seed
    )
    performances = map(_summarize_splits, models, split_measures, intervals, strict=True)
    return StudySummary(
        labels=labels,
        pair_count=len(scores.ids),
        scene_count=len(set(scores.scenes)),
        resample_count=resample_count,
        models=list(performances),
        f_tests=compute_f_test_matrix(residuals),
        comparisons=_compare_models(residuals, scenes, comparisons, resample_count, seed),
        tested_scores=Scores(ids.tolist(), scenes.tolist(), mos.tolist()),
        predictions=predictions.tolist(),
        data_note=f"{data_note} {raters.note}".lstrip() if raters else data_note,
        rater_agreement=raters.agreement if raters else None,
    )


def write_performance(path: str, summary: StudySummary) -> None:
    """Write a CSV file with one row per model."""
    rows = [vars(model) | summary.labels.to_columns() for model in summary.models]
    write_text(path, format_csv(list(rows[0]), (list(row.values()) for row in rows)))


def write_predictions(path: str, summary: StudySummary) -> None:
    """Write a CSV file with one row per tested pair and one column per model."""
    scores, labels = summary.tested_scores, summary.labels.to_columns()
    header = ["id", "scene", "mos", *(":".join(model.key) for model in summary.models), *labels]
    rows = zip(scores.ids, scores.scenes, scores.mos, *summary.predictions, strict=True)
    write_text(path, format_csv(header, ([*row, *labels.values()] for row in rows)))


def _summarize_splits(
    model: ModelKey,
    split_measures: Mapping[str, Sequence[float]],
    srocc_interval: tuple[float, float, float],
) -> ModelPerformance:
    statistics: dict[str, Any] = {
        f"{measure}_{name}": float(function(split_measures[measure]))
        for measure in _MEASURES
        for name, function in (("mean", np.mean), ("median", np.median), ("std", np.std))
    }
    pooled, low, high = srocc_interval
    return ModelPerformance(
        algorithm=model.algorithm,
        feature_set=model.feature_set,
        **statistics,
        srocc_pooled=pooled,
        srocc_low=low,
        srocc_high=high,
        splits=len(split_measures["constant"]),
        constant_splits=int(sum(split_measures["constant"])),
    )


def _compare_models(
    residuals: np.ndarray,
    scenes: np.ndarray,
    index_pairs: Sequence[tuple[int, int]],
    resample_count: int,
    seed: int,
) -> list[ModelComparison]:
    result = compare_errors(residuals, scenes, index_pairs, resamples=resample_count, seed=seed)
    return [
        ModelComparison(
            model_index,
            baseline_index,
            mse_difference=float(result.difference[row]),
            low=_convert_bound(result.low[row]),
            high=_convert_bound(result.high[row]),
            p_value=float(result.p[row]),
        )
        for row, (model_index, baseline_index) in enumerate(index_pairs)
    ]


def _convert_bound(bound: float) -> float | None:
    return float(bound) if math.isfinite(bound) else None
