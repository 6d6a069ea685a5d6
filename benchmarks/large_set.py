"""Write a model-labelled set of the paper's size, and a configuration for it.

Usage: python -m benchmarks.large_set DIR [PAIRS [WIDTH]]

The pairs are built-in scenes, resampled and given new sensor noise so that their PNG files are as
slow to decode as a camera's. 800 full-HD pairs take about 6 GB.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import yaml

from stereogaze.compute.threads import map_in_threads
from stereogaze.core.display import Display
from stereogaze.core.resampling import resize_to_width
from stereogaze.datasets.synthetic.labels import simulate_mean_rating
from stereogaze.datasets.synthetic.layout import SETTING_COUNT, list_scene_pairs
from stereogaze.datasets.synthetic.rendering import render_scene
from stereogaze.io.atomic import write_text
from stereogaze.io.csv_output import format_csv

PAPER_FEATURE_SETS = ["disparity" + suffix for suffix in ("", "+um", "+nss", "+um+nss")]
PAPER_FEATURE_SETS += ["um", "nss", "um+nss"]


def main(directory: Path, pair_count: int = 800, width: int = 1920) -> None:
    """Write the images, `manifest.csv` and `config/config.yaml`."""
    (directory / "images").mkdir(parents=True)

    def write_scene(scene: int) -> list[list[object]]:
        rng, rows = np.random.default_rng(scene), []
        rendered_pairs = zip(list_scene_pairs("images", scene), render_scene(scene), strict=True)
        for pair, (*views, truth) in rendered_pairs:
            for name, view in zip((pair.left, pair.right), views, strict=True):
                resized = resize_to_width(view, width)[..., ::-1]
                noise = rng.integers(0, 5, resized.shape, np.uint8)
                cv2.imwrite(str(directory / name), cv2.add(resized, noise))
            rows.append([*pair[:4], simulate_mean_rating(truth, Display(), rng)])
        return rows

    scene_indices = range(pair_count // SETTING_COUNT)
    rows = [*scene_rows for scene_rows in map_in_threads(write_scene, scene_indices)]
    write_text(
        directory / "manifest.csv", format_csv(["id", "scene", "left", "right", "mos"], rows)
    )
    config = {
        "dataset": {"manifest": "manifest.csv", "labels": "model"},
        "disparity": {"algorithms": ["dsad", "sgm"]},
        "features": {"sets": PAPER_FEATURE_SETS},
    }
    write_text(directory / "config/config.yaml", yaml.safe_dump(config))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
