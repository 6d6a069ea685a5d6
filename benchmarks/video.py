"""The video case of the benchmark, and the peak memory of `stereogaze score` on video.

For the memory: python -m benchmarks.video
"""

import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.inputs import SIZES, Size, load_source_scene
from benchmarks.timing import BenchmarkTarget
from stereogaze.comfort.video.assessment import assess_video_shots
from stereogaze.comfort.video.report import ShotAssessment
from stereogaze.compute.threads import get_thread_count
from stereogaze.datasets.middlebury import Scene
from stereogaze.disparity.matchers.sgbm import create_sgbm

FRAME_COUNT = 120
_FRAME_RATE = 24
_PEER_SIZE, _PEER_RANGE = (960, 540), (-96, 15)
_MEMORY_CLIPS = ((640, 180), 120), ((640, 180), 1200), (SIZES["hd"], 120)


def write_panning_clip(
    path: Path, scene: Scene, size: Size, frame_count: int, shot_length: int | None = None
) -> None:
    """Write a half-side-by-side H.264 clip of `size`, in which every frame moves.

    With `shot_length`, every second shot is upside down and negative.
    """
    width, height = size[0] // 4 * 2, size[1] // 2 * 2
    views = [
        cv2.resize(view, (width * 5 // 4, height * 5 // 4), interpolation=cv2.INTER_CUBIC)
        for view in (scene.left, scene.right)
    ]
    with av.open(path, "w") as output:
        stream = output.add_stream("libx264", _FRAME_RATE, {"preset": "veryfast"})
        stream.cctx.width, stream.cctx.height = 2 * width, height
        for index in range(frame_count):
            x = round(width / 9 * (1 + math.sin(index / 20)))
            y = round(height / 9 * (1 + math.cos(index / 20)))
            image = np.hstack([view[y : y + height, x : x + width] for view in views])
            if shot_length and index // shot_length % 2:
                image = 255 - image[::-1]
            output.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        output.mux(stream.encode())


def run_plain_script(path: Path) -> np.ndarray:
    """Return each frame's 2nd and 98th percentiles of parallax, in percent of the width."""
    matcher, rows = create_sgbm(_PEER_RANGE, channels=1, mode="3way"), []
    with av.open(path) as container:
        context = container.streams.video[0].cctx
        context.thread_count, context.thread_type = get_thread_count(), "AUTO"
        for frame in container.decode(video=0):
            halves = np.hsplit(frame.reformat(format="gray", threads=1).to_ndarray(), 2)
            views = (cv2.resize(half, _PEER_SIZE, interpolation=cv2.INTER_AREA) for half in halves)
            disparity = matcher.compute(*views)
            valid = disparity[disparity >= 16 * matcher.getMinDisparity()]
            rows.append(np.percentile(valid, [98, 2]) * (-100 / 16 / _PEER_SIZE[0]))
    return np.array(rows)


def create_video_targets(scene: Scene, size: Size) -> tuple[BenchmarkTarget, BenchmarkTarget]:
    """Return our assessment and the plain script on one clip, which exists as long as they do."""
    directory = tempfile.TemporaryDirectory()
    for name, frame_count in (("clip", FRAME_COUNT), ("warm-up", 8)):
        write_panning_clip(Path(directory.name, f"{name}.hsbs.mp4"), scene, size, frame_count)

    def run_on_clip(function: Callable[[Path], object], name: str) -> object:
        return function(Path(directory.name, f"{name}.hsbs.mp4"))

    ours, peer = (
        BenchmarkTarget(label, *(partial(run_on_clip, function, n) for n in ("clip", "warm-up")))
        for label, function in (
            ("Video, per frame", assess_video_shots),
            ("PyAV and StereoSGBM, 3-way, grey", run_plain_script),
        )
    )
    return ours, peer


def compare_video_outputs(shots: list[ShotAssessment], reference: np.ndarray) -> str:
    """Compare the nearest parallax of the clip."""
    difference = min(shot.near_percent for shot in shots) - reference[:, 0].min()
    return f"nearest within {abs(difference):.1f}% of the width"


def measure_peak_memory_mb(path: Path) -> float:
    """Return the peak resident memory of `stereogaze score` on Linux."""
    script = "import sys; from stereogaze.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", script, "score", path, "--frames", path.with_suffix(".csv")]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    """Print the peak memory for a short, a long and a full HD clip."""
    scene = load_source_scene(None)
    with tempfile.TemporaryDirectory() as directory:
        for size, frame_count in _MEMORY_CLIPS:
            write_panning_clip(path := Path(directory, "clip.hsbs.mp4"), scene, size, frame_count)
            print(f"{size}, {frame_count} frames: {measure_peak_memory_mb(path):.0f} MB")


if __name__ == "__main__":
    main()
