"""False-positive rate and interval coverage of the statistics, for equally accurate models.

Usage: python -m benchmarks.false_alarms [TRIALS]
"""

import itertools
import sys
from collections.abc import Callable

import numpy as np
from scipy.stats import spearmanr

from stereogaze.prediction.cross_validation import CrossValidator
from stereogaze.stats.inference import compare_errors, estimate_srocc_interval

type Study = tuple[np.ndarray, np.ndarray, np.ndarray]


def simulate_equal_models(
    rng: np.random.Generator, scene_count: int, model_count: int, noise: float
) -> Study:
    """Simulate predictions, scores and scene indices, with an intra-scene correlation of 0.5."""
    scenes = np.repeat(np.arange(scene_count), 5)

    def sample_clustered_normal(*shape: int) -> np.ndarray:
        scene_effect = rng.normal(size=(*shape, scene_count))[..., scenes]
        return (scene_effect + rng.normal(size=(*shape, len(scenes)))) / np.sqrt(2)

    truth = sample_clustered_normal()
    mos = np.round(24 * (truth + 0.2 * rng.normal(size=len(scenes)))) / 24
    shared_prediction = truth + 0.2 * sample_clustered_normal()
    return shared_prediction + noise * sample_clustered_normal(model_count), mos, scenes


def simulate_trained_models(
    rng: np.random.Generator, scene_count: int, model_count: int, noise: float
) -> Study:
    """Use each simulated model as the only feature of an SVR, tested on 40 splits."""
    features, mos, scenes = simulate_equal_models(rng, scene_count, model_count, noise)
    predicted = np.array(
        [CrossValidator(row, mos, scenes).run_splits(40).predicted for row in features]
    )
    tested = np.isfinite(predicted[0])
    return predicted[:, tested], mos[tested], scenes[tested]


def estimate_error_rates(
    simulate: Callable[..., Study],
    scene_count: int,
    model_count: int,
    noise: float,
    trial_count: int,
) -> tuple[float, float, float]:
    """Estimate the false-positive rates by scene and by pair, and the interval coverage."""
    rng = np.random.default_rng([scene_count, model_count])
    population, mos, _ = simulate_equal_models(rng, 50_000, 1, noise)
    true_srocc = spearmanr(population[0], mos).statistic
    model_pairs = list(itertools.combinations(range(model_count), 2))
    outcomes = []
    for trial in range(trial_count):
        predicted, mos, scenes = simulate(rng, scene_count, model_count, noise)
        by_scene, by_pair = (
            compare_errors(predicted - mos, units, model_pairs, resamples=199, seed=trial).p.min()
            <= 0.05
            for units in (scenes, np.arange(len(mos)))
        )
        _, low, high = estimate_srocc_interval(predicted[0], mos, scenes, resamples=199, seed=trial)
        outcomes.append((by_scene, by_pair, low <= true_srocc <= high))
    return tuple(np.mean(outcomes, axis=0))


def main(trial_count: int) -> None:
    """Print one table row per design."""
    print("| Predictions | Scenes | Comparisons | Studies | By scene | By pair | Coverage |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    designs = [
        (simulate_equal_models, *size, trial_count)
        for size in ((12, 4), (32, 2), (32, 12), (160, 6))
    ]
    designs.append((simulate_trained_models, 32, 3, trial_count // 4))
    for simulate, scene_count, model_count, study_count in designs:
        cells = " | ".join(
            f"{rate:.1%}"
            for rate in estimate_error_rates(simulate, scene_count, model_count, 0.35, study_count)
        )
        comparison_count = model_count * (model_count - 1) // 2
        kind = "simulated" if simulate is simulate_equal_models else "from the SVR"
        print(
            f"| {kind} | {scene_count} | {comparison_count} | {study_count} | {cells} |",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
