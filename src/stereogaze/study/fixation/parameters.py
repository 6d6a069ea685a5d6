"""The arguments of the fixation study's jobs. Importing them loads no numerical library."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from stereogaze.datasets.eye_tracking.options import RecordingOptions
from stereogaze.fixation.models.bayesian.parameters import ResponseParameters, VisibilityParameters


class ImageFile(NamedTuple):
    """An image's name in tables and figures, and its path."""

    id: str
    path: str


@dataclass(frozen=True)
class FixationTable:
    """A fixation file, the directory of the images that it names, and its format."""

    path: str
    image_directory: str
    options: RecordingOptions


@dataclass(frozen=True)
class MapFiles:
    """The saliency map of each stimulus."""

    paths: Sequence[str]


@dataclass(frozen=True)
class ModelFunction:
    """A `package.module:function` that models an image, and its keyword arguments."""

    function: str
    options: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class ScoringParameters:
    """The parameters that all jobs that score against people share."""

    px_per_degree: float
    scanpath_count: int
    fixation_count: int
    seed: int
    example_names: Sequence[str]
    """The images whose densities are kept for a figure."""


@dataclass(frozen=True, kw_only=True)
class SimulationParameters:
    """The Bayesian observers' parameters. `recipe` is the response to a compressed image."""

    vision: VisibilityParameters
    recipe: ResponseParameters
    fixation_count: int
    seed: int

    @property
    def pristine_recipe(self) -> ResponseParameters:
        return replace(self.recipe, tau=0, equalise=False)


@dataclass(frozen=True, kw_only=True)
class DistractionExperiment:
    """The conditions and the sample size of the distraction experiment."""

    simulation: SimulationParameters
    codecs: Sequence[str]
    qualities: Sequence[int]
    scanpath_count: int
    region_fraction: float
    """The fraction of patches that count as most distorted."""
    blur_px: float
    """The bandwidth of the fixation densities."""
    functions: Mapping[str, ModelFunction] = field(default_factory=dict)
    """The models that run beside `DEFAULT_OBSERVERS`, by name."""
