import platform

import cv2
import numpy as np
import pytest

from stereogaze.disparity.downscaling import downscale_view


@pytest.mark.parametrize("channels", [(), (3,)])
@pytest.mark.parametrize("max_side", [4, 30, 700])
def test_equals_area_resampling_of_opencv(channels, max_side):
    rng = np.random.default_rng(max_side)
    for _ in range(40):
        shape = rng.integers(1, max_side + 1, 2)
        view = rng.integers(0, 256, (*shape, *channels), np.uint8)
        size = tuple(rng.integers(1, shape[::-1] + 1).tolist())
        expected = cv2.resize(view, size, interpolation=cv2.INTER_AREA)
        actual = downscale_view(view, size)
        assert (actual.shape, actual.dtype) == (expected.shape, np.uint8)
        # A build of OpenCV with fused multiply-adds may round a tie differently.
        assert np.abs(actual - expected.astype(int)).max() <= 1
        assert platform.machine() != "x86_64" or np.array_equal(actual, expected)
