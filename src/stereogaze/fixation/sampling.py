"""Seeded sampling of scanpaths from an observer's fixation generator."""

import zlib
from collections.abc import Callable, Iterable
from itertools import islice

import numpy as np

from stereogaze.core.errors import InputError
from stereogaze.core.limits import MAX_FIXATIONS
from stereogaze.core.validation import validate_integer


def sample_scanpaths(
    generate_fixations: Callable[[np.random.Generator], Iterable[tuple[float, float]]],
    scanpath_count: int,
    fixation_count: int,
    seed: int,
) -> np.ndarray:
    """Sample independent scanpaths, as x, y of shape (scanpath_count, fixation_count, 2).

    Scanpath `i` draws from `default_rng([seed, i])`, so larger counts extend a result without
    changing it.
    """
    total = validate_integer(scanpath_count, "paths", 1)
    total *= validate_integer(fixation_count, "fixations", 1)
    validate_integer(seed, "seed", 0)
    if total > MAX_FIXATIONS:
        raise InputError(f"paths x fixations must be at most {MAX_FIXATIONS:,}; got {total:,}")
    scanpaths = np.empty((scanpath_count, fixation_count, 2))
    for index, scanpath in enumerate(scanpaths):
        rng = np.random.default_rng([seed, index])
        scanpath[:] = list(islice(generate_fixations(rng), fixation_count))
    return scanpaths


def derive_seed(seed: int, image_name: str) -> int:
    """Derive a seed for one image that is independent of its index in the data set."""
    return seed << 32 | zlib.crc32(image_name.encode())
