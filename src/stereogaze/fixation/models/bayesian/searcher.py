"""The MAP, ELM and nELM observers (Tu 2021, eq. 1 and 4 to 17)."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stereogaze.compute.jit import kernel
from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import compute_luminance
from stereogaze.fixation.models.bayesian.parameters import (
    STRATEGIES,
    ResponseParameters,
    VisibilityParameters,
)
from stereogaze.fixation.models.bayesian.response import (
    PatchMaps,
    compute_patch_maps,
    compute_response_map,
)
from stereogaze.fixation.models.bayesian.visibility import GainFilter
from stereogaze.fixation.protocols import Stimulus
from stereogaze.fixation.sampling import sample_scanpaths


class Step(NamedTuple):
    """One fixation and the maps, with one value per patch, from which it was selected."""

    point: tuple[float, float]
    prior: np.ndarray
    posterior: np.ndarray


class Searcher:
    """Bayesian search on one response map, in time and memory linear in the patch count.

    `contrast` is the patches' RMS contrast, and `start` the x, y in pixels at which every
    scanpath starts.
    """

    def __init__(
        self,
        response: np.ndarray,
        contrast: np.ndarray,
        start: tuple[float, float],
        vision: VisibilityParameters,
    ) -> None:
        self.vision, self.start, self.response = vision, start, response
        self._inverse_contrast = 1 / np.maximum(contrast, vision.contrast_floor)
        self._y, self._x = ((np.arange(n) + 0.5) * vision.patch_px for n in response.shape)
        self._gain_filter = GainFilter(response.shape, vision)
        precision = self._gain_filter.compute_gain(np.ones(response.shape))
        self._signal, self._noise = response * precision, np.sqrt(precision)

    def compute_reward(self, strategy: str, posterior: np.ndarray) -> np.ndarray:
        """Compute the map whose maximum is fixated: `posterior`, or the information gain."""
        belief = self._compute_belief(strategy, posterior)
        return belief if strategy == "map" else self._gain_filter.compute_gain(belief)

    def _compute_belief(self, strategy: str, posterior: np.ndarray) -> np.ndarray:
        return posterior * self._inverse_contrast if strategy == "nelm" else posterior

    def generate_steps(self, strategy: str, rng: np.random.Generator) -> Iterator[Step]:
        """Yield an unbounded sequence of steps, each with one normal deviate per patch."""
        if strategy not in STRATEGIES:
            raise InputError(f"strategy must be one of {', '.join(STRATEGIES)}; got {strategy!r}")
        memory, shape = self.vision.memory, self.response.shape
        sigma_px = float(self.vision.sigma_px)
        y_kernels, x_kernels = np.zeros((memory, shape[0])), np.zeros((memory, shape[1]))
        x, y = map(float, self.start)
        while True:
            _push_gaussian(x_kernels, self._x, x, sigma_px)
            _push_gaussian(y_kernels, self._y, y, sigma_px)
            prior, posterior = np.empty(shape), rng.standard_normal(shape)
            _update_posterior(y_kernels, x_kernels, self._signal, self._noise, prior, posterior)
            total = posterior.sum()
            posterior = posterior / total if total else np.full(shape, 1 / posterior.size)
            belief = self._compute_belief(strategy, posterior)
            index = belief.argmax() if strategy == "map" else self._gain_filter.find_maximum(belief)
            row, column = divmod(int(index), shape[1])
            x, y = self._x.item(column), self._y.item(row)
            yield Step((x, y), prior, posterior)

    def simulate_scanpaths(
        self, strategy: str, *, paths: int, fixations: int = 12, seed: int = 0
    ) -> np.ndarray:
        """Simulate independent scanpaths, as x, y in pixels of shape (paths, fixations, 2)."""
        return sample_scanpaths(
            lambda rng: (step.point for step in self.generate_steps(strategy, rng)),
            paths,
            fixations,
            seed,
        )


def create_searcher(
    image: ArrayLike,
    recipe: ResponseParameters,
    vision: VisibilityParameters,
    maps: PatchMaps | None = None,
) -> Searcher:
    """Create a searcher that starts at the centre of `image`, reusing its `maps` if given."""
    grey = compute_luminance(image)
    maps = maps or compute_patch_maps(grey, recipe, patch_px=vision.patch_px)
    centre = (grey.shape[1] / 2, grey.shape[0] / 2)
    return Searcher(compute_response_map(maps, recipe), maps.contrast, centre, vision)


class BayesianObserver:
    """A `ScanpathModel` with one of `STRATEGIES`. Observers of one stimulus share their maps."""

    def __init__(
        self,
        stimulus: Stimulus,
        strategy: str,
        recipe: ResponseParameters | None = None,
        vision: VisibilityParameters | None = None,
    ) -> None:
        recipe, vision = recipe or ResponseParameters(), vision or VisibilityParameters()
        image, cache, searcher_key = stimulus.image, stimulus.cache, (Searcher, recipe, vision)
        if searcher_key not in cache:
            maps_key = (PatchMaps, vision.patch_px, recipe.brisque_window_px)
            if maps_key not in cache or (recipe.tau and cache[maps_key].brisque is None):
                cache[maps_key] = compute_patch_maps(image, recipe, patch_px=vision.patch_px)
            cache[searcher_key] = create_searcher(image, recipe, vision, cache[maps_key])
        self._searcher: Searcher = cache[searcher_key]
        self._strategy = strategy

    def simulate_scanpaths(self, *, paths: int, fixations: int = 12, seed: int = 0) -> np.ndarray:
        return self._searcher.simulate_scanpaths(
            self._strategy, paths=paths, fixations=fixations, seed=seed
        )


@kernel
def _push_gaussian(kernels: np.ndarray, centres: np.ndarray, mean: float, sigma: float) -> None:
    """Shift the rows of `kernels` down by one, and evaluate a Gaussian at `centres` in row 0."""
    for age in range(len(kernels) - 1, -1, -1):
        for i in range(len(centres)):
            distance = (centres[i] - mean) / sigma
            kernels[age, i] = kernels[age - 1, i] if age else math.exp(-0.5 * distance * distance)


@kernel
def _update_posterior(
    y_kernels: np.ndarray,
    x_kernels: np.ndarray,
    signal: np.ndarray,
    noise: np.ndarray,
    prior: np.ndarray,
    deviates: np.ndarray,
) -> None:
    """Fill `prior`, and overwrite the normal `deviates` with the unnormalised posterior.

    The prior is the product of each past fixation's separable inhibition, latest first (eq. 7, 8).
    """
    memory, (row_count, column_count) = len(y_kernels), prior.shape
    for y in range(row_count):
        for x in range(column_count):
            prior[y, x] = 1
        for age in range(memory):
            weight = (memory - age) / memory * y_kernels[age, y]
            for x in range(column_count):
                prior[y, x] *= 1 - weight * x_kernels[age, x]
        for x in range(column_count):
            evidence = max(signal[y, x] + noise[y, x] * deviates[y, x], 0.0)
            deviates[y, x] = prior[y, x] * evidence
