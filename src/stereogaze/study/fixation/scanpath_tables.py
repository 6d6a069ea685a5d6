"""Reading the scanpaths that a user's model predicted."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from stereogaze.core.errors import InputError
from stereogaze.datasets.eye_tracking.formats import detect_format
from stereogaze.datasets.eye_tracking.options import ColumnName
from stereogaze.datasets.eye_tracking.reader import read_recordings
from stereogaze.datasets.eye_tracking.records import Recordings, Size
from stereogaze.io.image_headers import read_image_size
from stereogaze.io.table_headers import find_column_indices
from stereogaze.io.tables import read_header
from stereogaze.study.fixation.parameters import FixationTable

_SCANPATH_HEADERS = ("scanpath", "path", "sample", "trial")
_MAX_OUTSIDE_FRACTION = 0.1
# Coordinates that all stay below this fraction of the width, or of the height, have another scale.
_MIN_EXTENT = 0.6
_MIN_POSITION_COUNT = 100  # of distinct positions, for that inference

type _Scanpath = list[tuple[float, float, float]]


def read_scanpath_table(
    table: FixationTable,
    image_names: Sequence[str],
    get_image_size: Callable[[str], Size] = read_image_size,
) -> list[list[_Scanpath]]:
    """Return the scanpaths on each of `image_names`, as x, y and a duration in ms or NaN."""
    # The reader's plausibility checks assume human viewing, which a model need not resemble.
    options = replace(table.options, columns=_map_columns(table), verified=True)
    recordings = read_recordings(table.path, table.image_directory, options, get_image_size)
    if not recordings.has_order:
        raise InputError(f"{table.path} has no column order; set table.columns.order to its header")
    if not table.options.verified:
        _validate_coordinates(recordings, table.path)
    if missing := [name for name in image_names if name not in recordings.paths]:
        raise InputError(
            f"{table.path} has no scanpath on {len(missing):,} of the {len(image_names):,} images, "
            f"such as {missing[0]}; all models must be scored on the same images"
        )
    durations = recordings.durations_ms
    return [
        [
            [
                (x, y, (durations and durations[name][index][order]) or math.nan)
                for order, (x, y) in enumerate(scanpath)
            ]
            for index, scanpath in enumerate(recordings.paths[name])
        ]
        for name in image_names
    ]


def _map_columns(table: FixationTable) -> dict[ColumnName, str | None]:
    """Identify scanpaths by one of `_SCANPATH_HEADERS`, by the observer, or else by the image."""
    path, columns = Path(table.path), table.options.columns
    headers = detect_format(path, columns).headers
    cells = read_header(path, {"x": headers["x"]})
    if indices := find_column_indices(cells, _SCANPATH_HEADERS):
        return {"trial": cells[indices[0]], **columns}
    return columns if "observer" in headers else {"trial": headers["image"][0], **columns}


def _validate_coordinates(recordings: Recordings, path: str) -> None:
    fractions = [
        (x / recordings.sizes[name][0], y / recordings.sizes[name][1])
        for name, scanpaths in recordings.paths.items()
        for scanpath in scanpaths
        for x, y in scanpath
    ]
    hint = (
        "x and y must be pixels of the image; for another frame set table.units, or "
        "table.screen_px with table.placement. If they are correct, set table.verified: true"
    )
    total = len(fractions) + recordings.outside_count
    if recordings.outside_count > _MAX_OUTSIDE_FRACTION * total:
        raise InputError(
            f"{path}: {recordings.outside_count:,} of {total:,} fixations lie outside their "
            f"image; {hint}"
        )
    extents = [max(values) for values in zip(*fractions, strict=True)]
    is_confined = min(extents) < _MIN_EXTENT and len(set(fractions)) >= _MIN_POSITION_COUNT
    if is_confined or max(extents) < 0.1:
        raise InputError(
            f"{path}: all fixations lie in the left {extents[0]:.0%} and the top {extents[1]:.0%} "
            f"of their images; {hint}"
        )
