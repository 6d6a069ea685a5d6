import numpy as np
import pytest

from stereogaze.io.arrays import (
    _encode_array,
    deserialize_record,
    read_record,
    read_records,
    serialize_record,
    write_records,
)

DTYPES = [*"?bBhHiIqQefdFD", ">i4", ">f4", "datetime64[s]", "timedelta64[ms]", "U3", "S3"]
GRID = np.arange(24).reshape(2, 3, 4)


def assert_round_trip(directory, expected):
    """Assert that `expected` is read back as a writable array with identical bytes."""
    write_records(directory / "record.arrow", [{"before": np.uint8(1), "value": expected}])
    actual = read_record(directory / "record.arrow")["value"]
    assert isinstance(actual, np.ndarray)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == expected.tobytes()
    assert actual.flags.writeable and actual.flags.c_contiguous and actual.flags.aligned


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_round_trips_in_every_memory_layout(tmp_path, dtype):
    array = GRID.astype(dtype)
    zero_dimensional, empty = array[1, 1, 1, ...], array[:, :0]
    for view in (array, array.T, array[:, ::-1, ::2], zero_dimensional, empty):
        assert_round_trip(tmp_path, view)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "value", [np.nan, np.inf, -np.inf, -0.0, 1 / 32, 2047.9375, 2048, -2048, 4096, 1e-45, 3e38]
)
def test_special_floats_round_trip_bit_for_bit(tmp_path, dtype, value):
    assert_round_trip(tmp_path, np.tile(np.array([0, 1.5, value], dtype), 400))
    assert_round_trip(tmp_path, np.array(value, dtype))


@pytest.mark.parametrize("steps", [1, 16])
def test_fixed_point_values_and_negative_zero_take_two_bytes(tmp_path, steps):
    codes = np.random.default_rng(steps).permutation(np.arange(-32767, 32768)).reshape(255, 257)
    values = -codes.astype(np.float32) / steps
    planes, encoding = _encode_array(values)
    assert (planes.nbytes, encoding) == (2 * values.size, steps)
    for view in (values, values.T, values[::2, ::-1]):
        assert_round_trip(tmp_path, view)


def test_a_slanted_surface_takes_under_two_bits_per_pixel():
    y, x = np.mgrid[:300, :400]
    noise = np.random.default_rng(0).random(x.shape) < 0.1
    disparity = (np.rint(2.3 * x + 0.7 * y) + noise).astype(np.float32) / 16
    content = serialize_record({"disparity": disparity})
    assert len(content) < disparity.size / 4
    assert np.array_equal(deserialize_record(content)["disparity"], disparity)


def test_unicode_strings_round_trip(tmp_path):
    assert_round_trip(tmp_path, np.array(["", "007", "é 眼"]))


def test_records_are_read_in_order_or_by_index(tmp_path):
    paths = [tmp_path / f"{name}.arrow" for name in ("first", "empty", "last")]
    write_records(paths[0], ({"index": index} for index in range(3)))
    write_records(paths[1], [])
    write_records(paths[2], [{}, {"empty": []}, {"index": 3}])
    records = [{k: v.tolist() for k, v in record.items()} for record in read_records(*paths)]
    assert records == [{"index": 0}, {"index": 1}, {"index": 2}, {}, {"empty": []}, {"index": 3}]
    assert read_record(paths[0], 2)["index"] == 2


@pytest.mark.parametrize("value", [None, np.zeros(2, "i4,f4")], ids=["object", "structured"])
def test_unsupported_dtype_is_rejected_without_leaving_a_file(tmp_path, value):
    with pytest.raises(TypeError, match="object or structured"):
        write_records(tmp_path / "record.arrow", [{"value": value}])
    assert not list(tmp_path.iterdir())
