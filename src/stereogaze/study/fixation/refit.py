"""Refitting of the observer to recorded eye movements, with cross-validation by image."""

from collections.abc import Sequence
from dataclasses import replace

from stereogaze.fixation.models.fitted.parameters import load_shipped_parameters, save_parameters
from stereogaze.fixation.models.fitted.training import TrainingExample, fit_observer
from stereogaze.io.arrays import read_records
from stereogaze.study.fixation.records import TrialSet


def refit_observer(
    trials_path: str,
    cue_paths: Sequence[str],
    output_path: str,
    *,
    test_fold: int | None,
    seed: int,
) -> None:
    """Write the fit to the images outside `test_fold`, or to all of them if it is None."""
    trials, examples = TrialSet.read(trials_path).create_trials(), []
    for trial, record in zip(trials, read_records(*cue_paths), strict=True):
        if trial.fold != test_fold:
            examples.append(TrainingExample(record["cues"], trial.size, trial.scanpaths))
    count = sum(len(scanpath) for example in examples for scanpath in example.paths)
    origin = f"Fitted to {count:,} fixations on {len(examples):,} images, with seed {seed}"
    parameters = fit_observer(tuple(record["names"].tolist()), examples, seed=seed, origin=origin)
    if not trials[0].has_order:
        origin += "; the fixations have no order, so the saccade weights are the shipped ones"
        parameters = replace(parameters, saccades=load_shipped_parameters().saccades, origin=origin)
    save_parameters(output_path, parameters)
