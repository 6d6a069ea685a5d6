import cv2
import numpy as np
import pytest
from oracles import fixation as oracle
from skimage import data

from stereogaze.core.image_arrays import compute_luminance
from stereogaze.fixation.models.baselines import compute_spectral_residual

IMAGE_NAMES = ["astronaut", "camera", "chelsea", "coffee"]


@pytest.mark.parametrize("name", IMAGE_NAMES)
def test_agrees_with_the_published_equations(name):
    grey = compute_luminance(getattr(data, name)())
    grey = cv2.resize(grey, (64, 64), interpolation=cv2.INTER_AREA)
    actual, expected = compute_spectral_residual(grey), oracle.compute_spectral_residual(grey)
    # OpenCV squares after smoothing, and does not wrap the spectrum when averaging it.
    assert np.corrcoef(actual.ravel(), expected.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("name", IMAGE_NAMES)
def test_agrees_with_opencv_on_grey_and_colour_images(name):
    image = getattr(data, name)()
    opencv_image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    detector = cv2.saliency.StaticSaliencySpectralResidual_create()
    actual = compute_spectral_residual(image)
    assert actual.shape == image.shape[:2]
    np.testing.assert_allclose(actual, detector.computeSaliency(opencv_image)[1], atol=0.01)


def test_maximum_is_on_an_isolated_target():
    grey = np.random.default_rng(0).integers(120, 130, (240, 320), np.uint8)
    grey[55:65, 235:245] = 255
    row, column = np.unravel_index(compute_spectral_residual(grey).argmax(), grey.shape)
    assert np.hypot(row - 60, column - 240) < 12
