"""The feature groups and their extractors by name. Nothing here imports an extractor.

A feature set joins groups with `+`. Each feature's name starts with its group's name and `_`.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

TRUTH = "truth"
"""The name of the true disparity, as a matcher and as the extractor of its features."""

PAPER_GROUPS = ("disparity", "um", "nss")
PRIOR_MODELS = {
    "nojiri": "after Nojiri 2003",
    "yano": "after Yano 2002",
    "choi": "after Choi 2010",
    "kim": "after Kim and Sohn 2011",
    "park": "after Park 2014",
}
GROUPS = (*PAPER_GROUPS, "reliable", "gaze", "asymmetry", *PRIOR_MODELS)


@dataclass(frozen=True)
class FeatureExtractor:
    """A `module:function` that computes one or more groups, and its positional arguments."""

    function: str
    inputs: tuple[str, ...] = ("left", "right", "disparity")
    options: dict[str, Any] = field(default_factory=dict)
    custom_group: str | None = None
    """The name of the group, where the function is a user's."""

    @property
    def uses_disparity(self) -> bool:
        """Whether the features depend on the matcher."""
        return "disparity" in self.inputs


_PACKAGE = "stereogaze.features"
EXTRACTORS = {
    "paper": FeatureExtractor(f"{_PACKAGE}.chen2016:extract_features"),
    "priors": FeatureExtractor(
        f"{_PACKAGE}.priors:extract_prior_features", ("disparity", "display")
    ),
    "reliable": FeatureExtractor(
        f"{_PACKAGE}.reliable:reliable_features", ("left", "right", "disparity", "display")
    ),
    "gaze": FeatureExtractor(
        f"{_PACKAGE}.gaze:extract_gaze_features", ("disparity", "density", "scanpaths", "display")
    ),
    "asymmetry": FeatureExtractor(
        f"{_PACKAGE}.asymmetry:extract_asymmetry_features", ("left", "unaligned_right")
    ),
}


@dataclass(frozen=True)
class GazeParameters:
    """The scanpaths simulated for the group `gaze`. The fields are keys of the model file."""

    paths: int
    fixations: int
    seed: int
    observer: Literal["fitted", "neural"] = "fitted"


def get_extractor_name(group: str) -> str:
    """Return the extractor that computes `group`. A user's group has one of its own name."""
    return "paper" if group in PAPER_GROUPS else "priors" if group in PRIOR_MODELS else group


def list_extractor_names(*feature_sets: str) -> list[str]:
    """Return the extractors that `feature_sets` need, sorted."""
    return sorted({get_extractor_name(g) for name in feature_sets for g in name.split("+")})


def get_feature_set_title(feature_set: str) -> str:
    """Return the name under which `feature_set` is shown."""
    return PRIOR_MODELS.get(feature_set, feature_set)
