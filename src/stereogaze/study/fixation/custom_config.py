"""The settings of users' gaze models."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from stereogaze.fixation.metrics.names import HISTORY_SUFFIX
from stereogaze.study.fixation.model_names import BUILT_IN_MODELS
from stereogaze.study.fixation.recording_config import RecordingConfig
from stereogaze.study.pipeline.config import (
    ConfigSection,
    FunctionName,
    MethodName,
    PathText,
    SettingError,
)


class CustomModelConfig(ConfigSection):
    """A gaze model, given as exactly one of maps, scanpaths and function."""

    maps: PathText | None = Field(
        default=None,
        description="A directory with a saliency map named after each image, or the path of each "
        "map with {id} for the image's name without its suffix.",
    )
    scanpaths: PathText | None = Field(
        default=None, description="A table of image, scanpath, order, x and y."
    )
    table: RecordingConfig | None = Field(default=None, description="The format of scanpaths.")
    function: FunctionName | None = Field(default=None, description="package.module:function.")
    options: dict[str, Any] = Field(default={}, description="Keyword arguments of the function.")
    description: str | None = Field(default=None, description="The model's text in the tables.")

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if sum(map(bool, (self.maps, self.scanpaths, self.function))) != 1:
            raise SettingError("maps", "set exactly one of maps, scanpaths and function")
        if self.options and not self.function:
            raise SettingError("options", "applies only to function")
        if self.table and not self.scanpaths:
            raise SettingError("table", "applies only to scanpaths")
        return self

    def get_description(self) -> str:
        source = "saliency maps" if self.maps else "scanpaths" if self.scanpaths else "function"
        return self.description or f"Custom {source}"


def _check_names(models: dict[str, CustomModelConfig]) -> dict[str, CustomModelConfig]:
    """Reject names that would share a table row, or a file on a case-insensitive file system."""
    used_names = set(BUILT_IN_MODELS)
    for name in models:
        if name.lower() in used_names:
            raise SettingError(name, "another model has this name")
        if name.endswith(HISTORY_SUFFIX):
            raise SettingError(name, f"a name must not end in {HISTORY_SUFFIX}")
        used_names.add(name.lower())
    return models


CustomModels = Annotated[dict[MethodName, CustomModelConfig], AfterValidator(_check_names)]
