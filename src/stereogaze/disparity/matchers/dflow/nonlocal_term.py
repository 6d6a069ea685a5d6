"""The non-local term: a median of the flow, weighted near its edges."""

import cv2
import numpy as np

from stereogaze.compute.memory import allocate_aligned
from stereogaze.disparity.matchers.dflow.weighted_median import RADIUS, apply_weighted_median

DIVERGENCE_SIGMA, ERROR_SIGMA = 0.3, 20.0
EDGE_GRADIENT = 0.25  # pixels of flow per pixel
FILTER_HALO = RADIUS
"""The number of rows above and below on which an output row of `filter_flow` depends."""

_BORDER_MODE = cv2.BORDER_REPLICATE
_DILATION_KERNEL = np.ones((5, 5), np.uint8)


def filter_flow(flow: np.ndarray, error: np.ndarray, guide: np.ndarray, rows: slice) -> np.ndarray:
    """Return `rows` of the 5 x 5 median of `flow`, or near edges its 15 x 15 weighted median.

    `error` is the warping error of `flow`, and `guide` comes from `create_colour_guide`.
    """
    result = cv2.medianBlur(flow, 5, dst=allocate_aligned(*flow.shape))
    pixel_indices = np.flatnonzero(_compute_edge_mask(result)[rows]) + rows.start * flow.shape[1]
    apply_weighted_median(flow, guide, compute_occlusion_cost(flow, error), pixel_indices, result)
    return result[rows]


def _compute_edge_mask(flow: np.ndarray) -> np.ndarray:
    """Return the mask of pixels within 2 px of a Sobel gradient above `EDGE_GRADIENT`."""
    gradient_x, gradient_y = (
        cv2.Sobel(flow, -1, *axis, borderType=_BORDER_MODE) for axis in ((1, 0), (0, 1))
    )
    gradient_x *= gradient_x
    gradient_x += np.square(gradient_y, out=gradient_y)
    return cv2.dilate(
        (gradient_x > (8 * EDGE_GRADIENT) ** 2).view(np.uint8), _DILATION_KERNEL
    ).view(bool)


def compute_occlusion_cost(flow: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Return the negative log-probability of visibility, from divergence and warping error."""
    cost = cv2.Sobel(flow, -1, 1, 0, ksize=1, scale=0.5, borderType=_BORDER_MODE)
    np.square(np.minimum(cost, 0, out=cost), out=cost)
    return cv2.addWeighted(cost, 0.5 / DIVERGENCE_SIGMA**2, error * error, 0.5 / ERROR_SIGMA**2, 0)
