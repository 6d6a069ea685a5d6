import numba
import numpy as np
import pytest

from stereogaze.compute import simd


@numba.njit
def apply_integer_operations(a, b, output):
    x, y = simd.load(a, 0, 16), simd.load(b, 0, 16)
    simd.store(output, 0, (x + y) * 3 - (x >> 1) + (y << 2))
    simd.store_volatile(
        output, 16, simd.select((x < y) & ~(x == 7), simd.minimum(x, 9), simd.maximum(x, y))
    )
    simd.store(output, 32, simd.add_saturated(x, y) ^ simd.sub_saturated(x, y))
    simd.store(output, 48, simd.slice_lanes(x, y, 1, 2, 16))
    simd.store(output, 64, simd.interleave(x, y))
    simd.store(output, 96, simd.popcount(x) + abs(y))
    return (
        simd.reduce_min(x),
        simd.reduce_max(x),
        simd.reduce_sum(simd.convert(x, np.int32)),
        simd.find_first_set(x > y),
    )


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.uint16, np.int16])
def test_integer_lanes_equal_numpy(dtype):
    limits = np.iinfo(dtype)
    a, b = np.random.default_rng(0).integers(limits.min, limits.max, (2, 16), dtype)
    output = np.zeros(112, dtype)
    assert apply_integer_operations(a, b, output) == (a.min(), a.max(), a.sum(), np.argmax(a > b))
    saturated_sum, saturated_difference = (
        np.clip(a.astype(int) + sign * b.astype(int), limits.min, limits.max).astype(dtype)
        for sign in (1, -1)
    )
    expected = [
        (a + b) * 3 - (a >> 1) + (b << 2),
        np.where((a < b) & (a != 7), np.minimum(a, 9), np.maximum(a, b)),
        saturated_sum ^ saturated_difference,
        np.concatenate([a, b])[1::2],
        np.stack([a, b], 1).ravel(),
        np.bitwise_count(a.view(f"u{a.itemsize}")).astype(dtype) + np.abs(b),
    ]
    np.testing.assert_array_equal(output, np.concatenate(expected))


@numba.njit
def apply_float_operations(a, output):
    x = simd.load(a, 3, 16)
    x += simd.splat(0.5, np.float32, 16)
    simd.store(output, 0, simd.multiply_add(-x, 2, simd.sqrt(abs(x))) / 4)
    simd.store(output, 16, simd.convert(simd.convert(simd.floor(x), np.int32), np.float32))
    simd.store(output, 32, simd.gather(a, simd.iota(np.int32, 16) * 2))
    simd.store(output, 48, simd.reinterpret(simd.reinterpret(x, np.uint8), np.float32))
    return simd.extract_lane(x, 5), simd.find_first_set(x > 1e9)


def test_float_lanes_equal_numpy():
    a = np.random.default_rng(1).normal(0, 9, 40).astype(np.float32)
    output, x = np.zeros((4, 16), np.float32), a[3:19] + 0.5
    assert apply_float_operations(a, output) == (x[5], 16)
    np.testing.assert_allclose(
        output, [(np.sqrt(abs(x)) - 2 * x) / 4, np.floor(x), a[:32:2], x], 1e-5
    )


@numba.njit
def apply_neighbour_operations(a, b, output):
    x = simd.load(a, 0, 32)
    simd.store(output, 0, simd.average(x, simd.load(b, 0, 32)))
    simd.store(output, 32, simd.shift_lanes_up(x))
    simd.store(output, 64, simd.shift_lanes_down(x))


def test_average_rounds_up_and_lane_shifts_stay_within_16_lanes():
    a, b = np.random.default_rng(0).integers(256, size=(2, 32), dtype=np.uint8)
    output, padded = np.empty((3, 32), np.uint8), np.pad(a.reshape(2, 16), ((0, 0), (1, 1)), "edge")
    apply_neighbour_operations(a, b, output)
    expected = (a.astype(int) + b + 1) // 2, padded[:, :-2].ravel(), padded[:, 2:].ravel()
    assert np.array_equal(output, expected)
