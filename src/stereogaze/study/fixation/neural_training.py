"""Training of the neural observer, and its predictions for held-out images."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from stereogaze.fixation.models.neural.parameters import load_parameters, save_parameters
from stereogaze.fixation.models.neural.training import TrainingImage, train_observer
from stereogaze.io.arrays import read_records, write_records
from stereogaze.study.fixation.neural_trials import TrainingTrial


def _load_images(
    trials: Sequence[TrainingTrial], feature_paths: Sequence[str]
) -> tuple[list[TrainingImage], np.ndarray]:
    """Return the image of each of `trials`, and the signature of the backbone."""
    hashes = {trial.image_hash for trial in trials}
    records = {str(r["id"]): r for r in read_records(*feature_paths) if str(r["id"]) in hashes}
    images = [
        TrainingImage(
            features=records[image_hash]["features"],
            size=trial.size,
            px_per_degree=dataset.px_per_degree,
            scanpaths=trial.scanpaths,
            durations_ms=trial.durations,
            has_order=trial.has_order,
        )
        for dataset, image_hash, trial in trials
    ]
    return images, records[trials[0].image_hash]["signature"]


def train_fold(
    trials: Sequence[TrainingTrial],
    feature_paths: Sequence[str],
    output_path: str,
    *,
    test_fold: int | None,
    seed: int,
) -> None:
    """Train on the `trials` outside `test_fold`, or on all of them if it is None."""
    trials = [item for item in trials if item.trial.fold != test_fold]
    fixation_count = sum(len(scanpath) for item in trials for scanpath in item.trial.scanpaths)
    image_counts = Counter(item.dataset.name for item in trials)
    sources = ", ".join(f"{count:,} images of {name}" for name, count in image_counts.items())
    origin = f"Trained on {fixation_count:,} fixations on {sources}, with seed {seed}"
    images, signature = _load_images(trials, feature_paths)
    save_parameters(output_path, train_observer(images, signature, seed=seed, origin=origin))


def predict_held_out(
    trials: Sequence[TrainingTrial],
    feature_paths: Sequence[str],
    fold_paths: Sequence[str],
    output_path: str,
) -> None:
    """Write a record per trial, predicted by `fold_paths[i]` for a trial in fold `i`."""
    fold_parameters = list(map(load_parameters, fold_paths))
    images, _ = _load_images(trials, feature_paths)
    records = (
        image.predict_record(fold_parameters[item.trial.fold])
        for item, image in zip(trials, images, strict=True)
    )
    write_records(output_path, records)
