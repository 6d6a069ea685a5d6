"""The information gain over the centre bias, which is cross-validated over all trials."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from stereogaze.fixation.metrics.names import BASELINE
from stereogaze.fixation.metrics.records import TrialMeasurement, TrialScores
from stereogaze.fixation.metrics.saliency import compute_information_gain

_UNIFORM_WEIGHTS = np.array([0.001, 0.003, 0.01, 0.03, *np.arange(1, 21) / 20])


def compute_scores(
    measurements: Iterable[TrialMeasurement], folds: Sequence[int]
) -> list[TrialScores]:
    """Add the information gain to each measurement, by model. `folds` has each trial's fold."""
    by_model: dict[str, dict[int, TrialMeasurement]] = defaultdict(dict)
    for measurement in measurements:
        by_model[measurement.model][measurement.trial_index] = measurement
    scores = []
    for name, by_trial in by_model.items():
        weights = _fit_uniform_weights(list(by_trial.values()), folds)
        for index, measurement in by_trial.items():
            weight = weights[folds[index]]
            gain = compute_information_gain(
                (1 - weight) * measurement.likelihood_ratios + weight,
                by_model[BASELINE][index].likelihood_ratios,
            )
            metrics = measurement.metrics | {"information_gain": gain}
            scores.append(TrialScores(model=name, trial_index=index, **metrics))
    return scores


def _fit_uniform_weights(
    measurements: Sequence[TrialMeasurement], folds: Sequence[int]
) -> dict[int, float]:
    """Fit, without each fold, the weight of a uniform mixture component by maximum likelihood.

    Without it, one fixation where a map is zero would make the information gain infinite.
    """
    is_calibrated = any(measurement.is_calibrated for measurement in measurements)
    if is_calibrated and all(m.likelihood_ratios.all() for m in measurements):
        return dict.fromkeys(folds, 0.0)
    log_likelihoods = {fold: np.zeros(len(_UNIFORM_WEIGHTS)) for fold in folds}
    for measurement in measurements:
        mixtures = np.outer(measurement.likelihood_ratios, 1 - _UNIFORM_WEIGHTS) + _UNIFORM_WEIGHTS
        trial_log_likelihoods = np.log(mixtures).sum(axis=0)
        for fold in log_likelihoods.keys() - {folds[measurement.trial_index]}:
            log_likelihoods[fold] += trial_log_likelihoods
    return {fold: float(_UNIFORM_WEIGHTS[sums.argmax()]) for fold, sums in log_likelihoods.items()}
