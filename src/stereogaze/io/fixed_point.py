"""A lossless transform that makes fixed-point float32 arrays, such as disparity maps, compress."""

import numpy as np

from stereogaze.compute.jit import kernel

_MAX_CODE = 2**15 - 1
_NEGATIVE_ZERO_CODE = -(2**15)  # negated maps contain -0, which integers lack
_NEGATIVE_ZERO_BITS = -(2**31)


def encode_fixed_point(values: np.ndarray, steps: int) -> np.ndarray | None:
    """Return the low and the high bytes of the zigzag-coded differences of `values * steps`.

    `values` is float32 and `steps` a power of 2. Returns None unless each product is an int16.
    """
    flat = np.require(values, requirements=["C", "W"]).reshape(-1)
    planes = np.empty((2, flat.size), np.uint8)
    return planes if _fill_planes(flat, flat.view(np.int32), np.float32(steps), planes) else None


def decode_fixed_point(planes: np.ndarray, steps: int) -> np.ndarray:
    """Invert `encode_fixed_point`, and return a flat array."""
    values = np.empty(planes.shape[1], np.float32)
    _fill_values(planes, np.float32(1 / steps), values)
    return values


@kernel
def _fill_planes(values: np.ndarray, bits: np.ndarray, steps: float, planes: np.ndarray) -> bool:
    previous = 0
    for index in range(values.size):
        scaled = values[index] * steps
        if not (abs(scaled) <= _MAX_CODE and int(scaled) == scaled):
            return False
        code = _NEGATIVE_ZERO_CODE if bits[index] == _NEGATIVE_ZERO_BITS else int(scaled)
        difference = np.int16(code - previous)
        zigzag = (difference << 1) ^ (difference >> 15)
        planes[0, index], planes[1, index] = zigzag & 255, (zigzag >> 8) & 255
        previous = code
    return True


@kernel
def _fill_values(planes: np.ndarray, step_size: float, values: np.ndarray) -> None:
    total = np.int64(0)
    for index in range(values.size):
        zigzag = np.int64(planes[0, index]) | np.int64(planes[1, index]) << 8
        total += (zigzag >> 1) ^ -(zigzag & 1)
        code = np.int16(total)
        values[index] = -0.0 if code == _NEGATIVE_ZERO_CODE else np.float32(code) * step_size
