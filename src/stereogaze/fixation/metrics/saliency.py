"""Saliency metrics, as defined by the MIT/Tübingen benchmark and pysaliency.

`cell_indices` has one flat index into the map per fixation; `empirical` is the density of the
same fixations on the same grid.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from stereogaze.core.errors import InputError
from stereogaze.fixation.density import estimate_fixation_density, find_cell_indices, resize_map
from stereogaze.fixation.validation import (
    validate_fixations,
    validate_image_shape,
    validate_saliency_map,
)

_EPSILON = 2.2204e-16
_DEFAULT_SIGMA_FRACTION = 0.03  # of the longer side: one degree on OSIE's images


def compute_saliency_metrics(
    density: ArrayLike,
    fixations: ArrayLike,
    image_shape: Sequence[int],
    *,
    sigma_px: float | None = None,
    baseline: ArrayLike | None = None,
    other_fixations: ArrayLike | None = None,
) -> dict[str, float]:
    """Score a saliency map against the fixations on one image.

    Parameters
    ----------
    density : array_like of shape (rows, columns)
        A saliency map, density or normalised log density that covers the whole image. It is
        scored at its own resolution, without blurring.
    fixations : array_like of shape (fixations, 2)
        The x, y of each fixation in pixels from the top left corner, in any order. A third column
        of durations is ignored.
    image_shape : sequence of int
        The height and width of the image, such as `image.shape`.
    sigma_px : float, optional
        The standard deviation of the Gaussian that turns `fixations` into a density for `cc`,
        `sim` and `kl`; usually one degree. The default is 3% of the image's longer side.
    baseline : array_like of shape (rows, columns), optional
        The density, such as a centre bias, over which `information_gain` is measured. The default
        is uniform.
    other_fixations : array_like of shape (fixations, 2), optional
        Fixations on other images, in this image's pixels: the negatives of `shuffled_auc`.

    Returns
    -------
    dict of str to float
        `auc`, `nss`, `cc`, `sim`, `kl` in nats, `information_gain` in bits per fixation and, with
        `other_fixations`, `shuffled_auc`. Lower is better only for `kl`. In the gain, as in `kl`,
        a probability of 0 counts as 2.2e-16.

    Raises
    ------
    InputError
        If a map is not a finite 2-D array, or the fixations are empty or not within the image.

    References
    ----------
    Bylinskii, Judd, Oliva, Torralba and Durand (2019). What do different evaluation metrics tell
    us about saliency models? IEEE TPAMI 41(3). doi:10.1109/TPAMI.2018.2815601
    """
    size = validate_image_shape(image_shape)
    values = validate_saliency_map(density, size, "density")
    points = validate_fixations(fixations, size, "fixations")[:, :2]
    sigma_px = _DEFAULT_SIGMA_FRACTION * max(size) if sigma_px is None else sigma_px
    if not 0 < sigma_px < np.inf:
        raise InputError(f"sigma_px must be positive and finite; got {sigma_px}")
    cells, negative_cells = find_cell_indices(points, size, values.shape), None
    if other_fixations is not None:
        other_points = validate_fixations(other_fixations, size, "other_fixations")[:, :2]
        negative_cells = find_cell_indices(other_points, size, values.shape)
    reference = np.ones(values.shape)
    if baseline is not None:
        reference = resize_map(validate_saliency_map(baseline, size, "baseline"), values.shape)
    ratios = (
        compute_likelihood_ratios(normalize_density(m) + _EPSILON, cells)
        for m in (values, reference)
    )
    empirical = estimate_fixation_density(points, size, values.shape, sigma_px)
    return {
        **compute_location_metrics(values, cells, negative_cells),
        **compute_distribution_metrics(values, empirical),
        "information_gain": compute_information_gain(*ratios),
    }


def compute_location_metrics(
    saliency: np.ndarray, cell_indices: np.ndarray, negative_indices: np.ndarray | None
) -> dict[str, float]:
    """Compute `auc`, `nss` and, given `negative_indices`, `shuffled_auc`."""
    values = {
        "auc": compute_auc(saliency, cell_indices),
        "nss": compute_nss(saliency, cell_indices),
    }
    if negative_indices is not None:
        values["shuffled_auc"] = compute_auc(saliency, cell_indices, negative_indices)
    return values


def compute_distribution_metrics(saliency: np.ndarray, empirical: np.ndarray) -> dict[str, float]:
    """Compute `cc`, `sim` and `kl`."""
    return {
        "cc": compute_cc(saliency, empirical),
        "sim": compute_sim(saliency, empirical),
        "kl": compute_kl(saliency, empirical),
    }


def compute_auc(
    saliency: np.ndarray, cell_indices: np.ndarray, negative_indices: np.ndarray | None = None
) -> float:
    """Compute the area under the ROC curve with the fixated cells as positives; ties count 0.5.

    The negatives are all cells or, for the shuffled AUC, the cells at `negative_indices`, which
    are the fixations on other images.
    """
    values = saliency.ravel()
    negatives = values if negative_indices is None else values[negative_indices]
    positives = values[cell_indices]
    if len(positives) == 1:  # counting is faster than sorting
        rank_sum = np.count_nonzero(negatives < positives) + np.count_nonzero(
            negatives <= positives
        )
        return float(rank_sum / (2 * len(negatives)))
    negatives = np.sort(negatives)
    left_ranks, right_ranks = (
        negatives.searchsorted(positives, side) for side in ("left", "right")
    )
    return float((left_ranks + right_ranks).mean() / (2 * len(negatives)))


def _compute_z_scores(values: np.ndarray) -> np.ndarray:
    if not np.ptp(values):
        return np.zeros(values.shape)
    deviations = values - values.mean()
    return deviations / np.sqrt(np.square(deviations).mean())


def compute_nss(saliency: np.ndarray, cell_indices: np.ndarray) -> float:
    """Compute the normalised scanpath saliency: the mean z-score of the fixated cells."""
    return float(_compute_z_scores(saliency).flat[cell_indices].mean())


def compute_cc(saliency: np.ndarray, empirical: np.ndarray) -> float:
    """Compute Pearson's correlation coefficient, which is defined as 0 for a constant map."""
    return float((_compute_z_scores(saliency) * _compute_z_scores(empirical)).mean())


def normalize_density(saliency: np.ndarray) -> np.ndarray:
    """Subtract a negative minimum and scale to a sum of 1; an all-zero map becomes uniform."""
    values = saliency.astype(float) - min(saliency.min(), 0)
    return values / values.sum() if values.any() else np.full(values.shape, 1 / values.size)


def compute_sim(saliency: np.ndarray, empirical: np.ndarray) -> float:
    """Compute the similarity (histogram intersection) of the two densities, from 0 to 1."""
    return float(np.minimum(normalize_density(saliency), normalize_density(empirical)).sum())


def compute_kl(saliency: np.ndarray, empirical: np.ndarray) -> float:
    """Compute the Kullback-Leibler divergence KL(empirical || saliency) in nats."""
    predicted, observed = normalize_density(saliency), normalize_density(empirical)
    return float((observed * np.log(_EPSILON + observed / (predicted + _EPSILON))).sum())


def compute_likelihood_ratios(density: np.ndarray, cell_indices: np.ndarray) -> np.ndarray:
    """Compute each fixation's likelihood ratio of `density` to a uniform density."""
    return density.flat[cell_indices] * density.size


def compute_information_gain(model_ratios: np.ndarray, baseline_ratios: np.ndarray) -> float:
    """Compute the information gain, in bits per fixation, from two sets of likelihood ratios."""
    return float(np.log2(model_ratios / baseline_ratios).mean())
