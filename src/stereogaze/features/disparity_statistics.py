"""The four statistics of a disparity distribution (Chen et al. 2016, eq. 1 to 4)."""

from itertools import pairwise

import numpy as np


def compute_disparity_statistics(disparity: np.ndarray) -> dict[str, float]:
    """Return the means of the positive and non-positive values, and of both 5% tails."""
    values = disparity.flatten()
    tail_count = max(1, values.size // 20)
    positive_start = values.size - int(np.count_nonzero(values > 0))
    high_start = values.size - tail_count
    # Up to three partitions, each of the previous one's upper part, are far faster than a sort.
    for start, pivot in pairwise(
        sorted({0, tail_count, positive_start, high_start} - {values.size})
    ):
        values[start:].partition(pivot - start)
    return {
        "positive_mean": _compute_mean(values[positive_start:]),
        "negative_mean": _compute_mean(values[:positive_start]),
        "low_mean": _compute_mean(values[:tail_count]),
        "high_mean": _compute_mean(values[high_start:]),
    }


def add_group_prefix(group: str, values: dict[str, float]) -> dict[str, float]:
    """Return `values` as floats, with `group` and an underscore before each name."""
    return {f"{group}_{name}": float(value) for name, value in values.items()}


def _compute_mean(values: np.ndarray) -> float:
    """Return the float64 mean of `values`, or 0 if it is empty."""
    return float(values.mean(dtype=np.float64)) if values.size else 0.0
