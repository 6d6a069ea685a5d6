"""The job that writes scenes of the built-in data set."""

from collections.abc import Sequence

import numpy as np

from stereogaze.core.progress import track_progress
from stereogaze.datasets.synthetic.layout import list_scene_pairs
from stereogaze.datasets.synthetic.rendering import render_scene
from stereogaze.io.atomic import open_atomic
from stereogaze.io.images import write_png


def render_dataset(directory: str, *, scene_indices: Sequence[int], seed: int) -> None:
    """Write the views and the true disparity of the scenes' pairs to `directory`."""
    for scene in track_progress(scene_indices, "Rendering"):
        pairs = list_scene_pairs(directory, scene)
        for pair, (left, right, truth) in zip(pairs, render_scene(scene, seed), strict=True):
            write_png(pair.left, left)
            write_png(str(pair.right), right)
            with open_atomic(str(pair.truth)) as file:
                np.save(file, truth)
