"""The input and output records of scoring against recorded eye movements."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Trial:
    """An image's width and height, each subject's scanpath on it in pixels, and its fold."""

    size: tuple[int, int]
    scanpaths: Sequence[np.ndarray]
    fold: int
    durations: Sequence[np.ndarray] | None = None
    """Milliseconds, parallel to `scanpaths`; NaN where one is missing."""
    observers: Sequence[str] | None = None
    """The subject of each of `scanpaths`. A non-empty name that repeats is a repeated viewing."""
    has_order: bool = True
    """False if each of `scanpaths` is an unordered set of fixations."""

    def index_subjects(self) -> np.ndarray:
        """Number the subject of each of `scanpaths` from 0, in order of appearance."""
        indices: dict[str | int, int] = {}
        names = enumerate(self.observers or [""] * len(self.scanpaths))
        return np.array([indices.setdefault(name or index, len(indices)) for index, name in names])


@dataclass(frozen=True, kw_only=True)
class TrialMeasurement:
    """What one trial alone determines of a model's scores."""

    model: str
    trial_index: int
    metrics: dict[str, float]
    likelihood_ratios: np.ndarray
    """Of the model's density to a uniform one, for each fixation."""
    is_calibrated: bool = False
    """Whether the density is meant as a probability, and needs no uniform component."""
    saccade_lengths: np.ndarray | None = None
    """In pixels, of the model's scanpaths; None if it has none on this trial."""


@dataclass(frozen=True, kw_only=True)
class TrialScores:
    """One model's `METRICS` on one trial. A metric that does not apply to the model is None."""

    model: str
    trial_index: int
    auc: float
    nss: float
    information_gain: float
    shuffled_auc: float | None = None
    cc: float | None = None
    sim: float | None = None
    kl: float | None = None
    multimatch_vector: float | None = None
    multimatch_direction: float | None = None
    multimatch_length: float | None = None
    multimatch_position: float | None = None
    multimatch_duration: float | None = None
    scanmatch: float | None = None
    dtw: float | None = None
    edit_distance: float | None = None
    scanpath_length: float | None = None
    """The mean fixation count of the model's scanpaths as they were compared."""
