"""Streaming the rows of delimited text and of `.xlsx` worksheets."""

import csv
import functools
import io
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

lazy import charset_normalizer
lazy import openpyxl

from stereogaze.core.errors import InputError

_SEPARATORS = ",;\t|"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of precedence
_BLOCK_BYTES = 1 << 16
_MAX_LINE_LENGTH = 1 << 20
_MAX_WORKSHEET_ROWS = 1 << 20  # of the file format
_ZIP_SIGNATURE = b"PK\x03\x04"
_BINARY_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_SAVE_HINT = "save it as 'CSV UTF-8' or .xlsx"


class NumericCell(str):
    """The text of a worksheet cell that is stored as a number, so its point marks decimals."""

    __slots__ = ()


class RowSource(NamedTuple):
    """A worksheet, or text split at `separator`. Each call of `read_rows` starts at row 1."""

    separator: str | None
    read_rows: Callable[[], Iterator[list[str]]]


def list_row_sources(path: Path) -> list[RowSource]:
    """Return a source for each worksheet, or for each separator if the content is text."""
    with path.open("rb") as file:
        signature = file.read(4)
    if signature == _BINARY_XLS_SIGNATURE:
        raise InputError(f"{path} is a binary .xls or password-protected workbook; {_SAVE_HINT}")
    if signature == _ZIP_SIGNATURE:
        return [
            RowSource(None, functools.partial(_read_worksheet, path, worksheet))
            for worksheet in _load_worksheets(path)
        ]
    encoding = _detect_encoding(path)
    return [
        RowSource(separator, functools.partial(_read_delimited_text, path, encoding, separator))
        for separator in _SEPARATORS
    ]


def _detect_encoding(path: Path) -> str:
    """Detect the encoding from the first block that is not ASCII, to bound the memory use."""
    with path.open("rb") as file:
        blocks = iter(functools.partial(file.read, _BLOCK_BYTES), b"")
        sample = bytearray(next((block for block in blocks if not block.isascii()), b""))
        # End the sample at a character boundary of both UTF-8 and UTF-16.
        while not sample[-2:].isascii() and len(sample) < _MAX_LINE_LENGTH and file.peek(1):
            sample += file.read(2)
    # Tables are not prose: ranked by language, UTF-8 such as "5 °" would be read as cp1252.
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
    )
    encodings = {encoding for match in matches for encoding in match.could_be_from_charset}
    if not encodings:
        raise _create_encoding_error(path)
    return min(encodings, key=_ENCODINGS.index)


def _create_encoding_error(path: Path) -> InputError:
    return InputError(f"{path} is not UTF-8, UTF-16 or Windows-1252 text; {_SAVE_HINT}")


def _read_delimited_text(path: Path, encoding: str, separator: str) -> Iterator[list[str]]:
    def validate_line(line: str) -> str:
        if "\0" in line:
            raise _create_encoding_error(path)
        if len(line) == _MAX_LINE_LENGTH:
            raise InputError(f"{path} has a line of over {_MAX_LINE_LENGTH:,} characters")
        return line.removeprefix("\N{BYTE ORDER MARK}")  # also that of a concatenated file

    with path.open(encoding=encoding) as file:
        lines = iter(functools.partial(file.readline, _MAX_LINE_LENGTH), "")
        try:
            yield from csv.reader(
                map(validate_line, lines), delimiter=separator, skipinitialspace=True
            )
        except UnicodeError:
            raise _create_encoding_error(path) from None


def _load_worksheets(path: Path) -> list[Any]:
    warnings.filterwarnings("ignore", module=r"openpyxl\.")  # of unsupported styles and extensions
    content = io.BytesIO(path.read_bytes())
    try:
        return list(openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets)
    except Exception as error:  # openpyxl propagates zipfile and XML parser exceptions
        raise InputError(f"{path} is not a readable .xlsx workbook: {error}") from None


def _read_worksheet(path: Path, worksheet: Any) -> Iterator[list[str]]:
    try:
        worksheet.reset_dimensions()  # some writers store dimensions that omit rows
        for row_number, cells in enumerate(worksheet.iter_rows(), 1):
            if row_number > _MAX_WORKSHEET_ROWS:
                raise ValueError(f"a row number exceeds {_MAX_WORKSHEET_ROWS:,}")
            yield [_format_cell(cell) for cell in cells]
    except Exception as error:  # a worksheet is decompressed and parsed only while it is iterated
        raise InputError(f"{path}: worksheet {worksheet.title!r} is damaged: {error}") from None


def _format_cell(cell: Any) -> str:
    """Return a cell's text. A number formatted as `000` keeps its leading zeros."""
    if cell.value is None:
        return ""
    if isinstance(cell.value, int) and set(cell.number_format) == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    return NumericCell(cell.value) if isinstance(cell.value, float) else str(cell.value)
