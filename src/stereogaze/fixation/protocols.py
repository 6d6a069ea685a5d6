"""The interfaces of saliency and scanpath models. A model instance is bound to one image."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike


@runtime_checkable
class SaliencyModel(Protocol):
    """A model of the spatial distribution of fixations."""

    def density(self) -> np.ndarray:
        """Return the density, up to a scale factor, on a grid that covers the whole image."""


@runtime_checkable
class ScanpathModel(Protocol):
    """A model of fixation sequences."""

    def simulate_scanpaths(self, *, paths: int, fixations: int, seed: int) -> np.ndarray:
        """Return x, y in pixels with shape (paths, fixations, 2), without the start position."""


@runtime_checkable
class ConditionalModel(SaliencyModel, ScanpathModel, Protocol):
    """A probabilistic model that also predicts each fixation from the preceding ones."""

    start: tuple[float, float]
    """The x, y in pixels at which every scanpath starts."""

    def density(self, history: ArrayLike | None = None) -> np.ndarray:
        """Return the density, which sums to 1, of the fixation after `history` or of all."""


@runtime_checkable
class DurationModel(Protocol):
    """A model of fixation durations."""

    def predict_durations(self, scanpaths: ArrayLike) -> np.ndarray:
        """Return the milliseconds of each fixation of `scanpaths` of shape (..., fixations, 2)."""


@dataclass(frozen=True)
class ScanpathSample:
    """A model's complete prediction: scanpaths of any length, as x, y and optionally ms."""

    scanpaths: Sequence[np.ndarray]


type FixationModel = SaliencyModel | ScanpathModel | ScanpathSample


@dataclass(frozen=True)
class Stimulus:
    """An image, with a cache of the intermediate results that models of it share."""

    image: ArrayLike
    cache: dict[Hashable, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class PrecomputedMap:
    """A `SaliencyModel` that returns stored `values`."""

    values: np.ndarray

    def density(self) -> np.ndarray:
        return self.values


@dataclass(frozen=True)
class PrecomputedScanpaths:
    """A `ScanpathModel` that returns at most the requested counts of stored `points`."""

    points: np.ndarray

    def simulate_scanpaths(self, *, paths: int, fixations: int, seed: int) -> np.ndarray:
        return self.points[:paths, :fixations]
