"""Scanpath simulation with any registered observer."""

import numpy as np
from numpy.typing import ArrayLike

from stereogaze.fixation.models.bayesian.parameters import ResponseParameters, VisibilityParameters
from stereogaze.fixation.protocols import Stimulus
from stereogaze.fixation.registry import create_observer


def simulate_scanpath(
    image: ArrayLike,
    observer: str,
    fixations: int = 12,
    seed: int = 0,
    *,
    recipe: ResponseParameters | None = None,
    vision: VisibilityParameters | None = None,
) -> np.ndarray:
    """Simulate one observer's sequence of fixations on an image.

    Parameters
    ----------
    image : array_like of shape (height, width) or (height, width, 3)
        A grey or RGB image of at least 16 x 16 pixels.
    observer : {"map", "elm", "nelm", "fitted", "neural"}
        The maximum a posteriori, entropy limit minimisation or normalised entropy limit
        minimisation observer, which fixate patch centres; `FittedObserver`; or `NeuralObserver`.
    fixations : int, default 12
        The number of fixations.
    seed : int, default 0
        The random seed. Equal seeds give equal scanpaths.
    recipe : ResponseParameters, optional
        The response map of "map", "elm" and "nelm". The default is the paper's for a pristine
        image; for a compressed image it uses `ResponseParameters(tau=1, equalise=True)`.
    vision : VisibilityParameters, optional
        The visibility and inhibition of return of "map", "elm" and "nelm".

    Returns
    -------
    ndarray of float64, shape (fixations, 2)
        The x, y of each fixation in pixels from the top left corner. The scanpath starts at the
        image centre, which is not included.

    Raises
    ------
    InputError
        If an argument is invalid, or `observer` does not accept `recipe` or `vision`.

    References
    ----------
    Tu (2021); the equations are in docs/methods-fixations.md.
    """
    model = create_observer(observer, Stimulus(image), recipe=recipe, vision=vision)
    return model.simulate_scanpaths(paths=1, fixations=fixations, seed=seed)[0]
