"""The job that simulates gaze on the left views of a batch."""

from collections.abc import Iterator

from stereogaze.core.progress import track_progress
from stereogaze.datasets.loading import add_pair_context
from stereogaze.datasets.pairs import Batch
from stereogaze.features.gaze_simulation import simulate_gaze
from stereogaze.features.registry import GazeParameters
from stereogaze.io.arrays import ArrayRecord
from stereogaze.study.discomfort.cached_views import load_cached_left_view


def simulate_batch_gaze(*, batch: Batch, parameters: GazeParameters) -> Iterator[ArrayRecord]:
    """Yield the fixation `density` and `scanpaths` of each pair."""
    for pair in track_progress(batch.pairs, "Simulating gaze"):
        with add_pair_context(pair):
            yield simulate_gaze(load_cached_left_view(pair, batch), parameters)
