"""OSIE: `eye/fixations.mat` beside `stimuli/`, as its authors distribute it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from stereogaze.core.errors import InputError
from stereogaze.datasets.importers.description import ImportedDataset
from stereogaze.datasets.importers.fixation_sets import (
    SCANPATH_COLUMNS,
    FixationRow,
    format_counts,
    write_fixations,
)
from stereogaze.datasets.importers.sources import find_unique_entry, read_matlab_variables

_PX_PER_DEGREE = 24


def import_osie(source: Path, output_directory: Path) -> ImportedDataset:
    """Write the fixations on the images that are present, with 0-based coordinates."""
    path = find_unique_entry(source, "fixations.mat", "OSIE")
    image_directory = find_unique_entry(source, "stimuli", "OSIE")
    (entries,) = read_matlab_variables(path, "fixations")
    try:
        all_rows = [*_iterate_rows(entry) for entry in np.ravel(entries)]
    except (IndexError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path}: each entry of fixations must have img, and subjects with fix_x, fix_y and "
            f"fix_duration of equal length; got {error!r}"
        ) from None
    names = {str(row[0]) for row in all_rows}
    absent_names = {name for name in names if not (image_directory / name).is_file()}
    rows = [row for row in all_rows if row[0] not in absent_names]
    settings = write_fixations(
        output_directory,
        SCANPATH_COLUMNS,
        rows,
        image_directory=image_directory,
        px_per_degree=_PX_PER_DEGREE,
    )
    omission = (
        f" Images absent from {image_directory}: {len(absent_names)}." if absent_names else ""
    )
    return ImportedDataset(
        summary=f"OSIE: {format_counts(rows)}.{omission}",
        credit="Cite Xu, Jiang, Wang, Kankanhalli and Zhao, Predicting human gaze beyond pixels, "
        "Journal of Vision 14(1):28, 2014. MIT licence.",
        settings=settings | {"fixation.distraction.images": [str(image_directory)]},
    )


def _iterate_rows(entry: Any) -> Iterator[FixationRow]:
    for observer, subject in enumerate(np.ravel(entry["subjects"]), 1):
        columns = (np.ravel(subject[key]).tolist() for key in ("fix_x", "fix_y", "fix_duration"))
        for order, (x, y, duration_ms) in enumerate(zip(*columns, strict=True), 1):
            yield str(entry["img"]), observer, order, round(x - 1, 4), round(y - 1, 4), duration_ms
