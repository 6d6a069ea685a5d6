"""The table of the neural observer's cross-validated scores on each training data set."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from scipy.stats import spearmanr

from stereogaze.core.progress import track_progress
from stereogaze.fixation.metrics.information_gain import compute_scores
from stereogaze.fixation.metrics.records import Trial, TrialMeasurement
from stereogaze.fixation.metrics.scoring import Scorer
from stereogaze.fixation.models.neural.observer import NeuralObserver
from stereogaze.io.arrays import read_record
from stereogaze.io.atomic import read_json, write_json
from stereogaze.plotting.tables import Column, Row, Table
from stereogaze.stats.intervals import estimate_mean_interval
from stereogaze.study.fixation.measurement_files import (
    read_trial_measurements,
    write_trial_measurements,
)
from stereogaze.study.fixation.neural_trials import TrainingTrial

_MEASURES = (
    Column("auc", "AUC", ".3f"),
    Column("nss", "NSS", ".2f"),
    Column("information_gain", "Gain, bits", ".2f"),
    Column("history_gain", "Next fixation, bits", ".2f"),
    Column("duration_srocc", "Durations, SROCC", ".2f"),
)
_MIN_DURATION_COUNT = 3


def _correlate_durations(observer: NeuralObserver, trial: Trial) -> float | None:
    """Rank-correlate predicted and recorded durations, without each scanpath's last fixation."""
    if trial.durations is None or not trial.has_order:
        return None
    predicted = np.concatenate([observer.predict_durations(s)[:-1] for s in trial.scanpaths])
    recorded = np.concatenate([durations[:-1] for durations in trial.durations])
    is_valid = recorded > 0
    if is_valid.sum() < _MIN_DURATION_COUNT or not np.ptp(recorded[is_valid]):
        return None
    return float(spearmanr(predicted[is_valid], recorded[is_valid]).statistic)


def _measure_predictions(
    trials: Sequence[Trial],
    trial_indices: Sequence[int],
    records: Iterable[Mapping[str, np.ndarray]],
    sigma_px: float,
    seed: int,
) -> tuple[list[TrialMeasurement], list[float | None]]:
    """Return the measurements and the duration correlations of the `records` of `trial_indices`."""
    scorer, correlations = Scorer(trials, sigma_px, seed, scanpath_count=1), []
    for index, record in zip(track_progress(trial_indices, "Scoring"), records, strict=True):
        observer = NeuralObserver.from_record(record)
        scorer.add_models(index, {"neural": observer})
        correlations.append(_correlate_durations(observer, trials[index]))
    return scorer.measurements, correlations


def score_batch(
    trials: Sequence[TrainingTrial],
    predictions_path: str,
    measurements_path: str,
    correlations_path: str,
    *,
    trial_indices: Sequence[int],
    seed: int,
) -> None:
    """Write the results for `trial_indices` of `trials`, which are those of one data set."""
    records = (read_record(predictions_path, index) for index in trial_indices)
    measurements, correlations = _measure_predictions(
        [item.trial for item in trials],
        trial_indices,
        records,
        trials[0].dataset.px_per_degree,
        seed,
    )
    write_trial_measurements(measurements_path, measurements)
    write_json(correlations_path, correlations)


def score_predictions(
    trials: Sequence[Trial], records: Iterable[Mapping[str, np.ndarray]], sigma_px: float, seed: int
) -> dict[str, list[float | None]]:
    """Return each measure's values, one per trial that it applies to."""
    results = _measure_predictions(trials, range(len(trials)), records, sigma_px, seed)
    return _collect_measures(trials, *results)


def _collect_measures(
    trials: Sequence[Trial], measurements: list[TrialMeasurement], correlations: list[float | None]
) -> dict[str, list[float | None]]:
    scores = compute_scores(measurements, [trial.fold for trial in trials])
    return {
        **{
            key: [getattr(row, key) for row in scores if row.model == "neural"]
            for key in ("auc", "nss", "information_gain")
        },
        "history_gain": [row.information_gain for row in scores if row.model == "neural_history"],
        "duration_srocc": correlations,
    }


def _create_rows(
    trials: Sequence[TrainingTrial], batch_paths: Mapping[str, Sequence[str]]
) -> Iterator[Row]:
    for dataset, group in itertools.groupby(trials, lambda item: item.dataset):
        dataset_trials = [item.trial for item in group]
        row: dict[str, object] = {"dataset": dataset.name, "image_count": len(dataset_trials)}
        measurements = read_trial_measurements(batch_paths[f"measurements_{dataset.name}"])
        correlations = [*read_json(path) for path in batch_paths[f"correlations_{dataset.name}"]]
        measures = _collect_measures(dataset_trials, measurements, correlations)
        for key, values in measures.items():
            mean, margin = (None if np.isnan(v) else v for v in estimate_mean_interval(values))
            row |= {key: mean, f"{key}_margin": margin}
        yield row


def create_neural_table(
    trials: Sequence[TrainingTrial], batch_paths: Mapping[str, Sequence[str]], *, fold_count: int
) -> Table:
    """Tabulate the files that `batch_paths` lists as `measurements_NAME`, `correlations_NAME`."""
    columns = [Column("dataset", "Data set"), Column("image_count", "Images", "d")]
    for column in _MEASURES:
        columns += [column, Column(f"{column.key}_margin", "±", column.number_format)]
    note = (
        f"The readout was trained on all data sets together, in {fold_count} folds by image, and "
        "each image is scored by the fit without its fold. Means over images; ± is half the 95% "
        "confidence interval. Bits are per fixation, over the data set's centre bias. The last "
        "measure is the rank correlation of predicted and recorded durations within an image."
    )
    rows = list(_create_rows(trials, batch_paths))
    return Table("The neural observer on held-out images", columns, rows, note)
