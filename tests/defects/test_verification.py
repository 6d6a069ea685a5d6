import numpy as np

from stereogaze.defects.verification import find_textureless_outliers


def test_only_outliers_without_horizontal_detail_are_rejected():
    view = np.random.default_rng(0).integers(0, 256, (120, 200), np.uint8)
    view[:60] = np.arange(100, 160)[:, None]  # a sky
    disparity, expected = np.zeros(view.shape, np.float32), np.zeros(view.shape, bool)
    disparity[10:20, 20:120], expected[10:20, 20:120] = 40, True
    disparity[80:100, 50:80] = -40  # a textured object
    mask = np.ones(view.shape, bool)
    assert np.array_equal(find_textureless_outliers(view, disparity, mask), expected)
