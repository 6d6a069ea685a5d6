"""Scoring against recorded eye movements. Everything fitted is cross-validated by image."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from stereogaze.fixation.density import (
    Size,
    compute_cell_grid,
    compute_saccade_lengths,
    estimate_fixation_density,
    evaluate_kernels,
    find_cell_indices,
    resize_map,
    sum_kernels,
)
from stereogaze.fixation.metrics import saliency
from stereogaze.fixation.metrics.names import BASELINE, CEILING, HISTORY_SUFFIX, MAX_COMPARED_LENGTH
from stereogaze.fixation.metrics.records import Trial, TrialMeasurement
from stereogaze.fixation.metrics.sequences import list_recorded_scanpaths, score_scanpaths
from stereogaze.fixation.models.baselines import fit_centre_bias
from stereogaze.fixation.predictions import (
    predict_scanpaths,
    sample_independent_fixations,
    stack_positions,
)
from stereogaze.fixation.protocols import (
    ConditionalModel,
    FixationModel,
    PrecomputedMap,
    SaliencyModel,
    ScanpathModel,
    ScanpathSample,
)

_CELL_COUNT = 200 * 150
_MAX_SHUFFLED_FIXATIONS = 25_000
# The sample sizes, per image, for the saccade lengths of a model that has a density.
_SACCADE_SCANPATH_COUNT = 10
_INDEPENDENT_FIXATION_COUNT = 100


def compute_scoring_grid(size: Size) -> tuple[int, int]:
    """Return the shape of the grid on which maps are compared: 4 pixels per cell at 800 x 600."""
    return compute_cell_grid(size[::-1], _CELL_COUNT)


class Scorer:
    """Call `add_models` and `add_ceiling` on each trial, then pass `measurements` to
    `information_gain.compute_scores`.

    `sigma_px` is the bandwidth of fixation densities, usually one degree. The density of a model
    that has only scanpaths is estimated from `scanpath_count` scanpaths of `fixation_count`.
    """

    def __init__(
        self,
        trials: Sequence[Trial],
        sigma_px: float,
        seed: int,
        *,
        scanpath_count: int = 20,
        fixation_count: int = 12,
    ) -> None:
        self._trials, self._sigma_px, self._seed = trials, sigma_px, seed
        self._scanpath_count, self._fixation_count = scanpath_count, fixation_count
        unit_points = [np.vstack(trial.scanpaths) / trial.size for trial in trials]
        folds = np.array([trial.fold for trial in trials])
        self._centre_biases = {
            fold: fit_centre_bias([unit_points[i] for i in np.flatnonzero(folds != fold)])
            for fold in set(folds.tolist())
        }
        # The limit is per image, so that every image has negatives from other images.
        rng, max_count = np.random.default_rng(seed), max(1, _MAX_SHUFFLED_FIXATIONS // len(trials))
        samples = [rng.permutation(points)[:max_count] for points in unit_points]
        self._shuffled_points = np.vstack(samples)
        self._shuffled_trial_indices = np.repeat(np.arange(len(trials)), list(map(len, samples)))
        self.measurements: list[TrialMeasurement] = []
        """Independent of which other trials were added, so that jobs can share the trials."""

    def add_models(
        self, trial_index: int, models: Mapping[str, FixationModel]
    ) -> dict[str, np.ndarray]:
        """Score `models` and the centre bias on one trial, and return their densities.

        A `ConditionalModel` is also scored given the fixation history, as `<name>_history`.
        """
        trial = self._trials[trial_index]
        shape, points = compute_scoring_grid(trial.size), np.vstack(trial.scanpaths)
        cells = find_cell_indices(points, trial.size, shape)
        negative_cells = self._find_negative_cells(trial_index)
        empirical = estimate_fixation_density(points, trial.size, shape, self._sigma_px)
        rng = np.random.default_rng([self._seed, trial_index])
        densities = {}
        for name, model in {
            BASELINE: PrecomputedMap(self._centre_biases[trial.fold]),
            **models,
        }.items():
            density, scanpaths = self._predict_fixations(model, trial_index)
            metrics = saliency.compute_location_metrics(density, cells, negative_cells)
            metrics |= saliency.compute_distribution_metrics(density, empirical)
            densities[name], saccade_lengths = density, None
            if trial.has_order:
                metrics |= score_scanpaths(scanpaths, trial)
                if isinstance(model, ScanpathModel | ScanpathSample):
                    saccade_lengths = list_saccade_lengths(scanpaths, _compute_mean_length(trial))
                else:
                    counts = 1, _INDEPENDENT_FIXATION_COUNT
                    sample = sample_independent_fixations(density, trial.size, counts, rng)
                    saccade_lengths = list_saccade_lengths(list(sample))
            measurement = TrialMeasurement(
                model=name,
                trial_index=trial_index,
                metrics=metrics,
                likelihood_ratios=saliency.compute_likelihood_ratios(density, cells),
                is_calibrated=name == BASELINE or isinstance(model, ConditionalModel),
                saccade_lengths=saccade_lengths,
            )
            self.measurements.append(measurement)
            if trial.has_order and isinstance(model, ConditionalModel):
                self._add_conditional_scores(name + HISTORY_SUFFIX, trial_index, model)
        return densities

    def add_ceiling(self, trial_index: int) -> None:
        """Score the subjects against each other, if the trial has several.

        Location metrics are leave-one-out, and distribution metrics split-half.
        """
        trial = self._trials[trial_index]
        size, shape, subjects = trial.size, compute_scoring_grid(trial.size), trial.index_subjects()
        if not subjects.any():
            return
        negative_cells = self._find_negative_cells(trial_index)
        scanpaths = [
            np.vstack(
                [trial.scanpaths[index] for index in np.flatnonzero(subjects == subject).tolist()]
            )
            for subject in range(subjects.max() + 1)
        ]
        weights = [len(scanpath) for scanpath in scanpaths]
        point_subjects = np.repeat(np.arange(len(scanpaths)), weights)
        y_factors, x_factors = evaluate_kernels(np.vstack(scanpaths), size, shape, self._sigma_px)

        def estimate_density(is_included: np.ndarray) -> np.ndarray:
            return sum_kernels(y_factors[is_included], x_factors[is_included])

        subject_metrics, ratios = [], []
        for index, scanpath in enumerate(scanpaths):
            density = estimate_density(point_subjects != index)
            cells = find_cell_indices(scanpath, size, shape)
            subject_metrics.append(
                saliency.compute_location_metrics(density, cells, negative_cells)
            )
            ratios.append(saliency.compute_likelihood_ratios(density, cells))
        means = {
            key: np.average([metrics[key] for metrics in subject_metrics], weights=weights)
            for key in subject_metrics[0]
        }
        halves = (estimate_density(point_subjects % 2 == parity) for parity in (0, 1))
        metrics = means | saliency.compute_distribution_metrics(*halves)
        if trial.has_order:
            metrics |= score_scanpaths(list_recorded_scanpaths(trial), trial)
        measurement = TrialMeasurement(
            model=CEILING,
            trial_index=trial_index,
            metrics=metrics,
            likelihood_ratios=np.concatenate(ratios),
        )
        self.measurements.append(measurement)

    def _find_negative_cells(self, trial_index: int) -> np.ndarray:
        points = self._shuffled_points[self._shuffled_trial_indices != trial_index]
        return find_cell_indices(
            points, (1, 1), compute_scoring_grid(self._trials[trial_index].size)
        )

    def _predict_fixations(
        self, model: FixationModel, trial_index: int
    ) -> tuple[np.ndarray, Sequence[np.ndarray]]:
        """Return the density of `model` on the scoring grid, and a sample of its scanpaths."""
        trial = self._trials[trial_index]
        shape = compute_scoring_grid(trial.size)
        length = (
            min(max(2, *map(len, trial.scanpaths)), MAX_COMPARED_LENGTH) if trial.has_order else 1
        )
        predict = partial(predict_scanpaths, size=trial.size, seed=self._seed + trial_index)
        if isinstance(model, SaliencyModel):
            density = saliency.normalize_density(resize_map(model.density(), shape))
            if isinstance(model, ScanpathModel):
                count = _SACCADE_SCANPATH_COUNT
            else:
                model, count = PrecomputedMap(density), self._scanpath_count
            return density, predict(model, scanpath_count=count, fixation_count=length)
        length = max(length, self._fixation_count)
        scanpaths = predict(model, scanpath_count=self._scanpath_count, fixation_count=length)
        points = stack_positions(
            scanpaths, None if isinstance(model, ScanpathSample) else self._fixation_count
        )
        return estimate_fixation_density(points, trial.size, shape, self._sigma_px), scanpaths

    def _add_conditional_scores(self, name: str, trial_index: int, model: ConditionalModel) -> None:
        """Score each fixation under the density given the preceding fixations."""
        trial, values = self._trials[trial_index], []
        for scanpath in trial.scanpaths:
            history = np.vstack([model.start, scanpath])
            for history_length, point in enumerate(scanpath, 1):
                density = model.density(history[:history_length])
                cell = find_cell_indices(point, trial.size, density.shape)
                auc, nss = saliency.compute_auc(density, cell), saliency.compute_nss(density, cell)
                values.append((auc, nss, saliency.compute_likelihood_ratios(density, cell)[0]))
        auc_values, nss_values, ratios = np.array(values).T
        measurement = TrialMeasurement(
            model=name,
            trial_index=trial_index,
            metrics={"auc": auc_values.mean(), "nss": nss_values.mean()},
            likelihood_ratios=ratios,
            is_calibrated=True,
        )
        self.measurements.append(measurement)


def list_saccade_lengths(
    scanpaths: Sequence[np.ndarray], max_length: int | None = None
) -> np.ndarray:
    """Return the saccade lengths between the first `max_length` fixations of each scanpath."""
    return np.concatenate([compute_saccade_lengths(path[:max_length, :2]) for path in scanpaths])


def _compute_mean_length(trial: Trial) -> int:
    return max(2, round(sum(map(len, trial.scanpaths)) / len(trial.scanpaths)))
