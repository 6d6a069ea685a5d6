"""The base class and field types of the configuration, and its error messages."""

import contextlib
import difflib
import os
import typing
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from stereogaze.core.errors import InputError

_NULL_SPELLINGS = ("null", "None", "~")


def _parse_number(value: object) -> object:
    """Parse the text that `--config` and YAML (`1e-3`) deliver in place of a number."""
    if isinstance(value, bool):
        raise ValueError("must be a number")
    if isinstance(value, str):
        for number_type in (int, float):
            with contextlib.suppress(ValueError):
                return number_type(value)
    return value


def _check_unique[T](items: list[T]) -> list[T]:
    if repeated := [item for item in items if items.count(item) > 1]:
        raise ValueError(f"{repeated[0]!r} is listed twice")
    return items


def _expand_home(path: str) -> str:
    return os.path.expanduser(path)


ParseNumber = BeforeValidator(_parse_number)
Unique = AfterValidator(_check_unique)

Integer = Annotated[int, ParseNumber]
Number = Annotated[float, ParseNumber]
PositiveNumber = Annotated[float, Field(gt=0), ParseNumber]
Seed = Annotated[int, Field(ge=0), ParseNumber]
PathText = Annotated[str, Field(min_length=1), AfterValidator(_expand_home)]
MethodName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$")]
FunctionName = Annotated[str, Field(pattern=r"^\w+(\.\w+)*:\w+(\.\w+)*$")]


class ConfigSection(BaseModel):
    """A section of the configuration. Unknown keys and non-finite numbers are errors."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, validate_default=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _normalize_values(cls, values: Any) -> Any:
        if values is None:  # every line of the section is commented out
            return {}
        if not isinstance(values, Mapping):
            return values
        normalized = dict(values)
        for key, value in values.items():
            if key not in cls.model_fields:
                matches = difflib.get_close_matches(str(key), cls.model_fields, 1)
                valid_keys = ", ".join(cls.model_fields)
                hint = f"did you mean {matches[0]}?" if matches else f"valid keys: {valid_keys}"
                raise SettingError(str(key), f"unknown key; {hint}")
            annotation = cls.model_fields[key].annotation
            if value in _NULL_SPELLINGS and type(None) in typing.get_args(annotation):
                normalized[key] = None
            elif value is None and typing.get_origin(annotation) is dict:
                normalized[key] = {}
        return normalized

    @classmethod
    def parse_mapping(cls, values: Mapping[str, Any]) -> Self:
        """Validate `values` and fill in the defaults. An `InputError` names each invalid key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError("\n".join(map(_format_error, error.errors()))) from None


class SettingError(ValueError):
    """Raised by a section's validator for its setting `key`, which may be dotted."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def _format_error(error: Mapping[str, Any]) -> str:
    keys = [str(part) for part in error["loc"] if part != "[key]" and not isinstance(part, int)]
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, SettingError):
        keys.append(cause.key)
    message = str(cause or error["msg"].replace("Input should", "must"))
    if not isinstance(cause, InputError | SettingError) and error["type"] != "missing":
        message += f"; got {error['input']!r:.80}"
    return f"config key {'.'.join(keys)}: {message}"
