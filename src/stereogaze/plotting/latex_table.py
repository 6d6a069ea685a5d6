"""The LaTeX layout of a table in a two-column paper. Tables are wrapped and split, never scaled."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stereogaze.plotting.latex_text import (
    escape_latex,
    list_words,
    measure_text,
    split_word,
    wrap_text,
)
from stereogaze.plotting.page import COLUMN_WIDTH_IN, PAGE_WIDTH_IN
from stereogaze.plotting.table_grid import Cell, GridColumn, list_rows

# The dimensions of IEEEtran, in units of its 8 pt \footnotesize.
_COLUMN_WIDTH_EM = COLUMN_WIDTH_IN * 72 / 8
_PAGE_WIDTH_EM = PAGE_WIDTH_IN * 72 / 8
_PAGE_LINE_COUNT = 67  # 74 lines, less the caption and the rules
_COLUMN_GAP_EM = 1.0
_MAX_WORD_WIDTH_EM = 14.0
_MIN_WRAPPED_WIDTH_EM = 9.0
_BOLD_WIDTH_RATIO = 1.03


class _Panel(NamedTuple):
    """Columns that fit across the page, and the width of each in em."""

    columns: Sequence[GridColumn]
    widths: Sequence[float]


def render_latex(caption: str, label: str, columns: Sequence[GridColumn], note: str) -> str:
    """Render a `table`, or a `table*` if it is wider than a column.

    Columns that exceed the page's width continue in a further panel, and rows that exceed its
    height in a further float.
    """
    is_wide = _sum_widths([_measure_column(column) for column in columns]) > _COLUMN_WIDTH_EM
    environment, width = ("table*", _PAGE_WIDTH_EM) if is_wide else ("table", _COLUMN_WIDTH_EM)
    note_line_count = len(wrap_text(note, width))
    max_line_count = max(_PAGE_LINE_COUNT - note_line_count, _PAGE_LINE_COUNT // 4)
    floats: list[list[str]] = []
    remaining_line_count = 0
    for panel in _create_panels(columns, width):
        for line_count, tabular in _render_tabulars(panel, max_line_count):
            if line_count > remaining_line_count:
                floats.append([])
                remaining_line_count = max_line_count
            floats[-1] += [*tabular, r"\par\smallskip"]
            remaining_line_count -= line_count + 2

    lines = [r"% Needs \usepackage{booktabs}"]
    label = "tab:" + re.sub(r"[^A-Za-z0-9_-]+", "-", label)
    for index, body in enumerate(floats):
        lines += [rf"\begin{{{environment}}}[!tp]", r"\centering\footnotesize"]
        if index == 0:
            # IEEEtran's small capitals would be 6.4 pt.
            lines.append(rf"\caption{{\textnormal{{{escape_latex(caption)}}}}}\label{{{label}}}")
        else:
            lines.append(rf"\tablename~\ref{{{label}}} (continued)\par\smallskip")
        lines += [rf"\setlength{{\tabcolsep}}{{{_COLUMN_GAP_EM / 2}em}}", *body]
        if note and index == len(floats) - 1:
            lines.append(rf"\parbox{{\linewidth}}{{\raggedright {_escape_paragraph(note)}}}")
        lines.append(rf"\end{{{environment}}}")
    return "\n".join([*lines, ""])


def _sum_widths(widths: Sequence[float]) -> float:
    return sum(widths) + _COLUMN_GAP_EM * (len(widths) - 1)


def _get_text(column: GridColumn, cell: Cell) -> str:
    return re.sub(r"-(?=\d)", "\N{MINUS SIGN}", cell.text) if column.is_numeric else cell.text


def _measure_column(column: GridColumn) -> float:
    """Return the width of `column` with its heading wrapped, and its cells not."""
    cell_widths = (
        measure_text(_get_text(column, cell)) * (_BOLD_WIDTH_RATIO if cell.is_bold else 1)
        for cell in column.cells
    )
    heading_widths = map(measure_text, list_words(column.heading))
    return max(*cell_widths, *heading_widths, measure_text(column.heading) / 2, 0.5)


def _measure_min_width(column: GridColumn) -> float:
    """Return the width of `column` with its text wrapped as far as is readable."""
    width = _measure_column(column)
    if column.is_numeric:
        return width
    words = (*text.split() for text in (column.heading, *(cell.text for cell in column.cells)))
    word_width = min(max(map(measure_text, words), default=0), _MAX_WORD_WIDTH_EM)
    return min(width, max(word_width, _MIN_WRAPPED_WIDTH_EM))


def _create_panels(columns: Sequence[GridColumn], width: float) -> Iterator[_Panel]:
    """Distribute `columns` over panels, each starting with the columns that identify a row."""
    min_widths = list(map(_measure_min_width, columns))
    key_count = _count_key_columns(columns)
    groups = [list(range(len(columns)))]
    for size in range(len(columns) - key_count, 0, -1):
        if all(_sum_widths([min_widths[i] for i in group]) <= width for group in groups):
            break
        batches = itertools.batched(range(key_count, len(columns)), size, strict=False)
        groups = [[*range(key_count), *batch] for batch in batches]
    for group in groups:
        selected = [columns[index] for index in group]
        yield _Panel(selected, _fit_widths(selected, [min_widths[i] for i in group], width))


def _count_key_columns(columns: Sequence[GridColumn]) -> int:
    """Return the number of leading columns that identify a row, up to half of all columns."""
    rows = list_rows(columns)
    counts = range(1, len(columns) // 2 + 1)
    return next((n for n in counts if len({row[:n] for row in rows}) == len(rows)), 1)


def _fit_widths(
    columns: Sequence[GridColumn], min_widths: Sequence[float], width: float
) -> list[float]:
    """Widen each column from its minimum; the least wrapped columns are unwrapped first."""
    widths = list(min_widths)
    deficits = [_measure_column(c) - low for c, low in zip(columns, min_widths, strict=True)]
    spare_width = max(width - _sum_widths(widths), 0)
    for rank, index in enumerate(sorted(range(len(widths)), key=deficits.__getitem__)):
        increment = min(deficits[index], spare_width / (len(widths) - rank))
        widths[index] += increment
        spare_width -= increment
    return widths


def _render_tabulars(panel: _Panel, max_line_count: int) -> Iterator[tuple[int, list[str]]]:
    """Yield the height in lines and the source of each `tabular` of at most `max_line_count`."""
    columns, widths = panel
    is_wrapped = [w < _measure_column(c) - 1e-6 for c, w in zip(columns, widths, strict=True)]
    specification = "".join(
        f"p{{{width:.1f}em}}" if wraps else "r" if column.is_numeric else "l"
        for column, width, wraps in zip(columns, widths, is_wrapped, strict=True)
    )
    headings = [wrap_text(c.heading, w) for c, w in zip(columns, widths, strict=True)]
    header = " & ".join(map(_render_heading, columns, headings, strict=True))
    header_line_count = max(map(len, headings))
    row_end = r" \tabularnewline" if any(is_wrapped) else r" \\"
    parts: list[list[str]] = [[]]
    line_counts = [header_line_count]
    for row in list_rows(columns):
        line_count = max(map(_count_lines, row, widths, strict=True))
        if parts[-1] and line_counts[-1] + line_count > max_line_count:
            parts.append([])
            line_counts.append(header_line_count)
        cells = map(_render_cell, columns, row, is_wrapped, strict=True)
        parts[-1].append(" & ".join(cells) + row_end)
        line_counts[-1] += line_count
    start = [rf"\begin{{tabular}}{{@{{}}{specification}@{{}}}}", r"\toprule", header + r" \\"]
    for line_count, rows in zip(line_counts, parts, strict=True):
        yield line_count, [*start, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]


def _count_lines(cell: Cell, width: float) -> int:
    if measure_text(cell.text) <= width:
        return 1
    return len(wrap_text(" ".join(_split_long_words(cell.text)), width))


def _split_long_words(text: str) -> list[str]:
    return [*split_word(word, _MAX_WORD_WIDTH_EM) for word in text.split()]


def _escape_paragraph(text: str) -> str:
    """Escape `text`, and allow line breaks within words that are wider than any column."""
    words = (split_word(word, _MAX_WORD_WIDTH_EM) for word in text.split())
    return " ".join(r"\allowbreak{}".join(map(escape_latex, word)) for word in words)


def _render_heading(column: GridColumn, lines: Sequence[str]) -> str:
    text = r"\\".join(map(escape_latex, lines))
    alignment = "r" if column.is_numeric else "l"
    if len(lines) < 2:
        return text
    return rf"\begin{{tabular}}[b]{{@{{}}{alignment}@{{}}}}{text}\end{{tabular}}"


def _render_cell(column: GridColumn, cell: Cell, is_wrapped: bool) -> str:
    if is_wrapped:
        return rf"\raggedright {_escape_paragraph(cell.text)}"
    text = escape_latex(_get_text(column, cell))
    return rf"\textbf{{{text}}}" if cell.is_bold else text
