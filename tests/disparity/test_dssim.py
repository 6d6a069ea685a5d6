import cv2
import numpy as np
import pytest
from oracles.matchers import match_dssim_reference

import stereogaze as sg
from stereogaze.core.image_arrays import compute_luminance
from stereogaze.datasets.middlebury import load_motorcycle_scene


@pytest.fixture(scope="module")
def photographs():
    scene = load_motorcycle_scene()
    return [compute_luminance(view)[20:170, 200:500] for view in (scene.left, scene.right)]


def compute_oracle_agreement(left, right, search_range, **options):
    disparity = sg.estimate_disparity(left, right, "dssim", search_range, **options)
    return np.mean(disparity == match_dssim_reference(left, right, search_range, **options))


def compress_jpeg(image):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 8])[1], 0)


DISTORTIONS = {
    "original": lambda left, right: (left, right),
    "saturated": lambda left, right: (cv2.add(left, 150), cv2.add(right, 155)),
    "blocky": lambda left, right: (compress_jpeg(left), compress_jpeg(right)),
    "posterised": lambda left, right: (left // 32 * 32, right // 32 * 32 + 6),
    "low contrast with offset": lambda left, right: (left // 24 + 220, right // 24 + 228),
    "one flat view": lambda left, right: (np.full_like(left, 255), cv2.add(right, 150)),
}


@pytest.mark.parametrize("distortion", DISTORTIONS)
def test_agrees_with_float64_on_photographs(photographs, distortion):
    assert compute_oracle_agreement(*DISTORTIONS[distortion](*photographs), (-40, 10)) >= 0.995


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (5, 16), (9, 33), (75, 49)])
@pytest.mark.parametrize("search_range", [(-9, 6), (0, 0), (3, 11), (-90, 85), (-300, -290)])
def test_agrees_with_float64_at_borders_and_beyond(shape, search_range):
    left, right = np.random.default_rng(0).integers(0, 256, (2, *shape), np.uint8)
    assert compute_oracle_agreement(left, right, search_range) >= 0.995


@pytest.mark.parametrize("sigma", [1, 3.67, 100])
def test_other_sigmas_agree_with_float64(photographs, sigma):
    assert compute_oracle_agreement(*photographs, (-30, 0), sigma=sigma) >= 0.995


def test_ties_prefer_the_smallest_magnitude_then_the_negative_sign():
    stripes = np.tile(np.uint8([0, 0, 200, 200]), (9, 20))
    disparity = sg.estimate_disparity(stripes, np.roll(stripes, 2, axis=1), "dssim", (-10, 10))
    assert (disparity[:, 10:-10] == -2).all()


@pytest.mark.parametrize("sigma", [0, 0.5, 101, np.nan, "1.5", True, None])
def test_invalid_sigma_is_rejected(photographs, sigma):
    with pytest.raises(sg.InputError, match="sigma must be a number"):
        sg.estimate_disparity(*photographs, "dssim", sigma=sigma)
