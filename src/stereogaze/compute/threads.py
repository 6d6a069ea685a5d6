"""Threads for kernels that release the GIL.

Plain threads compile several times faster than numba's `parallel=True` and survive a fork.
The thread count is numba's: `NUMBA_NUM_THREADS`, `numba.set_num_threads` or `set_threads`.
"""

import contextlib
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import numba
from numba.np.ufunc import parallel

_PF_FORKNOEXEC = 0x40
_thread_state = threading.local()


def set_threads(count: int) -> None:
    """Limit the number of threads that the kernels, OpenCV and, once imported, torch use.

    Parameters
    ----------
    count : int
        Maximum thread count. For the kernels it is clamped to the range from 1 to
        `NUMBA_NUM_THREADS`, and applies to calls from the current thread.
    """
    numba.set_num_threads(max(1, min(count, numba.config.NUMBA_NUM_THREADS)))
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(max(1, count))
    if "cv2" not in sys.modules:
        os.environ["OPENCV_FOR_THREADS_NUM"] = str(count)
    elif not _HAS_INHERITED_OPENCV:
        sys.modules["cv2"].setNumThreads(count)


def _stop_opencv_threads() -> None:
    """Empty OpenCV's pool before a fork: resizing it in the child would wait for absent threads."""
    cv2 = sys.modules.get("cv2")
    if cv2 and hasattr(cv2, "setNumThreads") and not _HAS_INHERITED_OPENCV:
        thread_count = cv2.getNumThreads()
        cv2.setNumThreads(1)
        cv2.setNumThreads(thread_count)  # the threads start again on their next use


def _is_forked_process() -> bool:
    """Return whether Linux marks this process as forked without a later `exec`."""
    with contextlib.suppress(OSError):
        flags = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6]
        return bool(int(flags) & _PF_FORKNOEXEC)
    return False


# A fork that preceded this import may have copied a pool that cannot be resized.
_HAS_INHERITED_OPENCV = "cv2" in sys.modules and _is_forked_process()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_stop_opencv_threads)


def get_thread_count() -> int:
    """Return the number of threads that the caller may use, which is 1 inside `map_in_threads`."""
    if getattr(_thread_state, "is_worker", False):
        return 1
    # The first query would start numba's own pool and a multiprocessing resource tracker.
    return numba.get_num_threads() if parallel._is_initialized else numba.config.NUMBA_NUM_THREADS


@functools.cache
def _get_thread_pool(process_id: int) -> ThreadPoolExecutor:
    """Return the pool of `process_id`; a forked child inherits none of its parent's threads."""
    return ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS)


def map_in_threads[T, R](function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Return `[function(item) for item in items]`, scheduled dynamically across threads."""
    tasks = list(items)
    thread_count = min(get_thread_count(), len(tasks))
    if thread_count <= 1:
        return [function(item) for item in tasks]
    results: list[Any] = [None] * len(tasks)
    indices = iter(range(len(tasks)))

    def run_worker() -> None:
        _thread_state.is_worker = True
        try:
            for index in indices:
                results[index] = function(tasks[index])
        finally:
            _thread_state.is_worker = False
            for _ in indices:  # drain the queue, so that an exception stops the other workers
                pass

    futures = [_get_thread_pool(os.getpid()).submit(run_worker) for _ in range(thread_count - 1)]
    try:
        run_worker()
    finally:
        wait(futures)
    for future in futures:
        future.result()
    return results


def map_row_ranges[R](
    function: Callable[..., R], size: int, *args: Any, range_length: int | None = None
) -> list[R]:
    """Call `function(*args, start, stop)` in threads, on ranges that partition `range(size)`.

    There is one range per thread unless `range_length` sets the range length. Set it if the result
    depends on the range boundaries, as a floating-point sum does.
    """
    step = range_length or max(1, -(-size // get_thread_count()))
    return map_in_threads(
        lambda start: function(*args, start, min(start + step, size)), range(0, size, step)
    )
