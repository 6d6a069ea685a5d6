"""The jobs that run a matcher: on a batch of rated pairs, and on Middlebury scenes."""

import statistics
import time
from collections.abc import Sequence

import numpy as np

from stereogaze.core.image_arrays import validate_map
from stereogaze.core.progress import track_progress
from stereogaze.datasets.loading import add_pair_context, resize_map
from stereogaze.datasets.middlebury import load_motorcycle_scene, read_scene
from stereogaze.datasets.pairs import Batch, Pair
from stereogaze.disparity.estimate import estimate_disparity
from stereogaze.disparity.registry import AlignmentMode, Matcher, MatcherFunction, SuppliedMaps
from stereogaze.disparity.search_range import SearchRange
from stereogaze.disparity.supplied_maps import decode_supplied_map
from stereogaze.io.arrays import ArrayRecord, open_record_writer
from stereogaze.io.disparity_maps import read_map
from stereogaze.study.discomfort.matched_views import load_matched_views
from stereogaze.study.discomfort.records import BatchInspection, MatcherAccuracy, MatchingTimes
from stereogaze.study.discomfort.stored_maps import reduce_map_record


def match_batch(
    maps_path: str,
    *inspection_paths: str,
    batch: Batch,
    matcher: Matcher,
    search_range: SearchRange | None,
    alignment: AlignmentMode,
) -> MatchingTimes:
    """Write the record of each pair's map, and return the times, less compilation.

    If `alignment` is `auto`, pairs are aligned by the planes in `inspection_paths`, and the record
    of an aligned pair also has its `plane`.
    """
    inspections = {**BatchInspection.read(path).pairs for path in inspection_paths}
    seconds: list[float] = []

    def compute_record(pair: Pair) -> ArrayRecord:
        if isinstance(matcher, SuppliedMaps):
            return {"disparity": _load_supplied_map(pair, batch, matcher)}
        plane = inspections[pair.id].plane if alignment == "auto" else None
        record = {"plane": np.array(plane)} if plane else {}
        left, right = load_matched_views(pair, batch, record)
        if matcher.is_builtin and not seconds:  # compile or load the kernels
            _run_matcher(matcher, left[:160, :480], right[:160, :480], search_range)
        start = time.process_time()
        record["disparity"] = _run_matcher(matcher, left, right, search_range)
        seconds.append(time.process_time() - start)
        return reduce_map_record(record, matcher, search_range)

    with open_record_writer(maps_path) as write_record:
        for pair in track_progress(batch.pairs, "Matching"):
            with add_pair_context(pair):
                write_record(compute_record(pair))
    return MatchingTimes(seconds)


def measure_accuracy(
    *, matcher: MatcherFunction, scene_directories: Sequence[str]
) -> MatcherAccuracy:
    """Measure the bad pixels on each scene or, without any, on the Motorcycle pair."""
    scenes = map(read_scene, scene_directories) if scene_directories else [load_motorcycle_scene()]
    names, percentages = [], []
    for scene in track_progress(scenes, "Middlebury", total=len(scene_directories)):
        disparity = _run_matcher(matcher, scene.left, scene.right, scene.search_range)
        names.append(scene.name)
        percentages.append(scene.compute_bad_pixel_percent(disparity))
    return MatcherAccuracy(names, statistics.fmean(percentages))


def _run_matcher(
    matcher: MatcherFunction, left: np.ndarray, right: np.ndarray, search_range: SearchRange | None
) -> np.ndarray:
    return estimate_disparity(left, right, matcher.function, search_range, **matcher.options)


def _load_supplied_map(pair: Pair, batch: Batch, maps: SuppliedMaps) -> np.ndarray:
    path = maps.get_path(pair.id)
    disparity = resize_map(decode_supplied_map(read_map(path), maps, path), path, pair, batch)
    return validate_map(disparity, disparity.shape, path)
