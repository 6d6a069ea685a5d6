"""Identification of single images that cannot be read as a stereo pair."""

from pathlib import Path

import numpy as np

from stereogaze.core.resampling import downscale_to_pixel_count
from stereogaze.defects.matching import is_same_scene
from stereogaze.disparity.survey import sample_disparity
from stereogaze.io.images import read_image
from stereogaze.io.stereo.containers import split_views

ANAGLYPH_DIAGNOSIS = (
    "is an anaglyph: its colour channels hold different views, which cannot be restored. "
    "Score the pair that it was made from"
)
_ANAGLYPH_PIXEL_COUNT = 45_000
_MIN_MATCHED_FRACTION, _MIN_DISPLACED_FRACTION, _MIN_DISPLACEMENT_PX = 0.1, 0.25, 0.75


def diagnose_single_image(path: Path, frame_note: str) -> str:
    """Describe an image without a layout. Matching determines the split axis, but not the order."""
    return describe_undeclared_pair(read_image(path)) or (
        f"is an ordinary photograph{frame_note}, not a stereo pair: its halves do not match in any "
        "--layout. For a pair in two files, pass --left and --right"
    )


def describe_undeclared_pair(image: np.ndarray) -> str | None:
    """Describe how `image` holds two views, or return None if it holds one."""
    if is_anaglyph(image):
        return ANAGLYPH_DIAGNOSIS
    for layout, alternatives in (
        ("side-by-side", "cross-eyed, half-width"),
        ("top-bottom", "bottom-top, half-height"),
    ):
        views = split_views(image, layout)
        if min(image.shape[:2]) > 1 and is_same_scene(views.left, views.right):
            return (
                f"appears to be a {layout} pair but does not declare the order of its views: "
                f"pass --layout {layout} (or {alternatives})"
            )
    return None


def is_anaglyph(image: np.ndarray) -> bool:
    """Return whether two colour channels of `image` match with horizontal disparity."""
    if image.ndim == 2:
        return False
    channels = np.moveaxis(downscale_to_pixel_count(image, _ANAGLYPH_PIXEL_COUNT), 2, 0)
    for first, second in ((0, 1), (1, 2), (0, 2)):
        samples = sample_disparity(channels[first], channels[second])
        disparity = np.abs(samples[np.isfinite(samples)])
        if len(disparity) >= _MIN_MATCHED_FRACTION * samples.size and (
            np.mean(disparity > _MIN_DISPLACEMENT_PX) > _MIN_DISPLACED_FRACTION
        ):
            return True
    return False
