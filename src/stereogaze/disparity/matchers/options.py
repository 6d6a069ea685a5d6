"""Validation of the matchers' numeric options."""

from numbers import Integral, Real
from typing import Any

from stereogaze.core.errors import InputError


def validate_integer_option(
    value: Any, name: str, minimum: int, maximum: int, *, odd: bool = False
) -> int:
    """Return `value` as an int within the inclusive bounds, or raise `InputError`."""
    if not _is_in_range(value, Integral, minimum, maximum) or (odd and value % 2 == 0):
        kind = "an odd integer" if odd else "an integer"
        raise InputError(f"{name} must be {kind} from {minimum} to {maximum}; got {value!r}")
    return int(value)


def validate_real_option(value: Any, name: str, minimum: float, maximum: float) -> float:
    """Return `value` as a float within the inclusive bounds, or raise `InputError`."""
    if not _is_in_range(value, Real, minimum, maximum):
        raise InputError(f"{name} must be a number from {minimum} to {maximum}; got {value!r}")
    return float(value)


def _is_in_range(value: Any, number_type: type, minimum: float, maximum: float) -> bool:
    is_number = isinstance(value, number_type) and not isinstance(value, bool)
    return is_number and minimum <= value <= maximum
