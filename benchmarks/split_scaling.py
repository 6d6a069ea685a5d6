"""Measure how the time of one split grows with the number of pairs, on one thread.

Usage: python -m benchmarks.split_scaling [--pairs 800 8000] [--seed N]

The features are noisy mixtures of six latent variables, of which the pairs of a scene share a part.
The scores are a smooth function of two of them, with Gaussian noise.
"""

import argparse
import itertools
import math
import resource
import time

import numpy as np

from stereogaze.compute.threads import set_threads
from stereogaze.prediction.cross_validation import CrossValidator
from stereogaze.study.pipeline.resources import estimate_evaluation_mb

FEATURE_COUNTS, SCORE_NOISES = (2, 4, 14, 30), (0.1, 0.5)
_SCENE_SIZE, _LATENT_COUNT, _FEATURE_NOISE = 5, 6, 0.2
_TIMED_PAIR_COUNT = 16_000  # pairs times splits of one measurement


def create_rated_features(
    pair_count: int, feature_count: int, score_noise: float, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return features, scores and scene indices, from a distribution that `seed` determines."""
    rng, scenes = np.random.default_rng(seed), np.arange(pair_count) // _SCENE_SIZE
    shape = _LATENT_COUNT, feature_count
    mixing = np.eye(*shape) + rng.normal(0, 0.3, shape)
    of_scene, of_pair = rng.normal(0, math.sqrt(0.5), (2, pair_count, _LATENT_COUNT))
    latent = of_scene[scenes] + of_pair
    X = latent @ mixing + rng.normal(0, _FEATURE_NOISE, (pair_count, feature_count))
    mos = 3.3 + np.tanh(latent[:, 0]) - 0.3 * latent[:, 1] ** 2
    return X, np.clip(mos + rng.normal(0, score_noise, pair_count), 1, 5), scenes


def measure_split_seconds(X: np.ndarray, mos: np.ndarray, scenes: np.ndarray) -> float:
    """Return the mean processor time of a split with the default grid."""
    split_count, start = math.ceil(_TIMED_PAIR_COUNT / len(X)), time.process_time()
    CrossValidator(X, mos, scenes).run_splits(split_count)
    return (time.process_time() - start) / split_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, nargs="+", default=[800, 8000])
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    set_threads(1)
    CrossValidator(*create_rated_features(100, 2, 0.1, args.seed)).run_splits(1)  # compiles
    headers = " | ".join(f"{count:,} pairs, ms" for count in args.pairs)
    print(f"| Features | Score noise | {headers} | Growth |")
    print("|" + "--:|" * (len(args.pairs) + 3))
    for feature_count, noise in itertools.product(FEATURE_COUNTS, SCORE_NOISES):
        seconds = [
            measure_split_seconds(*create_rated_features(count, feature_count, noise, args.seed))
            for count in args.pairs
        ]
        cells = " | ".join(f"{1000 * value:,.1f}" for value in seconds)
        print(f"| {feature_count} | {noise} | {cells} | {seconds[-1] / seconds[0]:.0f}x |")
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"\nPeak memory {peak_mb} MB; estimate {estimate_evaluation_mb(max(args.pairs), 1)} MB")


if __name__ == "__main__":
    main()
