"""The job that trains each model on the study's data set and tests it on another."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from stereogaze.core.errors import InputError
from stereogaze.core.progress import track_progress
from stereogaze.core.text import format_names
from stereogaze.datasets.labels import Labels
from stereogaze.datasets.signatures import find_copies
from stereogaze.io.arrays import read_records
from stereogaze.io.atomic import write_text
from stereogaze.io.csv_output import format_csv
from stereogaze.prediction.regression import fit_regression
from stereogaze.stats.correlation import compute_agreement, is_constant
from stereogaze.stats.inference import estimate_srocc_interval
from stereogaze.stats.splits import assign_folds
from stereogaze.study.discomfort.cross_dataset_records import (
    CrossDatasetPerformance,
    CrossDatasetSummary,
)
from stereogaze.study.discomfort.feature_table import FeatureTable, read_feature_table
from stereogaze.study.discomfort.records import BatchInspection, Scores

_MIN_TRAINING_SCENES = 2


@dataclass(frozen=True)
class MeasuredSet:
    """A data set's scores, and its content signatures and features by matcher in their order."""

    scores: Scores
    signatures: np.ndarray
    features: Mapping[str, FeatureTable]

    @classmethod
    def read(cls, inputs: Mapping[str, Any], role: str, matchers: Iterable[str]) -> Self:
        """Read the files that `list_cross_dataset_inputs` names for the set with this `role`."""
        scores = Scores.read(inputs[f"{role}_scores"])
        ids = [*BatchInspection.read(path).pairs for path in inputs[f"{role}_inspections"]]
        records = dict(zip(ids, read_records(*inputs[f"{role}_signatures"]), strict=True))
        signatures = np.array([records[pair_id]["signature"] for pair_id in scores.ids])
        features = {
            name: read_feature_table(inputs[f"{role}_features_{index}"])
            for index, name in enumerate(matchers)
        }
        return cls(scores, signatures, features)


@dataclass(frozen=True)
class CrossDatasetResult:
    """The summary, and by model the predictions and the mask of pairs far from the training set."""

    summary: CrossDatasetSummary
    scores: Scores
    predictions: dict[str, np.ndarray]
    far_masks: dict[str, np.ndarray]

    def write_predictions(self, path: str) -> None:
        """Write a CSV file with a row per test pair. Predictions are on the training scale."""
        columns: dict[str, Sequence[object]] = {
            "id": self.scores.ids,
            "scene": self.scores.scenes,
            "mos": self.scores.mos,
            **{name: values.tolist() for name, values in self.predictions.items()},
            **{f"far:{name}": mask.astype(int).tolist() for name, mask in self.far_masks.items()},
        }
        labels = self.summary.label_columns
        rows = ([*row, *labels.values()] for row in zip(*columns.values(), strict=True))
        write_text(path, format_csv([*columns, *labels], rows))

    def write_shared_scenes(self, path: str) -> None:
        write_text(path, format_csv(("training_scene", "test_scene"), self.summary.shared_scenes))


def find_shared_scenes(training: MeasuredSet, test: MeasuredSet) -> list[tuple[str, str]]:
    """Return each training scene and test scene of which any two pairs have the same content."""
    index_pairs = [
        *find_copies(training.signatures, test.signatures).items(),
        *((j, i) for i, j in find_copies(test.signatures, training.signatures).items()),
    ]
    return sorted({(training.scores.scenes[i], test.scores.scenes[j]) for i, j in index_pairs})


def evaluate_across_datasets(
    training: MeasuredSet,
    test: MeasuredSet,
    *,
    name: str,
    feature_sets: Mapping[str, Sequence[str]],
    training_labels: Labels,
    test_labels: Labels,
    seed: int,
    folds: int,
    C: Sequence[float],
    gamma: Sequence[float],
    bootstrap: int,
) -> CrossDatasetResult:
    """Train the `feature_sets` of each matcher without the shared scenes, and test them on `test`.

    The last five keywords are those of the config section `evaluation`.
    """
    shared_scenes = find_shared_scenes(training, test)
    excluded_scenes = sorted({scene for scene, _ in shared_scenes})
    is_retained = ~np.isin(training.scores.scenes, excluded_scenes)
    scenes, scene_indices = np.unique(
        np.array(training.scores.scenes)[is_retained], return_inverse=True
    )
    if len(scenes) < _MIN_TRAINING_SCENES:
        raise InputError(
            f"config key evaluation.test_sets.{name}: training requires {_MIN_TRAINING_SCENES} "
            f"scenes that the test set does not show; got {len(scenes)}. It also shows "
            f"{format_names(excluded_scenes)}"
        )
    fold_indices = assign_folds(len(scenes), min(folds, len(scenes)), seed)[scene_indices]
    training_mos, test_mos = np.array(training.scores.mos)[is_retained], np.array(test.scores.mos)
    grids = np.unique(np.array(C, float)), np.unique(np.array(gamma, float))
    sign = 1 if training_labels.higher_is_better == test_labels.higher_is_better else -1

    performances, predictions, far_masks = [], {}, {}
    models = [(algorithm, s) for algorithm, sets in feature_sets.items() for s in sets]
    for algorithm, feature_set in track_progress(models, "Testing"):
        training_values, test_values = _select_columns(
            training.features[algorithm], test.features[algorithm], feature_set
        )
        regression = fit_regression(
            training_values[is_retained], training_mos, fold_indices, *grids
        )
        predicted = regression.predict(test_values)
        is_far = regression.is_outside_training_data(test_values)
        srocc, lcc, kendall, _, lcc_logistic = compute_agreement(sign * predicted, test_mos)
        _, low, high = estimate_srocc_interval(
            sign * predicted, test_mos, np.array(test.scores.scenes), resamples=bootstrap, seed=seed
        )
        if is_constant(predicted):
            low = high = 0.0
        performances.append(
            CrossDatasetPerformance(
                algorithm,
                feature_set,
                srocc,
                low,
                high,
                kendall,
                lcc,
                lcc_logistic,
                int(is_far.sum()),
            )
        )
        predictions[f"{algorithm}:{feature_set}"] = predicted
        far_masks[f"{algorithm}:{feature_set}"] = is_far
    summary = CrossDatasetSummary(
        name=name,
        training_labels=training_labels,
        test_labels=test_labels,
        training_pair_count=len(training_mos),
        training_scene_count=len(scenes),
        test_pair_count=len(test_mos),
        test_scene_count=len(set(test.scores.scenes)),
        shared_scenes=shared_scenes,
        models=performances,
    )
    return CrossDatasetResult(summary, test.scores, predictions, far_masks)


def _select_columns(
    training: FeatureTable, test: FeatureTable, feature_set: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns of `feature_set` from both tables, in the order of `training`."""
    names, training_values = training.select_feature_set(feature_set)
    test_names, test_values = test.select_feature_set(feature_set)
    if unshared := sorted(set(names) ^ set(test_names)):
        raise InputError(f"only one of the training and test sets has the feature {unshared[0]}")
    return training_values, test_values[:, [test_names.index(name) for name in names]]
