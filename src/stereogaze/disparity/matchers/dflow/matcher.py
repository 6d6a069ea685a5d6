"""DFLOW: the horizontal component of Classic+NL optical flow (Sun, Roth and Black 2010)."""

from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from stereogaze.compute.threads import get_thread_count, map_in_threads
from stereogaze.core.image_arrays import compute_luminance, convert_to_rgb
from stereogaze.disparity.matchers.dflow.nonlocal_term import FILTER_HALO, filter_flow
from stereogaze.disparity.matchers.dflow.planes import convert_to_plane, map_strips
from stereogaze.disparity.matchers.dflow.pyramid import (
    Size,
    build_pyramid,
    divide_size,
    list_pyramid_sizes,
)
from stereogaze.disparity.matchers.dflow.solver import update_flow
from stereogaze.disparity.matchers.dflow.texture import compute_texture
from stereogaze.disparity.matchers.dflow.warp import compute_gradient, linearise_data_term
from stereogaze.disparity.matchers.dflow.weighted_median import create_colour_guide
from stereogaze.disparity.matchers.options import validate_integer_option, validate_real_option

MAX_WARPS = 20
_SWEEP_COUNT = 16
_FILTER_STRIP_HEIGHT = 96


class _PyramidLevel(NamedTuple):
    """One pyramid level: the texture planes of both views, and the left view's colour guide."""

    left: np.ndarray
    left_gradient: np.ndarray
    right: np.ndarray
    guide: np.ndarray
    width: int

    def linearise_rows(self, flow: np.ndarray, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        planes = self.left[rows], self.left_gradient[rows], self.right[rows]
        return linearise_data_term(*planes, flow[rows], self.width)


def match_dflow(
    left: np.ndarray,
    right: np.ndarray,
    search_range: tuple[int, int],
    *,
    smoothness: float = 3.0,
    warps: int = 3,
) -> np.ndarray:
    """Estimate sub-pixel disparity by the fast variant of Classic+NL.

    Parameters
    ----------
    left, right
        8-bit grey or RGB views of one size, without vertical offset.
    search_range
        Not used: the pyramid finds disparities of up to about a quarter of the width.
    smoothness
        The weight of the smoothness term (lambda), from 0.01 to 10000.
    warps
        Warps at each level of the pyramid, from 1 to 20.
    """
    smoothness = validate_real_option(smoothness, "dflow's smoothness", 0.01, 10_000)
    warps = validate_integer_option(warps, "dflow's warps", 1, MAX_WARPS)
    size = left.shape[1], left.shape[0]
    quadratic_sizes, robust_sizes = list_pyramid_sizes(size), [size, divide_size(size, 1.25)]
    levels = _build_levels(left, right, quadratic_sizes, robust_sizes)
    flow = np.zeros((1, 1), np.float32)
    for robust, sizes in ((False, quadratic_sizes), (True, robust_sizes)):
        for size in reversed(sizes):
            plane = convert_to_plane(cv2.resize(flow, size, interpolation=cv2.INTER_LINEAR))
            plane *= size[0] / flow.shape[1]
            for _ in range(warps):
                plane = _run_warp_iteration(levels[size], plane, smoothness, robust)
            flow = plane[:, : size[0]]
    return flow.copy()


def _build_levels(
    left: np.ndarray, right: np.ndarray, *pyramids: list[Size]
) -> dict[Size, _PyramidLevel]:
    """Build the level for every size in `pyramids`."""

    def build_pyramids(image: np.ndarray) -> dict[Size, np.ndarray]:
        return {
            size: level
            for sizes in pyramids
            for size, level in zip(sizes, build_pyramid(image, sizes), strict=True)
        }

    def build_texture_pyramids(view: np.ndarray) -> dict[Size, np.ndarray]:
        texture = compute_texture(convert_to_plane(compute_luminance(view)))
        levels = build_pyramids(texture[:, : view.shape[1]])
        return {size: convert_to_plane(level) for size, level in levels.items()}

    def build_lab_pyramids(view: np.ndarray) -> dict[Size, np.ndarray]:
        return build_pyramids(cv2.cvtColor(convert_to_rgb(view), cv2.COLOR_RGB2Lab))

    def build_level(size: Size) -> _PyramidLevel:
        plane = left_textures[size]
        guide = create_colour_guide(lab_images[size], plane.shape[1])
        return _PyramidLevel(plane, compute_gradient(plane), right_textures[size], guide, size[0])

    jobs = (
        partial(build_texture_pyramids, left),
        partial(build_texture_pyramids, right),
        partial(build_lab_pyramids, left),
    )
    left_textures, right_textures, lab_images = map_in_threads(lambda job: job(), jobs)
    return dict(zip(left_textures, map_in_threads(build_level, left_textures), strict=True))


def _run_warp_iteration(
    level: _PyramidLevel, flow: np.ndarray, smoothness: float, robust: bool
) -> np.ndarray:
    """Return `flow` after one linearised update and median filtering."""

    def solve_strip(input_rows: slice, output_rows: slice) -> np.ndarray:
        terms = level.linearise_rows(flow, input_rows)
        return update_flow(
            flow[input_rows], *terms, smoothness, robust=robust, sweep_count=_SWEEP_COUNT
        )[output_rows]

    def filter_strip(input_rows: slice, output_rows: slice) -> np.ndarray:
        error, _ = level.linearise_rows(updated_flow, input_rows)
        return filter_flow(updated_flow[input_rows], error, level.guide[input_rows], output_rows)

    halo = 2 * _SWEEP_COUNT
    updated_flow = map_strips(
        solve_strip, flow.shape, halo, max(-(-len(flow) // get_thread_count()), 2 * halo)
    )
    return map_strips(filter_strip, flow.shape, FILTER_HALO, _FILTER_STRIP_HEIGHT)
