"""The layout of a model file, with the type and bounds of every field."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from stereogaze.datasets.labels import LabelOrigin, RatedAttribute
from stereogaze.disparity.registry import AlignmentMode

_MAX_MAGNITUDE = 1e36  # within the range of float32

type _Number = Annotated[float, Field(ge=-_MAX_MAGNITUDE, le=_MAX_MAGNITUDE)]
type _PositiveNumber = Annotated[float, Field(gt=0, le=_MAX_MAGNITUDE)]


class _Record(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True)


class FunctionRecord(_Record):
    """A matcher or a feature extractor, with its keyword arguments."""

    function: str
    options: dict[str, Any] = {}


class MatcherRecord(_Record):
    """The fields of either `MatcherFunction` or `SuppliedMaps`."""

    function: str | None = None
    options: dict[str, Any] = {}
    maps: str | None = None
    sign: Literal[-1, 1] = 1
    scale: _PositiveNumber = 1.0
    offset: _Number = 0.0
    missing_value: _Number | None = None

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if (self.function is None) == (self.maps is None):
            raise ValueError("must have either function or maps")
        return self


class DisplayRecord(_Record):
    """The fields of `Display`, which checks their bounds."""

    width_m: float
    distance_m: float


class LabelsRecord(_Record):
    """The fields of `Labels`. Version 1 has only `origin`."""

    origin: LabelOrigin
    rated: RatedAttribute = "comfort"
    higher_is_better: bool = True


class GazeRecord(_Record):
    """The fields of `GazeParameters`, within the bounds of the configuration."""

    paths: int = Field(ge=1, le=1000)
    fixations: int = Field(ge=2, le=100)
    seed: int = Field(ge=0)
    observer: Literal["fitted", "neural"] = "fitted"


class RegressionRecord(_Record):
    """The fields of `Regression`."""

    mean: list[_Number]
    scale: list[_PositiveNumber]
    support: list[list[_Number]]
    coefficients: list[_Number]
    intercept: _Number
    C: _PositiveNumber
    gamma: _PositiveNumber


class ModelRecord(_Record):
    """The fields that inference reads. Those that version 1 lacks default to its behaviour."""

    name: str
    matcher: MatcherRecord
    search_range: list[int]
    width_px: int = Field(ge=1, le=30000)
    alignment: AlignmentMode = "none"
    display: DisplayRecord
    labels: LabelsRecord
    feature_set: str
    features: list[str] = Field(min_length=1)
    custom_features: dict[str, FunctionRecord] = {}
    gaze: GazeRecord | None = None
    regression: RegressionRecord

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        regression, feature_count = self.regression, len(self.features)
        vectors = regression.mean, regression.scale, *regression.support
        if any(len(vector) != feature_count for vector in vectors):
            raise ValueError(
                "regression.mean, regression.scale and each row of regression.support must have "
                f"one value for each of the {feature_count} features"
            )
        if len(regression.coefficients) != len(regression.support):
            raise ValueError("regression.coefficients must have one value for each support vector")
        return self
