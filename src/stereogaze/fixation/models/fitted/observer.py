"""The observer whose response and priors are fitted to recorded eye movements."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import convert_to_uint8
from stereogaze.fixation.models.fitted.cues import compute_cues
from stereogaze.fixation.models.fitted.network import run_network
from stereogaze.fixation.models.fitted.parameters import (
    ObserverParameters,
    load_parameters,
    load_shipped_parameters,
)
from stereogaze.fixation.models.posterior.observer import PosteriorObserver


class FittedObserver(PosteriorObserver):
    """A probabilistic model of human fixations on one image during free viewing.

    The posterior is the product of a response to the image, a centre bias and, given a fixation
    history, priors on saccades and on returns to earlier fixations.

    Parameters
    ----------
    image : array_like of shape (height, width) or (height, width, 3)
        A grey or RGB image of at least 16 x 16 pixels.
    parameters : ObserverParameters, str or Path, optional
        Refitted parameters or the path of their `fitted_observer.json`. The default was fitted to
        OSIE, so it assumes that the image subtends about 33 x 25 degrees.

    Attributes
    ----------
    shape : tuple of int
        The row and column counts of the grid of cells that covers the image.
    start : tuple of float
        The x, y in pixels of the image centre, where every scanpath starts.
    cell_px : ndarray of shape (2,)
        The width and height of a cell in pixels.
    candidates : ndarray of float32, shape (4, rows * columns)
        Each cell's x and y in cells, log response and log centre bias.

    Raises
    ------
    InputError
        If the image is invalid, or the parameters are malformed or were fitted to other cues.

    References
    ----------
    Xu, Jiang, Wang, Kankanhalli and Zhao (2014). Predicting human gaze beyond pixels. Journal of
    Vision 14(1). doi:10.1167/14.1.28
    """

    def __init__(
        self, image: ArrayLike, parameters: ObserverParameters | str | Path | None = None
    ) -> None:
        if isinstance(parameters, str | Path):
            parameters = load_parameters(parameters)
        parameters = parameters or load_shipped_parameters()
        pixels = convert_to_uint8(image)
        cue_names, cues = compute_cues(pixels)
        if cue_names != parameters.cues:
            raise InputError("parameters were fitted to other cues than this version's; refit them")
        self._initialize_posterior(cues, (pixels.shape[1], pixels.shape[0]), parameters)

    @classmethod
    def from_cues(
        cls, cues: np.ndarray, size: tuple[int, int], parameters: ObserverParameters
    ) -> FittedObserver:
        """Create an observer from precomputed cue maps.

        Parameters
        ----------
        cues : ndarray of shape (cues, rows, columns)
            The maps that `compute_cues` returns, in the order of `parameters.cues`.
        size : tuple of int
            The width and height of the image in pixels.
        parameters : ObserverParameters
            The fitted weights.

        Returns
        -------
        FittedObserver
        """
        observer = cls.__new__(cls)
        observer._initialize_posterior(cues, size, parameters)
        return observer

    def _initialize_posterior(
        self, cues: np.ndarray, size: tuple[int, int], parameters: ObserverParameters
    ) -> None:
        activations = run_network(parameters.network, cues)
        log_maps = np.reshape(
            [activations.log_response, activations.log_centre_bias], (2, *cues.shape[1:])
        )
        super().__init__(log_maps, size, parameters.saccades)
