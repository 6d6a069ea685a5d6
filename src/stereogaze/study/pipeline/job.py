"""The runtime of a job: its thread limit, its log and its error handling."""

import contextlib
import functools
import gc
import logging
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stereogaze.compute.allocator import retain_freed_memory
from stereogaze.core.errors import InputError
from stereogaze.io.atomic import remove_partial_files
from stereogaze.study.pipeline.verification import PlannedFile, verify_files
lazy from stereogaze.compute.threads import set_threads

_logger = logging.getLogger("stereogaze")


@dataclass(frozen=True, repr=False)
class JobArguments:
    """The keyword arguments of a script's library call, and the files that the job verifies."""

    values: dict[str, Any]
    list_files: Callable[[], list[PlannedFile]] = list

    def __reduce__(self) -> tuple[Any, ...]:
        # Snakemake pickles the params of a job that starts, so an idle run lists no files.
        return JobArguments, (self.values, functools.partial(list, self.list_files()))

    def __repr__(self) -> str:
        # Snakemake writes the repr of every param into its HTML report, unescaped.
        return f"JobArguments({', '.join(self.values)})"


@contextlib.contextmanager
def run_job(snakemake: Any) -> Iterator[dict[str, Any]]:
    """Run the body of a script, and yield the arguments from its rule's `create_params`.

    Log records, warnings and standard error go to the job's log. Invalid input, an input that
    differs from the planned one, or a failed file operation ends the job with one message.
    """
    # With the default method, each worker that a user's function starts would rerun the script.
    multiprocessing.set_start_method("fork", force=True)
    _limit_threads(snakemake.threads)
    retain_freed_memory()
    for output in snakemake.output:
        remove_partial_files(output)
    start = time.monotonic()
    with _redirect_to_log(snakemake.log[0]):
        try:
            with verify_files(snakemake.params.arguments.list_files()):
                yield snakemake.params.arguments.values
        except (InputError, OSError) as error:
            _logger.error("Error: %s", error)
            sys.exit(f"\nError: {error}\n")
        except KeyboardInterrupt:
            _logger.error("Interrupted")
            sys.exit(128 + signal.SIGINT)
        except Exception:
            _logger.exception("The job failed")
            raise
        finally:
            gc.freeze()  # collecting the libraries at exit would take longer than many jobs
        seconds = time.monotonic() - start
        _logger.info("done in %.1f s on %d thread(s)%s", seconds, snakemake.threads, _format_peak())


def _limit_threads(thread_count: int) -> None:
    """Like `set_threads`, without importing numba into a job that does not use it."""
    names = "OPENCV_FOR_THREADS_NUM", "NUMBA_NUM_THREADS"
    if all(os.environ.get(name) == str(thread_count) for name in names):  # as in a forked job
        return
    os.environ["OPENCV_FOR_THREADS_NUM"] = str(thread_count)
    if "numba" in sys.modules:
        set_threads(thread_count)
    else:
        os.environ["NUMBA_NUM_THREADS"] = str(thread_count)
        if "cv2" in sys.modules:
            sys.modules["cv2"].setNumThreads(thread_count)


@contextlib.contextmanager
def _redirect_to_log(path: str) -> Iterator[None]:
    logging.raiseExceptions = False  # on a full disk the job's own error is the one to report
    log_file = open(path, "w", encoding="utf-8", errors="backslashreplace")  # noqa: SIM115
    handler = logging.StreamHandler(log_file)
    _logger.addHandler(handler)
    _logger.setLevel(logging.INFO)
    try:
        with contextlib.redirect_stderr(log_file):
            yield
    finally:
        _logger.removeHandler(handler)
        with contextlib.suppress(OSError):
            log_file.close()


def _format_peak() -> str:
    """Format Linux's record of this process's peak memory; `getrusage` would give the parent's."""
    with contextlib.suppress(OSError, IndexError):
        kilobytes = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
        return f", peak {int(kilobytes) // 1024} MB"
    return ""
