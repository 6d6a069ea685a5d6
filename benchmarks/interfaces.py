"""Time the commands and the library's entry points on a small and on a large input.

Usage: python -m benchmarks.interfaces [--only TEXT]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import stereogaze as sg
from benchmarks.inputs import SIZES, load_source_scene
from benchmarks.interface_inputs import InputWriter
from benchmarks.timing import BenchmarkTarget, measure_run_times
from stereogaze.compute.threads import get_thread_count
from stereogaze.datasets.eye_tracking.reader import read_recordings
from stereogaze.datasets.ratings import RatingSheet, read_ratings
from stereogaze.study.discomfort.inspection import inspect_views

type _Case = tuple[str, Callable[[], object]]
type _Row = tuple[str, _Case, _Case]
"""An operation, and the two cases to compare, each with its label."""

_TINY, _HUGE = (64, 64), (6000, 4000)
_REPEATS = 3


def run_command(*arguments: object, cache_directory: str | None = None) -> None:
    """Run `stereogaze` in a new process and a temporary working directory."""
    environment = os.environ | ({"NUMBA_CACHE_DIR": cache_directory} if cache_directory else {})
    command = [sys.executable, "-m", "stereogaze", *map(str, arguments)]
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run(command, cwd=directory, env=environment, capture_output=True, check=True)


def run_with_empty_cache(*arguments: object) -> None:
    """Call `run_command` with a new kernel cache."""
    with tempfile.TemporaryDirectory() as directory:
        run_command(*arguments, cache_directory=directory)


def _create_command(label: str, *arguments: object) -> _Case:
    return label, partial(run_command, *arguments)


def generate_score_rows(inputs: InputWriter) -> Iterator[_Row]:
    """Yield the rows of `stereogaze score` on photographs."""
    tiny, full_hd, huge = map(inputs.write_pair, (_TINY, SIZES["hd"], _HUGE))
    warm = _create_command("Full HD", "score", full_hd)
    yield "First `score`", warm, ("Empty cache", partial(run_with_empty_cache, "score", full_hd))
    yield "`score --plot`", warm, _create_command("With `--plot`", "score", full_hd, "--plot", ".")
    for options in ((), ("--fix", "DIR")):
        yield (
            f"`{' '.join(('score', *options))}`",
            _create_command("64 x 64", "score", tiny, *options),
            _create_command("24 megapixels", "score", huge, *options),
        )
    yield (
        "`score`, MPO",
        _create_command("64 x 64", "score", inputs.write_pair(_TINY, ".mpo")),
        _create_command("24 megapixels", "score", inputs.write_pair(_HUGE, ".mpo")),
    )
    panorama = "--projection", "equirectangular-360"
    yield (
        "`score`, panorama",
        _create_command("256 x 128", "score", inputs.write_pair((256, 128)), *panorama),
        _create_command("8192 x 4096", "score", inputs.write_pair((8192, 4096)), *panorama),
    )
    yield (
        "`score DIR`",
        _create_command("2 pairs of 64 x 64", "score", inputs.copy_file(tiny, 2)),
        _create_command("100 pairs", "score", inputs.copy_file(tiny, 100)),
    )


def generate_video_rows(inputs: InputWriter) -> Iterator[_Row]:
    """Yield the rows of video."""
    tiny, huge = inputs.write_clip((256, 72), 5), inputs.write_clip(SIZES["4k"], 12)
    for options in ((), ("--fix", "DIR")):
        yield (
            f"`{' '.join(('score', *options))}`, video",
            _create_command("5 frames of 256 x 72", "score", tiny, *options),
            _create_command("12 frames of 4K", "score", huge, *options),
        )
    yield (
        "`assess_video_shots`",
        ("5 frames of 256 x 72", partial(sg.assess_video_shots, tiny)),
        ("20 shots of 12", partial(sg.assess_video_shots, inputs.write_clip((256, 72), 240, 12))),
    )


def generate_other_command_rows(inputs: InputWriter) -> Iterator[_Row]:
    """Yield the rows of `stereogaze scanpath` and `stereogaze import`."""
    tiny, huge = map(inputs.write_photograph, (_TINY, _HUGE))
    options = "--density", "DIR", "--paths"
    yield (
        "`scanpath --density DIR --paths N`",
        _create_command("64 x 64, 2 paths", "scanpath", tiny, *options, 2),
        _create_command("24 megapixels, 500 paths", "scanpath", huge, *options, 500),
    )
    command = "import", "middlebury"
    yield (
        "`import middlebury`",
        _create_command("1 of 64 x 64", *command, inputs.write_middlebury_scenes(_TINY, 1), "out"),
        _create_command("8 of 4K", *command, inputs.write_middlebury_scenes(SIZES["4k"], 8), "out"),
    )


def generate_library_rows(inputs: InputWriter) -> Iterator[_Row]:
    """Yield the rows of the functions on images and scanpaths."""
    tiny, huge = map(inputs.resize_views, (_TINY, _HUGE))
    for function in (sg.assess_comfort, sg.detect_view_order, inspect_views):
        yield (
            f"`{function.__name__}`",
            ("64 x 64", partial(function, *tiny)),
            ("24 megapixels", partial(function, *huge)),
        )
    if find_spec("torch"):
        small, large = (lambda v=v: sg.NeuralObserver(v[0]).density([]) for v in (tiny, huge))
        yield "`NeuralObserver.density`", ("64 x 64", small), ("24 megapixels", large)
    rng = np.random.default_rng(0)
    few, many = (rng.random((count, 2)) * size for count, size in ((2, _TINY), (5000, _HUGE)))
    small, large = (
        partial(sg.compute_saliency_metrics, view[..., 0], points, view.shape)
        for view, points in ((tiny[0], few), (huge[0], many))
    )
    yield (
        "`compute_saliency_metrics`",
        ("64 x 64, 2 fixations", small),
        ("24 megapixels, 5,000", large),
    )
    small, large = (partial(sg.compare_scanpaths, p, p[::-1], _HUGE[::-1]) for p in (few, many))
    yield "`compare_scanpaths`", ("2 fixations", small), ("5,000", large)


def generate_table_rows(inputs: InputWriter) -> Iterator[_Row]:
    """Yield the rows of the readers of ratings and of fixations."""
    small, large = (
        partial(read_ratings, RatingSheet(str(inputs.write_ratings(ids, rater_count))), ids)
        for pair_count, rater_count in ((10, 3), (2000, 100))
        for ids in [[f"p{index}" for index in range(pair_count)]]
    )
    yield "`read_ratings`", ("30 ratings", small), ("200,000", large)
    small, large = (
        partial(read_recordings, directory / "fixations.csv", directory)
        for directory in (inputs.write_fixations(1, 2), inputs.write_fixations(1000, 20))
    )
    yield "`read_recordings`", ("20 fixations", small), ("200,000", large)


def _get_cpu_time() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def main() -> None:
    """Print one Markdown table of median times."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="time the operations that contain this text")
    parser.add_argument("--cpu", action="store_true", help="measure CPU time, not wall-clock time")
    args = parser.parse_args()
    clock = _get_cpu_time if args.cpu else time.perf_counter
    print("| Operation | Input | s | Second input | s | Ratio |\n|---|---|--:|---|--:|--:|")
    with tempfile.TemporaryDirectory() as directory:
        inputs = InputWriter(load_source_scene(None), Path(directory))
        for generate_rows in (
            generate_score_rows,
            generate_video_rows,
            generate_other_command_rows,
            generate_library_rows,
            generate_table_rows,
        ):
            for operation, *cases in generate_rows(inputs):
                if args.only in operation:
                    print(_measure_row(operation, cases, clock), flush=True)


def _measure_row(operation: str, cases: list[_Case], clock: Callable[[], float]) -> str:
    """Time both cases, interleaved. The first compiles the kernels, so it is also the warm-up."""
    (first_label, first_run), (second_label, second_run) = cases
    targets = [
        BenchmarkTarget(first_label, first_run),
        BenchmarkTarget(second_label, second_run, warm_up=lambda: None),
    ]
    thread_count = get_thread_count()
    first_s, second_s = (
        measurement.seconds[thread_count]
        for measurement in measure_run_times(targets, [thread_count], _REPEATS, clock)
    )
    ratio = second_s / first_s
    cells = first_label, f"{first_s:.2g}", second_label, f"{second_s:.2g}"
    return f"| {operation} | {' | '.join(cells)} | {ratio:,.{int(ratio < 10)}f}x |"


if __name__ == "__main__":
    main()
