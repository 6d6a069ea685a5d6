"""The memory and time that jobs request from a cluster. docs/clusters.md has the measurements."""

import math
from typing import NamedTuple

_SAFETY_FACTOR = 6  # for slower processors and busy file servers
_STARTUP_S = 30  # imports, and compiling the kernels where the cache is empty
_PLANNER_MB = 200
_PLANNED_FILES_PER_MB = 200


class _StageCost(NamedTuple):
    """The cost of a stage on one thread, decoding included."""

    bytes_per_pixel: int
    seconds_per_megapixel: float


_STAGE_COSTS = {
    "inspection": _StageCost(30, 0.11),
    "dsad": _StageCost(40, 0.1),
    "dssim": _StageCost(60, 0.3),
    "dflow": _StageCost(250, 2.5),
    "sgbm": _StageCost(80, 0.5),
    "sgm": _StageCost(80, 0.15),
    "gaze": _StageCost(30, 0.4),
    "features": _StageCost(80, 0.1),
    "plotting": _StageCost(120, 0.2),
}
_CUSTOM_COST = _StageCost(500, 10.0)  # of a user's function


def estimate_image_mb(stage: str, pixel_count: int) -> int:
    """Estimate the memory of a job that holds one pair at a time."""
    cost = _STAGE_COSTS.get(stage, _CUSTOM_COST)
    return 500 + math.ceil(cost.bytes_per_pixel * pixel_count / 1e6)


def estimate_image_minutes(stage: str, pixel_count: int, pair_count: int) -> int:
    """Estimate the time of a job that processes `pair_count` pairs."""
    cost = _STAGE_COSTS.get(stage, _CUSTOM_COST)
    return estimate_minutes(cost.seconds_per_megapixel * pair_count * max(pixel_count / 1e6, 0.15))


def estimate_figure_mb(pixel_count: int, pair_count: int, matcher_count: int) -> int:
    """Estimate the memory that holds the views and maps of all example pairs at once."""
    example_mb = math.ceil(pixel_count * pair_count * (6 + 4 * matcher_count) / 1e6)
    return estimate_image_mb("features", pixel_count) + 200 + example_mb


def choose_evaluation_threads(pair_count: int) -> int:
    """Choose one thread for a small set, which gains more from running many models at once."""
    return 1 if pair_count <= 1500 else 4


def estimate_evaluation_mb(pair_count: int, thread_count: int) -> int:
    """Estimate the memory of one float32 kernel matrix per thread, or that of all pairs."""
    return 500 + math.ceil(4 * pair_count**2 * max(0.8 * thread_count, 1.2) / 1e6)


def estimate_evaluation_minutes(pair_count: int, thread_count: int, fit_count: int) -> int:
    """Estimate the time of `fit_count` SVR fits, which grows with the square of `pair_count`."""
    seconds_per_fit = (0.003 + 0.04 * (pair_count / 800) ** 2) / 80
    return estimate_minutes(fit_count * seconds_per_fit / thread_count)


def scale_request(name: str, estimate: int, input_file_count: int, attempt: int) -> int:
    """Return the `mem_mb` or `runtime` to request for a job's `estimate`, doubled on each retry.

    On Slurm two Snakemake processes plan the workflow within the job's memory limit.
    """
    planner_mb = _PLANNER_MB + input_file_count // _PLANNED_FILES_PER_MB
    return (estimate + (2 * planner_mb if name == "mem_mb" else 0)) << (attempt - 1)


def estimate_minutes(seconds: float) -> int:
    """Return the request for work that takes `seconds` on the measured machine."""
    return math.ceil(_SAFETY_FACTOR * (_STARTUP_S + seconds) / 60)
