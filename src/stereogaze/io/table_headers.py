"""Locating the header row of a table, with its worksheet or separator."""

import contextlib
import csv
import itertools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from stereogaze.core.errors import InputError
from stereogaze.io.table_rows import RowSource, list_row_sources

_MAX_HEADER_ROW = 50  # the number of leading rows that are searched for the header

type Aliases = Mapping[str, Sequence[str]]
"""For a column name, the other headers that it may have, in order of precedence."""


class MissingColumnError(InputError):
    """Raised for a readable table that lacks a required column."""


class Header(NamedTuple):
    """The stripped cells of the header, and its 1-based row number in `source`."""

    source: RowSource
    row_number: int
    cells: list[str]


def normalize_column_name(name: str) -> str:
    """Remove the letter case, spaces, underscores, dots and brackets of `name`."""
    return re.sub(r"[\s_.()\[\]]+", "", name.casefold())


def find_column_indices(cells: Sequence[str], names: Sequence[str]) -> list[int]:
    """Return the indices of the `cells` that match the first of `names` that has a match."""
    keys = list(map(normalize_column_name, cells))
    name = next((name for name in map(normalize_column_name, names) if name in keys), None)
    return [index for index, key in enumerate(keys) if key == name]


def find_header(path: Path, required: Mapping[str, Sequence[str]]) -> Header:
    """Find the first row with the `required` columns, each under one of its accepted headers.

    Without required columns, it is the first row in which most of the table's columns are filled.
    """
    candidates: list[tuple[tuple[int, int], Header]] = []
    fewest_missing = list(required)
    for source in list_row_sources(path):
        rows = _read_leading_rows(source)
        filled_counts = [sum(map(bool, cells)) for cells in rows]
        min_filled_count = 1 if required else max(filled_counts, default=0) // 2 + 1
        for index, cells in enumerate(rows):
            missing = [n for n, names in required.items() if not find_column_indices(cells, names)]
            fewest_missing = min(fewest_missing, missing, key=len)
            if not missing and filled_counts[index] >= min_filled_count:
                aligned_count = sum(len(row) == len(cells) > 1 for row in rows[index:])
                candidates.append(((aligned_count, len(cells)), Header(source, index + 1, cells)))
                break
    if not candidates and not required:
        raise InputError(f"{path} is empty")
    if not candidates:
        raise MissingColumnError(
            f"{path} has no column {', '.join(fewest_missing)}; "
            f"its header needs {', '.join(required)}"
        )
    if not required:  # a worksheet with one column holds notes
        candidates = [pair for pair in candidates if len(pair[1].cells) > 1] or candidates
    header = max(candidates, key=lambda candidate: candidate[0])[1]
    if header.source.separator is None and len(candidates) > 1:
        raise InputError(f"{path} contains several tables with these columns; keep one worksheet")
    return header


def _read_leading_rows(source: RowSource) -> list[list[str]]:
    rows = []
    with contextlib.suppress(csv.Error):  # a wrong separator can leave a quotation mark unclosed
        for cells in itertools.islice(source.read_rows(), _MAX_HEADER_ROW):
            rows.append([cell.strip() for cell in cells])
    return rows
