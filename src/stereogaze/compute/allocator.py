"""Tuning of the C allocator, for processes that the package owns."""

import contextlib
import ctypes
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_MAX_HEAP_BLOCK_BYTES, _MAX_FREE_BYTES = 16 << 20, 128 << 20


def retain_freed_memory() -> None:
    """Make glibc reuse freed arrays instead of returning their pages to the operating system.

    Page faults in temporary arrays are otherwise a sixth of the time of processing an image.
    """
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError):  # the C library has no mallopt
            mallopt = ctypes.CDLL(None).mallopt
            mallopt(_M_MMAP_THRESHOLD, _MAX_HEAP_BLOCK_BYTES)
            mallopt(_M_TRIM_THRESHOLD, _MAX_FREE_BYTES)
