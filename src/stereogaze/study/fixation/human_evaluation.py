"""Scoring models against recorded eye movements: by batch of images, then over all images."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
lazy from scipy.stats import wasserstein_distance

from stereogaze.core.errors import InputError
from stereogaze.core.progress import track_progress
from stereogaze.fixation.metrics.information_gain import compute_scores
from stereogaze.fixation.metrics.names import CEILING
from stereogaze.fixation.metrics.scoring import Scorer, list_saccade_lengths
from stereogaze.fixation.protocols import FixationModel
from stereogaze.io.arrays import open_record_writer
from stereogaze.study.fixation.measurement_files import (
    read_trial_measurements,
    write_trial_measurements,
)
from stereogaze.study.fixation.parameters import ScoringParameters
from stereogaze.study.fixation.records import HumanScores, TrialSet

_BIN_COUNT = 30


def score_models(
    trial_set: TrialSet,
    models_by_trial: Iterable[Mapping[str, FixationModel]],
    measurements_path: str,
    densities_path: str,
    *,
    trial_indices: Sequence[int],
    scoring: ScoringParameters,
    scores_ceiling: bool = False,
) -> None:
    """Write a record per model and trial, and one of the models' densities per example image.

    `models_by_trial` has the models of each of `trial_indices`.
    """
    trials, models = trial_set.create_trials(), iter(models_by_trial)
    scorer = Scorer(
        trials,
        scoring.px_per_degree,
        scoring.seed,
        scanpath_count=scoring.scanpath_count,
        fixation_count=scoring.fixation_count,
    )
    with open_record_writer(densities_path) as write_record:
        for index in track_progress(trial_indices, "Scoring"):
            name = trial_set.image_names[index]
            try:
                densities = scorer.add_models(index, next(models))
            except InputError as error:
                raise InputError(f"image {name}: {error}") from None
            if scores_ceiling:
                scorer.add_ceiling(index)
            if name in scoring.example_names:
                write_record({key: value.astype(np.float32) for key, value in densities.items()})
    write_trial_measurements(measurements_path, scorer.measurements)


def summarize_scores(
    trial_set: TrialSet, measurement_paths: Sequence[str], *, px_per_degree: float
) -> HumanScores:
    """Combine the measurements of all batches, in the order of the trials."""
    measurements = read_trial_measurements(measurement_paths)
    lengths_px: dict[str, list[np.ndarray]] = defaultdict(list)
    for measurement in measurements:
        if measurement.saccade_lengths is not None:
            lengths_px[measurement.model].append(measurement.saccade_lengths)
    if trial_set.has_order:
        lengths_px[CEILING] = [list_saccade_lengths(t.scanpaths) for t in trial_set.create_trials()]
    lengths = {name: np.concatenate(px) / px_per_degree for name, px in lengths_px.items()}
    comparable = {name: deg for name, deg in lengths.items() if len(deg) and len(lengths[CEILING])}
    edges = np.linspace(0, max(map(max, trial_set.sizes)) / px_per_degree, _BIN_COUNT + 1)
    return HumanScores(
        image_names=trial_set.image_names,
        fixation_count=sum(len(scanpath) for trial in trial_set.scanpaths for scanpath in trial),
        dropped_counts=trial_set.dropped_counts,
        fold_count=len(set(trial_set.folds)),
        rows=compute_scores(measurements, trial_set.folds),
        saccade_median_deg={name: float(np.median(deg)) for name, deg in comparable.items()},
        saccade_distance_deg={
            name: wasserstein_distance(deg, lengths[CEILING]) for name, deg in comparable.items()
        },
        saccade_histograms={
            name: (np.histogram(deg.clip(max=edges[-1]), edges)[0] / max(len(deg), 1)).tolist()
            for name, deg in lengths.items()
        },
        bin_edges_deg=edges.tolist(),
    )
