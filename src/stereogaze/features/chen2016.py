"""The 14 features of Chen et al. (2016)."""

import operator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stereogaze.compute.threads import map_in_threads
from stereogaze.core.image_arrays import (
    check_view_shapes,
    compute_float_luminance,
    reduce_bit_depth,
    validate_map,
)
from stereogaze.features.disparity_statistics import add_group_prefix, compute_disparity_statistics
from stereogaze.features.distributions import (
    compute_bin_fractions,
    compute_ggd_masses,
    compute_moments,
    fit_ggd_shape,
)
from stereogaze.features.local_maps import compute_local_maps

UNCERTAINTY_FLOOR = 1e-6


class FeatureMaps(NamedTuple):
    """The float32 maps from which the groups `disparity`, `um` and `nss` are computed."""

    disparity: np.ndarray
    uncertainty: np.ndarray
    normalised_disparity: np.ndarray


def extract_features(left: ArrayLike, right: ArrayLike, d: ArrayLike) -> dict[str, float]:
    """Compute the disparity, uncertainty-map (`um`) and natural-scene (`nss`) features of a pair.

    Parameters
    ----------
    left, right
        Grey (height, width) or RGB (height, width, 3) views of equal size.
    d
        The disparity `x_right - x_left` in pixels at each pixel of the left view, of shape
        (height, width). All values must be finite.

    Returns
    -------
    dict
        14 finite values by name. Those of the group `disparity` are in pixels, and the others
        are dimensionless.

    References
    ----------
    Chen, Zhou, Sun and Bovik (2016), doi:10.1186/s13640-016-0127-4, eq. 1 to 14.
    """
    maps = compute_feature_maps(left, right, d)
    tasks = [
        partial(_compute_disparity_features, maps.disparity),
        partial(_compute_uncertainty_features, maps.uncertainty),
        partial(_compute_natural_scene_features, maps.normalised_disparity),
    ]
    return {**features for features in map_in_threads(operator.call, tasks)}


def compute_feature_maps(left: ArrayLike, right: ArrayLike, disparity: ArrayLike) -> FeatureMaps:
    """Validate a pair and its disparity map, and compute the maps of eq. 5 and 9."""
    left, right = map_in_threads(compute_float_luminance, reduce_bit_depth(left, right))
    check_view_shapes(left, right)
    disparity = validate_map(disparity, left.shape, "the disparity map")
    return FeatureMaps(disparity, *compute_local_maps(left, right, disparity))


def compute_log_uncertainty(uncertainty: np.ndarray) -> np.ndarray:
    """Return the logarithm of `uncertainty`, clamped at `UNCERTAINTY_FLOOR`."""
    clamped = np.maximum(uncertainty, np.float32(UNCERTAINTY_FLOOR))
    return np.log(clamped, out=clamped)


def _compute_disparity_features(disparity: np.ndarray) -> dict[str, float]:
    return add_group_prefix("disparity", compute_disparity_statistics(disparity))


def _compute_uncertainty_features(uncertainty: np.ndarray) -> dict[str, float]:
    moments = compute_moments(uncertainty)
    log_moments = compute_moments(compute_log_uncertainty(uncertainty))
    return {
        "um_log_mean": log_moments.mean,
        "um_log_std": log_moments.std,
        "um_skewness": moments.skewness,
        "um_kurtosis": moments.kurtosis,
    }


def _compute_natural_scene_features(normalised_disparity: np.ndarray) -> dict[str, float]:
    moments = compute_moments(normalised_disparity)
    residuals = compute_bin_fractions(normalised_disparity) - compute_ggd_masses(moments)
    return {
        "nss_mean": moments.mean,
        "nss_shape": fit_ggd_shape(moments),
        "nss_std": moments.std,
        "nss_skewness": moments.skewness,
        "nss_kurtosis": moments.kurtosis,
        "nss_fit_error": float(np.abs(residuals).mean()),
    }
