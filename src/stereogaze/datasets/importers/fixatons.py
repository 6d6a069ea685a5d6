"""A data set of the FixaTons collection: `STIMULI/IMAGE.EXT` and `SCANPATHS/IMAGE/OBSERVER`."""

import functools
import math
from collections.abc import Iterator
from pathlib import Path

from stereogaze.core.errors import InputError
from stereogaze.datasets.eye_tracking.image_names import ImageDirectory
from stereogaze.datasets.eye_tracking.options import RecordingOptions
from stereogaze.datasets.eye_tracking.reader import read_recordings
from stereogaze.datasets.importers.description import ImportedDataset
from stereogaze.datasets.importers.fixation_sets import (
    FIXATION_FILE,
    SCANPATH_COLUMNS,
    FixationRow,
    format_counts,
    write_fixations,
)
from stereogaze.datasets.importers.sources import find_unique_entry

_MIT1003_PX_PER_DEGREE = 35


def import_fixatons(source: Path, output_directory: Path) -> ImportedDataset:
    """Write the fixations of one set, without the starting fixations if it has them."""
    scanpath_directory = find_unique_entry(source, "SCANPATHS", "a FixaTons set")
    image_directory = find_unique_entry(scanpath_directory.parent, "STIMULI", "a FixaTons set")
    images, rows = ImageDirectory(image_directory), list[FixationRow]()
    for directory in filter(Path.is_dir, _list_entries(scanpath_directory)):
        image = images.resolve_name(directory.name)
        rows += [*_iterate_rows(path, image) for path in _list_entries(directory)]
    write_rows = functools.partial(
        write_fixations,
        output_directory,
        SCANPATH_COLUMNS,
        image_directory=image_directory,
        px_per_degree=_MIT1003_PX_PER_DEGREE,
    )
    settings = write_rows(rows)
    path, options = output_directory / FIXATION_FILE, RecordingOptions(verified=True)
    if read_recordings(path, image_directory, options).starting_count:
        rows = [row for row in rows if row[SCANPATH_COLUMNS.index("order")] != 1]
        write_rows(rows)
    return ImportedDataset(
        summary=f"FixaTons {scanpath_directory.parent.name}: {format_counts(rows)}.",
        credit="Cite FixaTons (Zanca et al. 2018) and the set's own authors; for MIT1003, Judd, "
        "Ehinger, Durand and Torralba, Learning to predict where humans look, ICCV 2009.",
        settings=settings,
        comments={
            "fixation.people.px_per_degree": "The value for MIT1003. Change it for another set."
        },
    )


def _list_entries(directory: Path) -> list[Path]:
    """List `directory` without the metadata files of macOS and Windows."""
    return sorted(
        path
        for path in directory.iterdir()
        if not path.name.startswith(".") and path.name.lower() not in ("desktop.ini", "thumbs.db")
    )


def _iterate_rows(path: Path, image: str) -> Iterator[FixationRow]:
    lines = filter(str.strip, path.read_text("utf-8-sig", errors="replace").splitlines())
    for order, line in enumerate(lines, 1):
        try:
            x, y, start_s, end_s = map(float, line.split())
        except ValueError:
            raise InputError(f"{path}: expected x, y, start and end; got {line!r:.80}") from None
        duration_ms = round(1000 * (end_s - start_s), 3)
        yield image, path.name, order, x, y, duration_ms if duration_ms > 0 else math.nan
