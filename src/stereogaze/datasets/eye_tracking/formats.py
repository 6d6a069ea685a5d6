"""The column names of eye trackers' exports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stereogaze.core.errors import InputError
from stereogaze.datasets.eye_tracking.options import ColumnName
from stereogaze.io.table_headers import MissingColumnError, find_column_indices
from stereogaze.io.tables import read_header

REQUIRED_COLUMNS = ("image", "x", "y")
_STANDARD_COLUMNS = (*REQUIRED_COLUMNS, "observer", "order")
RECTANGLE_COLUMNS = ("left", "top", "width", "height")


@dataclass(frozen=True)
class FileFormat:
    """The accepted headers of each column, in order of precedence, and the kind of content."""

    headers: Mapping[str, tuple[str, ...]]
    has_screen_coordinates: bool = False
    has_sample_rows: bool = False


_GENERIC_HEADERS = {
    "image": ("image", "stimulus", "picture", "image_name", "image_file"),
    "observer": ("observer", "participant", "subject"),
    "trial": (),
    "order": ("order", "fixation_index"),
    "x": ("x",),
    "y": ("y",),
    "duration": ("duration_ms", "CURRENT_FIX_DURATION"),
    "event": (),
}
_EYELINK = FileFormat(
    {
        **_GENERIC_HEADERS,
        "observer": (*_GENERIC_HEADERS["observer"], "RECORDING_SESSION_LABEL", "DATA_FILE"),
        "session": ("RECORDING_SESSION_LABEL", "DATA_FILE"),
        "trial": ("TRIAL_INDEX", "TRIAL_LABEL"),
        "order": ("CURRENT_FIX_INDEX", "CURRENT_FIX_START"),
        "x": ("CURRENT_FIX_X",),
        "y": ("CURRENT_FIX_Y",),
        "duration": ("CURRENT_FIX_DURATION",),
    },
    has_screen_coordinates=True,
)
_TOBII_HEADERS = {
    "image": ("Presented Media name", "MediaName", "Presented Stimulus name"),
    "observer": ("Participant name", "Participant", "Recording name"),
    "trial": ("Recording name",),
    "order": ("Eye movement type index", "FixationIndex"),
    "duration": tuple(
        f"{name} duration{unit}"
        for name in ("Gaze event", "Eye movement event")
        for unit in ("", " [ms]")
    ),
    "event": ("Eye movement type", "GazeEventType"),
    "width": ("Presented Media width", "Presented Media width [px]", "MediaWidth"),
    "height": ("Presented Media height", "Presented Media height [px]", "MediaHeight"),
}
_TOBII_PRO_LAB = FileFormat(
    {
        **_TOBII_HEADERS,
        "x": ("Fixation point X", "Fixation point X [DACS px]"),
        "y": ("Fixation point Y", "Fixation point Y [DACS px]"),
        "left": ("Presented Media position X (DACSpx)", "Presented Media position X"),
        "top": ("Presented Media position Y (DACSpx)", "Presented Media position Y"),
    },
    has_screen_coordinates=True,
    has_sample_rows=True,
)
_TOBII_STUDIO = FileFormat(
    {**_TOBII_HEADERS, "x": ("FixationPointX (MCSpx)",), "y": ("FixationPointY (MCSpx)",)},
    has_sample_rows=True,
)
_GENERIC = FileFormat(_GENERIC_HEADERS)
_FORMATS = (_EYELINK, _TOBII_PRO_LAB, _TOBII_STUDIO, _GENERIC)  # a trial variable may be named x


def detect_format(path: Path, columns: Mapping[ColumnName, str | None]) -> FileFormat:
    """Return the format of the file with only the columns that it has. `columns` overrides it."""
    mapped: dict[str, tuple[str, ...]] = {
        name: (header,) if header else () for name, header in columns.items()
    }
    x_headers = mapped.get("x") or [h for candidate in _FORMATS for h in candidate.headers["x"]]
    try:
        cells = read_header(path, {"x": x_headers})
    except MissingColumnError:
        raise _create_column_error(path, "x", x_headers) from None
    x_cells = mapped.get("x", cells)
    base = next((f for f in _FORMATS if find_column_indices(x_cells, f.headers["x"])), _GENERIC)
    if "x" not in mapped and all(find_column_indices(cells, [name]) for name in _STANDARD_COLUMNS):
        base = _GENERIC  # a converted table that still has the tracker's columns
    headers = {}
    for name, accepted in {**base.headers, **mapped}.items():
        if indices := find_column_indices(cells, accepted):
            headers[name] = (cells[indices[0]],)
        elif name in REQUIRED_COLUMNS or mapped.get(name):
            raise _create_column_error(path, name, accepted)
    if not headers.keys() & {"observer", "trial"} and not base.has_sample_rows:
        headers.pop("order", None)  # it does not identify a fixation without an observer
    return replace(base, headers=headers)


def _create_column_error(path: Path, name: str, headers: Sequence[str]) -> InputError:
    return InputError(
        f"{path} has no column {name}; expected the header {' or '.join(map(repr, headers))}. "
        f"Set columns.{name} to the header that the file uses"
    )
