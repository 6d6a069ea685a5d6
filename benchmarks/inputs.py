"""Input data of the benchmarks."""

import argparse
import re
from pathlib import Path

import cv2
import numpy as np

from stereogaze.core.display import Display
from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import check_view_shapes, convert_to_rgb
from stereogaze.datasets.middlebury import Scene, load_motorcycle_scene, read_scene
from stereogaze.datasets.synthetic.labels import simulate_mean_rating
from stereogaze.datasets.synthetic.rendering import render_scene
from stereogaze.disparity.estimate import estimate_disparity
from stereogaze.features.chen2016 import extract_features
from stereogaze.io.images import read_image
from stereogaze.io.stereo.containers import read_stereo

type Size = tuple[int, int]
SIZES = {"vga": (640, 480), "hd": (1920, 1080), "4k": (3840, 2160)}
_MIN_SIDE_PX, _MAX_SIDE_PX = 64, 8192


def parse_size(text: str) -> Size:
    """Parse `vga`, `hd`, `4k` or `WIDTHxHEIGHT`."""
    if text.lower() in SIZES:
        return SIZES[text.lower()]
    sides = re.fullmatch(r"(\d+)x(\d+)", text)
    if not (sides and all(_MIN_SIDE_PX <= int(side) <= _MAX_SIDE_PX for side in sides.groups())):
        raise argparse.ArgumentTypeError(
            f"must be vga, hd, 4k or WIDTHxHEIGHT, with sides from {_MIN_SIDE_PX} to "
            f"{_MAX_SIDE_PX}; got {text!r}"
        )
    return int(sides[1]), int(sides[2])


def load_source_scene(paths: list[Path] | None) -> Scene:
    """Load a pair without ground truth from one or two `paths`; by default, Motorcycle."""
    if not paths:
        return load_motorcycle_scene()
    if len(paths) > 2:
        raise InputError("--pair takes one stereo file, or a left and a right view")
    views = read_stereo(paths[0]) if len(paths) == 1 else [read_image(path) for path in paths]
    left, right = (convert_to_rgb(view) for view in views)
    check_view_shapes(left, right)
    truth = np.full(left.shape[:2], np.nan, np.float32)
    return Scene(paths[0].name, left, right, truth, np.isfinite(truth), (-1, 1))


def resize_scene(scene: Scene, size: Size) -> Scene:
    """Resize `scene`, with 224 disparities per 1920 px of width, rounded to a multiple of 16."""
    scale = size[0] / scene.left.shape[1]
    interpolation = cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA
    left, right = (
        cv2.resize(view, size, interpolation=interpolation) for view in (scene.left, scene.right)
    )
    truth, visible = (
        cv2.resize(array, size, interpolation=cv2.INTER_NEAREST_EXACT)
        for array in (scene.truth * scale, scene.visible.view(np.uint8))
    )
    disparity_count = 16 * max(1, round(14 * size[0] / 1920))
    # Middlebury's disparities are all negative. Other pairs get the paper's positive fraction.
    high = disparity_count * 3 // 7 - 1 if scene.search_range[1] > 0 else 0
    return Scene(
        scene.name, left, right, truth, visible.view(bool), (high + 1 - disparity_count, high)
    )


def load_ground_truth_scenes(directory: Path | None) -> list[Scene]:
    """Load the scenes under `directory`, in MiddEval3's layout; by default, Motorcycle."""
    if directory is None:
        return [load_motorcycle_scene()]
    scenes = [read_scene(path.parent) for path in sorted(directory.rglob("disp0GT.pfm"))]
    if not scenes:
        raise InputError(f"{directory} contains no scene with a disp0GT.pfm")
    return scenes


def compute_rated_features(scene_count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Compute `dsad` features, model-labelled scores and scene indices of rendered pairs."""
    rng, rows = np.random.default_rng(0), []
    for scene in range(scene_count):
        for left, right, truth in render_scene(scene):
            features = extract_features(left, right, estimate_disparity(left, right, "dsad"))
            rows.append(
                (list(features.values()), simulate_mean_rating(truth, Display(), rng), scene)
            )
    X, mos, scene_indices = map(np.array, zip(*rows, strict=True))
    return X, mos, scene_indices
