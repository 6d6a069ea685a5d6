"""The settings that describe the layout and the coordinates of a fixation file."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from stereogaze.datasets.eye_tracking.options import RecordingOptions
from stereogaze.study.pipeline.config import (
    ConfigSection,
    Number,
    ParseNumber,
    PositiveNumber,
    SettingError,
)

_ColumnName = Literal["image", "observer", "trial", "order", "x", "y", "duration", "event"]
_Pixels = Annotated[int, Field(ge=1), ParseNumber]
_Rectangle = tuple[Number, Number, PositiveNumber, PositiveNumber]


class RecordingConfig(ConfigSection):
    """The format of a fixation file."""

    columns: dict[_ColumnName, str | None] = Field(
        default={},
        description="The file's header for image, observer, trial, order, x, y, duration or event, "
        "or null to ignore a column. EyeLink's and Tobii's headers need no entry.",
        examples=[{"image": "picture_file", "x": "gaze_x", "y": "gaze_y"}],
    )
    screen_px: tuple[_Pixels, _Pixels] | None = Field(
        default=None,
        description="The screen's width and height, if x and y refer to it and not to the image.",
    )
    placement: Literal["centre", "fit", "stretch"] | _Rectangle = Field(
        default="centre",
        description="The image on the screen: centred at its own size, scaled to fit, stretched "
        "to fill, or in the rectangle [left, top, width, height].",
    )
    origin: Literal["top_left", "centre", "bottom_left"] = Field(
        default="top_left", description="The origin of x and y. From the last two, y points up."
    )
    units: Literal["pixels", "fraction", "percent"] = Field(
        default="pixels", description="The units of x and y: pixels, or parts of width and height."
    )
    rows: Literal["auto", "fixations", "samples"] = Field(
        default="auto", description="What a row holds. auto means samples for Tobii only."
    )
    starting_fixation: Literal["auto", "drop", "keep"] = Field(
        default="auto",
        description="Whether to drop each trial's first fixation. auto does if they coincide.",
    )
    ignore_images: list[str] = Field(
        default=[], description="Glob patterns of image names whose rows are skipped."
    )
    verified: bool = Field(
        default=False, description="Skip the plausibility checks of x and y, which you confirmed."
    )

    @model_validator(mode="after")
    def _check_placement(self) -> Self:
        is_pixel_rectangle = isinstance(self.placement, tuple) and (
            (self.units, self.origin) == ("pixels", "top_left")
        )
        if self.placement != "centre" and self.screen_px is None and not is_pixel_rectangle:
            raise SettingError("placement", f"{self.placement} needs screen_px")
        return self

    def create_options(self) -> RecordingOptions:
        values = self.model_dump(include=set(RecordingConfig.model_fields))
        values["ignore_images"] = tuple(self.ignore_images)
        return RecordingOptions(**values)
