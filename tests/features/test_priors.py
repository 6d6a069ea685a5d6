import numpy as np
import pytest

import stereogaze as sg
from stereogaze.features.priors import extract_prior_features

DISPLAY = sg.Display()


def test_prior_features_of_two_planes():
    disparity = np.repeat(np.float32([[-112], [28]]), 1920, 1)  # -2 and +0.5 degrees
    crossed = 112 * 1.018 / 1920 / (0.063 * 1.7)
    expected = {
        "nojiri_range": 140,
        "nojiri_dispersion": 70,
        "choi_complexity": 4900,
        "choi_position": -42,
        "kim_range_deg": 2.5,
        "kim_max_deg": 2,
        "yano_log_ratio": np.log(0.26 / 1.01),
        "park_low_mean": -112,
        "park_crossed_conflict": crossed / 2,
        "park_defocused_share": 0.5,
        "park_blur_arcmin": 3438 * 0.0035 * (crossed - 0.2) / 2,
    }
    actual = extract_prior_features(disparity, DISPLAY)
    assert {name: actual[name] for name in expected} == pytest.approx(expected, rel=0.005)
    assert np.isfinite(list(extract_prior_features(0 * disparity, DISPLAY).values())).all()
