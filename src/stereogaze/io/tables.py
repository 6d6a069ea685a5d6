"""Reading user-supplied tables: delimited text and `.xlsx`."""

import contextlib
import csv
import itertools
import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

lazy from openpyxl.utils import get_column_letter

from stereogaze.core.errors import InputError
from stereogaze.io.csv_output import unescape_cell
from stereogaze.io.table_headers import Aliases, Header, find_column_indices, find_header
from stereogaze.io.table_numbers import find_ambiguous_number, is_missing_value, parse_number
from stereogaze.io.table_rows import NumericCell

_MAX_UNCOUNTED_CELLS = 500_000  # a larger table is counted before it is held in memory
# #N/A, #DIV/0!, #NAME? and the other formula errors, also as translated in CSV exports.
_ERROR_VALUE_PATTERN = re.compile(r"#(N/[ABD]|NV|[¡¿]?[A-ZÄÉÜÚ/0]{3,}[!?])")

type _NumberedRow = tuple[int, list[str]]


@dataclass(frozen=True)
class InputTable:
    """Columns of a table as stripped text, without empty rows.

    `row_numbers` holds the 1-based spreadsheet row of each entry, and `column_indices` the 0-based
    position of each column that the file has. `separator` is None for a workbook.
    """

    path: Path
    row_numbers: list[int]
    columns: dict[str, list[str]]
    column_indices: dict[str, int]
    separator: str | None

    def __len__(self) -> int:
        return len(self.row_numbers)

    def find_column(self, *names: str) -> str | None:
        """Return the key of the file's column that matches the earliest of `names`, if any."""
        keys = list(self.column_indices)
        return next((keys[index] for index in find_column_indices(keys, names)), None)

    def create_error(self, row_index: int, message: str, column: str | None = None) -> InputError:
        """Create an error that names the file, the row of `row_index` and the cell in `column`."""
        row_number = self.row_numbers[row_index]
        if column in self.column_indices:
            message += f" (cell {get_column_letter(self.column_indices[column] + 1)}{row_number})"
        return InputError(f"{self.path}, row {row_number}: {message}")

    def parse_numbers(self, column: str) -> list[float]:
        """Parse `column` as finite numbers, with decimal points or decimal commas."""
        return self._parse_column(column, allow_missing=False)

    def parse_optional_numbers(self, column: str) -> list[float]:
        """Parse `column` as `parse_numbers` does, with NaN for an empty cell, `.`, `NA` etc."""
        return self._parse_column(column, allow_missing=True)

    def _parse_column(self, column: str, *, allow_missing: bool) -> list[float]:
        cells = self.columns[column]
        values = list(map(parse_number, cells))
        for row_index in itertools.compress(itertools.count(), map(math.isnan, values)):
            if not (allow_missing and is_missing_value(cells[row_index])):
                message = f"{column} is {cells[row_index]!r}, which is not a number"
                raise self.create_error(row_index, message, column)
        table_cells = itertools.chain.from_iterable(self.columns.values())
        if (index := find_ambiguous_number(cells, table_cells, self.separator)) is not None:
            raise self.create_error(
                index,
                f"{column} {cells[index]!r} is ambiguous: {cells[index][-4]!r} may mark decimals "
                "or thousands. Remove thousands separators, or add a fourth decimal",
                column,
            )
        return values


def read_table(
    path: str | Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    max_rows: int,
    aliases: Aliases | None = None,
    allow_empty: Collection[str] = (),
    merge_repeats: bool = False,
) -> InputTable:
    """Read the table whose header has the `required` columns.

    Column names match without regard to case, spaces and underscores, or else through `aliases`.
    Rows above the header and other columns are ignored. An `optional` column that is absent reads
    as empty cells. A required cell must not be empty, unless its column is in `allow_empty`.
    With `merge_repeats`, consecutive rows that are equal in these columns count as one.
    """
    path = Path(path)
    names = {name: _list_headers(name, aliases or {}) for name in [*required, *optional]}
    with _convert_read_errors(path):
        header = find_header(path, {name: names[name] for name in required})
        indices = {
            name: index
            for name in names
            if (index := _find_unique_column(path, header, names[name])) is not None
        }
        table = _read_body(path, header, indices, max_rows, merge_repeats=merge_repeats)
    _validate_cells(table, [name for name in required if name not in allow_empty])
    for name in optional:
        table.columns.setdefault(name, [""] * len(table))
    return table


def read_all_columns(
    path: str | Path, required: Sequence[str] = (), *, max_rows: int
) -> InputTable:
    """Read every column, in the file's order, keyed by its header. Any cell may be empty.

    A column with values but no header has the key "column N", where N is its 1-based position.
    """
    path = Path(path)
    with _convert_read_errors(path):
        header = find_header(path, {name: [name] for name in required})
        keys = [cell or f"column {index + 1}" for index, cell in enumerate(header.cells)]
        if repeated := [key for index, key in enumerate(keys) if key in keys[:index]]:
            raise InputError(f"{path} has two columns named {repeated[0]}")
        table = _read_body(path, header, {key: i for i, key in enumerate(keys)}, max_rows)
    for key, cell in zip(keys, header.cells, strict=True):
        if not cell and not any(table.columns[key]):
            del table.columns[key], table.column_indices[key]
    _validate_cells(table, ())
    return table


def read_header(path: str | Path, required: Aliases) -> list[str]:
    """Return the first row that has each `required` column under one of the given headers."""
    with _convert_read_errors(Path(path)):
        return find_header(Path(path), required).cells


@contextlib.contextmanager
def _convert_read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    except csv.Error as error:
        raise InputError(f"{path} is not valid CSV: {error}") from None


def _list_headers(name: str, aliases: Aliases) -> Sequence[str]:
    """Return the accepted headers of a column. Its name is first, unless the aliases include it."""
    headers = aliases.get(name, ())
    return headers if name in headers else [name, *headers]


def _find_unique_column(path: Path, header: Header, names: Sequence[str]) -> int | None:
    indices = find_column_indices(header.cells, names)
    if len(indices) > 1:
        raise InputError(f"{path} has two columns named {header.cells[indices[0]]}")
    return indices[0] if indices else None


def _read_body(
    path: Path,
    header: Header,
    column_indices: dict[str, int],
    max_rows: int,
    *,
    merge_repeats: bool = False,
) -> InputTable:
    """Read the columns at `column_indices`. A table over `max_rows` is never held in memory."""

    def iterate_rows() -> Iterator[_NumberedRow]:
        rows = _iterate_body_rows(path, header, list(column_indices.values()))
        if merge_repeats:
            rows = (next(group) for _, group in itertools.groupby(rows, key=lambda row: row[1]))
        return itertools.islice(rows, max_rows + 1)

    remaining_rows = iterate_rows()
    rows = list(itertools.islice(remaining_rows, _MAX_UNCOUNTED_CELLS // len(column_indices)))
    row_count = len(rows) + sum(1 for _ in remaining_rows)
    if row_count > max_rows:
        raise InputError(f"{path} has more than the limit of {max_rows:,} rows")
    if not row_count:
        raise InputError(f"{path} has a header but no rows")

    columns: dict[str, list[str]] = {name: [] for name in column_indices}
    table = InputTable(path, [], columns, column_indices, header.source.separator)
    for row_number, cells in rows if len(rows) == row_count else iterate_rows():
        table.row_numbers.append(row_number)
        for column, cell in zip(columns.values(), cells, strict=True):
            column.append(unescape_cell(cell) if table.separator else cell)
    return table


def _iterate_body_rows(path: Path, header: Header, indices: list[int]) -> Iterator[_NumberedRow]:
    """Yield the stripped cells at `indices` of each row, except empty rows and repeated headers."""
    header_cells = [header.cells[index] for index in indices]
    rows = itertools.islice(enumerate(header.source.read_rows(), 1), header.row_number, None)
    rows_with_text: Iterator[_NumberedRow]
    rows_with_text = ((number, cells) for number, cells in rows if "".join(cells).strip())
    if header.source.separator:
        is_last_column_read = len(header.cells) - 1 in indices and bool(header.cells[-1])
        rows_with_text = _check_cell_counts(path, header, rows_with_text, is_last_column_read)
    for row_number, cells in rows_with_text:
        cells += [""] * (len(header.cells) - len(cells))
        selected = [c if isinstance(c := cells[i], NumericCell) else c.strip() for i in indices]
        if selected != header_cells:
            yield row_number, selected


def _check_cell_counts(
    path: Path, header: Header, rows: Iterator[_NumberedRow], is_last_column_read: bool
) -> Iterator[_NumberedRow]:
    """Reject a row with extra cells, as from an unquoted decimal comma, or an unclosed quote."""
    separator, column_count = str(header.source.separator), len(header.cells)
    cell_counts: set[int] = set()
    first_long_row: tuple[int, int] | None = None

    def create_error(row_number: int, cell_count: int) -> InputError:
        return InputError(
            f"{path}, row {row_number}: {cell_count} cells under a header of {column_count}; "
            f"quote any value that contains {separator!r}"
        )

    for row_number, cells in rows:
        if "\n" in "".join(cells) and any(
            "\n" in cell and cell.count(separator) >= column_count - 1 for cell in cells
        ):
            raise InputError(
                f"{path}, row {row_number}: a quotation mark is not closed, "
                "so the cell includes the next rows"
            )
        if len(cells) > column_count:
            if "".join(cells[column_count:]).strip():
                raise create_error(row_number, len(cells))
            first_long_row = first_long_row or (row_number, len(cells))
        if cells != header.cells:
            cell_counts.add(len(cells))
        yield row_number, cells
    # A value shifted into an empty, unread last column leaves only an empty extra cell.
    if first_long_row and len(cell_counts) > 1 and not is_last_column_read:
        raise create_error(*first_long_row)


def _validate_cells(table: InputTable, filled_columns: Collection[str]) -> None:
    """Reject formula errors in any column, and empty cells in `filled_columns`."""
    for name, cells in table.columns.items():
        if name in filled_columns and "" in cells:
            raise table.create_error(cells.index(""), f"{name} is empty", name)
        if error_value := next(filter(_ERROR_VALUE_PATTERN.fullmatch, cells), None):
            message = f"{name} is the formula error {error_value}"
            raise table.create_error(cells.index(error_value), message, name)
