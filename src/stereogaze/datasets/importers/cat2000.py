"""CAT2000's training set: `Stimuli/CATEGORY/NNN.jpg` and `FIXATIONLOCS/CATEGORY/NNN.mat`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np

from stereogaze.core.errors import InputError
from stereogaze.datasets.eye_tracking.image_names import ImageDirectory
from stereogaze.datasets.importers.description import ImportedDataset
from stereogaze.datasets.importers.fixation_sets import FixationRow, format_counts, write_fixations
from stereogaze.datasets.importers.sources import find_unique_entry, read_matlab_variables
from stereogaze.io.image_headers import read_image_size

_PX_PER_DEGREE = 38
_PADDING_GREY = 126
_DISTORTED = ("Noisy", "LowResolution")
_CONTROLS = ("OutdoorNatural", "OutdoorManMade")
_MIN_CATEGORY_SIZE = 5  # the default number of folds


def import_cat2000(source: Path, output_directory: Path) -> ImportedDataset:
    """Write the fixated pixels of each category that is present. They have no observer or order."""
    location_directory = find_unique_entry(source, "FIXATIONLOCS", "CAT2000's training set")
    image_directory = find_unique_entry(location_directory.parent, "Stimuli", "CAT2000's images")
    images, rows = ImageDirectory(image_directory), list[FixationRow]()
    paths = sorted(location_directory.glob("[!.]*/[!.]*.mat"))
    for path in paths:
        image = images.resolve_name(f"{path.parent.name}/{path.stem}")
        rows += _iterate_rows(path, image, read_image_size(image_directory / image))
    settings = write_fixations(
        output_directory,
        ("image", "x", "y"),
        rows,
        image_directory=image_directory,
        px_per_degree=_PX_PER_DEGREE,
    )
    categories = Counter(
        str(PurePosixPath(name).parent) for name in sorted({str(r[0]) for r in rows})
    )
    distorted, controls = (
        [name for name in names if categories[name] >= _MIN_CATEGORY_SIZE]
        for names in (_DISTORTED, _CONTROLS)
    )
    if distorted:
        settings |= {
            "fixation.hypothesis.distorted": distorted,
            "fixation.hypothesis.controls": controls,
            "fixation.hypothesis.padding_grey": _PADDING_GREY,
            "fixation.hypothesis.neural": False,
        }
    return ImportedDataset(
        summary=f"CAT2000: {format_counts(rows)} in {', '.join(categories)}.",
        credit="Cite Borji and Itti, CAT2000: a large scale fixation dataset for boosting saliency "
        "research, 2015.",
        settings=settings,
        comments={
            "fixation.hypothesis": "The target `hypothesis` runs only this part.",
            "fixation.hypothesis.neural": "true also tests over the neural response, and needs "
            "the extra neural.",
        },
    )


def _iterate_rows(path: Path, image: str, size: tuple[int, int]) -> Iterator[FixationRow]:
    (locations,) = read_matlab_variables(path, "fixLocs")
    if np.shape(locations) != size[::-1]:
        raise InputError(
            f"{path}: fixLocs must have the shape {size[::-1]}; got {np.shape(locations)}"
        )
    for y, x in np.transpose(locations.nonzero()).tolist():
        yield image, x, y
