"""The feature group asymmetry, as the workflow's job computes it."""

import numpy as np
import pytest
from oracles.scenes import render_box_pair

from stereogaze.datasets.pairs import Batch, Pair
from stereogaze.defects.names import ASYMMETRY_NAMES
from stereogaze.features.registry import EXTRACTORS
from stereogaze.io.images import write_png
from stereogaze.study.discomfort.feature_extraction import extract_batch_features


def test_vertical_offset_is_measured_before_alignment(tmp_path):
    left, right = render_box_pair(240, 320)[:2]
    for name, view in {"left": left, "0": right, "3": np.roll(right, 3, axis=0)}.items():
        write_png(tmp_path / f"{name}.png", view)
    pairs = [Pair(name, "box", tmp_path / "left.png", tmp_path / f"{name}.png") for name in "03"]
    rows = extract_batch_features(
        batch=Batch(tuple(pairs), 320), extractor=EXTRACTORS["asymmetry"], display=None
    ).rows
    assert list(rows["0"]) == [f"asymmetry_{name}" for name in ASYMMETRY_NAMES]
    offsets = [row["asymmetry_vertical_offset_percent"] for row in rows.values()]
    assert offsets == pytest.approx([0, 100 * 3 / 240], abs=0.1)
