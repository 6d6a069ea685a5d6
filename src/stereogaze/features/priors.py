"""Feature sets after five earlier models. They follow descriptions, not the authors' formulas."""

import numpy as np

from stereogaze.core.display import Display
from stereogaze.features.disparity_statistics import add_group_prefix, compute_disparity_statistics

_NEAR_SCREEN_LIMIT_DEG = 1.0
_RATIO_OFFSET_DEG = 0.01  # keeps Yano's ratio finite if no pixel is on one side of that limit
_DEPTH_OF_FIELD_DIOPTRES = 0.2
_PUPIL_DIAMETER_M = 0.0035


def extract_prior_features(disparity: np.ndarray, display: Display) -> dict[str, float]:
    """Compute the groups `nojiri`, `yano`, `choi`, `kim` and `park` from `disparity` in pixels."""
    width = disparity.shape[1]
    angles_deg = display.degrees(disparity.astype(np.float64), width)
    magnitudes_deg = np.abs(angles_deg)
    is_near_screen = magnitudes_deg <= _NEAR_SCREEN_LIMIT_DEG
    near_sum, far_sum = (  # divided by the pixel count
        np.mean(magnitudes_deg * mask) + _RATIO_OFFSET_DEG
        for mask in (is_near_screen, ~is_near_screen)
    )
    conflict = display.compute_conflict_dioptres(disparity.astype(np.float64), width)
    defocus = np.maximum(np.abs(conflict) - _DEPTH_OF_FIELD_DIOPTRES, 0)
    low, high = disparity.min(), disparity.max()
    mean, std = disparity.mean(dtype=float), disparity.std(dtype=float)
    groups = {
        "nojiri": {"min": low, "max": high, "range": high - low, "dispersion": std, "mean": mean},
        "yano": {"log_ratio": np.log(near_sum / far_sum)},
        "choi": {"complexity": std**2, "position": mean},
        "kim": {"range_deg": np.ptp(angles_deg), "max_deg": magnitudes_deg.max()},
        "park": {
            **compute_disparity_statistics(disparity),
            "crossed_conflict": np.maximum(conflict, 0).mean(),
            "uncrossed_conflict": np.maximum(-conflict, 0).mean(),
            "defocused_share": np.mean(defocus > 0),
            "blur_arcmin": 60 * np.degrees(_PUPIL_DIAMETER_M * defocus.mean()),
        },
    }
    return {**add_group_prefix(group, features) for group, features in groups.items()}
