import numpy as np
import pytest

from stereogaze.core.errors import InputError
from stereogaze.core.resampling import (
    downscale_to_pixel_count,
    downscale_to_side,
    halve_image,
    resize_to_width,
)

IMAGE = np.random.default_rng(0).random((36, 60), np.float32)


def average_blocks(image, side):
    return image.reshape(len(image) // side, side, -1, side).mean(axis=(1, 3))


@pytest.mark.parametrize(
    ("resize", "target"),
    [(resize_to_width, 20), (downscale_to_side, 20), (downscale_to_pixel_count, 240)],
)
def test_downscaling_averages_areas(resize, target):
    np.testing.assert_allclose(resize(IMAGE, target), average_blocks(IMAGE, 3), rtol=1e-5)


def test_only_resize_to_width_upscales():
    assert downscale_to_side(IMAGE, 61) is IMAGE
    assert downscale_to_pixel_count(IMAGE, 10**6) is IMAGE
    assert resize_to_width(IMAGE, 60) is IMAGE
    assert resize_to_width(IMAGE, 120).shape == (72, 120)
    with pytest.raises(InputError, match="pixel limit"):
        resize_to_width(IMAGE, 20_000)


@pytest.mark.parametrize(("height", "width"), [(36, 60), (35, 60), (36, 59), (1, 1)])
def test_halving_replicates_the_edge_of_odd_sides(height, width):
    image = IMAGE[:height, :width]
    padded = np.pad(image, [(0, height % 2), (0, width % 2)], "edge")
    np.testing.assert_allclose(halve_image(image), average_blocks(padded, 2), rtol=1e-5)
