"""The formatted cells of a table, from which Markdown, LaTeX and HTML are rendered."""

from collections.abc import Sequence
from typing import NamedTuple


class Cell(NamedTuple):
    """The unescaped text of a cell."""

    text: str
    is_bold: bool = False


class GridColumn(NamedTuple):
    """A heading, and one cell per row."""

    heading: str
    cells: Sequence[Cell]
    is_numeric: bool


def list_rows(columns: Sequence[GridColumn]) -> list[tuple[Cell, ...]]:
    """Transpose `columns` into rows of cells, without the headings."""
    return list(zip(*(column.cells for column in columns), strict=True))
