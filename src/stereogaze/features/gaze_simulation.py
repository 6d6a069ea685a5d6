"""An observer's fixation density and scanpaths, as inputs of the gaze features."""

import numpy as np

from stereogaze.features.registry import GazeParameters
from stereogaze.fixation.models.fitted.observer import FittedObserver
from stereogaze.fixation.models.neural.observer import NeuralObserver


def simulate_gaze(left: np.ndarray, parameters: GazeParameters) -> dict[str, np.ndarray]:
    """Return the fields `density` and `scanpaths` of `FeatureInputs` for the view `left`."""
    observer = NeuralObserver(left) if parameters.observer == "neural" else FittedObserver(left)
    return {
        "density": observer.density().astype(np.float32),
        "scanpaths": observer.simulate_scanpaths(
            paths=parameters.paths, fixations=parameters.fixations, seed=parameters.seed
        ),
    }
