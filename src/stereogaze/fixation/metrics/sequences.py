"""The mean scanpath metrics of a model against the subjects of one trial."""

from collections.abc import Sequence

import numpy as np

from stereogaze.fixation.metrics.names import MAX_COMPARED_LENGTH, SCANPATH_METRICS
from stereogaze.fixation.metrics.records import Trial
from stereogaze.fixation.metrics.scanpaths import compare_scanpath_pairs

_MAX_PAIR_COUNT = 5000


def list_recorded_scanpaths(trial: Trial) -> list[np.ndarray]:
    """Return the scanpaths as they are compared: truncated, and with durations if recorded."""
    scanpaths = trial.scanpaths
    if trial.durations is not None:
        scanpaths = list(map(np.column_stack, zip(scanpaths, trial.durations, strict=True)))
    return [scanpath[:MAX_COMPARED_LENGTH] for scanpath in scanpaths]


def score_scanpaths(predicted: Sequence[np.ndarray], trial: Trial) -> dict[str, float]:
    """Average each of `SCANPATH_METRICS` that is defined over pairs with the recorded scanpaths.

    The predicted scanpaths replace the recorded ones in turn. Each is truncated to the length of
    the one that it replaces, and compared with those of the other subjects. So a model has the
    lengths that people have, and the recorded scanpaths themselves score the ceiling.
    """
    recorded, subjects = list_recorded_scanpaths(trial), trial.index_subjects()
    replaced = np.arange(max(len(predicted), len(recorded))) % len(recorded)
    substitutes = [
        predicted[index % len(predicted)][: len(recorded[recorded_index])]
        for index, recorded_index in enumerate(replaced)
    ]
    is_compared = (subjects[replaced, None] != subjects) | (not subjects.any())
    pairs = np.argwhere(is_compared) + np.array([0, len(substitutes)])
    if len(pairs) > _MAX_PAIR_COUNT:
        pairs = np.random.default_rng(0).choice(pairs, _MAX_PAIR_COUNT, replace=False)
    values = compare_scanpath_pairs([*substitutes, *recorded], pairs, trial.size)
    return {"scanpath_length": float(np.mean(list(map(len, substitutes))))} | {
        name: float(np.nanmean(column))
        for name, column in zip(SCANPATH_METRICS, values.T, strict=True)
        if not np.isnan(column).all()
    }
