"""The SROCC of bootstrap resamples of scenes, with its variance by the delta method."""

import numpy as np

from stereogaze.compute.jit import kernel


def compute_dense_ranks(values: np.ndarray) -> np.ndarray:
    """Return each value's index into the sorted distinct values."""
    return np.unique(values, return_inverse=True)[1].astype(np.uint32)


@kernel(_nrt=False)
def _replace_with_midranks(weights: np.ndarray, ranks: np.ndarray, totals: np.ndarray) -> None:
    """Replace each weight with the sum of those of lower rank and half those of equal rank."""
    for rank in range(len(totals)):
        totals[rank] = 0
    for i in range(len(ranks)):
        totals[ranks[i]] += weights[i]
    cumulative = 0.0
    for rank in range(len(totals)):
        totals[rank], cumulative = cumulative + totals[rank] / 2, cumulative + totals[rank]
    for i in range(len(ranks)):
        weights[i] = totals[ranks[i]]


@kernel
def compute_resampled_srocc(
    x_ranks: np.ndarray, y_ranks: np.ndarray, scene_indices: np.ndarray, draw_counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the SROCC and its variance for each row of `draw_counts` (resamples, scenes).

    The other arguments hold one dense rank per pair.
    """
    (resample_count, scene_count), pair_count = draw_counts.shape, len(scene_indices)
    rhos, variances = np.empty(resample_count), np.empty(resample_count)
    weights, totals, u, v = (
        np.empty(pair_count),
        np.empty(pair_count),
        np.empty(pair_count),
        np.empty(pair_count),
    )
    direct_influence, scene_influence = np.empty(pair_count), np.zeros(scene_count)
    for resample in range(resample_count):
        counts, total_count = draw_counts[resample], 0
        for scene in scene_indices:
            total_count += counts[scene]
        for i in range(pair_count):
            weights[i] = u[i] = v[i] = counts[scene_indices[i]] / total_count
        _replace_with_midranks(u, x_ranks, totals)
        _replace_with_midranks(v, y_ranks, totals)
        variance_u = variance_v = covariance = 0.0
        for i in range(pair_count):
            u[i], v[i] = u[i] - 0.5, v[i] - 0.5
            variance_u += weights[i] * u[i] * u[i]
            variance_v += weights[i] * v[i] * v[i]
            covariance += weights[i] * u[i] * v[i]
        variance_u, variance_v = max(variance_u, 1e-12), max(variance_v, 1e-12)
        scale = 1 / np.sqrt(variance_u * variance_v)
        rhos[resample] = rho = covariance * scale

        # A pair's weight affects rho directly, and through the ranks of all higher-ranked pairs.
        for i in range(pair_count):
            gradient_u = v[i] * scale - u[i] * (rho / variance_u)
            gradient_v = u[i] * scale - v[i] * (rho / variance_v)
            direct_influence[i] = (u[i] * gradient_u + v[i] * gradient_v) / 2
            u[i], v[i] = weights[i] * gradient_u, weights[i] * gradient_v
        _replace_with_midranks(u, x_ranks, totals)
        _replace_with_midranks(v, y_ranks, totals)
        mean_influence = variance = 0.0
        for i in range(pair_count):
            mean_influence += weights[i] * (direct_influence[i] - u[i] - v[i])
        for i in range(pair_count):
            influence = direct_influence[i] - u[i] - v[i] - mean_influence
            scene_influence[scene_indices[i]] += weights[i] * influence
        for scene in range(scene_count):
            variance += scene_influence[scene] ** 2 / max(counts[scene], 1)
            scene_influence[scene] = 0
        variances[resample] = variance
    return rhos, variances
