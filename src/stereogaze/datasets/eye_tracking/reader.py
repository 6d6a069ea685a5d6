"""Reading recorded fixations from a table or an eye tracker's export."""

import math
import os
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from stereogaze.core.errors import InputError
from stereogaze.datasets.eye_tracking.formats import FileFormat, detect_format
from stereogaze.datasets.eye_tracking.image_names import ImageDirectory
from stereogaze.datasets.eye_tracking.options import RecordingOptions
from stereogaze.datasets.eye_tracking.placement import convert_to_pixels, place_image
from stereogaze.datasets.eye_tracking.records import (
    Fixation,
    Point,
    Recordings,
    Rectangle,
    Size,
    Viewing,
)
from stereogaze.datasets.eye_tracking.validation import (
    Position,
    validate_positions,
    validate_saccades,
)
from stereogaze.datasets.eye_tracking.viewings import read_viewings
from stereogaze.io.image_headers import read_image_size

# The median distance of first fixations from their median, in image diagonals, is 0.018 for
# MIT1003's starting fixations, and 0.10 for the next ones, there and in OSIE.
_MAX_STARTING_SPREAD = 0.04
_MIN_SPREAD_RATIO = 2.5
_MIN_STARTING_COUNT = 5
_DEFAULT_OPTIONS = RecordingOptions()


class _PlacedViewing(NamedTuple):
    """A viewing whose `fixations` and `rectangle` are in pixels from the frame's top left."""

    image: str
    observer: str
    image_size: Size
    rectangle: Rectangle
    fixations: list[Fixation]

    def convert_to_image_pixels(self, fixation: Fixation) -> Point:
        (left, top, width, height), (image_width, image_height) = self.rectangle, self.image_size
        x = (fixation.x - left) * (image_width / width)
        y = (fixation.y - top) * (image_height / height)
        return round(x, 6), round(y, 6)  # an offset's rounding error must not change a pixel index

    def list_centre_offsets(self) -> list[Point]:
        """Return the valid positions from the image's centre, in units of its diagonal."""
        left, top, width, height = self.rectangle
        diagonal = math.hypot(width, height)
        return [
            ((x - left - width / 2) / diagonal, (y - top - height / 2) / diagonal)
            for x, y, _ in self.fixations
            if not math.isnan(x)
        ]


def read_recordings(
    path: str | Path,
    image_directory: str | Path,
    options: RecordingOptions = _DEFAULT_OPTIONS,
    get_image_size: Callable[[str], Size] = read_image_size,
) -> Recordings:
    """Read a fixation file. `get_image_size` maps an image's path to its (width, height).

    Images and observers are sorted by name, so the result does not depend on the row order.
    """
    file_format = detect_format(Path(path), options.columns)
    viewings = read_viewings(Path(path), file_format, ImageDirectory(image_directory), options)
    names = dict.fromkeys(viewing.image for viewing in viewings)
    sizes = {name: get_image_size(os.path.join(image_directory, name)) for name in names}
    try:
        return _create_recordings(viewings, sizes, file_format, options)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _create_recordings(
    viewings: Sequence[Viewing],
    sizes: dict[str, Size],
    file_format: FileFormat,
    options: RecordingOptions,
) -> Recordings:
    columns = file_format.headers
    has_observers = "observer" in columns or "trial" in columns
    has_samples = file_format.has_sample_rows or options.rows == "samples"
    has_order = has_observers and ("order" in columns or has_samples)
    placed = [_place_viewing(viewing, sizes[viewing.image], options) for viewing in viewings]

    drops_start = options.starting_fixation == "drop"
    if drops_start and not has_order:
        raise InputError("starting_fixation: drop needs the columns observer and order")
    if options.starting_fixation == "auto" and has_order:
        is_tracker_export = file_format.has_screen_coordinates or file_format.has_sample_rows
        drops_start = _detect_starting_fixations(placed, requires_centre=not is_tracker_export)
    if drops_start:
        placed = [viewing._replace(fixations=viewing.fixations[1:]) for viewing in placed]

    positions = [
        Position(x, y, viewing.image, viewing.image_size, viewing.rectangle)
        for viewing in placed
        for x, y, _ in viewing.fixations
        if not math.isnan(x)
    ]
    if positions and not options.verified:
        is_placed = options.screen_px or not isinstance(options.placement, str)
        lacks_rectangle = not is_placed and any(v.rectangle is None for v in viewings)
        validate_positions(
            positions, requires_screen=file_format.has_screen_coordinates and lacks_rectangle
        )
        if has_order:
            validate_saccades([viewing.list_centre_offsets() for viewing in placed])

    paths, durations, observers = defaultdict(list), defaultdict(list), defaultdict(list)
    for viewing in placed:
        if inside := [f for f in viewing.fixations if viewing.rectangle.contains_point(f.x, f.y)]:
            paths[viewing.image].append(list(map(viewing.convert_to_image_pixels, inside)))
            durations[viewing.image].append([fixation.duration_ms for fixation in inside])
            observers[viewing.image].append(viewing.observer)
    if not paths:
        raise InputError("no fixation has a position on its image")
    has_durations = any(any(map(any, lists)) for lists in durations.values())
    return Recordings(
        paths=dict(paths),
        durations_ms=dict(durations) if has_durations else None,
        observers=dict(observers),
        sizes={name: sizes[name] for name in paths},
        has_observers=has_observers,
        has_order=has_order,
        outside_count=len(positions) - sum(len(s) for lists in paths.values() for s in lists),
        missing_count=sum(len(viewing.fixations) for viewing in placed) - len(positions),
        starting_count=len(placed) if drops_start else 0,
    )


def _place_viewing(viewing: Viewing, size: Size, options: RecordingOptions) -> _PlacedViewing:
    rectangle = viewing.rectangle or place_image(size, options.screen_px, options.placement)
    fixations = viewing.fixations
    if (options.units, options.origin) != ("pixels", "top_left"):
        fixations = [
            Fixation(*convert_to_pixels(x, y, options.screen_px or size, options), duration_ms)
            for x, y, duration_ms in fixations
        ]
    return _PlacedViewing(viewing.image, viewing.observer, size, rectangle, fixations)


def _detect_starting_fixations(
    viewings: Sequence[_PlacedViewing], *, requires_centre: bool
) -> bool:
    """Return whether the first fixations cluster on one point and the second ones do not."""
    offsets = [viewing.list_centre_offsets()[:2] for viewing in viewings]
    pairs = [pair for pair in offsets if len(pair) == 2]
    if len(pairs) < _MIN_STARTING_COUNT:
        return False
    first_points, second_points = zip(*pairs, strict=True)
    spread = _measure_spread(first_points, (0, 0) if requires_centre else None)
    return spread < min(_MAX_STARTING_SPREAD, _measure_spread(second_points) / _MIN_SPREAD_RATIO)


def _measure_spread(points: Sequence[Point], centre: Sequence[float] | None = None) -> float:
    """Return the median distance of `points` from `centre`, by default their own median."""
    centre = centre or [statistics.median(values) for values in zip(*points, strict=True)]
    return statistics.median(math.dist(point, centre) for point in points)
