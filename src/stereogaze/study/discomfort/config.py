"""The sections of the configuration that define the discomfort study."""

import contextlib
import math
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from stereogaze.core.display import DISTANCE_LIMITS_M, WIDTH_LIMITS_M, Display
from stereogaze.datasets.labels import Labels
from stereogaze.disparity.registry import MATCHERS, MatcherFunction, SuppliedMaps
from stereogaze.disparity.search_range import validate_search_range
from stereogaze.features.registry import EXTRACTORS, GROUPS, PRIOR_MODELS, TRUTH, FeatureExtractor
from stereogaze.study.discomfort.figures_config import FiguresConfig
from stereogaze.study.pipeline.config import (
    ConfigSection,
    FunctionName,
    Integer,
    MethodName,
    Number,
    ParseNumber,
    PathText,
    PositiveNumber,
    Seed,
    SettingError,
    Unique,
)

_KITTI_SCALE = 1 / 256


class BuiltinDatasetConfig(ConfigSection):
    """The rendered data set that runs where there is no manifest."""

    scenes: Integer = Field(default=32, ge=1, le=4000, description="Scenes, of five pairs each.")
    seed: Seed = Field(default=0, description="The seed of the scenes and their simulated ratings.")


class RatingsConfig(ConfigSection):
    """Raw ratings, from which the scores are computed in place of the manifest's mos."""

    sheet: PathText | None = Field(
        default=None,
        description="A CSV or XLSX file with a column per rater, or a row per rater or rating.",
    )
    scale: tuple[Number, Number] | None = Field(
        default=None, description="The lowest and highest valid rating; null infers them."
    )
    missing_values: list[Number] = Field(default=[], description="The codes of a missing rating.")
    exclude: list[str] = Field(default=[], description="Raters and columns to omit, in quotes.")
    screening: Literal["correlation", "none"] = Field(
        default="correlation", description="The correlation method of ITU-R BT.500, or none."
    )
    max_threshold: Number = Field(
        default=0.7,
        ge=0,
        le=1,
        description="A rater whose correlation with the mean ratings reaches this is retained.",
    )
    alpha: Annotated[float, Field(gt=0, lt=1), ParseNumber] | None = Field(
        default=0.05,
        description="The level at which a dropped rater's correlation must also be significantly "
        "below the median; null applies the rule of BT.500 alone.",
    )

    @field_validator("scale")
    @classmethod
    def _check_scale(cls, scale: tuple[float, float] | None) -> tuple[float, float] | None:
        if scale and scale[0] >= scale[1]:
            raise ValueError("must be two different numbers, lowest first")
        return scale


class DatasetConfig(ConfigSection):
    """The rated stereo pairs."""

    manifest: PathText | None = Field(
        default=None, description="A CSV or XLSX manifest; null renders the built-in set."
    )
    width_px: Annotated[int, Field(ge=16, le=30000), ParseNumber] | None = Field(
        default=None,
        description="The width to which pairs are resampled; null is the most common width.",
    )
    labels: Literal["human", "model"] = Field(
        default="human",
        description="The origin of the scores, stated on every result. The built-in set is model.",
    )
    rated: Literal["comfort", "quality"] = Field(
        default="comfort", description="What the scores rate, stated on every result."
    )
    higher_is_better: bool = Field(
        default=True, description="Whether a higher score is better; false for a DMOS."
    )
    alignment: Literal["auto", "none"] = Field(
        default="auto",
        description="auto aligns pairs whose median vertical offset is over 0.5 px before "
        "matching; none follows the paper.",
    )
    middlebury: PathText | None = Field(
        default=None,
        description="Scenes in MiddEval3's layout for Table 2; null is the Motorcycle pair.",
    )
    ratings: RatingsConfig = Field(default_factory=RatingsConfig)
    builtin: BuiltinDatasetConfig = Field(default_factory=BuiltinDatasetConfig)

    @model_validator(mode="after")
    def _check_ratings(self) -> Self:
        if self.ratings.sheet and not self.manifest:
            raise SettingError("ratings.sheet", "requires dataset.manifest")
        return self

    def to_labels(self) -> Labels:
        if self.manifest is None:
            return Labels("model")
        return Labels(self.labels, self.rated, self.higher_is_better)


class DisplayConfig(ConfigSection):
    """The screen on which the pairs were rated. The image fills its width."""

    width_m: Number = Field(
        default=Display.width_m,
        ge=WIDTH_LIMITS_M[0],
        le=WIDTH_LIMITS_M[1],
        description="The screen's width in metres.",
    )
    distance_m: Number = Field(
        default=Display.distance_m,
        ge=DISTANCE_LIMITS_M[0],
        le=DISTANCE_LIMITS_M[1],
        description="The viewing distance in metres.",
    )

    def to_display(self) -> Display:
        return Display(self.width_m, self.distance_m)


class CustomMatcherConfig(ConfigSection):
    """A matcher function with its options, or maps that another program computed."""

    function: str | None = Field(
        default=None,
        pattern=r"^\w+(\.\w+)*(:\w+(\.\w+)*)?$",
        description="A built-in matcher, or package.module:function.",
    )
    options: dict[str, Any] = Field(default={}, description="Keyword arguments of the function.")
    maps: PathText | None = Field(
        default=None, description="The path of each map, with {id} for the pair's id."
    )
    sign: Annotated[Literal[-1, 1], ParseNumber] | None = Field(
        default=None, description="Disparity is sign * (stored * scale + offset)."
    )
    scale: PositiveNumber | None = Field(default=None, description="Pixels per stored unit.")
    offset: Number = Field(default=0.0, description="Pixels added after scaling.")
    missing_value: Number | Literal["auto"] | None = Field(
        default="auto",
        description="The stored value of an unknown disparity; auto is 0 for a PNG with KITTI's "
        "scale of 1/256, and otherwise null.",
    )

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        keys = set(self.model_dump(exclude_defaults=True))
        is_function = keys - {"options"} == {"function"}
        if not is_function and keys - {"offset", "missing_value"} != {"maps", "sign", "scale"}:
            raise ValueError(
                "needs either function (and options), or maps, sign and scale (and offset, "
                "missing_value)"
            )
        if self.function and self.function not in MATCHERS and ":" not in self.function:
            raise SettingError(
                "function",
                f"{self.function!r} is neither package.module:function nor one of "
                f"{', '.join(MATCHERS)}",
            )
        if self.maps and "{id}" not in self.maps:
            raise SettingError("maps", f"the path must contain {{id}}; got {self.maps!r}")
        return self

    def to_matcher(self) -> MatcherFunction | SuppliedMaps:
        if self.function:
            return MatcherFunction(self.function, dict(sorted(self.options.items())))
        assert self.maps and self.sign and self.scale
        is_png = self.maps.lower().endswith(".png")
        is_kitti = is_png and math.isclose(self.scale, _KITTI_SCALE, rel_tol=0.01)
        default_value = 0.0 if is_kitti else None
        missing_value = default_value if self.missing_value == "auto" else self.missing_value
        return SuppliedMaps(self.maps, self.sign, self.scale, self.offset, missing_value)


class DisparityConfig(ConfigSection):
    """The stereo matchers."""

    algorithms: Annotated[list[str], Unique] = Field(
        default=list(MATCHERS), min_length=1, description="Built-in or custom matchers to run."
    )
    search_range: tuple[Integer, Integer] | None = Field(
        default=None,
        description="The lowest and highest x_right - x_left in pixels at dataset.width_px; "
        "null is the paper's [-120, 90] at 1920 px, scaled to that width.",
    )
    custom: dict[MethodName, CustomMatcherConfig] = Field(
        default={},
        description="Your own matchers and maps, by name. Add a name to algorithms to run it.",
        examples=[
            {"dsad15": {"function": "dsad", "options": {"window": 15}}},
            {"mine": {"function": "package.module:function"}},
            {"theirs": {"maps": "maps/{id}.pfm", "sign": -1, "scale": 1}},
        ],
    )

    @field_validator("search_range")
    @classmethod
    def _check_search_range(cls, search_range: tuple[int, int] | None) -> tuple[int, int] | None:
        return search_range and validate_search_range(search_range)

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name in self.custom:
            if name.lower() in (*MATCHERS, TRUTH):
                raise SettingError(f"custom.{name}", "this name is reserved")
        valid_names = (*MATCHERS, *self.custom)
        for name in self.algorithms:
            if name not in valid_names:
                raise SettingError(
                    "algorithms",
                    f"unknown matcher {name!r}; choose from {', '.join(valid_names)}, "
                    "or define it under disparity.custom",
                )
        return self

    def create_matchers(self) -> dict[str, MatcherFunction | SuppliedMaps]:
        """Return the selected matchers by name."""
        return {
            name: self.custom[name].to_matcher() if name in self.custom else MatcherFunction(name)
            for name in self.algorithms
        }


class GazeConfig(ConfigSection):
    """The simulated observer of the feature group gaze."""

    paths: Integer = Field(default=10, ge=1, le=1000, description="Scanpaths per pair.")
    fixations: Integer = Field(default=12, ge=2, le=100, description="Fixations per scanpath.")
    seed: Seed = Field(default=0, description="The seed of the scanpaths.")
    observer: Literal["fitted", "neural"] = Field(
        default="fitted", description="The observer that predicts gaze; neural needs its extra."
    )


class CustomFeaturesConfig(ConfigSection):
    """A function that computes a feature group."""

    function: FunctionName = Field(description="package.module:function.")
    options: dict[str, Any] = Field(default={}, description="Keyword arguments of the function.")


class FeaturesConfig(ConfigSection):
    """The features from which the scores are predicted."""

    sets: Annotated[list[str], Unique] = Field(
        default=[
            *("disparity", "disparity+um", "disparity+nss", "disparity+um+nss"),
            *("um", "nss", "um+nss", "reliable", "gaze"),
        ],
        min_length=1,
        description="The feature sets to evaluate on each matcher, each of groups joined by +.",
    )
    prior_models: Annotated[list[str], Unique] = Field(
        default=list(PRIOR_MODELS), description="Earlier models, evaluated on dflow if it runs."
    )
    gaze: GazeConfig = Field(default_factory=GazeConfig)
    custom: dict[MethodName, CustomFeaturesConfig] = Field(
        default={},
        description="Your own feature groups, by name. Use a name in sets to run it.",
        examples=[{"edges": {"function": "package.module:function"}}],
    )

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name in self.custom:
            # A custom group asymmetry, valid in release 0.1.0, replaces the built-in one.
            if name != "asymmetry" and name.lower() in (*GROUPS, *EXTRACTORS, TRUTH):
                raise SettingError(f"custom.{name}", "this name is reserved")
        for name in self.prior_models:
            if name not in PRIOR_MODELS:
                message = f"unknown model {name!r}; choose from {', '.join(PRIOR_MODELS)}"
                raise SettingError("prior_models", message)
        valid_groups = (*GROUPS, *self.custom)
        for feature_set in self.sets:
            groups = feature_set.split("+")
            for group in groups:
                if group not in valid_groups or groups.count(group) > 1:
                    raise SettingError(
                        "sets",
                        f"unknown or repeated group {group!r} in {feature_set!r}; "
                        f"join any of {', '.join(valid_groups)} with +",
                    )
        return self

    def create_custom_extractors(self) -> dict[str, FeatureExtractor]:
        """Return the extractor of each custom group, by the group's name."""
        return {
            name: FeatureExtractor(
                group.function, options=dict(sorted(group.options.items())), custom_group=name
            )
            for name, group in self.custom.items()
        }


class EvaluationConfig(ConfigSection):
    """The cross-validation of each model, and the comparisons between models."""

    splits: Integer = Field(
        default=1000,
        ge=1,
        le=100_000,
        description="Random splits; each trains on 80% of the scenes and tests the others.",
    )
    seed: Seed = Field(default=0, description="The seed of the splits and the bootstrap.")
    folds: Integer = Field(
        default=5, ge=2, le=100, description="Folds of the search for C and gamma in each split."
    )
    C: list[PositiveNumber] = Field(
        default=[1, 4, 16, 64], min_length=1, max_length=30, description="The SVR's costs."
    )
    gamma: list[PositiveNumber] = Field(
        default=[2**-8, 2**-6, 2**-4, 2**-2],
        min_length=1,
        max_length=30,
        description="The coefficients of the SVR's RBF kernel.",
    )
    bootstrap: Integer = Field(
        default=2000, ge=99, le=100_000, description="Bootstrap resamples of the scenes."
    )
    comparisons: Literal["planned", "all"] | list[tuple[str, str]] = Field(
        default="planned",
        description="The pairs of models that Table 9 compares. planned tests each custom method "
        "against the paper's best model. A list names each model and its baseline.",
        examples=[[["sgm:reliable", "dflow:disparity+um+nss"]]],
    )
    test_sets: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,40}$")], PathText] = Field(
        default={},
        description="Other data sets on which to test the models, by name: each a study directory "
        "or a manifest.",
        examples=[{"phase2": "../phase2"}],
    )

    @field_validator("comparisons", mode="wrap")
    @classmethod
    def _check_comparisons(cls, value: object, validate: ValidatorFunctionWrapHandler) -> Any:
        """Replace the errors of each member of the union with one."""
        with contextlib.suppress(ValidationError):
            if comparisons := validate(value):
                return comparisons
        raise ValueError(
            'must be planned, all, or a list of pairs such as [["sgm:reliable", "dsad:disparity"]]'
        )

    @property
    def fit_count(self) -> int:
        """The number of SVR fits in one model's grid searches."""
        return self.splits * self.folds * len(self.C) * len(self.gamma)


class DiscomfortConfig(ConfigSection):
    """The top-level sections that belong to the discomfort study."""

    dataset: DatasetConfig = Field(default_factory=DatasetConfig)
    display: DisplayConfig = Field(default_factory=DisplayConfig)
    disparity: DisparityConfig = Field(default_factory=DisparityConfig)
    features: FeaturesConfig = Field(default_factory=FeaturesConfig)
    evaluation: EvaluationConfig = Field(default_factory=EvaluationConfig)
    figures: FiguresConfig = Field(default_factory=FiguresConfig)
