import numpy as np
import pytest

import stereogaze as sg
from stereogaze.features.disparity_statistics import compute_disparity_statistics
from stereogaze.features.gaze import extract_gaze_features

DISPLAY = sg.Display()


@pytest.mark.parametrize("seed", range(3))
def test_gaze_weights_equal_repeating_the_pixels(seed):
    rng = np.random.default_rng(seed)
    disparity, counts = rng.normal(0, 2, (40, 60)).astype(np.float32), rng.integers(0, 4, (4, 6))
    repeated = np.repeat(
        DISPLAY.degrees(disparity, 60).ravel(), np.kron(counts, np.ones((10, 10), int)).ravel()
    )
    actual = extract_gaze_features(disparity, counts / counts.sum(), np.zeros((1, 2, 2)), DISPLAY)
    assert list(actual.values())[:4] == pytest.approx(
        list(compute_disparity_statistics(repeated).values()), 1e-4
    )


def test_vergence_changes_follow_the_scanpaths():
    disparity = np.zeros((270, 480), np.float32)
    disparity[:, 240:] = -14
    scanpaths = np.array([[[50, 50], [400, 50], [400, 200]], [[10, 260], [100, 0], [0, 0]]], float)
    actual = extract_gaze_features(disparity, np.ones((3, 3)), scanpaths, DISPLAY)
    vergence_change = -DISPLAY.degrees(-14, 480)
    assert actual["gaze_mean_jump_deg"] == pytest.approx(vergence_change / 4)
    assert actual["gaze_largest_jump_deg"] == pytest.approx(vergence_change / 2)
