"""Compare MultiMatch with multimatch-gaze, in values and CPU time, on recorded scanpaths."""

import argparse
import itertools
import time
from typing import Any

import multimatch_gaze
import numpy as np

import stereogaze as sg
from stereogaze.datasets.eye_tracking.reader import read_recordings
from stereogaze.fixation.density import Size
from stereogaze.fixation.metrics.scanpaths import compare_scanpath_pairs


def compare_in_batch(scanpaths: list[np.ndarray], pairs: np.ndarray, size: Size) -> Any:
    return compare_scanpath_pairs(scanpaths, pairs, size)[:, :5]


def compare_singly(scanpaths: list[np.ndarray], pairs: np.ndarray, size: Size) -> Any:
    results = (sg.compare_scanpaths(scanpaths[i], scanpaths[j], size[::-1]) for i, j in pairs)
    return [list(result.values())[:5] for result in results]


def compare_with_peer(scanpaths: list[np.ndarray], pairs: np.ndarray, size: Size) -> Any:
    records = [np.rec.fromarrays(rows.T, names="start_x,start_y,duration") for rows in scanpaths]
    return [np.hstack(multimatch_gaze.docomparison(records[i], records[j], size)) for i, j in pairs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fixations", help="a fixation file with durations")
    parser.add_argument("images", help="the directory of its images")
    parser.add_argument("--image-count", type=int, default=20)
    args = parser.parse_args()
    recordings = read_recordings(args.fixations, args.images)
    if recordings.durations_ms is None:
        parser.error(f"{args.fixations} has no durations")
    sg.compare_scanpaths([[2, 2]], [[2, 2]], (4, 4))  # loads the kernels
    functions = compare_in_batch, compare_singly, compare_with_peer
    seconds = dict.fromkeys(functions, 0.0)
    values: dict[object, list[Any]] = {function: [] for function in functions}
    for name in itertools.islice(recordings.paths, args.image_count):
        columns = zip(recordings.paths[name], recordings.durations_ms[name], strict=True)
        scanpaths = [np.c_[points, np.array(ms, float)] for points, ms in columns]
        pairs = np.transpose(np.triu_indices(len(scanpaths), 1))
        for function in functions:
            start = time.process_time()
            values[function].extend(function(scanpaths, pairs, recordings.sizes[name]))
            seconds[function] += time.process_time() - start
    expected = np.array(values[compare_with_peer])
    for function in functions:
        difference = np.nanmax(np.abs(values[function] - expected))
        print(
            f"{function.__name__}: {1e6 * seconds[function] / len(expected):.1f} µs per pair, "
            f"maximum difference {difference:.1g} over {len(expected):,} pairs"
        )


if __name__ == "__main__":
    main()
