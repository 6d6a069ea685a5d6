"""The call of a feature extractor, built in or a user's, for both training and inference."""

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from stereogaze.core.display import Display
from stereogaze.core.errors import InputError
from stereogaze.core.plugins import call_plugin
from stereogaze.features.disparity_statistics import add_group_prefix
from stereogaze.features.registry import FeatureExtractor

_MAX_REPR_LENGTH = 60


@dataclass(frozen=True)
class FeatureInputs:
    """The data of one pair. Only the fields that `FeatureExtractor.inputs` names are required."""

    disparity: np.ndarray | None = None
    left: np.ndarray | None = None
    right: np.ndarray | None = None
    display: Display | None = None
    density: np.ndarray | None = None
    scanpaths: np.ndarray | None = None
    unaligned_right: np.ndarray | None = None
    """The right view before alignment; `right` is the one that the matcher received."""


def run_extractor(extractor: FeatureExtractor, inputs: FeatureInputs) -> dict[str, float]:
    """Return the features that `extractor` computes from `inputs`, by name."""
    arguments = tuple(getattr(inputs, name) for name in extractor.inputs)
    if extractor.custom_group is None:
        return call_plugin(extractor.function, arguments, extractor.options)
    # A user's function may modify its arrays, which other extractors also read.
    copies = tuple(array.copy() for array in arguments)
    result = call_plugin(extractor.function, copies, extractor.options)
    source = f"the feature group {extractor.custom_group} ({extractor.function})"
    return add_group_prefix(extractor.custom_group, _validate_custom_features(result, source))


def _validate_custom_features(result: object, source: str) -> dict[str, float]:
    """Return `result` as finite floats by name or index, or raise `InputError` naming `source`."""
    if isinstance(result, list | tuple) or (isinstance(result, np.ndarray) and result.ndim == 1):
        result = dict(enumerate(result))
    if not isinstance(result, Mapping) or not result:
        raise InputError(
            f"{source} must return a mapping or a list of numbers, not {_describe_value(result)}"
        )
    for name, value in result.items():
        if not isinstance(value, numbers.Real | np.bool_):
            raise InputError(f"{source} returned {_describe_value(value)} for {name}, not a number")
        if not math.isfinite(value):
            raise InputError(f"{source} returned the non-finite value {value} for {name}")
    return {f"{name}": float(value) for name, value in result.items()}


def _describe_value(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"shape {value.shape}"
    return repr(value)[:_MAX_REPR_LENGTH]
