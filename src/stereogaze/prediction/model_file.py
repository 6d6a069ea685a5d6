"""Reading and writing model files. A change to the layout raises `VERSION` and needs a migration.

Nothing here imports NumPy, so that planning stays fast.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from stereogaze import __version__
from stereogaze.core.display import Display
from stereogaze.core.errors import InputError
from stereogaze.datasets.labels import Labels
from stereogaze.disparity.registry import (
    MATCHERS,
    SGM_VERSION_1,
    AlignmentMode,
    Matcher,
    MatcherFunction,
    SuppliedMaps,
)
from stereogaze.disparity.search_range import SearchRange, validate_search_range
from stereogaze.features.registry import (
    EXTRACTORS,
    FeatureExtractor,
    GazeParameters,
    list_extractor_names,
)
from stereogaze.io.atomic import read_json, write_json
from stereogaze.prediction.model_schema import FunctionRecord, MatcherRecord, ModelRecord

FORMAT = "stereogaze-model"
VERSION = 2


@dataclass(frozen=True)
class ModelSpecification:
    """The settings under which a model's features are computed, and the meaning of its scores."""

    algorithm: str
    feature_set: str
    matcher: Matcher
    extractors: dict[str, FeatureExtractor]
    search_range: SearchRange
    width_px: int
    alignment: AlignmentMode
    display: Display
    labels: Labels
    gaze: GazeParameters | None

    def list_external_functions(self) -> list[str]:
        """Return the users' functions that computing the features imports and runs."""
        extractors = self.extractors.values()
        functions = [
            extractor.function for extractor in extractors if extractor.custom_group is not None
        ]
        matcher = self.matcher
        if isinstance(matcher, SuppliedMaps) or matcher.function in (*MATCHERS, SGM_VERSION_1):
            return functions
        return [matcher.function, *functions]


class StoredModel(NamedTuple):
    """The contents of a model file that inference needs; see `write_model`."""

    name: str
    specification: ModelSpecification
    features: list[str]
    regression: dict[str, Any]


def write_model(
    path: str | Path,
    specification: ModelSpecification,
    *,
    features: list[str],
    regression: dict[str, Any],
    pair_count: int,
    srocc_mean: float,
) -> None:
    """Write a model. `regression` is `Regression.to_record()`, and `features` names its columns."""
    groups, gaze = specification.feature_set.split("+"), specification.gaze
    record = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": __version__,
        "name": f"{specification.algorithm}: {specification.feature_set}",
        "matcher": asdict(specification.matcher),
        "search_range": specification.search_range,
        "width_px": specification.width_px,
        "alignment": specification.alignment,
        "display": asdict(specification.display),
        "labels": asdict(specification.labels) | {"note": specification.labels.note},
        "pairs": pair_count,
        "srocc_mean": srocc_mean,
        "feature_set": specification.feature_set,
        "features": features,
        "custom_features": {
            extractor.custom_group: {"function": extractor.function, "options": extractor.options}
            for extractor in specification.extractors.values()
            if extractor.custom_group in groups
        },
        "gaze": asdict(gaze) if gaze and "gaze" in groups else None,
        "regression": regression,
    }
    write_json(path, record)


def read_model(path: str | Path) -> StoredModel:
    """Read a model file of any version. Unreadable or invalid contents raise `InputError`."""
    try:
        return _parse_model(read_json(path))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        cause = _describe_field_error(error) if isinstance(error, ValidationError) else error
        raise InputError(f"{path} is not a usable stereogaze model: {cause}") from None


def _parse_model(fields: object) -> StoredModel:
    if not isinstance(fields, dict):
        raise ValueError("it must hold a JSON object")
    if fields.get("format") != FORMAT:
        raise ValueError(f"its format is {fields.get('format')!r:.80}; expected {FORMAT!r}")
    if (version := fields.get("version")) not in range(1, VERSION + 1):
        raise ValueError(f"its version is {version!r:.80}; this release reads 1 to {VERSION}")
    record = ModelRecord.model_validate(fields)
    if version != 1 and "alignment" not in fields:
        raise ValueError("it lacks 'alignment'")
    names = list_extractor_names(record.feature_set)
    if "gaze" in names and not record.gaze:
        raise ValueError(f"gaze must not be null for the feature set {record.feature_set!r}")
    specification = ModelSpecification(
        algorithm=record.name.partition(":")[0],
        feature_set=record.feature_set,
        matcher=_parse_matcher(record.matcher, version),
        extractors={name: _parse_extractor(name, record.custom_features) for name in names},
        search_range=validate_search_range(record.search_range),
        width_px=record.width_px,
        alignment=record.alignment,
        display=Display(**dict(record.display)),
        labels=Labels(**dict(record.labels)),
        gaze=GazeParameters(**dict(record.gaze)) if record.gaze and "gaze" in names else None,
    )
    return StoredModel(record.name, specification, record.features, dict(record.regression))


def _parse_matcher(record: MatcherRecord, version: int | None) -> Matcher:
    if record.function is None:
        return SuppliedMaps(**record.model_dump(exclude={"function", "options"}))
    is_released_sgm = version == 1 and record.function == "sgm"
    return MatcherFunction(SGM_VERSION_1 if is_released_sgm else record.function, record.options)


def _parse_extractor(name: str, custom_features: Mapping[str, FunctionRecord]) -> FeatureExtractor:
    if name in EXTRACTORS and name not in custom_features:
        return EXTRACTORS[name]
    if not (record := custom_features.get(name)):
        raise ValueError(f"feature_set has the group {name!r}, which custom_features lacks")
    return FeatureExtractor(record.function, options=record.options, custom_group=name)


def _describe_field_error(error: ValidationError) -> str:
    first = error.errors()[0]
    field = ".".join(part for part in first["loc"] if isinstance(part, str))
    if first["type"] == "missing":
        return f"it lacks {field!r}"
    if first["type"] == "value_error":
        return f"{field} {first['ctx']['error']}".lstrip()
    return f"{field} {first['msg'].replace('Input should', 'must')}; got {first['input']!r:.80}"
