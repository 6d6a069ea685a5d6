"""Compilation of listed kernels in parallel processes, ahead of their first calls.

A kernel list has one line per specialisation: `module:function (argument types)`. The types must be
scalars, arrays or tuples of them, and the kernels must not use BLAS.
"""

import contextlib
import gc
import pkgutil
import signal
import sys
import warnings
from collections.abc import Iterable
lazy import multiprocessing

from numba.core.dispatcher import Dispatcher
from numba.core.errors import NumbaError
from numba.core.sigutils import normalize_signature

from stereogaze.compute.jit import get_entry_path
from stereogaze.compute.threads import get_thread_count


def list_loaded_kernels(package: str) -> list[str]:
    """Return the kernel list of what this process has called in `package`, largest first."""
    sizes = {
        f"{module_name}:{name} {signature}": path.stat().st_size
        for module_name, module in list(sys.modules.items())
        if module_name.startswith(f"{package}.")
        for name, value in vars(module).items()
        if isinstance(value, Dispatcher) and value.py_func.__module__ == module_name
        for signature in value.signatures
        if (path := get_entry_path(value, signature))
    }
    return sorted(sizes, key=sizes.__getitem__, reverse=True)


def precompile_kernels(lines: Iterable[str]) -> None:
    """Add the missing kernels of a list to the cache, with one forked process per thread.

    Whatever is not compiled here, for any reason, is compiled on its first call.
    """
    missing_lines = list(filter(_is_missing, lines))
    process_count = min(get_thread_count(), len(missing_lines))
    if process_count < 2 or sys.platform != "linux":
        return
    # The workers of a pool would wait forever if this process were killed.
    with (
        contextlib.suppress(OSError),
        # The warning is about locks of other threads, which the compiler does not use.
        warnings.catch_warnings(action="ignore", category=DeprecationWarning),
    ):
        context = multiprocessing.get_context("fork")
        indices = context.SimpleQueue()
        for index in (*range(len(missing_lines)), *[None] * process_count):
            indices.put(index)
        lines = (missing_lines[index] for index in iter(indices.get, None))
        processes = [
            context.Process(target=_compile_kernels, args=[lines], daemon=True)
            for _ in range(process_count)
        ]
        for process in processes:
            process.start()
        for process in processes:
            process.join()


def _parse_line(line: str) -> tuple[Dispatcher, tuple]:
    name, _, signature = line.partition(" ")
    return pkgutil.resolve_name(name), normalize_signature(signature)[0]


def _is_missing(line: str) -> bool:
    try:
        path = get_entry_path(*_parse_line(line))
    except ImportError, AttributeError, NameError, SyntaxError:  # outdated, or not a simple type
        return False
    return path is not None and not path.exists()


def _compile_kernels(lines: Iterable[str]) -> None:
    """The main function of a worker process."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()  # collections are a twentieth of the compile time
    # numba would import SciPy's linear algebra only to see whether it exists.
    sys.modules.setdefault("scipy.linalg.cython_blas", None)  # type: ignore[arg-type]
    for dispatcher, signature in map(_parse_line, lines):
        with contextlib.suppress(TypeError, NumbaError, OSError):  # the first call reports it
            dispatcher.compile(signature)
