"""Model-labelled comfort scores, computed from ground-truth disparity and not rated by people."""

import numpy as np

from stereogaze.core.display import Display
from stereogaze.datasets.pairs import Pair
from stereogaze.datasets.synthetic.layout import list_scene_pairs

RATER_COUNT = 24


def simulate_mean_rating(truth: np.ndarray, display: Display, rng: np.random.Generator) -> float:
    """Return the mean of `RATER_COUNT` simulated ratings from 1 (very uncomfortable) to 5."""
    disparity = truth[np.isfinite(truth)].astype(np.float64)
    near, far = display.compute_comfort_zone_px(truth.shape[1])
    relative_disparity = disparity / np.where(disparity < 0, near, far)
    strain = np.mean(np.square(np.square(relative_disparity))) ** 0.25
    ratings = 1 + 4 / (1 + (strain / 0.6) ** 2) + rng.normal(0, 0.7, RATER_COUNT)
    return float(np.clip(np.rint(ratings), 1, 5).mean())


def label_synthetic_pairs(
    directory: str, display: Display, scene_count: int, seed: int
) -> list[tuple[Pair, float]]:
    """Return the rendered pairs in `directory` with their scores, sorted by id."""
    labelled_pairs = []
    for scene_index in range(scene_count):
        for setting_index, pair in enumerate(list_scene_pairs(directory, scene_index)):
            rng = np.random.default_rng([seed, scene_index, setting_index, 1])
            score = simulate_mean_rating(np.load(str(pair.truth)), display, rng)
            labelled_pairs.append((pair, score))
    return sorted(labelled_pairs)
