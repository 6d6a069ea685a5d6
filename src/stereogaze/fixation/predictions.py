"""Scanpaths from any kind of model."""

from collections.abc import Sequence

import numpy as np

from stereogaze.fixation.density import Size
from stereogaze.fixation.metrics.saliency import normalize_density
from stereogaze.fixation.protocols import (
    DurationModel,
    FixationModel,
    ScanpathModel,
    ScanpathSample,
)


def predict_scanpaths(
    model: FixationModel, size: Size, *, scanpath_count: int, fixation_count: int, seed: int
) -> Sequence[np.ndarray]:
    """Return scanpaths as rows of x, y in pixels and, if `model` has them, durations in ms.

    A `ScanpathSample` is returned whole, and a saliency map's fixations are independent.
    """
    if isinstance(model, ScanpathSample):
        return model.scanpaths
    if not isinstance(model, ScanpathModel):
        counts, rng = (scanpath_count, fixation_count), np.random.default_rng(seed)
        return list(sample_independent_fixations(model.density(), size, counts, rng))
    scanpaths = model.simulate_scanpaths(paths=scanpath_count, fixations=fixation_count, seed=seed)
    if isinstance(model, DurationModel):
        scanpaths = np.dstack([scanpaths, model.predict_durations(scanpaths)])
    return list(scanpaths)


def sample_independent_fixations(
    saliency: np.ndarray, size: Size, counts: tuple[int, ...], rng: np.random.Generator
) -> np.ndarray:
    """Sample cell centres in proportion to `saliency`, as x, y in pixels of shape (*counts, 2)."""
    cells = rng.choice(saliency.size, counts, p=normalize_density(saliency).ravel())
    rows, columns = np.divmod(cells, saliency.shape[1])
    return (np.stack([columns, rows], axis=-1) + 0.5) * size / saliency.shape[::-1]


def stack_positions(scanpaths: Sequence[np.ndarray], max_length: int | None = None) -> np.ndarray:
    """Return the x, y of the first `max_length` fixations of each scanpath in one array."""
    return np.vstack([scanpath[:max_length, :2] for scanpath in scanpaths])
