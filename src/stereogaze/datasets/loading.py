"""Loading a pair's views and disparity maps at the study's working width."""

import contextlib
from collections.abc import Iterator

import cv2
import numpy as np

from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import check_view_shapes
from stereogaze.core.resampling import compute_size_at_width, resize_to_width
from stereogaze.datasets.pairs import Batch, Pair
from stereogaze.io.disparity_maps import read_map
from stereogaze.io.images import read_image
from stereogaze.io.stereo.containers import read_stereo


@contextlib.contextmanager
def add_pair_context(pair: Pair) -> Iterator[None]:
    """Prefix the message of any `InputError` in the block with the id of `pair`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"pair {pair.id!r}: {error}") from None


def _read_views(pair: Pair, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """Read the left and right views at the size of their files."""
    if pair.right is None:
        left, right = read_stereo(pair.left, pair.layout, bit_depth=batch.bit_depth)
    else:
        left, right = (read_image(path, bit_depth=batch.bit_depth) for path in pair.view_paths)
    check_view_shapes(left, right)
    return left, right


def _read_left_view(pair: Pair, batch: Batch) -> np.ndarray:
    if pair.right is None:
        return _read_views(pair, batch)[0]
    return read_image(pair.left, bit_depth=batch.bit_depth)


def load_left_view(pair: Pair, batch: Batch) -> np.ndarray:
    """Load the left view, resized to `batch.width_px`."""
    return resize_to_width(_read_left_view(pair, batch), batch.width_px)


def load_views(pair: Pair, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """Load the left and right views, resized to `batch.width_px`."""
    left, right = _read_views(pair, batch)
    return resize_to_width(left, batch.width_px), resize_to_width(right, batch.width_px)


def resize_map(disparity: np.ndarray, path: str, pair: Pair, batch: Batch) -> np.ndarray:
    """Resize the map from `path` to `batch.width_px`, and scale its values accordingly.

    The map must have the size of the pair's views as stored.
    """
    shape = _read_left_view(pair, batch).shape[:2]
    if disparity.shape != shape:
        raise InputError(f"{path} has shape {disparity.shape}, but the views have {shape}")
    size = compute_size_at_width(disparity, batch.width_px)
    # Interpolation across a depth edge would produce disparities of neither surface.
    resized = cv2.resize(disparity, size, interpolation=cv2.INTER_NEAREST_EXACT)
    return resized * (batch.width_px / shape[1])


def load_truth(pair: Pair, batch: Batch) -> np.ndarray:
    """Load the ground-truth disparity at `batch.width_px`, with NaN where it is unknown."""
    path = str(pair.truth)
    disparity = resize_map(read_map(path), path, pair, batch)
    is_known = np.isfinite(disparity)
    if not is_known.any():
        raise InputError(f"{path} has no known disparity")
    return np.where(is_known, disparity, np.float32(np.nan))
