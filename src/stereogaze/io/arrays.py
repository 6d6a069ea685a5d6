"""Records of named arrays on disk: an Arrow file with one compressed record batch per record."""

import contextlib
import io
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from stereogaze.io.atomic import open_atomic
lazy from stereogaze.io.fixed_point import decode_fixed_point, encode_fixed_point

type ArrayRecord = dict[str, np.ndarray]
type RecordWriter = Callable[[Mapping[str, ArrayLike]], None]

_SCHEMA = pa.schema([pa.field("bytes", pa.uint8())])
_FIXED_POINT_STEPS = (1, 16)  # most disparity maps are in whole pixels or in sixteenths
_MIN_FIXED_POINT_SIZE = 1000  # a smaller array is not worth loading the kernels
_READ_OPTIONS = pa.ipc.IpcReadOptions(use_threads=False)


def _encode_array(array: np.ndarray) -> tuple[np.ndarray, str | int]:
    """Return the array to store, and its dtype or else its number of fixed-point steps."""
    if array.dtype.hasobject or array.dtype.names is not None:
        raise TypeError(f"array dtype must not be object or structured; got {array.dtype}")
    if array.dtype == np.float32 and array.size >= _MIN_FIXED_POINT_SIZE:
        for steps in _FIXED_POINT_STEPS:
            if (planes := encode_fixed_point(array, steps)) is not None:
                return planes, steps
    return array, array.dtype.str


def _decode_array(content: pa.Buffer, encoding: str | int, shape: list[int]) -> np.ndarray:
    if isinstance(encoding, str):
        return np.frombuffer(content, encoding).reshape(shape).copy()
    planes = np.frombuffer(content, np.uint8).reshape(2, -1)
    return decode_fixed_point(planes, encoding).reshape(shape)


@contextlib.contextmanager
def open_record_writer(path: str | Path) -> Iterator[RecordWriter]:
    """Yield a function that appends one record to `path`, without loss."""
    with open_atomic(path) as file, _create_writer(file) as write_record:
        yield write_record


@contextlib.contextmanager
def _create_writer(file: IO[bytes]) -> Iterator[RecordWriter]:
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_file(file, _SCHEMA, options=options) as writer:

        def write_record(record: Mapping[str, ArrayLike]) -> None:
            encoded = {name: _encode_array(np.asarray(value)) for name, value in record.items()}
            layout = [
                (name, encoding, np.shape(record[name]), array.nbytes)
                for name, (array, encoding) in encoded.items()
            ]
            content = b"".join(array.tobytes() for array, _ in encoded.values())
            # From a buffer, because `pa.array` imports pandas, which takes longer than most jobs.
            column = pa.Array.from_buffers(pa.uint8(), len(content), [None, pa.py_buffer(content)])
            batch = pa.RecordBatch.from_arrays([column], schema=_SCHEMA)
            writer.write_batch(batch, {"layout": json.dumps(layout)})

        yield write_record


def write_records(path: str | Path, records: Iterable[Mapping[str, ArrayLike]]) -> None:
    """Write `records` to `path`, holding one in memory at a time."""
    with open_record_writer(path) as write_record:
        for record in records:
            write_record(record)


@contextlib.contextmanager
def _open_reader(path: str | Path) -> Iterator[pa.ipc.RecordBatchFileReader]:
    with pa.OSFile(str(path)) as file:
        yield pa.ipc.open_file(file, options=_READ_OPTIONS)


def _decode_record(reader: pa.ipc.RecordBatchFileReader, index: int) -> ArrayRecord:
    batch, metadata = reader.get_batch_with_custom_metadata(index)
    content, offset, record = batch[0].buffers()[1], 0, {}
    for name, encoding, shape, byte_count in json.loads(metadata["layout"]):
        record[name] = _decode_array(content.slice(offset, byte_count), encoding, shape)
        offset += byte_count
    return record


def read_record(path: str | Path, index: int = 0) -> ArrayRecord:
    """Read the record at `index`, without decompressing the others."""
    with _open_reader(path) as reader:
        return _decode_record(reader, index)


def read_records(*paths: str | Path) -> Iterator[ArrayRecord]:
    """Yield the records of all `paths` in order."""
    for path in paths:
        with _open_reader(path) as reader:
            for index in range(reader.num_record_batches):
                yield _decode_record(reader, index)


def serialize_record(record: Mapping[str, ArrayLike]) -> bytes:
    """Return the content of a file that holds `record` alone."""
    with _create_writer(file := io.BytesIO()) as write_record:
        write_record(record)
    return file.getvalue()


def deserialize_record(content: bytes | memoryview) -> ArrayRecord:
    """Invert `serialize_record`."""
    return _decode_record(pa.ipc.open_file(pa.py_buffer(content), options=_READ_OPTIONS), 0)
