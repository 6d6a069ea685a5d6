"""The job that runs one feature extractor on each pair of a batch."""

import time
from collections.abc import Sequence

from stereogaze.core.display import Display
from stereogaze.core.progress import track_progress
from stereogaze.datasets.loading import add_pair_context
from stereogaze.datasets.pairs import Batch
from stereogaze.features.extraction import FeatureInputs, run_extractor
from stereogaze.features.registry import FeatureExtractor
from stereogaze.io.arrays import read_records
from stereogaze.study.discomfort.cached_views import load_cached_views
from stereogaze.study.discomfort.matched_views import load_matched_views
from stereogaze.study.discomfort.records import BatchFeatures
from stereogaze.study.discomfort.stored_maps import restore_map_record


def extract_batch_features(
    *path_lists: Sequence[str], batch: Batch, extractor: FeatureExtractor, display: Display | None
) -> BatchFeatures:
    """Compute the features of each pair, and their processor time, less compilation.

    `path_lists` has the files of the batch's maps and of its gaze, if the extractor needs them.
    """
    features = BatchFeatures({}, [], extractor.custom_group)
    pairs = track_progress(batch.pairs, "Extracting features")
    readers = [read_records(*paths) for paths in path_lists if paths]
    for pair, *records in zip(pairs, *readers, strict=True):
        with add_pair_context(pair):
            arrays = {**restore_map_record(record, pair, batch) for record in records}
            if not extractor.uses_disparity:
                arrays["left"], arrays["unaligned_right"] = load_cached_views(pair, batch)
            elif "left" in extractor.inputs:
                arrays["left"], arrays["right"] = load_matched_views(pair, batch, arrays)
            arrays.pop("plane", None)
            inputs = FeatureInputs(display=display, **arrays)
            if not (features.rows or extractor.custom_group):  # compile or load the kernels
                run_extractor(extractor, inputs)
            start = time.process_time()
            features.rows[pair.id] = run_extractor(extractor, inputs)
            features.seconds.append(time.process_time() - start)
    return features
