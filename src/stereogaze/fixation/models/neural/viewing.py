"""The angular size of an image."""

from numbers import Real

from stereogaze.core.errors import InputError

DEFAULT_LONG_SIDE_DEG = 31.0
"""Between the longer sides of the images of MIT1003, 29 degrees, and of OSIE, 33 degrees."""

_LONG_SIDE_LIMITS_DEG = (0.5, 360)


def resolve_px_per_degree(px_per_degree: object, size: tuple[int, int]) -> float:
    """Validate `px_per_degree` for an image of `size`, or return its default if it is None."""
    if px_per_degree is None:
        return max(size) / DEFAULT_LONG_SIDE_DEG
    maximum, minimum = (max(size) / limit for limit in _LONG_SIDE_LIMITS_DEG)
    is_number = isinstance(px_per_degree, Real) and not isinstance(px_per_degree, bool)
    if not is_number or not minimum <= (value := float(px_per_degree)) <= maximum:  # type: ignore[arg-type]
        raise InputError(
            f"px_per_degree must be a number from {minimum:.3g} to {maximum:g} for an image of "
            f"{size[0]} x {size[1]} pixels; got {px_per_degree!r}"
        )
    return value
