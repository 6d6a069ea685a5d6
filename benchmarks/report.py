"""The benchmark's tables, and their insertion into a Markdown page."""

import os
import platform
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import cv2
import llvmlite.binding
import numpy as np

from benchmarks.stages import MATCHER_PEERS, BenchmarkCase
from benchmarks.timing import TIME_BUDGET_S, Measurement
from stereogaze.core.errors import InputError
from stereogaze.datasets.middlebury import Scene
from stereogaze.disparity.estimate import estimate_disparity
from stereogaze.plotting.tables import Column, Table

START_MARKER, END_MARKER = "<!-- benchmark:start -->", "<!-- benchmark:end -->"
type Row = dict[str, str]


def create_speed_rows(
    case: BenchmarkCase, measurement: Measurement, peer_measurements: Sequence[Measurement]
) -> list[Row]:
    """Create one row per peer of `case`."""
    rows, min_threads, max_threads = [], min(measurement.seconds), max(measurement.seconds)
    for (peer, compare_outputs), peer_measurement in zip(
        case.peers, peer_measurements, strict=True
    ):
        row = {"stage": case.target.name, "input": case.input_label, "peer": peer.name}
        for count, seconds in measurement.seconds.items():
            row[f"ours{count}"] = _format_milliseconds(seconds / case.operation_count)
            row[f"peer{count}"] = _format_milliseconds(
                peer_measurement.seconds[count] / case.operation_count
            )
            row[f"ratio{count}"] = f"{peer_measurement.seconds[count] / seconds:.1f}x"
        row["gain"] = f"{measurement.seconds[min_threads] / measurement.seconds[max_threads]:.2f}x"
        rows.append(row | {"outputs": compare_outputs(measurement.output, peer_measurement.output)})
    return rows


def _format_milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{1 if seconds < 0.1 else 0}f}"


def create_speed_table(
    rows: list[Row], thread_counts: Sequence[int], source: str, repeats: int
) -> Table:
    """Tabulate the run times and ratios at each thread count."""
    columns = [Column("stage", "Stage"), Column("input", "Input"), Column("peer", "Peer")]
    for count in thread_counts:
        columns += [
            Column(f"ours{count}", f"{count} thread{'s' * (count > 1)}: ours, ms"),
            Column(f"peer{count}", "peer, ms"),
            Column(f"ratio{count}", "ratio"),
        ]
    if len(thread_counts) > 1:
        columns.append(Column("gain", f"Our gain from {thread_counts[-1]} threads"))
    note = (
        f"Images are {source}, resampled; a third number counts the disparities searched. Each "
        f"time is the median of up to {repeats} interleaved runs after a warm-up, and of one where "
        f"it is over {TIME_BUDGET_S:g} s. TV-L1 and SciPy have no threads, so each is timed for "
        "one column. A pixel is wrong if it is off by more than one pixel of the original or of "
        "the resampled image, whichever is larger; only pixels that the peer answers count. The "
        "split uses rendered pairs with model-labelled scores."
    )
    return Table("Speed beside each peer", [*columns, Column("outputs", "Outputs")], rows, note)


def create_accuracy_table(algorithms: Sequence[str], scenes: Sequence[Scene]) -> Table:
    """Tabulate the error rates of each matcher and its peers on `scenes` at native resolution."""
    error_rates: dict[str, list[tuple[float, float, float]]] = {}
    for algorithm in algorithms:
        for scene in scenes:
            views = scene.left, scene.right
            maps = {algorithm: estimate_disparity(*views, algorithm, scene.search_range)}
            for peer, convert_output in (
                create_peer(scene) for create_peer in MATCHER_PEERS[algorithm]
            ):
                maps[peer.name] = convert_output(peer.run())
            for name, disparity in maps.items():
                errors = np.abs(disparity - scene.truth)[scene.visible]
                fractions = np.mean(errors > 1), np.mean(np.isnan(errors)), np.mean(~(errors <= 1))
                error_rates.setdefault(name, []).append(fractions)
    keys = "wrong", "missing", "either"
    rows = [
        {"name": name, **dict(zip(keys, 100 * np.mean(fractions, axis=0), strict=True))}
        for name, fractions in error_rates.items()
    ]
    headings = "Over 1 px wrong, %", "Unanswered, %", "Together, %"
    columns = [Column(key, text, ".1f") for key, text in zip(keys, headings, strict=True)]
    scene_names = ", ".join(scene.name for scene in scenes)
    note = f"Means over the visible pixels of Middlebury's {scene_names}."
    return Table("Accuracy of the matchers", [Column("name", "Matcher"), *columns], rows, note)


def describe_machine() -> str:
    """Describe the processor and the library versions."""
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    names = "numba", "NumPy", "SciPy", "scikit-image", "scikit-learn"
    return (
        f"{model[1] if model else platform.machine()} ({llvmlite.binding.get_host_cpu_name()}), "
        f"{os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}, "
        f"OpenCV {cv2.__version__}, {', '.join(f'{name} {version(name)}' for name in names)}"
    )


def read_enclosing_text(page: Path) -> tuple[str, str]:
    """Read the text of `page` before and after the generated section, including the markers."""
    if not page.exists():
        return START_MARKER, END_MARKER + "\n"
    text = page.read_bytes().decode(errors="replace")
    start, end = text.find(START_MARKER), text.find(END_MARKER)
    if not 0 <= start < end or "\ufffd" in text:
        raise InputError(f"{page} must be UTF-8 with a line {START_MARKER} and then {END_MARKER}")
    return text[: start + len(START_MARKER)], text[end:]
