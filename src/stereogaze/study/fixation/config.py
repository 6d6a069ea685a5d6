"""The section of the configuration that defines the fixation study."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from stereogaze.study.fixation.custom_config import CustomModels
from stereogaze.study.fixation.hypothesis_config import HypothesisConfig
from stereogaze.study.fixation.neural_config import NeuralConfig
from stereogaze.study.fixation.recording_config import RecordingConfig
from stereogaze.study.pipeline.config import (
    ConfigSection,
    Integer,
    Number,
    ParseNumber,
    PathText,
    PositiveNumber,
    Seed,
    SettingError,
    Unique,
)

Codec = Literal["jpeg", "jpeg2000"]
Quality = Annotated[int, Field(ge=1, le=100), ParseNumber]
Exponent = Annotated[float, Field(ge=0, le=20), ParseNumber]


class VisibilityConfig(ConfigSection):
    """The constants of the MAP, ELM and nELM observers."""

    patch_px: Integer = Field(default=16, ge=4, le=128, description="The side of a patch.")
    peak: PositiveNumber = Field(default=5, description="The visibility d' at the point of gaze.")
    sigma_px: Number = Field(
        default=50,
        gt=0,
        le=2000,
        description="The standard deviation of the visibility and of inhibition of return.",
    )
    floor: PositiveNumber = Field(default=0.01, description="The minimum visibility.")
    memory: Integer = Field(
        default=8, ge=0, le=200, description="The number of past fixations that inhibit a return."
    )
    contrast_floor: PositiveNumber = Field(
        default=0.01, description="The minimum contrast by which nELM divides."
    )

    @model_validator(mode="after")
    def _check_floor(self) -> Self:
        if self.floor >= self.peak:
            raise SettingError("floor", f"must be below peak ({self.peak:g}); got {self.floor:g}")
        return self


class ResponseConfig(ConfigSection):
    """The response map. The last four apply to Figure 6 and to the distraction experiment."""

    beta: Exponent = Field(default=1, description="The exponent of contrast.")
    gamma: Exponent = Field(default=1, description="The exponent of luminance.")
    eta: Exponent = Field(default=1, description="The exponent of entropy.")
    tau: Exponent = Field(default=1, description="The exponent of local BRISQUE.")
    equalise: bool = Field(
        default=True, description="Equalise the response's histogram before BRISQUE multiplies it."
    )
    brisque_floor: Number = Field(
        default=1, ge=0, le=20, description="The minimum BRISQUE score in that product."
    )
    brisque_window_px: Integer = Field(
        default=64, ge=32, le=256, multiple_of=32, description="The window around each patch."
    )


class DistractionConfig(ConfigSection):
    """The experiment on how compression moves the observers."""

    images: list[PathText] = Field(
        default=[
            f"skimage:{name}"
            for name in (
                *("astronaut", "camera", "chelsea", "clock_motion", "coffee", "coins", "ihc"),
                *("moon", "motorcycle_left", "rocket"),
            )
        ],
        min_length=1,
        description="As fixation.images. The confidence intervals are over these.",
    )
    codecs: Annotated[list[Codec], Unique] = Field(
        default=["jpeg", "jpeg2000"], min_length=1, description="The codecs."
    )
    qualities: Annotated[list[Quality], Unique] = Field(
        default=[50, 20, 10, 5], min_length=1, description="100 always runs too, as a control."
    )
    paths: Integer = Field(
        default=20, ge=1, le=1000, description="Scanpaths per observer and version of an image."
    )
    region_share: Number = Field(
        default=0.2,
        ge=0.01,
        le=0.5,
        description="The fraction of patches that count as most distorted.",
    )
    blur_px: PositiveNumber = Field(
        default=24, description="The sigma of the Gaussian that turns fixations into a density."
    )


class PeopleConfig(RecordingConfig):
    """Recorded eye movements, against which the observers are scored and refitted."""

    images: PathText | None = Field(default=None, description="The directory of the stimuli.")
    fixations: PathText | None = Field(
        default=None,
        description="A table of image, observer, order, x and y, or a tracker's export.",
    )
    px_per_degree: PositiveNumber = Field(
        default=24, description="Image pixels per degree of visual angle."
    )
    folds: Integer = Field(
        default=5, ge=2, le=20, description="Folds of the cross-validation by image."
    )
    paths: Integer = Field(
        default=20, ge=1, le=1000, description="Scanpaths per image of MAP, ELM and nELM."
    )
    examples: Annotated[list[str], Unique] = Field(
        default=[], description="The stimuli whose densities are plotted. Empty selects three."
    )

    @model_validator(mode="after")
    def _check_paths(self) -> Self:
        if (self.images is None) != (self.fixations is None):
            missing_key = "images" if self.images is None else "fixations"
            raise SettingError(missing_key, "set both images and fixations, or neither")
        return self


class FixationConfig(ConfigSection):
    """The fixation study (Tu 2021)."""

    images: list[PathText] = Field(
        default=["skimage:astronaut", "skimage:chelsea", "skimage:coffee"],
        description="The images of Figures 3, 5 and 6: files, directories, or skimage:NAME for a "
        "sample image of scikit-image.",
    )
    codec: Codec = Field(default="jpeg", description="The codec of Figures 3 and 6.")
    quality: Quality = Field(
        default=5, description="The JPEG quality; JPEG 2000 gets as many bytes as that JPEG."
    )
    fixations: Integer = Field(
        default=12, ge=1, le=200, description="Fixations per simulated scanpath."
    )
    seed: Seed = Field(default=0, description="The seed of the simulations and the folds.")
    vision: VisibilityConfig = Field(default_factory=VisibilityConfig)
    response: ResponseConfig = Field(default_factory=ResponseConfig)
    distraction: DistractionConfig = Field(default_factory=DistractionConfig)
    people: PeopleConfig = Field(default_factory=PeopleConfig)
    neural: NeuralConfig = Field(default_factory=NeuralConfig)
    hypothesis: HypothesisConfig = Field(default_factory=HypothesisConfig)
    custom: CustomModels = Field(
        default={},
        description="Your own models by name: saliency maps, scanpaths or a function.",
        examples=[{"mine": {"maps": "my_maps"}, "edges": {"function": "my_models:find_edges"}}],
    )

    @model_validator(mode="after")
    def _check_window(self) -> Self:
        patch_px, window_px = self.vision.patch_px, self.response.brisque_window_px
        if window_px < patch_px:
            message = f"must be at least vision.patch_px ({patch_px}); got {window_px}"
            raise SettingError("response.brisque_window_px", message)
        return self
