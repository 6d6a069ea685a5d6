"""Scene counts that a train/test split requires. Needs no NumPy, for the workflow's planning."""

import itertools
from collections import Counter
from collections.abc import Iterable

from stereogaze.core.errors import InputError


def count_test_scenes(scene_count: int) -> int:
    """Return the number of scenes in each test set: 20% of `scene_count`, and at least 1."""
    return max(1, round(scene_count / 5))


def check_splittable(scenes: Iterable[object], folds: int) -> None:
    """Raise `InputError` unless `scenes`, one per pair, fill a test set and `folds` inner folds."""
    scene_sizes = sorted(Counter(scenes).values(), reverse=True)
    scene_count = len(scene_sizes)
    test_scene_count = count_test_scenes(scene_count)
    if scene_count - test_scene_count < folds:
        required_count = next(
            count for count in itertools.count(folds) if count - count_test_scenes(count) >= folds
        )
        raise InputError(
            f"too few scenes to split: a test set and {folds} folds (evaluation.folds) require "
            f"{required_count} scenes; got {scene_count}"
        )
    if sum(scene_sizes[:test_scene_count]) < 2:
        raise InputError(
            f"too few scenes to split: the test set (20% of {scene_count} scenes) has 1 pair, "
            "and a correlation requires at least 2"
        )
