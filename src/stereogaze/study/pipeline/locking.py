"""Locks that the operating system releases when a run ends, however it ends."""

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from stereogaze.compute.locking import acquire_lock
from stereogaze.core.errors import InputError
from stereogaze.study.project import STATE_DIRECTORY


@contextlib.contextmanager
def lock_run(results: str, *, must_be_alone: bool = False) -> Iterator[None]:
    """Lock `results` for this run, and mark the working directory as in use.

    With `must_be_alone`, any other active run in the working directory is an error.
    """
    with (
        _open_lock_file(Path(results, ".state/lock")) as results_file,
        _open_lock_file(STATE_DIRECTORY / "lock") as directory_file,
    ):
        if not acquire_lock(results_file, fcntl.LOCK_EX | fcntl.LOCK_NB):
            raise InputError(f"{results} is locked by another run, which is still active")
        if must_be_alone and not acquire_lock(directory_file, fcntl.LOCK_EX | fcntl.LOCK_NB):
            raise InputError("cannot resume: another run is still active in the working directory")
        acquire_lock(directory_file, fcntl.LOCK_SH)
        yield


def _open_lock_file(path: Path) -> BinaryIO:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("a+b")
