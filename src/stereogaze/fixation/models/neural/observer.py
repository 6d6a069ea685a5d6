"""The observer whose response is a readout of a pretrained vision transformer."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import convert_to_rgb
from stereogaze.fixation.density import find_cell_indices
from stereogaze.fixation.models.neural import terms
from stereogaze.fixation.models.neural.availability import check_neural_extra
from stereogaze.fixation.models.neural.viewing import resolve_px_per_degree
from stereogaze.fixation.models.posterior.observer import ALL_CELLS, PosteriorObserver
from stereogaze.fixation.models.posterior.saccades import MEMORY_LENGTH
from stereogaze.quality.patches import compute_patch_grid
lazy from stereogaze.fixation.models.neural.prediction import predict_from_image


class NeuralObserver(PosteriorObserver):
    """A probabilistic model of human fixations on one image, with a pretrained backbone.

    It has the posterior and the interface of `FittedObserver`, and also predicts durations. It
    needs the extra `neural`, and uses a GPU if there is one.

    Parameters
    ----------
    image : array_like of shape (height, width) or (height, width, 3)
        A grey or RGB image of at least 16 x 16 pixels.
    parameters : str or Path, optional
        The path of a `neural_observer.safetensors` that the study trained. The default was trained
        on OSIE and MIT1003.
    px_per_degree : float, optional
        Image pixels per degree of visual angle, which scales the blur of the response and the
        saccades. By default the longer side subtends 31 degrees.
    backbone : str or Path, optional
        A directory with the `model.safetensors` of `facebook/dinov2-small`. By default that file
        is downloaded once from the Hugging Face hub.

    Attributes
    ----------
    shape : tuple of int
        The row and column counts of the grid of cells that covers the image.
    start : tuple of float
        The x, y in pixels of the image centre, where every scanpath starts.
    cell_px : ndarray of shape (2,)
        The width and height of a cell in pixels.
    candidates : ndarray of float32, shape (4, rows * columns)
        Each cell's x and y in half degrees, log response and log centre bias.
    px_per_degree : float
        The given or the default value.

    Raises
    ------
    InputError
        If an argument is invalid, the extra is not installed, or the backbone is unavailable or
        is not the one that the parameters were trained on.

    References
    ----------
    Oquab et al. (2024). DINOv2: learning robust visual features without supervision.
    doi:10.48550/arXiv.2304.07193
    """

    def __init__(
        self,
        image: ArrayLike,
        parameters: str | Path | None = None,
        *,
        px_per_degree: float | None = None,
        backbone: str | Path | None = None,
    ) -> None:
        check_neural_extra()
        rgb = convert_to_rgb(image)
        compute_patch_grid(rgb.shape)  # rejects an image smaller than 16 x 16 pixels
        px_per_degree = resolve_px_per_degree(px_per_degree, (rgb.shape[1], rgb.shape[0]))
        self._initialize_posterior(predict_from_image(rgb, px_per_degree, parameters, backbone))

    @classmethod
    def from_record(cls, record: Mapping[str, np.ndarray]) -> Self:
        """Create an observer, without torch, from the result of `predict_from_features`."""
        observer = cls.__new__(cls)
        observer._initialize_posterior(record)
        return observer

    def _initialize_posterior(self, record: Mapping[str, np.ndarray]) -> None:
        self.px_per_degree = float(record["px_per_degree"])
        size, unit_px = tuple(record["size"].tolist()), terms.UNIT_DEG * self.px_per_degree
        super().__init__(record["log_maps"], size, record["saccade_weights"], unit_px)
        self._duration_weights = record["duration_weights"]
        self._patch_shape = record["embeddings"].shape[:2]
        self._embeddings = np.asarray(record["embeddings"], np.float32).reshape(
            -1, terms.EMBEDDING_SIZE
        )
        self._patch_indices = self._find_patches(self.candidates[:2].T)

    def _find_patches(self, points: np.ndarray) -> np.ndarray:
        return find_cell_indices(points * self.unit_px, self.size, self._patch_shape)

    def compute_terms(
        self, history: np.ndarray, cell_indices: np.ndarray | slice = ALL_CELLS
    ) -> np.ndarray:
        """Evaluate `terms.SACCADE_TERMS`; see `PosteriorObserver.compute_terms`."""
        saccade_terms = super().compute_terms(history, cell_indices)
        # The start position counts only while it is the current one.
        remembered = history[-min(max(len(history) - 1, 1), MEMORY_LENGTH + 1) :]
        similarities = self._embeddings[self._find_patches(remembered)] @ self._embeddings.T
        similarity_terms = terms.compute_similarity_terms(
            similarities, self._patch_indices[cell_indices], saccade_terms
        )
        return np.concatenate([saccade_terms, similarity_terms])

    def compute_duration_terms(self, scanpath: np.ndarray) -> np.ndarray:
        """Evaluate `terms.DURATION_TERMS` for each x, y row, in pixels, of `scanpath`."""
        history = self._convert_history(np.vstack([self.start, scanpath]))
        cell_indices = find_cell_indices(history[1:] * self.unit_px, self.size, self.shape)
        density = self.density().ravel()
        log_densities = np.log(density[cell_indices] * density.size)
        embeddings = self._embeddings[self._patch_indices[cell_indices]]
        return terms.compute_duration_terms(history, log_densities, embeddings)

    def predict_durations(self, scanpaths: ArrayLike) -> np.ndarray:
        """Predict the median duration of each fixation, given the fixations before it.

        Parameters
        ----------
        scanpaths : array_like of shape (fixations, 2) or (paths, fixations, 2)
            The x, y in pixels of simulated or recorded fixations, without the start position.
            Points are clipped to the image.

        Returns
        -------
        ndarray of float64, shape (fixations,) or (paths, fixations)
            The durations in milliseconds.

        Raises
        ------
        InputError
            If `scanpaths` does not consist of finite x, y pairs.
        """
        try:
            points = np.array(scanpaths, float)
        except (TypeError, ValueError) as error:
            raise InputError(f"scanpaths must be a numeric array of x, y rows: {error}") from None
        if points.ndim not in (2, 3) or points.shape[-1] != 2 or not np.isfinite(points).all():
            raise InputError(
                "scanpaths must be finite, with shape (fixations, 2) or (paths, fixations, 2); "
                f"got shape {points.shape}"
            )
        durations_ms = np.empty(points.shape[:-1])
        for index in np.ndindex(points.shape[:-2] if points.size else 0):
            regressors = self.compute_duration_terms(points[index])
            durations_ms[index] = np.exp(regressors @ self._duration_weights)
        return durations_ms
