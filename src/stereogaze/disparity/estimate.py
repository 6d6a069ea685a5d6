"""The common entry point of all matchers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stereogaze.core import plugins
from stereogaze.core.display import scale_paper_range
from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import check_view_shapes, convert_views_to_uint8, validate_map
from stereogaze.disparity.registry import MATCHERS, MatcherFunction
from stereogaze.disparity.search_range import SearchRange, validate_search_range, widen_search_range
lazy from stereogaze.disparity.survey import disparity_quantiles


def estimate_disparity(
    left: ArrayLike,
    right: ArrayLike,
    algorithm: str = "sgm",
    search_range: Sequence[int] | None = None,
    **options: Any,
) -> np.ndarray:
    """Estimate `d = x_right - x_left` at each pixel of the left view.

    Parameters
    ----------
    left, right
        Greyscale (height, width) or RGB (height, width, 3) views of equal size.
    algorithm
        `dsad`, `dssim`, `dflow`, `sgbm`, `sgm`, or your own `package.module:function`.
    search_range
        The lowest and highest `d` in pixels, both included. The default is Chen et al.'s
        [-120, 90] at 1920 px, scaled to the views' width, and widened until it covers the
        disparities that `disparity_quantiles` finds. `dflow` needs none.
    options
        Keyword arguments of the matcher.

    Returns
    -------
    numpy.ndarray
        Finite float32 disparities in pixels, of shape (height, width). Negative values are in
        front of the screen.

    Raises
    ------
    InputError
        If an argument is invalid, or a user's matcher fails or returns an invalid map.
    """
    views = convert_views_to_uint8(left, right)
    check_view_shapes(*views)
    shape = views[0].shape[:2]
    if search_range is not None:
        search_range = validate_search_range(search_range)
    elif MatcherFunction(algorithm).uses_range:
        search_range = _find_default_range(*views)
    else:
        search_range = scale_paper_range(shape[1])
    if algorithm in MATCHERS:
        return plugins.call_plugin(MATCHERS[algorithm].function, (*views, search_range), options)
    if ":" not in algorithm:
        raise InputError(f"unknown matcher {algorithm!r}; choose from {', '.join(MATCHERS)}")
    disparity = plugins.call_plugin(
        algorithm, (views[0].copy(), views[1].copy(), search_range), options
    )
    return validate_map(disparity, shape, f"the map from {algorithm}")


def _find_default_range(left: np.ndarray, right: np.ndarray) -> SearchRange:
    width_px, quantiles = left.shape[1], disparity_quantiles(left, right)
    paper_range = scale_paper_range(width_px)
    if quantiles is None:
        return paper_range
    return widen_search_range(paper_range, quantiles.tolist(), width_px)
