"""The check that a job reads the same bytes that planning hashed."""

import contextlib
import hashlib
import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from stereogaze.core.errors import InputError

_MIN_AGE_NS = 2_000_000_000  # a younger file can change again within one tick of its clock
_SHA256 = re.compile(r"[0-9a-f]{64}")


class PlannedFile(NamedTuple):
    """A file's hash, and a status that implies that hash if one is known."""

    path: str
    sha256: str
    status: list[int] | None = None


_files_by_path: dict[str, PlannedFile] = {}
_paths_by_hash: dict[str, set[str]] = defaultdict(set)


def register_file(file: PlannedFile) -> None:
    """Make `file` known to `find_planned_files`."""
    _files_by_path[file.path] = file
    _paths_by_hash[file.sha256].add(file.path)


def find_planned_files(texts: Iterable[str]) -> list[PlannedFile]:
    """Return the registered files whose path is one of `texts`, or whose hash is part of one."""
    paths = set()
    for text in texts:
        paths.add(text)
        paths.update(*(_paths_by_hash.get(sha256, ()) for sha256 in _SHA256.findall(text)))
    return [_files_by_path[path] for path in sorted(paths & _files_by_path.keys())]


def hash_file(path: str | Path) -> str:
    """Return the SHA-256 of the file's bytes."""
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None


def read_status(path: str) -> list[int]:
    """Return the file's size, inode, modification time and status-change time."""
    try:
        stat = os.stat(path)
    except OSError, ValueError:
        raise InputError(f"{path} does not exist") from None
    return [stat.st_size, stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns]


def is_settled(status: list[int]) -> bool:
    """Return whether every later write to the file will change `status`."""
    return time.time_ns() - status[-1] > _MIN_AGE_NS


@contextlib.contextmanager
def verify_files(files: Iterable[PlannedFile]) -> Iterator[None]:
    """Raise `InputError` unless each file has its planned content throughout the block."""
    initial_states = []
    for file in files:
        status = read_status(file.path)
        initial_states.append((file, status, is_settled(status)))
        if status != file.status and hash_file(file.path) != file.sha256:
            raise _create_change_error(file)
    yield
    for file, status, was_settled in initial_states:
        if read_status(file.path) != status or not (
            was_settled or hash_file(file.path) == file.sha256
        ):
            raise _create_change_error(file)


def _create_change_error(file: PlannedFile) -> InputError:
    return InputError(f"{file.path} changed during the run; run the workflow again")
