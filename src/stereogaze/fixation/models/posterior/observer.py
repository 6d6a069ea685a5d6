"""The product of a response, a centre bias and priors on saccades and returns, and its sampling."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from stereogaze.core.errors import InputError
from stereogaze.fixation.density import Size
from stereogaze.fixation.models.posterior.logit import compute_softmax
from stereogaze.fixation.models.posterior.saccades import compute_saccade_terms
from stereogaze.fixation.sampling import sample_scanpaths

ALL_CELLS = slice(None)


class PosteriorObserver:
    """A `ConditionalModel` on a grid of cells that covers an image of `size`.

    `log_maps` stacks the log response and the log centre bias, and `saccade_weights` has one weight
    per row of `compute_terms`. Distances are in units of `unit_px` pixels, by default in cells.
    """

    def __init__(
        self,
        log_maps: np.ndarray,
        size: Size,
        saccade_weights: np.ndarray,
        unit_px: float | None = None,
    ) -> None:
        self.shape: tuple[int, ...] = log_maps.shape[1:]
        self.size = size
        self.start = (size[0] / 2, size[1] / 2)
        self.cell_px = np.divide(size, self.shape[::-1])
        self.unit_px = self.cell_px if unit_px is None else np.full(2, unit_px)
        self._cell_size = self.cell_px / self.unit_px
        centres = (np.indices(self.shape).reshape(2, -1)[::-1] + 0.5) * self._cell_size[:, None]
        self.candidates = np.array([*centres, *log_maps.reshape(2, -1)], np.float32)
        self._saccade_weights = saccade_weights

    def density(self, history: ArrayLike | None = None) -> np.ndarray:
        """Compute the fixation probability of each cell.

        Parameters
        ----------
        history : array_like of shape (fixations, 2), optional
            The x, y in pixels of the start position and of each fixation up to the current one.
            An empty history is equivalent to `[start]`. Points are clipped to the image.

        Returns
        -------
        ndarray of float64, shape (rows, columns)
            The distribution of the next fixation given `history`, or of all fixations if `history`
            is None. It sums to 1.

        Raises
        ------
        InputError
            If `history` does not consist of finite x, y pairs.
        """
        if history is None:
            return compute_softmax(self.candidates[2] + self.candidates[3]).reshape(self.shape)
        return self._compute_next_density(self._convert_history(history)).reshape(self.shape)

    def _compute_next_density(self, history: np.ndarray) -> np.ndarray:
        return compute_softmax(self._saccade_weights @ self.compute_terms(history))

    def compute_terms(
        self, history: np.ndarray, cell_indices: np.ndarray | slice = ALL_CELLS
    ) -> np.ndarray:
        """Evaluate the regressors of the next fixation, with shape (terms, cells).

        `history` has rows of x, y in units of `unit_px`, and begins with the start position.
        """
        return compute_saccade_terms(self.candidates[:, cell_indices], history)

    def _convert_history(self, history: ArrayLike) -> np.ndarray:
        """Validate `history` and convert it from pixels to units of `unit_px`."""
        try:
            points = np.array(history, float, ndmin=2)
        except (TypeError, ValueError) as error:
            raise InputError(f"history must be a numeric array of x, y rows: {error}") from None
        if not points.size:
            points = np.array([self.start])
        if points.shape[1:] != (2,):
            raise InputError(f"history must have shape (fixations, 2); got {points.shape}")
        if not np.isfinite(points).all():
            raise InputError(f"history must be finite; got {points[~np.isfinite(points)][0]}")
        return np.clip(points / self.unit_px, 0, self._cell_size * self.shape[::-1])

    def _generate_fixations(
        self, first_cumulative: np.ndarray, rng: np.random.Generator
    ) -> Iterator[tuple[float, float]]:
        """Yield an unbounded sequence of cell centres, each sampled from `density`.

        `first_cumulative` is the cumulative distribution of the first fixation.
        """
        history, cumulative = [self.start / self.unit_px], first_cumulative
        while True:
            cell_index = cumulative.searchsorted(rng.random() * cumulative[-1])
            point = self.candidates[:2, cell_index] * self.unit_px
            yield point[0], point[1]
            history.append(point / self.unit_px)
            cumulative = self._compute_next_density(np.array(history)).cumsum()

    def simulate_scanpaths(self, *, paths: int, fixations: int = 12, seed: int = 0) -> np.ndarray:
        """Sample independent scanpaths from `start`.

        Parameters
        ----------
        paths : int
            The number of scanpaths.
        fixations : int
            The number of fixations per scanpath, excluding the start position.
        seed : int
            A non-negative seed. Increasing `paths` or `fixations` extends a seed's result.

        Returns
        -------
        ndarray of float64, shape (paths, fixations, 2)
            The x, y of each fixation in pixels.
        """
        generate_fixations = partial(self._generate_fixations, self.density([]).cumsum())
        return sample_scanpaths(generate_fixations, paths, fixations, seed)
