"""Cache-line-aligned arrays. A vector load that spans two cache lines is half as fast."""

import math

import numpy as np
from numba.extending import register_jitable
from numpy.typing import DTypeLike

CACHE_LINE_BYTES = 64


@register_jitable
def round_up(size: int, step: int) -> int:
    """Round `size` up to a multiple of `step`. Callable from kernels and from Python."""
    return size + -size % step


@register_jitable
def allocate_aligned_row(size: int, dtype: DTypeLike) -> np.ndarray:
    """Allocate an uninitialised, aligned 1-D array. Callable from kernels and from Python."""
    buffer = np.empty(size + CACHE_LINE_BYTES, dtype)
    offset = -np.intp(buffer.ctypes.data) % CACHE_LINE_BYTES // buffer.itemsize
    return buffer[offset : offset + size]


def allocate_aligned(*shape: int, dtype: DTypeLike = np.float32) -> np.ndarray:
    """Allocate an uninitialised C-contiguous array that starts on a cache line."""
    return allocate_aligned_row(math.prod(shape), dtype).reshape(shape)
