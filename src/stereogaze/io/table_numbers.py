"""The number formats of spreadsheets: decimal points, decimal commas and thousands separators."""

import math
import re
from collections.abc import Iterable, Sequence

from stereogaze.io.table_rows import NumericCell

_NUMBER_PATTERN = re.compile(r"[+\-−]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)  # noqa: RUF001
_AMBIGUOUS_PATTERN = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)  # noqa: RUF001
_MISSING_VALUES = frozenset({"", ".", "-", "na", "n/a", "nan", "null", "none"})


def is_missing_value(cell: str) -> bool:
    """Return whether `cell` is empty or a common placeholder for a missing number."""
    return cell.casefold() in _MISSING_VALUES


def parse_number(cell: str) -> float:
    """Parse `cell`, whose point or comma marks decimals. Return NaN unless it is finite."""
    if not _NUMBER_PATTERN.fullmatch(cell):
        return math.nan
    value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    return value if math.isfinite(value) else math.nan


def find_ambiguous_number(
    cells: Sequence[str], table_cells: Iterable[str], separator: str | None
) -> int | None:
    """Return the index of a cell such as `1.024` whose mark may separate thousands, if any.

    `cells` is a numeric column, and `table_cells` are the cells of all columns.
    """
    indices = [index for index, cell in enumerate(cells) if _is_ambiguous(cell)]
    if not indices:
        return None
    marks = _find_decimal_marks(cells) or _infer_decimal_marks(cells, table_cells, separator)
    return next((index for index in indices if cells[index][-4] not in marks), None)


def _is_ambiguous(cell: str) -> bool:
    return not isinstance(cell, NumericCell) and bool(_AMBIGUOUS_PATTERN.fullmatch(cell))


def _find_decimal_marks(cells: Iterable[str]) -> set[str]:
    """Return the marks of the unambiguous numbers among `cells`."""
    numbers = (c for c in cells if _NUMBER_PATTERN.fullmatch(c) and not _is_ambiguous(c))
    return {mark for number in numbers for mark in ".," if mark in number}


def _infer_decimal_marks(
    cells: Sequence[str], table_cells: Iterable[str], separator: str | None
) -> set[str]:
    """Infer the decimal mark of a column that has only integers and ambiguous numbers."""
    if separator == ",":
        return {"."}
    largest_integer = max((abs(parse_number(c)) for c in cells if c.isdecimal()), default=0)
    largest_decimal = max(abs(parse_number(cell)) for cell in cells if _is_ambiguous(cell))
    if largest_integer >= min(100, 10 * largest_decimal):
        return set()  # the magnitudes suggest thousands
    default_mark = "," if separator == ";" and any("," in cell for cell in cells) else "."
    return _find_decimal_marks(table_cells) or {default_mark}
