"""The job that computes the features of the true disparity."""

import numpy as np

from stereogaze.core.display import Display
from stereogaze.core.progress import track_progress
from stereogaze.datasets.loading import add_pair_context, load_truth
from stereogaze.datasets.pairs import Batch
from stereogaze.features.disparity_statistics import add_group_prefix, compute_disparity_statistics
from stereogaze.features.reliable import compute_comfort_statistics
from stereogaze.study.discomfort.records import BatchFeatures


def extract_truth_features(*, batch: Batch, display: Display) -> BatchFeatures:
    """Compute the groups `disparity` and `reliable` over each pair's known pixels."""
    rows = {}
    for pair in track_progress(batch.pairs, "Extracting features"):
        with add_pair_context(pair):
            truth = load_truth(pair, batch)
        known = truth[np.isfinite(truth)]
        rows[pair.id] = add_group_prefix("disparity", compute_disparity_statistics(known))
        rows[pair.id] |= compute_comfort_statistics(known, batch.width_px, display)
    return BatchFeatures(rows)
