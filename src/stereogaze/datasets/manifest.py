"""Reading the manifest of a rated data set."""

import math
import os
from pathlib import Path
from typing import NamedTuple

from stereogaze.core.errors import InputError
from stereogaze.core.limits import MAX_PAIRS
from stereogaze.core.text import normalize_name
from stereogaze.datasets.pairs import Pair
from stereogaze.io.stereo.layouts import parse_layout
from stereogaze.io.tables import read_table

_FILE_COLUMNS = ("left", "right", "stereo", "truth")
_BOOLEANS = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0", "x"), True),
    **dict.fromkeys(("no", "n", "false", "0", "0.0", ""), False),
}
_MAX_LISTED_ROWS = 200


class ManifestRow(NamedTuple):
    """A pair, its mean opinion score and its 1-based spreadsheet row number."""

    pair: Pair
    mos: float
    row_number: int


def read_manifest(path: str | Path, *, has_scores: bool = True) -> list[ManifestRow]:
    """Read the manifest's rows, sorted by id. File paths are relative to its directory.

    Without `has_scores` the column mos is not read, and every `mos` is NaN.
    """
    optional_columns = (*_FILE_COLUMNS, "layout", "verified")
    required_columns = ("id", "scene", "mos") if has_scores else ("id", "scene")
    table = read_table(path, required_columns, optional_columns, max_rows=MAX_PAIRS)
    if not any(table.columns["stereo"]):
        for name in ("left", "right"):
            if not any(table.columns[name]):
                raise InputError(f"{path} has no column {name}; it needs left and right, or stereo")
    scores = table.parse_numbers("mos") if has_scores else [math.nan] * len(table)
    directory = os.path.dirname(os.path.abspath(path))
    rows_by_id: dict[str, ManifestRow] = {}
    scene_spellings: dict[str, str] = {}
    errors = []
    for row_index, row_number in enumerate(table.row_numbers):
        try:
            pair = _parse_pair(
                {n: cells[row_index] for n, cells in table.columns.items()}, directory
            )
            _check_names(pair, rows_by_id, scene_spellings)
            rows_by_id[pair.id] = ManifestRow(pair, scores[row_index], row_number)
        except InputError as error:
            errors.append(str(table.create_error(row_index, str(error))))
    if errors:
        raise InputError(join_row_errors(errors))
    if len(scores) > 1 and min(scores) == max(scores):
        raise InputError(f"{path}: every mos is {scores[0]:g}; the scores must not be constant")
    return [rows_by_id[pair_id] for pair_id in sorted(rows_by_id)]


def join_row_errors(errors: list[str]) -> str:
    """Join `errors` into one message, with a line for each up to a limit."""
    omitted_count = len(errors) - _MAX_LISTED_ROWS
    remainder = [f"and {omitted_count} more rows"] * (omitted_count > 0)
    return "\n".join(errors[:_MAX_LISTED_ROWS] + remainder)


def _parse_pair(cells: dict[str, str], directory: str) -> Pair:
    left, right, stereo, truth = (
        cells[name] and os.path.join(directory, cells[name].replace("\\", "/"))
        for name in _FILE_COLUMNS
    )
    if stereo and (left or right):
        raise InputError("give either stereo, or left and right, not both")
    if not stereo and not (left and right):
        raise InputError(f"{'right' if left else 'left'} is empty")
    if cells["layout"] and not stereo:
        raise InputError(f"layout is {cells['layout']!r}, but stereo is empty")
    if (is_verified := _BOOLEANS.get(cells["verified"].casefold())) is None:
        raise InputError(f"verified must be yes, no or empty; got {cells['verified']!r}")
    layout = parse_layout(cells["layout"]) if cells["layout"] else None
    return Pair(
        cells["id"],
        cells["scene"],
        stereo or left,
        right or None,
        truth or None,
        layout,
        is_verified,
    )


def _check_names(
    pair: Pair, rows_by_id: dict[str, ManifestRow], scene_spellings: dict[str, str]
) -> None:
    """Reject a repeated id, and a second spelling of a scene, which would leak across splits."""
    if pair.id in rows_by_id:
        first_row = rows_by_id[pair.id].row_number
        raise InputError(f"the id {pair.id!r} is repeated from row {first_row}")
    first_spelling = scene_spellings.setdefault(normalize_name(pair.scene), pair.scene)
    if first_spelling != pair.scene:
        raise InputError(
            f"the scenes {pair.scene!a} and {first_spelling!a} differ only in case, spaces or "
            "Unicode form; use one spelling, or rename one"
        )
