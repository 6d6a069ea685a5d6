"""The basis functions of the centre bias."""

import functools

import numpy as np


@functools.lru_cache(16)
def compute_position_terms(shape: tuple[int, ...]) -> np.ndarray:
    """Evaluate the basis functions of the log centre bias, with shape (terms, cells)."""
    y, x = np.meshgrid(*((np.arange(size) + 0.5) * 2 / size - 1 for size in shape), indexing="ij")
    terms = [x**2, y**2, y, x**4, y**4, y**3, np.exp(-8 * (x**2 + y**2))]
    return np.array(terms, np.float32).reshape(len(terms), -1)
