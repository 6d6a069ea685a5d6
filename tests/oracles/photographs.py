"""A camera pair for the tests of defects."""

import functools

from skimage import data


@functools.cache
def load_motorcycle():
    """Return Middlebury's Motorcycle, cropped so that its parallax is -21 to +27 px of 705."""
    left, right, _ = data.stereo_motorcycle()
    return left[:, 36:].copy(), right[:, :-36].copy()
