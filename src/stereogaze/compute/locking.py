"""Advisory file locks, such as the one under which a single process creates a cache entry."""

import contextlib
import errno
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO
lazy import fcntl

_POLL_INTERVAL_S = 0.01


@contextlib.contextmanager
def lock_until_created(path: Path, timeout_s: float = 30) -> Iterator[None]:
    """Exclude other processes while the caller creates `path`; do nothing if it exists.

    The operating system releases the lock of a killed process. The caller proceeds without the
    lock where locking is unsupported, and after `timeout_s`, since the holder may be suspended.
    """
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, ImportError):
            if not path.exists():
                lock_path = path.with_suffix(".lock")
                lock_file = stack.enter_context(lock_path.open("ab"))
                stack.callback(_remove_file, lock_path)
                deadline = time.monotonic() + timeout_s
                operation = fcntl.LOCK_EX | fcntl.LOCK_NB
                while not acquire_lock(lock_file, operation) and time.monotonic() < deadline:
                    time.sleep(_POLL_INTERVAL_S)
        yield


def acquire_lock(file: BinaryIO, operation: int) -> bool:
    """Return False if another process holds the lock, and True on a file system without locks."""
    try:
        fcntl.lockf(file, operation)
    except OSError as error:
        return error.errno not in (errno.EACCES, errno.EAGAIN)
    return True


def _remove_file(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()
