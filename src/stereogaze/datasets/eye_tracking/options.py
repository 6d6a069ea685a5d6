"""The options that describe the layout and the coordinates of a fixation file."""

from dataclasses import dataclass, field
from typing import Literal

type ColumnName = Literal["image", "observer", "trial", "order", "x", "y", "duration", "event"]
type Placement = Literal["centre", "fit", "stretch"] | tuple[float, float, float, float]
type Origin = Literal["top_left", "centre", "bottom_left"]
type Units = Literal["pixels", "fraction", "percent"]
type RowKind = Literal["auto", "fixations", "samples"]
type StartingFixation = Literal["auto", "drop", "keep"]


@dataclass(frozen=True)
class RecordingOptions:
    """How to read a fixation file. `study.fixation.recording_config` describes each field."""

    columns: dict[ColumnName, str | None] = field(default_factory=dict)
    screen_px: tuple[int, int] | None = None
    placement: Placement = "centre"
    origin: Origin = "top_left"
    units: Units = "pixels"
    rows: RowKind = "auto"
    starting_fixation: StartingFixation = "auto"
    ignore_images: tuple[str, ...] = ()
    verified: bool = False
