"""Interleaved timing of several functions, so that drift in machine speed affects all equally."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from threadpoolctl import threadpool_limits

from stereogaze.compute.threads import set_threads

TIME_BUDGET_S = 2.0
"""A function is not repeated once its cumulative run time reaches this budget."""


@dataclass(frozen=True)
class BenchmarkTarget:
    """A function to time. `warm_up` is not timed, and defaults to `run`."""

    name: str
    run: Callable[[], Any]
    warm_up: Callable[[], Any] | None = None
    serial: bool = False
    """Whether it is single-threaded, so that one measurement applies to every thread count."""


@dataclass(frozen=True)
class Measurement:
    """The median run time by thread count, and the last output."""

    seconds: dict[int, float]
    output: Any


def measure_run_times(
    targets: Sequence[BenchmarkTarget],
    thread_counts: Sequence[int],
    repeats: int,
    clock: Callable[[], float] = time.perf_counter,
) -> list[Measurement]:
    """Run each target up to `repeats` run_times per thread count, in round-robin order."""
    run_times: dict[tuple[int, int], list[float]] = {
        (index, count): []
        for count in thread_counts
        for index, target in enumerate(targets)
        if count == thread_counts[0] or not target.serial
    }
    outputs = {}
    for index, count in run_times:
        set_threads(count)
        (targets[index].warm_up or targets[index].run)()
    for _ in range(repeats):
        for (index, count), durations in run_times.items():
            if sum(durations) < TIME_BUDGET_S:
                set_threads(count)
                with threadpool_limits(count, "blas"):
                    start = clock()
                    output = targets[index].run()
                    durations.append(clock() - start)
                outputs[index] = output
    return [
        Measurement(
            {
                count: statistics.median(
                    run_times[index, thread_counts[0] if target.serial else count]
                )
                for count in thread_counts
            },
            outputs[index],
        )
        for index, target in enumerate(targets)
    ]
