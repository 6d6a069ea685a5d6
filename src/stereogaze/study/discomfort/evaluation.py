"""The job that cross-validates one model and trains it on all pairs."""

import math
from collections.abc import Iterable, Sequence

from stereogaze.prediction.cross_validation import CrossValidator
from stereogaze.study.discomfort.feature_table import read_feature_table
from stereogaze.study.discomfort.records import ModelEvaluation, Scores


def evaluate_model(
    feature_paths: Iterable[str],
    scores_path: str,
    feature_set: str,
    *,
    splits: int,
    seed: int,
    folds: int,
    C: Sequence[float],
    gamma: Sequence[float],
) -> ModelEvaluation:
    """Evaluate `feature_set`. The keywords are those of the config section `evaluation`."""
    names, values = read_feature_table(feature_paths).select_feature_set(feature_set)
    scores = Scores.read(scores_path)
    validator = CrossValidator(
        values, scores.mos, scores.scenes, seed=seed, C=C, gamma=gamma, folds=folds
    )
    result = validator.run_splits(splits, "Evaluating")
    return ModelEvaluation(
        splits={name: column.tolist() for name, column in result.splits.items()},
        predicted=[None if math.isnan(value) else value for value in result.predicted.tolist()],
        features=names,
        regression=validator.fit_all().to_record(),
    )
