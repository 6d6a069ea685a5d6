"""Accuracy and speed of the neural observer, and the training of its bundled parameters.

Usage: python -m benchmarks.neural_observer accuracy OSIE MIT1003 WORK_DIRECTORY
       python -m benchmarks.neural_observer train OSIE MIT1003 WORK_DIRECTORY
       python -m benchmarks.neural_observer time

`accuracy` cross-validates by image, with the default `px_per_degree` on the held-out images.
`train` writes WORK_DIRECTORY/neural_observer.safetensors. Both reuse the files in WORK_DIRECTORY.
"""

import argparse
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from skimage import data
lazy from transformers import Dinov2Model

from benchmarks.timing import BenchmarkTarget, measure_run_times
from stereogaze.datasets.eye_tracking.options import RecordingOptions
from stereogaze.datasets.importers.fixation_sets import FIXATION_FILE
from stereogaze.datasets.importers.fixatons import import_fixatons
from stereogaze.datasets.importers.osie import import_osie
from stereogaze.fixation.models.neural.availability import BACKBONE_NAME, BACKBONE_REVISION
from stereogaze.fixation.models.neural.observer import NeuralObserver
from stereogaze.fixation.models.neural.parameters import load_parameters, save_parameters
from stereogaze.fixation.models.neural.viewing import resolve_px_per_degree
from stereogaze.io.arrays import read_records
from stereogaze.stats.intervals import estimate_mean_interval
from stereogaze.study.fixation.neural_features import extract_batch_features
from stereogaze.study.fixation.neural_parameters import TrainingSet
from stereogaze.study.fixation.neural_table import score_predictions
from stereogaze.study.fixation.neural_training import predict_held_out, train_fold
from stereogaze.study.fixation.neural_trials import TrainingTrial, read_training_trials
from stereogaze.study.fixation.parameters import FixationTable, ImageFile

FOLD_COUNT = 5
SEED = 0
CREDIT = (
    "OSIE: Xu, Jiang, Wang, Kankanhalli and Zhao 2014. MIT1003: Judd, Ehinger, Durand and "
    "Torralba 2009, in the layout of FixaTons (Zanca et al. 2018)"
)


def import_datasets(osie: Path, mit1003: Path, directory: Path) -> Iterator[TrainingSet]:
    """Import both data sets into `directory`. They share no image, so a name serves as a hash."""
    for name, importer, source in (
        ("OSIE", import_osie, osie),
        ("MIT1003", import_fixatons, mit1003),
    ):
        settings = importer(source, directory / name).settings
        images = str(settings["fixation.people.images"])
        yield TrainingSet(
            name=name,
            table=FixationTable(str(directory / name / FIXATION_FILE), images, RecordingOptions()),
            px_per_degree=settings["fixation.people.px_per_degree"],
            image_hashes={file: os.path.join(images, file) for file in os.listdir(images)},
        )


def cache_features(trials: Sequence[TrainingTrial], directory: Path) -> list[str]:
    """Return the feature files of `trials`, after computing them unless they exist."""
    path = directory / "features.arrow"
    if not path.exists():
        images = [ImageFile(item.image_hash, item.image_hash) for item in trials]
        extract_batch_features(str(path), images=images, backbone_directory=None)
    return [str(path)]


def train_bundled_parameters(trials: Sequence[TrainingTrial], directory: Path) -> None:
    """Train on all `trials`, and add the data's credit to the file."""
    path = str(directory / "neural_observer.safetensors")
    train_fold(trials, cache_features(trials, directory), path, test_fold=None, seed=SEED)
    parameters = load_parameters(path)
    save_parameters(path, replace(parameters, origin=f"{parameters.origin}. {CREDIT}"))


def print_accuracy(trials: Sequence[TrainingTrial], directory: Path) -> None:
    """Print each measure's mean over held-out images and half its 95% confidence interval."""
    feature_paths = cache_features(trials, directory)
    fold_paths = [str(directory / f"fold{fold}.safetensors") for fold in range(FOLD_COUNT)]
    for fold, path in enumerate(fold_paths):
        if not os.path.exists(path):
            train_fold(trials, feature_paths, path, test_fold=fold, seed=SEED)
    for name, dataset in {item.dataset.name: item.dataset for item in trials}.items():
        held_out = [
            item._replace(
                dataset=replace(dataset, px_per_degree=resolve_px_per_degree(None, item.trial.size))
            )
            for item in trials
            if item.dataset is dataset
        ]
        path = str(directory / f"{name}.arrow")
        predict_held_out(held_out, feature_paths, fold_paths, path)
        measures = score_predictions(
            [item.trial for item in held_out], read_records(path), dataset.px_per_degree, SEED
        )
        for key, values in measures.items():
            mean, margin = estimate_mean_interval(values)
            print(f"{name} {key}: {mean:.4f} ± {margin:.4f}", flush=True)


def print_run_times() -> None:
    """Compare the CPU time on one thread with that of the backbone's plain float32 pass."""
    torch.set_num_threads(1)
    image = cv2.resize(data.astronaut(), (800, 600))
    model = Dinov2Model.from_pretrained(BACKBONE_NAME, revision=BACKBONE_REVISION)
    pixels = torch.randn(1, 3, 420, 560)
    targets = [
        BenchmarkTarget("plain pass at 560 x 420", torch.inference_mode()(lambda: model(pixels))),
        BenchmarkTarget("NeuralObserver(image).density()", lambda: NeuralObserver(image).density()),
    ]
    rounds = [measure_run_times(targets, [1], 2, time.process_time) for _ in range(3)]
    seconds = np.median([[measurement.seconds[1] for measurement in row] for row in rounds], axis=0)
    for target, value in zip(targets, seconds, strict=True):
        print(f"{target.name}: {value:.3f} s, {value / seconds[0]:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("time")
    for name in ("accuracy", "train"):
        command = commands.add_parser(name)
        for argument in ("osie", "mit1003", "directory"):
            command.add_argument(argument, type=Path)
    arguments = parser.parse_args()
    if arguments.command == "time":
        print_run_times()
        return
    datasets = list(import_datasets(arguments.osie, arguments.mit1003, arguments.directory))
    run_command = print_accuracy if arguments.command == "accuracy" else train_bundled_parameters
    run_command(read_training_trials(datasets, FOLD_COUNT, SEED), arguments.directory)


if __name__ == "__main__":
    main()
