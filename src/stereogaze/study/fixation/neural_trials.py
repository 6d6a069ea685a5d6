"""The trials of several data sets, in folds that keep each image on one side of a split."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from stereogaze.fixation.metrics.records import Trial
from stereogaze.study.fixation.neural_parameters import TrainingSet
from stereogaze.study.fixation.trials import read_trials


class TrainingTrial(NamedTuple):
    """A trial, its data set, and the content hash of its image."""

    dataset: TrainingSet
    image_hash: str
    trial: Trial


def read_training_trials(
    datasets: Sequence[TrainingSet], fold_count: int, seed: int
) -> list[TrainingTrial]:
    """Read `datasets` in order. An image that occurs again keeps the fold that it first had.

    So the first data set, `fixation.people` if that is set, has the folds of `read_trials`.
    """
    folds_by_hash: dict[str, int] = {}
    trials = []
    for dataset in datasets:
        trial_set = read_trials(table=dataset.table, fold_count=fold_count, seed=seed)
        for name, trial in zip(trial_set.image_names, trial_set.create_trials(), strict=True):
            image_hash = dataset.image_hashes[name]
            fold = folds_by_hash.setdefault(image_hash, trial.fold)
            trials.append(TrainingTrial(dataset, image_hash, replace(trial, fold=fold)))
    return trials
