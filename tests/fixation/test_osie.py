"""Accuracy of the fitted observer on the OSIE eye-tracking data."""

import numpy as np
import pytest

import stereogaze as sg
from stereogaze.datasets.eye_tracking.reader import read_recordings
from stereogaze.fixation.models.baselines import fit_centre_bias
from stereogaze.fixation.models.fitted.cues import compute_cues
from stereogaze.fixation.models.fitted.parameters import load_shipped_parameters
from stereogaze.fixation.models.fitted.training import TrainingExample, fit_observer

SIZE = (800, 600)


@pytest.fixture(scope="module")
def examples(shared):
    directory = shared / "data/osie"
    scanpaths_by_image = read_recordings(directory / "fixations.csv", directory / "stimuli").paths
    return [
        TrainingExample(
            compute_cues(sg.read_image(directory / "stimuli" / name))[1],
            SIZE,
            list(map(np.array, scanpaths)),
        )
        for name, scanpaths in scanpaths_by_image.items()
    ]


def sample_grid(grid, points):
    x, y = np.minimum(np.divide(points, SIZE), 0.9999).T
    return grid[(y * grid.shape[0]).astype(int), (x * grid.shape[1]).astype(int)]


def compute_scores(parameters, test_examples, training_examples):
    """Return the mean AUC, NSS and information gain over the centre bias of `training_examples`."""
    centre_bias = fit_centre_bias(
        [np.vstack(example.paths) / SIZE for example in training_examples]
    )
    rows = []
    for cues, _, scanpaths in test_examples:
        observer = sg.FittedObserver.from_cues(cues, SIZE, parameters)
        density, points = observer.density(), np.vstack(scanpaths)
        values = sample_grid(density, points)
        probabilities = [
            sample_grid(observer.density([(400, 300), *scanpath[:index]]), point)
            for scanpath in scanpaths
            for index, point in enumerate(scanpath)
        ]
        baseline = sample_grid(centre_bias, points) / centre_bias.mean()
        information_gain = np.log2(np.multiply(probabilities, density.size) / baseline)
        auc = np.mean(values[:, None] > density.ravel())
        rows.append(
            (auc, (values.mean() - density.mean()) / density.std(), information_gain.mean())
        )
    return np.mean(rows, axis=0)


def test_accuracy_on_held_out_images(examples):
    training_examples, test_examples = examples[:120], examples[120:]
    scores = compute_scores(
        fit_observer(load_shipped_parameters().cues, training_examples),
        test_examples,
        training_examples,
    )
    assert (scores >= (0.85, 1.85, 1.65)).all(), scores


def test_shipped_parameters_score_like_a_refit_on_the_current_cues(examples):
    refit = fit_observer(load_shipped_parameters().cues, examples)
    shipped_scores, refit_scores = (
        compute_scores(parameters, examples[:20], examples)
        for parameters in (load_shipped_parameters(), refit)
    )
    assert shipped_scores == pytest.approx(refit_scores, rel=0.03)
