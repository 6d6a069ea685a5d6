"""Maps of detail, correlation and matched pixels."""

import cv2
import numpy as np

from stereogaze.compute.jit import kernel

_VARIANCE_FLOOR = 0.3  # in squared grey levels
_MIN_DETAIL_GRADIENT = 1.5  # grey levels per pixel


def compute_local_correlation(first: np.ndarray, second: np.ndarray, size: int) -> np.ndarray:
    """Return the normalised cross-correlation of two float32 images in windows of `size`."""
    mean_a, mean_b = (cv2.blur(image, (size, size)) for image in (first, second))
    variance_a, variance_b = (
        cv2.sqrBoxFilter(image, cv2.CV_64F, (size, size)) for image in (first, second)
    )
    for variance, mean in ((variance_a, mean_a), (variance_b, mean_b)):
        variance -= mean * mean
        variance += _VARIANCE_FLOOR
    norm = np.sqrt(np.multiply(variance_a, variance_b, out=variance_a), out=variance_a)
    covariance = cv2.blur(first * second, (size, size)) - mean_a * mean_b
    return np.divide(covariance, norm, out=norm)


def smooth_view(view: np.ndarray) -> np.ndarray:
    """Return the greyscale `view` as lightly blurred float32, centred on 0 for precision."""
    return cv2.GaussianBlur(view.astype(np.float32) - 128, (3, 3), 0)


def warp_to_left(right: np.ndarray, disparity: np.ndarray) -> np.ndarray:
    """Sample the view `right` at the match of each pixel of the left view."""
    y, x = (np.arange(side, dtype=np.float32) for side in disparity.shape)
    return cv2.remap(right, x + disparity, y[:, None].repeat(len(x), axis=1), cv2.INTER_LINEAR)


def find_pixels(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `np.nonzero(mask)` for a two-dimensional boolean array, several times faster."""
    indices = np.flatnonzero(mask)
    y = indices // mask.shape[1]
    return y, indices - y * mask.shape[1]


def project_mask(mask: np.ndarray, disparity: np.ndarray) -> np.ndarray:
    """Return the mask of the right view's pixels that the left view's pixels in `mask` match."""
    projected = np.zeros(mask.shape, np.uint8)
    _scatter_mask(mask, disparity, projected)
    # A slanted surface skips columns.
    return cv2.morphologyEx(projected, cv2.MORPH_CLOSE, np.ones((1, 3), np.uint8)).view(bool)


@kernel(_nrt=False)
def _scatter_mask(mask: np.ndarray, disparity: np.ndarray, projected: np.ndarray) -> None:
    height, width = mask.shape
    for y in range(height):
        for x in range(width):
            x_right = x + disparity[y, x] + 0.5
            if mask[y, x] and 0 <= x_right < width:
                projected[y, int(x_right)] = 1


def find_detail(view: np.ndarray, size: int = 7) -> np.ndarray:
    """Return the mask of the pixels of a greyscale `view` with enough horizontal gradient."""
    gradient = cv2.convertScaleAbs(cv2.Sobel(view, cv2.CV_16S, 1, 0))
    return cv2.blur(gradient, (size, size)) > 8 * _MIN_DETAIL_GRADIENT
