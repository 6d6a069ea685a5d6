"""Loading a pair's views as its matcher received them."""

import numpy as np

from stereogaze.datasets.pairs import Batch, Pair
from stereogaze.io.arrays import ArrayRecord
from stereogaze.study.discomfort.cached_views import load_cached_views
lazy from stereogaze.disparity.alignment import VerticalDisparityPlane
lazy from stereogaze.disparity.rectification import align_view


def load_matched_views(
    pair: Pair, batch: Batch, map_record: ArrayRecord
) -> tuple[np.ndarray, np.ndarray]:
    """Load the views, and align the right one if the record of the pair's map has a `plane`."""
    left, right = load_cached_views(pair, batch)
    if "plane" in map_record:
        right = align_view(right, VerticalDisparityPlane(*map_record["plane"].tolist()))
    return left, right
