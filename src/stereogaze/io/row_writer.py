"""Streaming rows to a CSV or parquet file."""

import contextlib
import types
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from stereogaze.core.errors import InputError
from stereogaze.io.atomic import open_atomic
from stereogaze.io.csv_output import format_csv_rows

type RowWriter = Callable[[Sequence[object]], None]

_ROW_GROUP_SIZE = 4096


@contextlib.contextmanager
def open_row_writer(path: Path, column_types: Mapping[str, object]) -> Iterator[RowWriter]:
    """Yield a function that appends a row to `path`, which appears when the block succeeds.

    A column's type is `int`, `float` or `str`, or its union with None.
    """
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"the table's name must end in .csv or .parquet; got {str(path)!r}")
    with open_atomic(path) as file:
        if path.suffix.lower() == ".parquet":
            yield from _generate_parquet_writer(file, column_types)
            return

        def write_row(row: Sequence[object]) -> None:
            file.write(format_csv_rows([row]).encode())

        write_row(list(column_types))
        yield write_row


def _generate_parquet_writer(
    file: BinaryIO, column_types: Mapping[str, object]
) -> Iterator[RowWriter]:
    arrow_types: dict[object, object] = {int: pa.int64(), float: pa.float64(), str: pa.string()}
    schema = pa.schema(
        (name, arrow_types[typing.get_args(kind)[0] if isinstance(kind, types.UnionType) else kind])
        for name, kind in column_types.items()
    )
    rows: list[Sequence[object]] = []
    with pq.ParquetWriter(file, schema) as writer:

        def flush_rows() -> None:
            if rows:
                writer.write_table(pa.table(list(zip(*rows, strict=True)), schema=schema))
            rows.clear()

        def write_row(row: Sequence[object]) -> None:
            rows.append(row)
            if len(rows) == _ROW_GROUP_SIZE:
                flush_rows()

        yield write_row
        flush_rows()
