"""Paired t-tests, with Holm's correction for multiple comparisons."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr


def compute_paired_p_value(differences: np.ndarray) -> float:
    """Compute the two-sided p-value of Student's test that the mean is 0; NaN for one value."""
    if len(differences) < 2:
        return math.nan
    mean, standard_error = differences.mean(), differences.std(ddof=1) / math.sqrt(len(differences))
    if not standard_error:
        return float(not mean)
    return float(2 * stdtr(len(differences) - 1, -abs(mean) / standard_error))


def adjust_p_values(p_values: Sequence[float]) -> list[float]:
    """Control the family-wise error rate by Holm's method (1979). NaN is not counted as a test."""
    values = np.array(p_values, float)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    values[order] = np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return values.tolist()
