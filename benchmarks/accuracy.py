"""Bad-pixel rates of sgm and its peers on Middlebury scenes, as a Markdown table.

DIR contains groups of scenes in MiddEval3's layout, as in DIR/classic/Teddy/im0.png. The stress
cases are generated from the groups `2014` and `classic`.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from benchmarks.stress_scenes import STRESS_CASES
from stereogaze.core.image_arrays import compute_luminance
from stereogaze.core.progress import track_progress
from stereogaze.datasets.middlebury import Scene, read_scene
from stereogaze.disparity.estimate import estimate_disparity
from stereogaze.disparity.registry import SGM_VERSION_1

TUNING_SCENES = {
    *("Cones", "Tsukuba"),
    *("Aloe", "Bowling1", "Bowling2", "Flowerpots", "Midd1", "Midd2", "Rocks1", "Rocks2"),
    *("Adirondack", "Piano", "Playtable"),
}
"""The only scenes on which the settings of sgm and sgbm were tuned."""


def compute_bad_pixel_percents(scene: Scene) -> dict[str, float]:
    """Compute each matcher's percentage of visible pixels with an error above 1 px."""
    views = scene.left, scene.right
    flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow.setFinestScale(0)
    maps = {
        "sgm": estimate_disparity(*views, "sgm", scene.search_range),
        "sgm, version 1": estimate_disparity(*views, SGM_VERSION_1, scene.search_range),
        "sgbm": estimate_disparity(*views, "sgbm", scene.search_range),
        "sgbm, hh4": estimate_disparity(*views, "sgbm", scene.search_range, mode="hh4"),
        "DIS flow": flow.calc(*map(compute_luminance, views), None)[..., 0],
    }
    return {name: scene.compute_bad_pixel_percent(disparity) for name, disparity in maps.items()}


def main() -> None:
    """Print the mean of each group's held-out scenes, then of its tuning scenes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, metavar="DIR")
    scene_directories = sorted(
        path.parent for path in parser.parse_args().directory.rglob("disp0GT.pfm")
    )
    if not scene_directories:
        parser.error("DIR contains no disp0GT.pfm")
    groups = defaultdict(list)
    for directory in track_progress(scene_directories, "Scenes"):
        subset = "Tuning" if directory.name in TUNING_SCENES else "Held out"
        scene = read_scene(directory)
        errors = compute_bad_pixel_percents(scene)
        groups[subset, directory.parent.name].append(errors)
        groups[subset, "all"].append(errors)
        if directory.parent.name in ("2014", "classic"):
            rng = np.random.default_rng(list(scene.name.encode()))
            for name, apply_stress in STRESS_CASES.items():
                errors = compute_bad_pixel_percents(apply_stress(scene, rng))
                groups[subset, f"stress: {name}"].append(errors)
    print(f"| Part | Group | Scenes | {' | '.join(errors)} | sgm against sgbm |")
    print("|---|---|" + "--:|" * (len(errors) + 2))
    for subset, group in sorted(
        groups, key=lambda key: (key[0], ":" in key[1], key[1] == "all", key[1])
    ):
        rows = groups[subset, group]
        means = {name: np.mean([row[name] for row in rows]) for name in errors}
        cells = " | ".join(f"{mean:.2f}" for mean in means.values())
        relative_change = means["sgm"] / means["sgbm"] - 1
        print(f"| {subset} | {group} | {len(rows)} | {cells} | {relative_change:+.0%} |")


if __name__ == "__main__":
    main()
