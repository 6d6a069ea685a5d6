"""A table that renders as CSV, Markdown, LaTeX and HTML."""

import html
import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from stereogaze.io.atomic import write_text
from stereogaze.io.csv_output import format_csv
from stereogaze.plotting.latex_table import render_latex
from stereogaze.plotting.table_grid import Cell, GridColumn, list_rows

type BestValue = Literal["max", "min"]
type Row = Mapping[str, Any]
"""The values of a row by column key. A missing key, None or NaN is an empty cell."""

TABLE_SUFFIXES = (".csv", ".md", ".tex", ".html")
IS_REFERENCE = "is_reference"
"""A row with a true value under this key, such as a ceiling, does not compete for the best."""
MARGIN_HEADING = "±"
"""The heading of a column with half the 95% confidence interval of the preceding column."""

_CSS = (
    "body{font:15px system-ui,sans-serif;margin:2em}table{border-collapse:collapse}"
    "th,td{padding:.25em .6em;text-align:left;border-bottom:1px solid #ddd}"
    "th{border-bottom:2px solid #333}.n{text-align:right;font-variant-numeric:tabular-nums}"
    "p{max-width:50em;color:#444}"
)


class Column(NamedTuple):
    """A column. `key` selects its value in a row, and is its header in the CSV file."""

    key: str
    heading: str
    number_format: str = ""
    """A format specification such as `.3f`; empty for a column of text."""
    best: BestValue | None = None
    """Which value is set in bold."""
    get_display_name: Callable[[str], str] = str
    """Converts a text value for all formats but CSV."""
    upper_key: str | None = None
    """The key of an interval's upper bound; `key` is then that of its lower bound."""

    def format_cell(self, row: Row) -> str:
        text = self._format_value(row.get(self.key))
        if text and self.upper_key:
            return f"[{text}, {self._format_value(row.get(self.upper_key))}]"
        return text

    def _format_value(self, value: Any) -> str:
        if _is_missing(value):
            return ""
        if isinstance(value, str):
            return self.get_display_name(value)
        return format(value, self.number_format)


@dataclass(frozen=True)
class Table:
    """A table with a title and a note.

    The CSV file omits both, and has every column, with unrounded numbers. The other formats omit
    empty columns, and counts that are all 0.
    """

    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    note: str = ""
    csv_metadata: Mapping[str, str] = field(default_factory=dict)
    """Constant columns that carry essential parts of `note`, such as the origin of the labels."""
    label: str = ""
    """The LaTeX label after `tab:`; by default the file's stem below the directory `tables`."""
    csv_table: Table | None = None
    """The complete table for the CSV file, if this one is an excerpt."""

    def write(self, stem: str | Path) -> None:
        """Write one file for each of `TABLE_SUFFIXES`."""
        label = re.split(r"(?:^|/)tables/", Path(stem).as_posix())
        latex = self.to_latex(label[-1] if len(label) > 1 else Path(stem).name)
        texts = self.to_csv(), self.to_markdown(), latex, self.to_html()
        for suffix, text in zip(TABLE_SUFFIXES, texts, strict=True):
            write_text(f"{stem}{suffix}", text)

    def to_csv(self) -> str:
        if self.csv_table:
            return self.csv_table.to_csv()
        keys = [*filter(None, (column.key, column.upper_key)) for column in self.columns]
        rows = ([*map(row.get, keys), *self.csv_metadata.values()] for row in self.rows)
        return format_csv([*keys, *self.csv_metadata], rows)

    def to_markdown(self) -> str:
        columns = self._format_columns()
        header = [_escape_markdown(column.heading) for column in columns]
        delimiters = ["---:" if column.is_numeric else "---" for column in columns]
        body = (map(_format_markdown_cell, row) for row in list_rows(columns))
        grid = "\n".join(f"| {' | '.join(row)} |" for row in (header, delimiters, *body))
        title, note = _escape_markdown(self.title), _escape_markdown(self.note)
        return f"**{title}**\n\n{grid}\n\n{note}".rstrip() + "\n"

    def to_latex(self, default_label: str = "") -> str:
        caption = re.sub(r"^Table \w+\. ", "", self.title)  # LaTeX numbers the tables itself
        label = self.label or default_label or caption.lower()
        return render_latex(caption, label, self._format_columns(), self.note)

    def to_html(self) -> str:
        columns, title = self._format_columns(), html.escape(self.title)
        lines = [
            "<!doctype html>",
            '<meta charset="utf-8">',
            f"<title>{title}</title>",
            f"<style>{_CSS}</style>",
            f"<h2>{title}</h2>",
            "<table>",
            _format_html_row(columns, [Cell(column.heading) for column in columns], "th"),
            *(_format_html_row(columns, row, "td") for row in list_rows(columns)),
            "</table>",
            f"<p>{html.escape(self.note)}</p>\n",
        ]
        return "\n".join(lines)

    def _format_columns(self) -> list[GridColumn]:
        """Format the informative columns, each joined with its margin if one follows it."""
        return [
            self._format_column(column, following)
            for column, following in itertools.zip_longest(self.columns, self.columns[1:])
            if column.heading != MARGIN_HEADING and self._is_informative(column)
        ]

    def _format_column(self, column: Column, following: Column | None) -> GridColumn:
        heading, texts = column.heading, list(map(column.format_cell, self.rows))
        best_text = self._format_best_value(column)
        bold_flags = [
            text == best_text and not row.get(IS_REFERENCE)
            for text, row in zip(texts, self.rows, strict=True)
        ]
        if following and following.heading == MARGIN_HEADING and self._is_informative(following):
            heading += " ± 95% CI"
            margins = map(following.format_cell, self.rows)
            texts = [" ± ".join(filter(None, pair)) for pair in zip(texts, margins, strict=True)]
        cells = list(map(Cell, texts, bold_flags, strict=True))
        return GridColumn(heading, cells, bool(column.number_format))

    def _is_informative(self, column: Column) -> bool:
        texts = set(map(column.format_cell, self.rows))
        empty_texts = {"", "0"} if column.number_format.endswith("d") else {""}
        return not self.rows or not texts <= empty_texts

    def _format_best_value(self, column: Column) -> str | None:
        """Return the text of the best value, or None if no row is worse than another."""
        rows = [row for row in self.rows if column.format_cell(row) and not row.get(IS_REFERENCE)]
        if not column.best or len(set(map(column.format_cell, rows))) < 2:
            return None
        select = max if column.best == "max" else min
        return column.format_cell(select(rows, key=lambda row: row[column.key]))


def _is_missing(value: Any) -> bool:
    return value is None or value != value


def _format_html_row(columns: Sequence[GridColumn], cells: Sequence[Cell], tag: str) -> str:
    elements = []
    for column, cell in zip(columns, cells, strict=True):
        text = html.escape(cell.text)
        content = f"<strong>{text}</strong>" if cell.is_bold else text
        elements.append(f"<{tag}{' class="n"' if column.is_numeric else ''}>{content}</{tag}>")
    return f"<tr>{''.join(elements)}</tr>"


def _format_markdown_cell(cell: Cell) -> str:
    text = _escape_markdown(cell.text)
    return f"**{text}**" if cell.is_bold else text


def _escape_markdown(text: str) -> str:
    text = re.sub(r"([\\`*\[\]|~$]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(text.splitlines()))
    return text.replace("&", "&amp;").replace("<", "&lt;")
