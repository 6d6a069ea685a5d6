"""Loading a pair's views, which the local jobs of a run decode only once."""

import numpy as np

from stereogaze.datasets.loading import load_left_view, load_views
from stereogaze.datasets.pairs import Batch, Pair
from stereogaze.study.pipeline.run_cache import get_run_cache
from stereogaze.study.pipeline.verification import read_status


def load_cached_views(pair: Pair, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """Return the result of `load_views`, and add it to the run's cache."""
    if not (cache := get_run_cache()):
        return load_views(pair, batch)
    left_key, right_key = _create_keys(pair, batch)
    left, right = cache.read_array(left_key), cache.read_array(right_key)
    if left is None or right is None:
        left, right = load_views(pair, batch)
        cache.write_array(left_key, left)
        cache.write_array(right_key, right)
    return left, right


def load_cached_left_view(pair: Pair, batch: Batch) -> np.ndarray:
    """Return the result of `load_left_view`."""
    cache = get_run_cache()
    left = cache.read_array(_create_keys(pair, batch)[0]) if cache else None
    return load_left_view(pair, batch) if left is None else left


def _create_keys(pair: Pair, batch: Batch) -> tuple[str, str]:
    files = [(path, read_status(path)) for path in pair.view_paths]
    key = repr((files, pair.layout, batch.width_px, batch.bit_depth))
    return f"left {key}", f"right {key}"
