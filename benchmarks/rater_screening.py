"""Measure how often screening drops the one random rater among 24, and nobody else.

Usage: python benchmarks/rater_screening.py [MANIFEST] [--seeds N]

The noise-free scores are the manifest's mos on a scale of 1 to 5, or else uniform on that scale.
The other raters follow the rater model of the model-labelled sets, each with a bias of their own.
"""

import argparse
import itertools

import numpy as np

from stereogaze.datasets.manifest import read_manifest
from stereogaze.stats.raters import RatingVectors, screen_raters

RATER_COUNT, NOISE, BIAS, MAX_THRESHOLD = 24, 0.7, 0.3, 0.7


def simulate_screening(
    scores: np.ndarray, seed: int, gap_fraction: float, random_count: int, alpha: float | None
) -> np.ndarray:
    """Return the mask of the dropped raters, of whom the first `random_count` answer at random."""
    rng, shape = np.random.default_rng(seed), (len(scores), RATER_COUNT)
    opinions = scores[:, None] + rng.normal(0, BIAS, RATER_COUNT) + rng.normal(0, NOISE, shape)
    ratings = np.clip(np.rint(opinions), 1, 5)
    ratings[:, :random_count] = rng.integers(1, 6, (len(scores), random_count))
    is_rated = rng.random(shape) >= gap_fraction
    vectors = RatingVectors(*np.nonzero(is_rated), ratings[is_rated])
    return screen_raters(vectors, MAX_THRESHOLD, alpha).is_rejected


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", nargs="?")
    parser.add_argument("--seeds", type=int, default=1000)
    args = parser.parse_args()
    all_scores = (
        np.array([row.mos for row in read_manifest(args.manifest)])
        if args.manifest
        else np.random.default_rng(0).uniform(1, 5, 150)
    )
    print(
        "| `alpha` | Pairs | Gaps | One random rater alone is dropped | Dropped if none is random |"
    )
    print("|---|---:|---:|---:|---:|")
    designs = (len(all_scores), 0), (len(all_scores), 0.3), (40, 0)
    for alpha, (pair_count, gap_fraction) in itertools.product((0.05, None), designs):
        scores, seeds = all_scores[:pair_count], range(args.seeds)
        with_random, without_random = (
            np.array(
                [simulate_screening(scores, seed, gap_fraction, count, alpha) for seed in seeds]
            )
            for count in (1, 0)
        )
        is_exact = with_random[:, 0] & (with_random.sum(axis=1) == 1)
        print(
            f"| {alpha or 'null'} | {len(scores)} | {gap_fraction:.0%} "
            f"| {is_exact.mean():.1%} of seeds | {without_random.sum(axis=1).mean():.2f} raters |"
        )


if __name__ == "__main__":
    main()
