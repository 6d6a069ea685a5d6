"""Validation of a search range, and whether it covers the disparities of a set of pairs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from stereogaze.core.errors import InputError
from stereogaze.core.limits import MAX_DISPARITY

type SearchRange = tuple[int, int]
"""The lowest and highest disparity in pixels, both included."""

MAX_FRACTION_OUTSIDE = 0.05
"""The fraction of a pair's disparities that may be outside the search range."""

_MAX_LISTED_PAIRS = 200


def validate_search_range(search_range: Any) -> SearchRange:
    """Return `search_range` as two ints, or raise `InputError`."""
    try:
        low, high = search_range
        is_valid = low == int(low) and high == int(high) and low <= high
    except TypeError, ValueError, OverflowError:
        is_valid = False
    if not is_valid:
        raise InputError(f"search_range must be two integers, lowest first; got {search_range!r}")
    if max(-low, high) > MAX_DISPARITY:
        raise InputError(f"search_range [{low}, {high}] exceeds the limit of ±{MAX_DISPARITY} px")
    return int(low), int(high)


def compute_fraction_outside(
    quantiles: Sequence[float], search_range: Sequence[int], width_px: int
) -> float:
    """Return the fraction of `quantiles` outside the range by more than the survey's error."""
    tolerance = max(0.5, width_px / 1000)
    low, high = search_range[0] - tolerance, search_range[1] + tolerance
    return sum(not low <= value <= high for value in quantiles) / len(quantiles)


def compute_covering_range(surveys: Iterable[Sequence[float]], width_px: int) -> SearchRange:
    """Return a range that holds the central 98% of each survey, plus 1% of the width each side."""
    intervals = [(q[len(q) // 100], q[-1 - len(q) // 100]) for q in surveys]
    low, high = min(low for low, _ in intervals), max(high for _, high in intervals)
    return math.floor(low - width_px / 100), math.ceil(high + width_px / 100)


def widen_search_range(
    search_range: SearchRange, quantiles: Sequence[float], width_px: int
) -> SearchRange:
    """Move each bound that `quantiles` exceed to 1% of the width beyond them."""
    (low, high), margin = search_range, width_px / 100
    if compute_fraction_outside(quantiles[:2], (low, MAX_DISPARITY), width_px) == 1:
        low = max(math.floor(quantiles[0] - margin), -MAX_DISPARITY)
    if compute_fraction_outside(quantiles[-2:], (-MAX_DISPARITY, high), width_px) == 1:
        high = min(math.ceil(quantiles[-1] + margin), MAX_DISPARITY)
    return low, high


class SearchRangeError(InputError):
    """Raised where a search range misses disparities. `required_range` would cover them."""

    def __init__(self, message: str, required_range: SearchRange) -> None:
        super().__init__(message)
        self.required_range = required_range


def check_search_range(
    surveys: Mapping[str, Sequence[float] | None], search_range: Sequence[int], width_px: int
) -> dict[str, float | None]:
    """Return each pair's fraction of disparities outside the range; None if it has no survey.

    `surveys` holds the result of `disparity_quantiles` by the pair's name. Raises
    `SearchRangeError` if any fraction exceeds `MAX_FRACTION_OUTSIDE`.
    """
    known = {name: quantiles for name, quantiles in sorted(surveys.items()) if quantiles}
    fractions = {n: compute_fraction_outside(q, search_range, width_px) for n, q in known.items()}
    names = [name for name, fraction in fractions.items() if fraction > MAX_FRACTION_OUTSIDE]
    if not names:
        return {name: fractions.get(name) for name in sorted(surveys)}
    names.sort(key=lambda name: -fractions[name])
    listed = [f"{name!r} ({fractions[name]:.0%})" for name in names[:_MAX_LISTED_PAIRS]]
    remainder = f" and {len(names) - len(listed)} more" if len(names) > len(listed) else ""
    extent = (
        f"{len(names)} of {len(surveys)} pairs: {', '.join(listed)}{remainder}"
        if len(surveys) > 1
        else listed[0]
    )
    low, high = compute_covering_range((known[name] for name in names), width_px)
    raise SearchRangeError(
        f"over {MAX_FRACTION_OUTSIDE:.0%} of the disparities are outside the search range "
        f"{list(search_range)} at a width of {width_px} px in {extent}",
        (min(low, search_range[0]), max(high, search_range[1])),
    )
