"""Grouping the rows of a fixation file into viewings and fixations."""

import fnmatch
import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from stereogaze.core.errors import InputError
from stereogaze.core.limits import MAX_FIXATIONS
from stereogaze.datasets.eye_tracking.formats import RECTANGLE_COLUMNS, FileFormat
from stereogaze.datasets.eye_tracking.image_names import ImageDirectory
from stereogaze.datasets.eye_tracking.options import RecordingOptions
from stereogaze.datasets.eye_tracking.records import Fixation, Rectangle, Viewing
from stereogaze.io.tables import InputTable, read_table


class _ViewingKey(NamedTuple):
    image: str
    observer: str
    session: str
    trial: str


class _Row(NamedTuple):
    """`block_index` numbers the runs of consecutive rows that have one `_ViewingKey`."""

    order: float
    row_index: int
    block_index: int


def read_viewings(
    path: Path, file_format: FileFormat, images: ImageDirectory, options: RecordingOptions
) -> list[Viewing]:
    """Return the viewings, sorted by image, observer and trial, whatever the order of the rows."""
    table = read_table(
        path,
        list(file_format.headers),
        max_rows=MAX_FIXATIONS,
        aliases={name: (*headers, name) for name, headers in file_format.headers.items()},
        allow_empty=file_format.headers,
        merge_repeats=file_format.has_sample_rows,
    )
    return list(_ViewingParser(table, file_format, options).iterate_viewings(images))


class _ViewingParser:
    def __init__(
        self, table: InputTable, file_format: FileFormat, options: RecordingOptions
    ) -> None:
        self._table, self._format, self._options = table, file_format, options
        self._has_samples = options.rows == "samples" or (
            options.rows == "auto" and file_format.has_sample_rows
        )
        self._numbers = {
            name: table.parse_optional_numbers(name)
            for name in ("order", "x", "y", *RECTANGLE_COLUMNS)
            if name in table.columns
        }
        self._durations_ms = _parse_durations(table)

    def iterate_viewings(self, images: ImageDirectory) -> Iterator[Viewing]:
        for key, rows in sorted(self._group_rows(images).items()):
            for presentation in self._split_presentations(sorted(rows)):
                groups = itertools.groupby(presentation, key=lambda row: row.order)
                fixations = [self._merge_rows(key, list(group)) for _, group in groups]
                if self._has_samples:  # `order` may number the samples, not the fixations
                    repeats = itertools.groupby(fixations, key=lambda fixation: fixation[:2])
                    fixations = [next(group) for _, group in repeats]
                elif "order" not in self._numbers:
                    fixations.sort(key=lambda fixation: (math.isnan(fixation.x), *fixation[:2]))
                rectangle = self._parse_rectangle(presentation[0].row_index)
                yield Viewing(key.image, key.observer, fixations, rectangle)

    def _group_rows(self, images: ImageDirectory) -> dict[_ViewingKey, list[_Row]]:
        table = self._table
        labels = [table.columns.get(name, [""] * len(table)) for name in _ViewingKey._fields]
        orders = self._numbers.get("order", range(len(table)))
        events = table.columns.get("event")
        file_names: dict[str, str | None] = {}
        rows = defaultdict(list)
        previous_key, block_index = None, 0
        for row_index, (image, *viewer, order) in enumerate(zip(*labels, orders, strict=True)):
            if events and not events[row_index].casefold().startswith("fix"):
                continue
            if self._has_samples and (not image or math.isnan(order)):
                continue  # between stimuli, or between fixations
            if image not in file_names:
                file_names[image] = self._resolve_image(row_index, image, images)
            file_name = file_names[image]
            key = _ViewingKey(file_name or "", *viewer)
            block_index += key != previous_key
            previous_key = key
            if file_name is None:
                continue
            if math.isnan(order) and not math.isnan(self._numbers["x"][row_index]):
                raise table.create_error(row_index, "order is missing", "order")
            if not key.observer and "observer" in table.columns:
                raise table.create_error(row_index, "observer is empty", "observer")
            # A trial without fixations has one row of missing values in an EyeLink report.
            rows[key].append(_Row(math.inf if math.isnan(order) else order, row_index, block_index))
        return rows

    def _resolve_image(self, row_index: int, name: str, images: ImageDirectory) -> str | None:
        if any(fnmatch.fnmatchcase(name, pattern) for pattern in self._options.ignore_images):
            return None
        if not name:
            raise self._table.create_error(row_index, "image is empty", "image")
        try:
            return images.resolve_name(name)
        except InputError as error:
            message = f"{error}; if it is not a stimulus, add it to ignore_images"
            raise self._table.create_error(row_index, message, "image") from None

    def _split_presentations(self, rows: list[_Row]) -> list[list[_Row]]:
        """Split where a Tobii recording, whose fixation index never restarts, repeats an image."""
        presentations = [rows[:1]]
        for previous, row in itertools.pairwise(rows):
            is_later_block = row.block_index > previous.block_index
            if self._format.has_sample_rows and is_later_block and row.order > previous.order + 1:
                presentations.append([])
            presentations[-1].append(row)
        return presentations

    def _merge_rows(self, key: _ViewingKey, rows: list[_Row]) -> Fixation:
        """Return the fixation of `rows`, at the mean of their valid positions."""
        x_values, y_values = self._numbers["x"], self._numbers["y"]
        points = [(x_values[row.row_index], y_values[row.row_index]) for row in rows]
        points = [point for point in points if self._is_valid_position(*point)]
        if len(rows) > 1 and math.isfinite(rows[0].order):
            is_interrupted = rows[0].block_index != rows[-1].block_index and len(set(points)) > 1
            if is_interrupted or not self._has_samples:
                raise self._table.create_error(
                    rows[-1].row_index,
                    f"observer {key.observer or '(none)'} has a second fixation {rows[0].order:g} "
                    f"on {key.image}; for a repeated viewing set columns.trial, "
                    "and for a row per sample set rows: samples",
                )
        if not points:
            return Fixation(math.nan, math.nan, None)
        x, y = (
            points[0] if len(set(points)) == 1 else map(statistics.fmean, zip(*points, strict=True))
        )
        return Fixation(x, y, self._durations_ms[rows[0].row_index])

    def _is_valid_position(self, x: float, y: float) -> bool:
        is_tracking_loss = x == y == 0 and self._options.origin != "centre"
        return not (is_tracking_loss or math.isnan(x) or math.isnan(y))

    def _parse_rectangle(self, row_index: int) -> Rectangle | None:
        """Return the image's area where the file states it, as Tobii's exports can."""
        default_offset = math.nan if self._format.has_screen_coordinates else 0.0
        left, top, width, height = (
            self._numbers[name][row_index] if name in self._numbers else default_offset
            for name in RECTANGLE_COLUMNS
        )
        is_stated = width > 0 and height > 0 and not math.isnan(left + top)
        return Rectangle(left, top, width, height) if is_stated else None


def _parse_durations(table: InputTable) -> list[float | None]:
    """Return milliseconds. The median decides whether the file has s, ms or µs."""
    if "duration" not in table.columns:
        return [None] * len(table)
    durations = table.parse_optional_numbers("duration")
    median = statistics.median([duration for duration in durations if duration > 0] or [0])
    scale = 1000 if median < 10 else 1 if median < 10_000 else 0.001
    return [scale * duration if duration > 0 else None for duration in durations]
