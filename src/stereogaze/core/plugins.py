"""Loading and calling functions specified as `package.module:function`."""

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from typing import Any

from stereogaze.core.errors import InputError


def call_plugin(name: str, args: tuple[Any, ...], options: Mapping[str, Any]) -> Any:
    """Call the function `name`. An exception in a third-party function becomes an `InputError`."""
    function = _import_function(name)
    if name.startswith("stereogaze."):
        try:
            inspect.signature(function).bind(*args, **options)
        except TypeError as error:
            raise InputError(f"{name} does not take these options: {error}") from None
        return function(*args, **options)
    try:
        return function(*args, **options)
    except Exception as error:
        module_name = name.partition(":")[0]
        line_numbers = [
            entry.lineno
            for entry in inspect.trace()
            if entry.frame.f_globals.get("__name__") == module_name
        ]
        location = f" in line {line_numbers[-1]}" if line_numbers else ""
        raise InputError(f"{name} failed{location}: {type(error).__name__}: {error}") from error


def _import_function(name: str) -> Callable[..., Any]:
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        raise InputError(f"{name} cannot be imported: {type(error).__name__}: {error}") from error
