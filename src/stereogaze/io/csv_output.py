"""CSV output that is safe against formula injection in spreadsheets."""

import csv
import io
from collections.abc import Iterable, Sequence

_FORMULA_PREFIXES = tuple("=+-@\t\r")


def format_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Format `rows` as CSV. None and NaN become empty cells; formula-like text is escaped."""
    return format_csv_rows([header, *rows])


def format_csv_rows(rows: Iterable[Iterable[object]]) -> str:
    """Format `rows` as `format_csv` does, without a header."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(_escape_cell, row) for row in rows)
    return buffer.getvalue()


def _escape_cell(value: object) -> object:
    """Prefix formula-like text with an apostrophe, and convert NaN to None."""
    if isinstance(value, str):
        is_formula = len(value) > 1 and value.lstrip(" ").startswith(_FORMULA_PREFIXES)
        return f"'{value}" if is_formula else value
    return None if value != value else value


def unescape_cell(cell: str) -> str:
    """Remove the apostrophe that `format_csv` puts before formula-like text."""
    return cell[1:] if cell.startswith("'") and _escape_cell(cell[1:]) == cell else cell
