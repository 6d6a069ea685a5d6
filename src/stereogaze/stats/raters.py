"""The screening of raters, and their agreement with each other."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from stereogaze.stats.correlation import compute_agreement

MIN_SCREENED_RATINGS = 5
"""The number of pairs that a rater must share with others for a correlation to be computed."""

_RANK_VARIANCE_FACTOR = 1.06  # the variance of z for the SROCC, relative to that for the LCC


class RatingVectors(NamedTuple):
    """A sparse matrix of ratings, with at most one entry for each pair and rater."""

    pair_indices: np.ndarray
    rater_indices: np.ndarray
    values: np.ndarray

    def select_entries(self, selection: np.ndarray) -> RatingVectors:
        """Return the entries that the mask or index array `selection` selects."""
        return RatingVectors(*(vector[selection] for vector in self))

    def compute_pair_means(self, pair_count: int = 0) -> np.ndarray:
        """Return each pair's mean rating; NaN for a pair without any."""
        counts = np.bincount(self.pair_indices, minlength=pair_count)
        sums = np.bincount(self.pair_indices, self.values, pair_count)
        return sums / np.where(counts > 0, counts, np.nan)


class Screening(NamedTuple):
    """Each rater's correlations with the mean ratings; NaN for a rater with too few ratings."""

    srocc: np.ndarray
    lcc: np.ndarray
    threshold: float
    is_rejected: np.ndarray


def screen_raters(ratings: RatingVectors, max_threshold: float, alpha: float | None) -> Screening:
    """Apply the correlation method of ITU-R BT.500, which originates in ITU-R BT.1788.

    A rater's r is the lower of the SROCC and the LCC with the means of all raters, and 0 for
    constant ratings. The rater is rejected if r is below both `max_threshold` and
    `mean(r) - std(r)`. Pairs with one rating are omitted, since they agree by construction.

    That rule alone rejects about a sixth of equally good raters whose r is under `max_threshold`.
    With `alpha`, r must also be significantly below the median, at that family-wise level.
    """
    means = ratings.compute_pair_means()
    shared = ratings.select_entries(np.bincount(ratings.pair_indices)[ratings.pair_indices] > 1)
    correlations = np.full((ratings.rater_indices.max() + 1, 2), np.nan)
    counts = np.bincount(shared.rater_indices, minlength=len(correlations))
    entries_by_rater = np.split(np.argsort(shared.rater_indices, stable=True), counts.cumsum())
    for rater_index in np.flatnonzero(counts >= MIN_SCREENED_RATINGS):
        own = shared.select_entries(entries_by_rater[rater_index])
        correlations[rater_index] = compute_agreement(own.values, means[own.pair_indices])[:2]
    r = correlations.min(axis=1)
    known = r[~np.isnan(r)]
    threshold = min(max_threshold, known.mean() - known.std(ddof=1)) if len(known) > 1 else math.nan
    is_rejected = r < threshold - 1e-12
    if alpha is not None and is_rejected.any():
        is_rejected &= (r == 0) | _is_below_median(r, counts, alpha / len(known))
    srocc, lcc = correlations.T
    return Screening(srocc, lcc, float(threshold), is_rejected)


def _is_below_median(correlations: np.ndarray, counts: np.ndarray, alpha: float) -> np.ndarray:
    """Test each correlation of `counts` values against their median, one-sided, by Fisher's z."""
    z = np.arctanh(np.clip(correlations, -1 + 1e-9, 1 - 1e-9))
    standard_errors = np.sqrt(_RANK_VARIANCE_FACTOR / np.maximum(counts - 3, 1))
    return z < np.nanmedian(z) + ndtri(alpha) * standard_errors


def correlate_halves(ratings: RatingVectors, rng: np.random.Generator) -> tuple[float, float]:
    """Return the SROCC and LCC between the mean ratings of two random halves of the raters.

    Each pair's raters are halved in one random order of all raters, so gaps leave no half empty.
    The result is NaN if fewer than 3 pairs have two ratings.
    """
    rater_ranks = rng.permutation(ratings.rater_indices.max() + 1)[ratings.rater_indices]
    ordered = ratings.select_entries(np.lexsort((rater_ranks, ratings.pair_indices)))
    counts = np.bincount(ordered.pair_indices)
    if np.count_nonzero(counts > 1) < 3:
        return math.nan, math.nan
    positions = np.arange(len(ordered.values)) - (counts.cumsum() - counts)[ordered.pair_indices]
    is_first_half = positions < counts[ordered.pair_indices] // 2
    first, second = (
        ordered.select_entries(mask).compute_pair_means(len(counts))[counts > 1]
        for mask in (is_first_half, ~is_first_half)
    )
    srocc, lcc, *_ = compute_agreement(first, second)
    return srocc, lcc


def compute_noise_ceiling(split_half_correlation: np.ndarray) -> np.ndarray:
    """Return the expected correlation of the mean of all raters with the noise-free scores.

    It is the square root of the mean's reliability, which the Spearman-Brown formula gives.
    """
    r = np.maximum(split_half_correlation, 0)
    return np.sqrt(2 * r / (1 + r))
