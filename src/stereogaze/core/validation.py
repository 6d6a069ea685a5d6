"""Input checks that need no NumPy, so that the workflow's planning can share them."""

from numbers import Integral
from typing import Any

from stereogaze.core.errors import InputError


def check_equal_sizes(left_size: tuple[int, ...], right_size: tuple[int, ...]) -> None:
    """Raise `InputError` unless two views have the same (width, height)."""
    if left_size != right_size:
        message = "the views differ in size: {} x {} and {} x {}"
        raise InputError(message.format(*left_size, *right_size))


def validate_integer(value: Any, name: str, minimum: int) -> int:
    """Return `value` as an int, or raise `InputError` unless it is an integer >= `minimum`."""
    if not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be an integer of at least {minimum}; got {value!r}")
    return int(value)
