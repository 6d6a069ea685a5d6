"""The data sets of `evaluation.test_sets`, reconciled with the set that trains the models."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass

import yaml

from stereogaze.core.display import scale_paper_range
from stereogaze.core.errors import InputError
from stereogaze.disparity.search_range import SearchRange, validate_search_range
from stereogaze.study.discomfort.config import DiscomfortConfig, RatingsConfig
from stereogaze.study.discomfort.rated_set import RatedSet
from stereogaze.study.pipeline.run import RunContext

_CONFIG_FILE = "config/config.yaml"


@dataclass(frozen=True)
class ExternalSet:
    """A test set at the training set's width."""

    dataset: RatedSet
    search_range: SearchRange | None
    """The range of the set's own study, scaled to that width; None if it has no study."""


def load_external_sets(
    config: DiscomfortConfig, run: RunContext, width_px: int
) -> dict[str, ExternalSet]:
    """Return the test sets by name. `width_px` is the working width of the training set."""
    external_sets = {}
    for name, path in config.evaluation.test_sets.items():
        try:
            external_sets[name] = _load_external_set(name, path, config, run, width_px)
        except InputError as error:
            raise InputError(f"config key evaluation.test_sets.{name}: {error}") from None
    return external_sets


def merge_search_ranges(search_ranges: Iterable[SearchRange | None]) -> SearchRange:
    """Return the smallest range that contains all others. Features depend on the range."""
    lows, highs = zip(*filter(None, search_ranges), strict=True)
    return validate_search_range((min(lows), max(highs)))


def _load_external_set(
    name: str, path: str, config: DiscomfortConfig, run: RunContext, width_px: int
) -> ExternalSet:
    is_study = os.path.isdir(path)
    if is_study:
        config = _read_study_config(path)
        manifest, ratings = config.dataset.manifest, config.dataset.ratings
        if manifest is None:
            raise InputError(f"the study {path} has no dataset.manifest")
        manifest = os.path.join(path, manifest)
        if ratings.sheet:
            ratings = ratings.model_copy(update={"sheet": os.path.join(path, ratings.sheet)})
    else:
        manifest, ratings = path, RatingsConfig()
    dataset_config = config.dataset.model_copy(update={"manifest": manifest, "ratings": ratings})
    dataset = RatedSet(
        dataset_config, run, config.display.to_display(), name=name, width_px=width_px
    )
    if len(dataset.pairs) < 2:
        raise InputError(f"{manifest} has 1 pair, and a correlation requires at least 2")
    low, high = config.disparity.search_range or scale_paper_range(dataset.own_width_px)
    search_range = (
        math.floor(low * width_px / dataset.own_width_px),
        math.ceil(high * width_px / dataset.own_width_px),
    )
    return ExternalSet(dataset, search_range if is_study else None)


def _read_study_config(directory: str) -> DiscomfortConfig:
    """Parse the sections of another study's configuration that describe its data."""
    path = os.path.join(directory, _CONFIG_FILE)
    try:
        with open(path, "rb") as file:
            values = yaml.safe_load(file) or {}
        if not isinstance(values, dict):
            raise InputError("it must hold a mapping of settings")
        sections = {name: values.get(name) for name in ("dataset", "display", "disparity")}
        return DiscomfortConfig.parse_mapping(sections)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    except (yaml.YAMLError, InputError) as error:
        raise InputError(f"{path}: {error}") from None
