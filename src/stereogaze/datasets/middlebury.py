"""Scenes with ground-truth disparity in the MiddEval3 layout, and the bad-pixel metric."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
lazy from skimage.data import stereo_motorcycle

from stereogaze.core.errors import InputError
from stereogaze.io.disparity_maps import read_map
from stereogaze.io.images import read_image


@dataclass(frozen=True)
class Scene:
    """A stereo pair, its ground-truth disparity (NaN where unknown) and non-occlusion mask."""

    name: str
    left: np.ndarray
    right: np.ndarray
    truth: np.ndarray
    visible: np.ndarray
    search_range: tuple[int, int]

    def compute_bad_pixel_percent(self, disparity: np.ndarray) -> float:
        """Return the percentage of visible pixels whose error exceeds 1 px or is NaN."""
        return 100 * float(np.mean(~(np.abs(disparity - self.truth)[self.visible] <= 1)))


def read_scene(directory: str | Path) -> Scene:
    """Read `im0.png`, `im1.png`, `disp0GT.pfm`, `mask0nocc.png` and `calib.txt`."""
    directory = Path(directory)
    left, right = (read_image(directory / name) for name in ("im0.png", "im1.png"))
    positive_disparity, mask = (
        read_map(directory / name) for name in ("disp0GT.pfm", "mask0nocc.png")
    )
    if len({array.shape[:2] for array in (left, right, positive_disparity, mask)}) > 1:
        raise InputError(f"{directory}: the views, the true disparity and the mask differ in size")
    calibration = (directory / "calib.txt").read_text("utf-8-sig", "replace")
    ndisp_match = re.search(r"^\s*ndisp\s*=\s*(\d+)", calibration, re.MULTILINE | re.IGNORECASE)
    if not ndisp_match:
        raise InputError(f"{directory / 'calib.txt'} has no line ndisp=<number>")
    is_known = np.isfinite(positive_disparity)
    visible = is_known & (mask == 255)
    if not visible.any():
        raise InputError(f"{directory / 'mask0nocc.png'} marks no known pixel as visible (255)")
    truth = np.where(is_known, -positive_disparity, np.float32(np.nan))
    return Scene(directory.name, left, right, truth, visible, (1 - int(ndisp_match[1]), 0))


def load_motorcycle_scene() -> Scene:
    """Load scikit-image's quarter-size Middlebury Motorcycle, and derive its occlusion mask."""
    left, right, positive_disparity = stereo_motorcycle()
    truth = np.where(np.isfinite(positive_disparity), -positive_disparity, np.nan).astype(
        np.float32
    )
    # A pixel is occluded if a pixel to its right projects to its left in the right view.
    right_x = np.arange(truth.shape[1]) + truth
    suffix_minimum = np.fmin.accumulate(right_x[:, ::-1], axis=1)[:, ::-1]
    visible = (right_x >= 0) & (right_x <= suffix_minimum + 0.5)
    return Scene("Motorcycle", left, right, truth, visible, (-69, 0))
