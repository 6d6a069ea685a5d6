"""Model-labelled pairs, cut from Middlebury scenes at five convergence settings each."""

import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from stereogaze.core.display import Display
from stereogaze.core.errors import InputError
from stereogaze.core.progress import track_progress
from stereogaze.datasets.importers.description import ImportedDataset
from stereogaze.datasets.importers.sources import find_entries
from stereogaze.datasets.synthetic.labels import simulate_mean_rating
from stereogaze.io.atomic import write_text
from stereogaze.io.csv_output import format_csv
from stereogaze.io.disparity_maps import read_map
from stereogaze.io.images import read_image, write_png

_SCENE_WIDTH, _CROP_WIDTH, _CROP_HEIGHT = 450, 340, 256
_MEDIAN_DISPARITIES_PX, _JITTER_PX = (-36, -21, -6, 9, 24), 4
_DISPLAY = Display(width_m=0.11, distance_m=0.5)
_MIN_SEARCH_RANGE = (-88, 80)
_SEED = 0
_CREDIT = (
    "Cite the papers of the scenes that you use: Scharstein and Szeliski (2002, 2003), "
    "Hirschmüller and Scharstein (2007), and Scharstein et al. (2014)."
)


class _StereoImage(NamedTuple):
    """Two views, and their true `x_right - x_left` with NaN where it is unknown."""

    left: np.ndarray
    right: np.ndarray
    truth: np.ndarray


def import_scenes(source: Path, output_directory: Path) -> ImportedDataset:
    """Cut and label every scene in MiddEval3's layout in or below `source`."""
    directories = _find_scene_directories(source)
    rng = np.random.default_rng(_SEED)
    rows, extremes = [], list(_MIN_SEARCH_RANGE)
    for directory in track_progress(directories, "Cutting pairs"):
        for setting_index, pair in enumerate(_crop_pairs(_load_scene(directory), rng)):
            if np.isnan(pair.truth).all():
                raise InputError(f"{directory}: disp0GT.pfm has no known disparity at its centre")
            pair_id = f"{directory.name}_{setting_index}"
            left, right, truth = (
                f"pairs/{pair_id}_{suffix}" for suffix in ("left.png", "right.png", "truth.npy")
            )
            write_png(output_directory / left, pair.left)
            write_png(output_directory / right, pair.right)
            np.save(output_directory / truth, pair.truth)
            score = round(simulate_mean_rating(pair.truth, _DISPLAY, rng), 4)
            rows.append((pair_id, _get_scene_name(directory.name), left, right, score, truth))
            low, high = np.nanpercentile(pair.truth, (1, 99))
            extremes += [math.floor(low), math.ceil(high)]
    header = ("id", "scene", "left", "right", "mos", "truth")
    write_text(output_directory / "manifest.csv", format_csv(header, rows))
    scene_count = len({scene for _, scene, *_ in rows})
    return ImportedDataset(
        summary=f"Middlebury: {len(rows)} pairs of {scene_count} scenes, with model-labelled "
        "comfort scores: a formula of the true disparity gave them, not people.",
        credit=_CREDIT,
        settings={
            "dataset.manifest": "manifest.csv",
            "dataset.labels": "model",
            "display.width_m": _DISPLAY.width_m,
            "display.distance_m": _DISPLAY.distance_m,
            "disparity.search_range": [min(extremes), max(extremes)],
        },
        comments={"display": "The screen for which the scores were computed."},
    )


def _find_scene_directories(source: Path) -> list[Path]:
    directories = sorted(path.parent for path in find_entries(source, "disp0GT.pfm"))
    if not directories:
        raise InputError(f"{source} does not contain Middlebury scenes: no disp0GT.pfm is below it")
    name, count = Counter(directory.name for directory in directories).most_common(1)[0]
    if count > 1:
        copies = ", ".join(str(directory) for directory in directories if directory.name == name)
        raise InputError(f"SOURCE must contain each scene once; got {copies}")
    return directories


def _get_scene_name(directory_name: str) -> str:
    """Merge scenes of the same objects: Baby1 to Baby3, or Piano and its variant PianoL."""
    name = directory_name.rstrip("0123456789")
    is_variant = name[-1:] in ("E", "L", "P") and name[-2:-1].islower()
    return name[:-1] if is_variant else name or directory_name


def _load_scene(directory: Path) -> _StereoImage:
    """Read a scene and resample it to `_SCENE_WIDTH`."""
    left, right = read_image(directory / "im0.png"), read_image(directory / "im1.png")
    positive_disparity = read_map(directory / "disp0GT.pfm")
    if not left.shape[:2] == right.shape[:2] == positive_disparity.shape:
        raise InputError(f"{directory}: the views and the true disparity differ in size")
    scale = _SCENE_WIDTH / left.shape[1]
    size = (_SCENE_WIDTH, max(1, round(left.shape[0] * scale)))
    truth = -scale * cv2.resize(positive_disparity, size, interpolation=cv2.INTER_NEAREST)
    truth[np.isinf(truth)] = np.nan
    if np.isnan(truth).all():
        raise InputError(f"{directory}: disp0GT.pfm has no known disparity")
    left, right = (cv2.resize(view, size, interpolation=cv2.INTER_AREA) for view in (left, right))
    return _StereoImage(left, right, truth)


def _crop_pairs(scene: _StereoImage, rng: np.random.Generator) -> Iterator[_StereoImage]:
    """Yield central crops whose horizontal offset moves the median disparity to each setting."""
    top = max(0, (len(scene.truth) - _CROP_HEIGHT) // 2)
    left, right, truth = (array[top : top + _CROP_HEIGHT] for array in scene)
    margin = _SCENE_WIDTH - _CROP_WIDTH
    median = np.nanmedian(scene.truth)
    for target_median in _MEDIAN_DISPARITIES_PX:
        shift = round(rng.normal(target_median, _JITTER_PX) - median)
        shift = min(max(shift, -margin), margin)
        left_columns = (margin + shift) // 2 + np.arange(_CROP_WIDTH)
        yield _StereoImage(
            left.take(left_columns, axis=1),
            right.take(left_columns - shift, axis=1),
            truth.take(left_columns, axis=1) + shift,
        )
