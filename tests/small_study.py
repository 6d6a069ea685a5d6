"""A rated set small enough for a test to run the whole workflow on it."""

import csv
import json
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from PIL import Image

HEADER = ["id", "scene", "left", "right", "mos"]


def render_shifted_pair(seed, shift, size=(128, 72)):
    """A textured wall at disparity `shift`, its lower third 2 px nearer, and the true map."""
    rng = np.random.default_rng(seed)
    width, height = size
    wall = cv2.GaussianBlur(rng.normal(size=(height, 2 * width)), (0, 0), 1.2)
    wall = 128 + 45 * wall / wall.std()
    truth = np.full((height, width), shift, np.float32)
    truth[2 * height // 3 :] -= 2
    columns = np.arange(width) + width // 2
    views = wall[:, columns], np.take_along_axis(wall, columns - truth.astype(int), 1)
    noisy = (
        np.clip(view + rng.normal(0, 2, view.shape), 0, 255).astype(np.uint8) for view in views
    )
    return *noisy, truth


def add_pair(directory, name, scene, seed, shift, size=(128, 72)):
    """Write a pair's views, and return its row."""
    files = [f"views/{seed}_{side}.png" for side in ("left", "right")]
    Path(directory, "views").mkdir(parents=True, exist_ok=True)
    for file, view in zip(files, render_shifted_pair(seed, shift, size), strict=False):
        Image.fromarray(view).save(Path(directory, file))
    return [name, scene, *files, round(5 - 0.4 * abs(shift) + 0.01 * (seed % 7), 3)]


def write_manifest(directory, rows, header=HEADER):
    with Path(directory, "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


def write_small_study(directory, algorithms=("dsad",)):
    """Write 16 pairs of 8 scenes, in two batches. Returns their rows and a configuration."""
    rows = [
        add_pair(directory, f"{'ab'[k // 8]}{k:02d}", f"scene{k // 2}", k, k * 5 % 13 - 6)
        for k in range(16)
    ]
    write_manifest(directory, rows)
    return rows, {
        "batch_size": 10,
        "dataset": {"manifest": "manifest.csv", "labels": "model"},
        "disparity": {"algorithms": list(algorithms), "search_range": [-12, 10]},
        "features": {"sets": ["disparity", "disparity+um+nss"]},
        "evaluation": {"splits": 12, "bootstrap": 99},
        "figures": {"pairs": ["a00"]},
    }


def read_results(directory, results="results"):
    """Every discomfort result by name, without what depends on a clock."""
    root, results = Path(directory, results, "discomfort"), {}
    for path in sorted(root.rglob("*")):
        name = str(path.relative_to(root))
        if path.is_dir() or name.startswith(("work/", "builtin/")):
            continue
        if name == "provenance.json":
            results[name] = json.loads(path.read_text())["inputs_hash"]
        elif name == "tables/table2_matchers.csv":
            results[name] = pd.read_csv(path)[["algorithm", "bad_percent"]].to_csv()
        else:
            results[name] = None if "table2" in name or "figure6" in name else path.read_bytes()
    assert "performance.csv" in results
    return results


def assert_same_results(one, other):
    assert sorted(one) == sorted(other)
    assert [name for name in one if one[name] != other[name]] == []
