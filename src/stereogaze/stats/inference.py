"""Hypothesis tests and confidence intervals that resample scenes instead of pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import fdtri

from stereogaze.stats.resampled_srocc import compute_dense_ranks, compute_resampled_srocc

_CHUNK_VALUE_COUNT = 250_000  # resamples are processed in chunks of this size to bound memory


class Comparisons(NamedTuple):
    """One value per comparison. The interval bounds are NaN if there are too few scenes."""

    difference: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p: np.ndarray


def compare_errors(
    residuals: np.ndarray,
    scenes: np.ndarray,
    comparisons: Sequence[tuple[int, int]],
    *,
    resamples: int = 2000,
    alpha: float = 0.05,
    seed: int = 0,
) -> Comparisons:
    """Test the mean squared error of `residuals[a]` minus that of `residuals[b]`, for each (a, b).

    A wild cluster bootstrap (Cameron, Gelbach and Miller 2008) gives each scene's difference a
    random sign. The maximum |t| of each resample (Westfall and Young 1993) adjusts `p` and the
    intervals for multiple comparisons.
    """
    scene_indices = np.unique(scenes, return_inverse=True)[1]
    pair_count, scene_sizes = len(scene_indices), np.bincount(scene_indices)
    losses = np.array([np.bincount(scene_indices, row**2) for row in residuals])
    first, second = np.array(comparisons, int).reshape(-1, 2).T
    differences = losses[first] - losses[second]
    total, squared_norm = differences.sum(axis=1), np.square(differences).sum(axis=1)
    normalized = differences / np.sqrt(np.maximum(squared_norm, 1e-300))[:, None]
    rng = np.random.default_rng(seed)
    signs = (rng.integers(2, size=len(scene_sizes)) * 2.0 - 1 for _ in range(resamples))
    max_statistics = np.sort([np.abs(normalized @ sign).max(initial=0) for sign in signs])
    observed = np.abs(normalized.sum(axis=1))
    exceedance_count = resamples - np.searchsorted(max_statistics, observed - 1e-9)
    p = (exceedance_count + 1) / (resamples + 1)

    # Inverting the test gives the interval: its bounds are the roots of a x^2 - 2 b x + c.
    critical_square = np.quantile(max_statistics, 1 - alpha, method="higher") ** 2
    a = pair_count**2 - critical_square * (scene_sizes @ scene_sizes)
    b = total * pair_count - critical_square * (differences @ scene_sizes)
    c = total**2 - critical_square * squared_norm
    discriminant_root = np.sqrt(np.maximum(b * b - a * c, 0))
    if a <= 0:  # the interval is unbounded
        a = np.nan
    low, high = (b - discriminant_root) / a, (b + discriminant_root) / a
    return Comparisons(total / pair_count, low, high, p)


def estimate_srocc_intervals(
    predictions: np.ndarray,
    mos: np.ndarray,
    scenes: np.ndarray,
    *,
    resamples: int = 2000,
    alpha: float = 0.05,
    seed: int = 0,
) -> list[tuple[float, float, float]]:
    """Return the SROCC and its interval's bounds for each row of `predictions`.

    The interval is from a studentised bootstrap of Fisher's z. All rows share the resamples.
    """
    scene_indices, mos_ranks = compute_dense_ranks(scenes), compute_dense_ranks(mos)
    scene_count, all_ranks = (
        int(scene_indices.max()) + 1,
        list(map(compute_dense_ranks, predictions)),
    )

    def compute_fisher_z(draw_counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return z and its standard error, as (models, resamples), for (resamples, scenes)."""
        rho, variance = np.stack(
            [
                compute_resampled_srocc(ranks, mos_ranks, scene_indices, draw_counts)
                for ranks in all_ranks
            ],
            axis=1,
        )
        rho = np.clip(rho, -1 + 1e-9, 1 - 1e-9)
        return np.arctanh(rho), np.sqrt(np.maximum(variance, 1e-18)) / (1 - rho**2)

    z, standard_errors = compute_fisher_z(np.ones((1, scene_count), np.int64))
    if scene_count < 3:  # too few scenes to estimate the between-scene variance
        return [(rho, -1.0, 1.0) for rho in np.tanh(z[:, 0]).tolist()]
    rng, probabilities = np.random.default_rng(seed), np.full(scene_count, 1 / scene_count)
    chunk_size = max(1, _CHUNK_VALUE_COUNT // scene_count)
    sizes = (min(chunk_size, resamples - start) for start in range(0, resamples, chunk_size))
    chunks = (compute_fisher_z(rng.multinomial(scene_count, probabilities, size)) for size in sizes)
    t = np.hstack([np.abs(resampled_z - z) / errors for resampled_z, errors in chunks])
    margins = standard_errors * np.quantile(t, 1 - alpha, axis=1, keepdims=True)
    return [(rho, low, high) for rho, low, high in np.tanh(z + [0, -1, 1] * margins).tolist()]


def estimate_srocc_interval(
    predicted: np.ndarray,
    mos: np.ndarray,
    scenes: np.ndarray,
    *,
    resamples: int = 2000,
    seed: int = 0,
) -> tuple[float, float, float]:
    """Return the result of `estimate_srocc_intervals` for one model."""
    return estimate_srocc_intervals(predicted[None], mos, scenes, resamples=resamples, seed=seed)[0]


def compute_f_test_matrix(residuals: np.ndarray) -> list[list[str]]:
    """Compare the variances of all rows of `residuals` with one-sided F-tests at the 0.1% level.

    Entry (i, j) is `1` if row i's variance is significantly lower than row j's, `0` if it is
    significantly higher, and `-` otherwise.
    """
    degrees_of_freedom = residuals.shape[1] - 1
    critical_ratio = fdtri(degrees_of_freedom, degrees_of_freedom, 0.999)
    variance = residuals.var(axis=1)
    is_lower = variance[None, :] > critical_ratio * variance[:, None]
    return np.where(is_lower, "1", np.where(is_lower.T, "0", "-")).tolist()
