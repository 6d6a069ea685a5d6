"""The choice of the pairs of models that Table 9 compares."""

import itertools
from collections.abc import Collection, Sequence
from typing import Literal

from stereogaze.core.errors import InputError
from stereogaze.features.registry import PRIOR_MODELS
from stereogaze.study.discomfort.records import ModelKey
from stereogaze.study.discomfort.results import BASELINE_FEATURE_SET, FULL_FEATURE_SET

type ComparisonScope = Literal["planned", "all"] | Sequence[tuple[str, str]]

_PROPOSED_MODEL = ModelKey("dsad", FULL_FEATURE_SET)
"""The model that Chen et al. (2016) compare with the prior models."""
_PAPER_RANKING = [
    ModelKey(algorithm, feature_set)
    for feature_set in (FULL_FEATURE_SET, "disparity+nss", "disparity+um", BASELINE_FEATURE_SET)
    for algorithm in ("dflow", "dssim", "dsad")
]
"""The paper's models, best first. A baseline chosen by this study's results would bias the test."""


def select_comparisons(
    models: Sequence[ModelKey], scope: ComparisonScope, custom_models: Collection[ModelKey] = ()
) -> list[tuple[int, int]]:
    """Return the index in `models` of each compared model and of its baseline.

    "planned" includes each of `custom_models` against the best of the paper's models in `models`.
    The correction for multiple comparisons grows with their number, so fewer have more power.
    """
    if not isinstance(scope, str):
        return _resolve_comparisons(models, scope)
    best_model = next((model for model in _PAPER_RANKING if model in models), None)
    index_pairs = []
    for (i, first), (j, second) in itertools.combinations(enumerate(models), 2):
        if best_model in (first, second) and (first in custom_models or second in custom_models):
            index_pairs.append((i, j) if second == best_model else (j, i))
        elif scope == "all" or _is_planned_comparison(first, second):
            is_second_baseline = second.feature_set == BASELINE_FEATURE_SET != first.feature_set
            index_pairs.append((i, j) if is_second_baseline else (j, i))
    return index_pairs


def _is_planned_comparison(first: ModelKey, second: ModelKey) -> bool:
    """Test for a prior model against the proposed one, or a baseline against one change to it."""
    feature_sets = {first.feature_set, second.feature_set}
    if not feature_sets.isdisjoint(PRIOR_MODELS):
        return _PROPOSED_MODEL in (first, second)
    differs_in_one_factor = first.algorithm == second.algorithm or len(feature_sets) == 1
    return BASELINE_FEATURE_SET in feature_sets and differs_in_one_factor


def _resolve_comparisons(
    models: Sequence[ModelKey], name_pairs: Sequence[tuple[str, str]]
) -> list[tuple[int, int]]:
    index_pairs: list[tuple[int, int]] = []
    for names in name_pairs:
        model_index, baseline_index = (
            find_model_index(models, name, "evaluation.comparisons") for name in names
        )
        if model_index == baseline_index:
            raise InputError(f"config key evaluation.comparisons: {names[0]!r} is its own baseline")
        if {model_index, baseline_index} in map(set, index_pairs):
            raise InputError(f"config key evaluation.comparisons: {list(names)} is listed twice")
        index_pairs.append((model_index, baseline_index))
    return index_pairs


def find_model_index(models: Sequence[ModelKey], name: str, config_key: str) -> int:
    """Find the model `matcher:feature_set`, with any spacing and in any order of its groups."""
    algorithm, _, feature_set = "".join(name.split()).partition(":")
    if (model := ModelKey(algorithm, feature_set)) in models:
        return models.index(model)
    for index, model in enumerate(models):
        has_same_groups = sorted(model.feature_set.split("+")) == sorted(feature_set.split("+"))
        if model.algorithm == algorithm and has_same_groups:
            return index
    algorithms, feature_sets = map(dict.fromkeys, zip(*models, strict=True))
    raise InputError(
        f"config key {config_key}: the study has no model {name!r}; write "
        f"matcher:feature_set, with a matcher from {', '.join(algorithms)} and a feature set from "
        f"{', '.join(feature_sets)}"
    )
