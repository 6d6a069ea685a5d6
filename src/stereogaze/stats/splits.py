"""Seeded splits by scene."""

import numpy as np

from stereogaze.stats.scene_counts import count_test_scenes

TEST_FOLD = -1


def assign_split_folds(
    scenes: np.ndarray, *, seed: int, split_index: int, fold_count: int
) -> np.ndarray:
    """Return `TEST_FOLD` or the inner fold for each pair. `scenes` holds each pair's scene index.

    The result depends only on `seed`, the index `split_index` and the number of scenes, so it is
    identical for every model and for any number of splits.
    """
    scene_count = int(scenes.max()) + 1
    permutation = np.random.default_rng([seed, split_index]).permutation(scene_count)
    training_indices = permutation - count_test_scenes(scene_count)
    return np.where(training_indices < 0, TEST_FOLD, training_indices % fold_count)[scenes]


def assign_folds(item_count: int, fold_count: int, seed: int) -> np.ndarray:
    """Return the fold of each item, at random and in folds of near-equal size."""
    return np.random.default_rng(seed).permutation(item_count) % fold_count
