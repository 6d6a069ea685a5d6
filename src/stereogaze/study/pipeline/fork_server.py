"""A process that imports the libraries once, and forks each local job from itself.

Importing them takes longer than many jobs. The server imports no module that computes a result,
so a job still loads, and verifies, the package's code itself.
"""

import atexit
import contextlib
import ctypes
import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple, NoReturn

from stereogaze.study.project import RUN_CACHE_VARIABLE

_CORE_MODULES = (
    "snakemake.iocontainers",
    "snakemake.logging",
    "numpy.random",
    "cv2",
    "numba",
    "PIL.PngImagePlugin",
    "pyarrow",
    "tqdm",
)
_OTHER_MODULES = (
    "scipy.special",
    "scipy.optimize",
    "matplotlib.figure",
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_pdf",
    "fontTools.subset",
    "pyarrow.parquet",
)
# The libraries read these when they are imported, so the server runs single-threaded jobs only.
_THREAD_VARIABLES = (
    *(f"{name}_NUM_THREADS" for name in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA")),
    "OPENCV_FOR_THREADS_NUM",
)
_MAX_MESSAGE_SIZE = 2**16
_DESCRIPTOR_DIRECTORY = "/proc/self/fd"


class _Request(NamedTuple):
    script_path: str
    variables: Mapping[str, str]


class ForkServer:
    """The client side of the server, which ends when `connection` is closed."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self.is_used = False

    def run_script(self, script_path: str, variables: Mapping[str, str]) -> int:
        """Run a Python script with further environment variables, and return its exit code.

        Raises `ConnectionError` if the server has ended. Threads may call this concurrently.
        """
        self.is_used = True
        read_descriptor, write_descriptor = os.pipe()
        with open(read_descriptor, "rb") as status_pipe:
            try:
                message = json.dumps(_Request(script_path, variables)).encode()
                socket.send_fds(self._connection, [message], [write_descriptor])
            finally:
                os.close(write_descriptor)
            return int(status_pipe.read() or -signal.SIGKILL)


@contextlib.contextmanager
def start_fork_server() -> Iterator[ForkServer]:
    """Start the server, which needs Linux, and stop it at the end of the block."""
    client_end, server_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with server_end:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(server_end.fileno())],
            pass_fds=[server_end.fileno()],
            env=os.environ | dict.fromkeys(_THREAD_VARIABLES, "1"),
        )
    server = ForkServer(client_end)
    with process, client_end:
        try:
            yield server
        finally:
            if not server.is_used:  # an idle run does not wait for the imports
                process.kill()


def _initialize_numba() -> None:
    """Compile numba's runtime, which each process otherwise does before its first kernel."""
    target = importlib.import_module("numba.core.registry").cpu_target
    importlib.import_module("numba.core.runtime").rtsys.initialize(target.target_context)


def _initialize_opencv() -> None:
    """Fill the tables that OpenCV computes on a process's first conversion to Lab."""
    cv2, numpy = map(importlib.import_module, ("cv2", "numpy"))
    cv2.cvtColor(numpy.zeros((1, 1, 3), "uint8"), cv2.COLOR_RGB2Lab)


def _run_preload_step(step: Callable[[], object]) -> None:
    with contextlib.suppress(Exception):  # a job that needs the library reports the error
        step()
    gc.freeze()  # a collection in a job would copy the pages that it shares with the server


def _serve_requests(connection: socket.socket) -> _Request | None:
    """Return a request in each forked job, and None in the server when the client has gone."""
    for name in _CORE_MODULES:
        _run_preload_step(partial(importlib.import_module, name))
    _run_preload_step(_initialize_numba)
    steps: list[Callable[[], object]] = [_initialize_opencv]
    steps += [partial(importlib.import_module, name) for name in _OTHER_MODULES]
    while True:
        while steps and not select.select([connection], [], [], 0)[0]:
            _run_preload_step(steps.pop(0))
        message, descriptors, *_ = socket.recv_fds(connection, _MAX_MESSAGE_SIZE, 1)
        _reap_children(os.WNOHANG if message else 0)
        if not message:
            return None
        if _fork_process() == 0:
            connection.close()
            _fork_job(descriptors[0])
            return _Request(*json.loads(message))
        os.close(descriptors[0])


def _reap_children(options: int) -> None:
    """Collect the ended children, so that `time` and `getrusage` count them as the run's."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def _fork_job(status_descriptor: int) -> None:
    """Return in a child process. This process writes the child's exit code, and exits."""
    if job_id := _fork_process():
        with contextlib.suppress(OSError):
            exit_code = os.waitstatus_to_exitcode(os.waitpid(job_id, 0)[1])
            os.write(status_descriptor, str(exit_code).encode())
        os._exit(0)
    os.close(status_descriptor)


def _fork_process() -> int:
    # Python warns about the background thread of pyarrow's allocator, which is safe to fork.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return os.fork()


def _run_script(request: _Request) -> None:
    """Run the script with the state that a new interpreter would have."""
    os.environ.update(request.variables)
    tempfile.tempdir = None
    sys.modules["numpy.random"].seed()
    sys.argv[:] = [request.script_path]
    descriptors = set(os.listdir(_DESCRIPTOR_DIRECTORY))
    runpy.run_path(request.script_path, run_name="__main__")
    # A user's function may have left a thread running, or data in the buffer of an open file.
    if threading.active_count() == 1 and descriptors >= set(os.listdir(_DESCRIPTOR_DIRECTORY)):
        _exit_without_unloading()


def _exit_without_unloading() -> NoReturn:
    """Exit with code 0. Unloading the libraries would take longer than many jobs."""
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    ctypes.CDLL(None).fflush(None)
    os._exit(0)


def main() -> None:
    """Serve the socket whose descriptor is the first argument."""
    interrupt_handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C ends only the jobs
    # The file has no name, so the system deletes it however the run ends.
    with tempfile.TemporaryFile() as cache_file:
        os.environ[RUN_CACHE_VARIABLE] = str(cache_file.fileno())
        if request := _serve_requests(socket.socket(fileno=int(sys.argv[1]))):
            signal.signal(signal.SIGINT, interrupt_handler)
            _run_script(request)
        else:
            _exit_without_unloading()


if __name__ == "__main__":
    main()
