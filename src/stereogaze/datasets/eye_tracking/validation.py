"""Detecting recorded positions that are not in the configured units or frame."""

import itertools
import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from stereogaze.core.errors import InputError
from stereogaze.datasets.eye_tracking.options import Placement
from stereogaze.datasets.eye_tracking.placement import place_image
from stereogaze.datasets.eye_tracking.records import Point, Rectangle, Size

_COMMON_SCREENS = (
    *((800, 600), (1024, 768), (1152, 864), (1280, 720), (1280, 800), (1280, 960), (1280, 1024)),
    *((1366, 768), (1440, 900), (1536, 864), (1600, 900), (1600, 1200), (1680, 1050)),
    *((1920, 1080), (1920, 1200), (2560, 1440), (2560, 1600), (3840, 2160)),
)
_MAX_OUTSIDE_FRACTION = 0.1
_MAX_SAMPLE_COUNT = 4000
_PLACEMENTS: tuple[Placement, ...] = ("centre", "fit")


class Position(NamedTuple):
    """A position in pixels of the file's frame, with its image and the image's assumed area."""

    x: float
    y: float
    image: str
    image_size: Size
    rectangle: Rectangle


class _FrameFit(NamedTuple):
    """How well positions fit a frame. Offsets are in units of the image's width and height."""

    outside_count: int
    median_offset: float
    mismatch: float


class _Candidate(NamedTuple):
    screen_size: Size | None
    placement: Placement
    rectangles: list[Rectangle]
    fit: _FrameFit


def validate_positions(positions: Sequence[Position], *, requires_screen: bool) -> None:
    """Raise `InputError` if other units or another screen explain `positions` better.

    With `requires_screen`, they are known to be screen pixels and no screen is configured, which
    is correct only if the images filled the screen.
    """
    sample = positions[:: math.ceil(len(positions) / _MAX_SAMPLE_COUNT)]
    _validate_scale(sample)
    fit = _measure_fit(sample, [position.rectangle for position in sample])
    candidates = sorted(_list_candidates(sample), key=lambda candidate: candidate.fit.mismatch)
    outside_count = sum(not p.rectangle.contains_point(p.x, p.y) for p in positions)
    summary = f"{outside_count:,} of {len(positions):,} fixations lie outside their image"
    best = candidates[0]
    is_full_screen = len({p.image_size for p in sample}) == 1 and fit.mismatch <= best.fit.mismatch
    if requires_screen and not is_full_screen:
        hint = _format_hint([candidate for candidate in candidates if candidate.screen_size])
        raise InputError(f"x and y are screen pixels, and no screen is set; {hint}")
    if _is_significantly_better(best, fit, sample):
        raise InputError(f"x and y are off centre, and {summary}; {_format_hint(candidates)}")
    if outside_count > _MAX_OUTSIDE_FRACTION * len(positions):
        is_plausible = best.fit.outside_count < fit.outside_count and best.fit.median_offset < 0.15
        hint = _format_hint(candidates) if is_plausible else "check screen_px, placement and origin"
        raise InputError(f"{summary}; {hint}")


def _format_hint(candidates: Sequence[_Candidate]) -> str:
    """Describe the first of the ranked `candidates`, and a second screen that fits as well."""
    best = candidates[0]
    if best.screen_size is None:
        return "they look like pixels of the image: unset screen_px and placement"
    similar_sizes = (
        " (or {} x {})".format(*candidate.screen_size)
        for candidate in candidates
        if candidate.screen_size
        and candidate.screen_size != best.screen_size
        and candidate.fit.mismatch < best.fit.mismatch + 0.15
    )
    width, height = best.screen_size
    placement = "" if best.placement == "centre" else f" and placement: {best.placement}"
    return (
        f"they look like pixels of a {width} x {height} screen{next(similar_sizes, '')}. "
        f"If so, set screen_px: [{width}, {height}]{placement}"
    )


def _validate_scale(sample: Sequence[Position]) -> None:
    """Reject fractions and percentages, even if a tenth of them exceed their full scale."""
    extents = sorted(max(abs(position.x), abs(position.y)) for position in sample)
    extent = extents[int(0.9 * (len(extents) - 1))]
    long_side = statistics.median(max(p.rectangle.width, p.rectangle.height) for p in sample)
    if extent <= 1.1:
        raise InputError("x and y lie between 0 and 1, not in pixels; set units: fraction")
    if extent <= 100 and long_side >= 200:
        raise InputError(
            f"x and y lie between 0 and 100 on images of {long_side:.0f} px; convert them to "
            "pixels, or for percentages set units: percent"
        )


def _list_candidates(sample: Sequence[Position]) -> list[_Candidate]:
    """Return the image's own frame, and each common screen with each usual placement."""
    sizes, candidates = {position.image_size for position in sample}, []
    for screen, placement in itertools.product((None, *_COMMON_SCREENS), _PLACEMENTS):
        by_size = {size: place_image(size, screen, placement) for size in sizes}
        if screen and placement == "centre" and not any(_is_within(size, screen) for size in sizes):
            continue
        rectangles = [by_size[position.image_size] for position in sample]
        candidates.append(
            _Candidate(screen, placement, rectangles, _measure_fit(sample, rectangles))
        )
    return candidates


def _is_within(size: Size, screen_size: Size) -> bool:
    return size[0] <= screen_size[0] and size[1] <= screen_size[1]


def _measure_fit(sample: Sequence[Position], rectangles: Sequence[Rectangle]) -> _FrameFit:
    """Compare positions with free viewing, which is centred and spans most of the image."""
    points = [r.normalize_point(p.x, p.y) for p, r in zip(sample, rectangles, strict=True)]
    outside_count = sum(not (0 <= x <= 1 and 0 <= y <= 1) for x, y in points)
    axes = [sorted(values) for values in zip(*points, strict=True)]
    medians = [statistics.median(values) for values in axes]
    tail = len(points) // 50
    tail_error = sum(abs(values[tail] - 0.08) + abs(values[-1 - tail] - 0.92) for values in axes)
    median_offset = math.dist(medians, (0.5, 0.5))
    return _FrameFit(outside_count, median_offset, tail_error + outside_count / len(points))


def _is_significantly_better(
    candidate: _Candidate, fit: _FrameFit, sample: Sequence[Position]
) -> bool:
    """Test for the edges of the candidate's frame, since off-centre viewing alone is valid."""
    other = candidate.fit
    if other.median_offset > fit.median_offset + 0.05:
        return False
    reduction = fit.outside_count - other.outside_count
    if reduction > max(other.outside_count, 3 * math.sqrt(fit.outside_count + other.outside_count)):
        return True
    # Nothing falls outside if the screen is smaller than the image or the file was clipped. But
    # the margins beyond the candidate are then empty, unlike the margins opposite to them.
    opposite_count = sum(
        not rectangle.contains_point(2 * r.left + r.width - x, 2 * r.top + r.height - y)
        for (x, y, _, _, r), rectangle in zip(sample, candidate.rectangles, strict=True)
    )
    return (
        len({position.image for position in sample}) >= 5
        and fit.median_offset > max(0.08, 1.5 * other.median_offset)
        and opposite_count >= max(20, 10 * other.outside_count)
    )


def validate_saccades(scanpaths: Sequence[Sequence[Point]]) -> None:
    """Reject gaze samples taken for fixations. Positions are in units of the image's diagonal."""
    lengths = [math.dist(*pair) for path in scanpaths for pair in itertools.pairwise(path)]
    if len(lengths) >= 100 and statistics.median(lengths) < 0.004:
        raise InputError(
            "most consecutive rows have almost the same position, so they are gaze samples; "
            "set rows: samples, and columns.order to the column that numbers the fixations"
        )
