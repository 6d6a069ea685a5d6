"""The group `asymmetry`: the differences between the two views, other than horizontal parallax."""

import numpy as np

from stereogaze.defects.measurements import measure_asymmetry
from stereogaze.features.disparity_statistics import add_group_prefix


def extract_asymmetry_features(left: np.ndarray, unaligned_right: np.ndarray) -> dict[str, float]:
    """Return the magnitude of each defect. Aligning the views first would remove some of them."""
    return add_group_prefix("asymmetry", measure_asymmetry(left, unaligned_right))
