"""Means with confidence intervals."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit


class Interval(NamedTuple):
    """A mean and the half-width of its 95% confidence interval; NaN if the sample is too small."""

    mean: float
    margin: float

    def is_above(self, value: float) -> bool | None:
        """Return whether the lower bound exceeds `value`, or None if the margin is NaN."""
        return None if math.isnan(self.margin) else bool(self.mean - self.margin > value)

    def __format__(self, spec: str) -> str:
        margin = "" if math.isnan(self.margin) else f" ± {self.margin:{spec.lstrip('+')}}"
        return f"{self.mean:{spec}}{margin}"


def estimate_mean_interval(values: Sequence[float | None]) -> Interval:
    """Compute Student's t interval for the mean of independent `values`, ignoring NaN and None."""
    sample = np.array(values, float)
    sample = sample[~np.isnan(sample)]
    if len(sample) < 2:
        return Interval(float(sample[0]) if len(sample) else math.nan, math.nan)
    standard_error = sample.std(ddof=1) / math.sqrt(len(sample))
    return Interval(float(sample.mean()), float(stdtrit(len(sample) - 1, 0.975) * standard_error))
