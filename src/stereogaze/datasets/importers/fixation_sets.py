"""Writing the fixation file and the settings of an imported eye-tracking data set."""

from collections.abc import Sequence
from pathlib import Path

from stereogaze.core.errors import InputError
from stereogaze.io.atomic import write_text
from stereogaze.io.csv_output import format_csv

SCANPATH_COLUMNS = ("image", "observer", "order", "x", "y", "duration_ms")
FIXATION_FILE = "fixations.csv"

type FixationRow = tuple[str | float, ...]


def write_fixations(
    output_directory: Path,
    columns: Sequence[str],
    rows: Sequence[FixationRow],
    *,
    image_directory: Path,
    px_per_degree: float,
) -> dict[str, object]:
    """Write `rows`, and return the settings that read them."""
    if not rows:
        raise InputError(f"no image in {image_directory} has fixations")
    write_text(output_directory / FIXATION_FILE, format_csv(columns, rows))
    return {
        "fixation.people.fixations": FIXATION_FILE,
        "fixation.people.images": str(image_directory),
        "fixation.people.px_per_degree": px_per_degree,
    }


def format_counts(rows: Sequence[FixationRow]) -> str:
    """Describe the numbers of fixations and images. The image is the first cell of a row."""
    return f"{len(rows):,} fixations on {len({row[0] for row in rows}):,} images"
