"""The built-in models of each stimulus, from the results of earlier jobs."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from stereogaze.fixation.density import Size
from stereogaze.fixation.models.fitted.observer import FittedObserver
from stereogaze.fixation.models.fitted.parameters import load_parameters, load_shipped_parameters
from stereogaze.fixation.protocols import FixationModel, PrecomputedMap, PrecomputedScanpaths
from stereogaze.io.arrays import read_records
from stereogaze.study.fixation.records import TrialSet


def generate_built_in_models(
    trial_set: TrialSet,
    trial_indices: Sequence[int],
    cues_path: str,
    stimuli_path: str,
    fold_paths: Sequence[str],
    px_per_degree: float,
) -> Iterator[dict[str, FixationModel]]:
    """Yield the models of each image of a batch. `fold_paths[i]` is the fit without fold `i`."""
    fold_parameters = list(map(load_parameters, fold_paths))
    records = read_records(cues_path), read_records(stimuli_path)
    for index, cues, predictions in zip(trial_indices, *records, strict=True):
        (width, height), fold = trial_set.sizes[index], trial_set.folds[index]
        models = {
            name: _create_precomputed_model(values, (width, height), px_per_degree)
            for name, values in predictions.items()
        }
        fits = {"fitted": fold_parameters[fold], "shipped": load_shipped_parameters()}
        for name, parameters in fits.items():
            models[name] = FittedObserver.from_cues(cues["cues"], (width, height), parameters)
        yield models


def _create_precomputed_model(values: np.ndarray, size: Size, sigma_px: float) -> FixationModel:
    """Wrap scanpaths (3-D) or a map (2-D), which gets the same blur as simulated fixations."""
    if values.ndim == 3:
        return PrecomputedScanpaths(values)
    sigma_x, sigma_y = sigma_px * np.divide(values.shape[::-1], size)
    return PrecomputedMap(
        cv2.GaussianBlur(values, (0, 0), sigma_x, sigmaY=sigma_y, borderType=cv2.BORDER_CONSTANT)
    )
