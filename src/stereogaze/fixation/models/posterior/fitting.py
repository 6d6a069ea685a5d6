"""Maximum-likelihood estimation of the saccade and return priors."""

from collections.abc import Iterable, Sequence

import numpy as np

from stereogaze.fixation.density import find_cell_indices
from stereogaze.fixation.models.posterior.logit import fit_conditional_logit
from stereogaze.fixation.models.posterior.observer import PosteriorObserver

_CHOICE_SET_SIZE = 64  # the fixated cell and 63 sampled alternatives
_MAX_SACCADES = 25_000


def fit_saccade_weights(
    observers: Iterable[PosteriorObserver],
    scanpaths_by_image: Sequence[Sequence[np.ndarray]],
    term_count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Fit the weights of `compute_terms` to the scanpaths, in pixels, on each observer's image.

    Each fixated cell is compared with sampled alternatives. The logits are offset by the negative
    log sampling probability, which keeps the estimator consistent (McFadden 1978).
    """
    saccade_count = sum(len(scanpath) for scanpaths in scanpaths_by_image for scanpath in scanpaths)
    sample_count = min(saccade_count, _MAX_SACCADES)
    is_selected = iter(rng.permutation(saccade_count) < sample_count)
    terms = np.empty((sample_count, _CHOICE_SET_SIZE, term_count), np.float32)
    offsets = np.empty((sample_count, _CHOICE_SET_SIZE), np.float32)
    row = 0
    for observer, scanpaths in zip(observers, scanpaths_by_image, strict=True):
        density = observer.density().ravel()
        probabilities = 0.7 * density + 0.3 / density.size
        for scanpath in scanpaths:
            history = np.vstack([observer.start, scanpath]) / observer.unit_px
            sample_shape = len(scanpath), _CHOICE_SET_SIZE
            choice_sets = rng.choice(len(probabilities), sample_shape, p=probabilities)
            choice_sets[:, 0] = find_cell_indices(scanpath, observer.size, observer.shape)
            for history_length, cell_indices in enumerate(choice_sets, 1):
                if next(is_selected):
                    terms[row] = observer.compute_terms(history[:history_length], cell_indices).T
                    offsets[row] = -np.log(probabilities[cell_indices])
                    row += 1
    return fit_conditional_logit(terms, offsets)
