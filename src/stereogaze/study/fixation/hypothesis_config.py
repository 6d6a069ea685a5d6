"""The section of the configuration for the test of Tu's hypothesis on people."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from stereogaze.study.pipeline.config import (
    ConfigSection,
    Number,
    ParseNumber,
    SettingError,
    Unique,
)

_Categories = Annotated[list[Annotated[str, Field(min_length=1)]], Unique]


class HypothesisConfig(ConfigSection):
    """Whether local BRISQUE predicts people's fixations on distorted images."""

    distorted: _Categories = Field(
        default=[],
        description="Subdirectories of people.images with distorted images. Empty skips the test.",
        examples=[["Noisy", "LowResolution"]],
    )
    controls: _Categories = Field(default=[], description="Subdirectories with undistorted images.")
    padding_grey: Annotated[int, Field(ge=0, le=255), ParseNumber] | None = Field(
        default=None, description="The grey level of bars around the images, which are masked."
    )
    blur_deg: Number = Field(
        default=1, ge=0, le=10, description="The sigma of the Gaussian on each log patch map."
    )
    neural: bool = Field(
        default=False, description="Also test over the neural response. Needs the extra neural."
    )

    @model_validator(mode="after")
    def _check_categories(self) -> Self:
        if self.controls and not self.distorted:
            raise SettingError("distorted", "must not be empty if controls are set")
        if repeated := sorted(set(self.distorted) & set(self.controls)):
            raise SettingError("controls", f"{repeated[0]!r} is also listed as distorted")
        return self
