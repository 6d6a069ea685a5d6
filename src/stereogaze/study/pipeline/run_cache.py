"""A cache of decoded views and maps in one temporary file, which the local jobs of a run share."""

import contextlib
import fcntl
import functools
import hashlib
import os
import struct
from collections.abc import Iterator

import numpy as np

from stereogaze.study.project import RUN_CACHE_VARIABLE

# The file starts with a sparse hash table, in which a new entry replaces a colliding one.
_ENTRY = struct.Struct("32s4Q")  # the key's digest, the offset, and the shape padded with zeros
_ENTRY_COUNT = 2**20
_MAX_DISK_FRACTION = 0.25  # of the free space
_MAX_MEMORY_FRACTION = 0.5  # past the page cache, reading is hardly faster than decoding


class RunCache:
    """uint8 arrays by key, in the file `descriptor`. A full cache ignores further arrays."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def read_array(self, key: str) -> np.ndarray | None:
        """Return the array of `key`, or None if it is not cached."""
        digest, entry_offset = _locate_entry(key)
        with contextlib.suppress(OSError):
            with self._lock_file(fcntl.LOCK_SH):
                entry = os.pread(self._descriptor, _ENTRY.size, entry_offset)
            if entry.startswith(digest) and len(entry) == _ENTRY.size:
                _, offset, *shape = _ENTRY.unpack(entry)
                array = np.empty([size for size in shape if size], np.uint8)
                if os.preadv(self._descriptor, [array.data], offset) == array.nbytes:
                    return array
        return None

    def write_array(self, key: str, array: np.ndarray) -> None:
        """Store a non-empty array of one to three dimensions, if there is space for it."""
        digest, entry_offset = _locate_entry(key)
        content = np.ascontiguousarray(array, np.uint8)
        with contextlib.suppress(OSError), self._lock_file(fcntl.LOCK_EX):
            offset = max(os.fstat(self._descriptor).st_size, _ENTRY.size * _ENTRY_COUNT)
            if offset + content.nbytes > self._compute_capacity(offset):
                return
            if os.pwrite(self._descriptor, content.data, offset) == content.nbytes:
                entry = _ENTRY.pack(digest, offset, *(*array.shape, 0, 0)[:3])
                os.pwrite(self._descriptor, entry, entry_offset)

    def _compute_capacity(self, used_size: int) -> float:
        disk = os.fstatvfs(self._descriptor)
        memory_size = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        disk_size = disk.f_bavail * disk.f_frsize + used_size
        return min(_MAX_DISK_FRACTION * disk_size, _MAX_MEMORY_FRACTION * memory_size)

    @contextlib.contextmanager
    def _lock_file(self, operation: int) -> Iterator[None]:
        fcntl.lockf(self._descriptor, operation)
        try:
            yield
        finally:
            fcntl.lockf(self._descriptor, fcntl.LOCK_UN)


@functools.cache
def get_run_cache() -> RunCache | None:
    """Return the cache of this run, or None in a job that the fork server did not start."""
    descriptor = os.environ.pop(RUN_CACHE_VARIABLE, None)  # subprocesses do not inherit the file
    return RunCache(int(descriptor)) if descriptor else None


def _locate_entry(key: str) -> tuple[bytes, int]:
    digest = hashlib.sha256(key.encode()).digest()
    return digest, int.from_bytes(digest) % _ENTRY_COUNT * _ENTRY.size
