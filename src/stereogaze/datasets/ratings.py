"""Reading a sheet of raw ratings: a column per rater, a row per rater, or a row per rating."""

import math
import statistics
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stereogaze.core.errors import InputError
from stereogaze.core.limits import MAX_RATINGS
from stereogaze.core.text import format_names, normalize_name
from stereogaze.io.table_headers import normalize_column_name
from stereogaze.io.table_numbers import parse_number
from stereogaze.io.tables import InputTable, read_all_columns

_PAIR_HEADERS = (
    *("pair_id", "pair", "stimulus_id", "stimulus", "image_id", "image", "id", "item", "name"),
)
_RATER_HEADERS = tuple(
    f"{name}{suffix}"
    for name in ("rater", "subject", "observer", "participant", "viewer", "worker")
    for suffix in ("", "_id")
)
_RATING_HEADERS = (
    "rating",
    "score",
    "vote",
    "response",
    "comfort",
    "discomfort",
    "quality",
    "value",
)
_NON_RATER_HEADERS = (
    *_PAIR_HEADERS,
    *("scene", "left", "right", "stereo", "layout", "truth", "verified"),
    *("mos", "dmos", "mean", "average", "avg", "median", "sd", "std", "stdev", "variance", "se"),
    *("ci", "ci95", "n", "count", "sum", "total", "min", "max", "index", "trial", "order"),
)
_MIN_SCALE_STEPS = 4


@dataclass(frozen=True)
class RatingSheet:
    """A sheet's path and how to read it. The fields are keys of the section `dataset.ratings`."""

    sheet: str
    scale: tuple[float, float] | None = None
    missing_values: Sequence[float] = ()
    exclude: Sequence[str] = ()


@dataclass(frozen=True)
class RawRatings:
    """One entry for each combination of a pair and a rater, with repetitions averaged."""

    raters: list[str]
    pair_indices: list[int]
    rater_indices: list[int]
    values: list[float]
    ignored_ids: list[str]
    """The ids in the sheet that are not among the requested pairs."""


class _Rating(NamedTuple):
    pair_id: str
    rater: str
    value: float
    row_index: int
    column: str


def read_ratings(sheet: RatingSheet, pair_ids: Sequence[str]) -> RawRatings:
    """Read the ratings of `pair_ids`, each of which needs at least one. Raters are sorted."""
    table = read_all_columns(sheet.sheet, max_rows=MAX_RATINGS)
    pair_indices = {pair_id: index for index, pair_id in enumerate(pair_ids)}
    all_ratings = [
        rating
        for rating in _list_ratings(table, pair_indices, sheet.exclude)
        if rating.value not in sheet.missing_values
    ]
    ratings = [rating for rating in all_ratings if rating.pair_id in pair_indices]
    ignored_ids = sorted({rating.pair_id for rating in all_ratings} - pair_indices.keys())
    if unrated_ids := sorted(pair_indices.keys() - {rating.pair_id for rating in ratings}):
        hint = f"; its ids that the manifest lacks are {format_names(ignored_ids)}"
        raise InputError(
            f"{table.path} has no rating of {format_names(unrated_ids)}{hint * bool(ignored_ids)}"
        )
    _check_scale(table, ratings, sheet.scale)

    repetitions = defaultdict(list)
    for rating in ratings:
        repetitions[pair_indices[rating.pair_id], rating.rater].append(rating.value)
    raters = sorted({rater for _, rater in repetitions})
    rater_indices = {rater: index for index, rater in enumerate(raters)}
    keys = sorted(repetitions)
    return RawRatings(
        raters=raters,
        pair_indices=[pair_index for pair_index, _ in keys],
        rater_indices=[rater_indices[rater] for _, rater in keys],
        values=[statistics.fmean(repetitions[key]) for key in keys],
        ignored_ids=ignored_ids,
    )


def _list_ratings(
    table: InputTable, pair_ids: Collection[str], excluded: Sequence[str]
) -> Iterator[_Rating]:
    """Detect the layout of `table`, and yield its ratings."""
    rater_column = table.find_column(*_RATER_HEADERS)
    id_column = _find_id_column(table, pair_ids, rater_column)
    id_count = len({*table.columns[id_column]}.intersection(pair_ids)) if id_column else 0
    id_headers = [header for header in table.columns if header in pair_ids]
    is_id_named = id_column is not None and _has_header(id_column, _PAIR_HEADERS)
    has_row_per_pair = is_id_named and 2 * id_count > len(pair_ids)
    if len(id_headers) >= max(id_count, 1) and not has_row_per_pair:
        first_column = next(iter(table.columns))
        raters = _read_raters(table, rater_column or first_column, pair_ids)
        cells = [([header] * len(table), raters, header) for header in id_headers]
    elif id_column is None:
        raise InputError(
            f"{table.path} has no column with the manifest's ids, such as {min(pair_ids)!r}"
        )
    elif rater_column:
        if not (rating_column := table.find_column(*_RATING_HEADERS)):
            raise InputError(f"{table.path} has the column {rater_column}, but no column rating")
        raters = _read_raters(table, rater_column, pair_ids)
        cells = [(table.columns[id_column], raters, rating_column)]
    else:
        cells = [
            (table.columns[id_column], [header] * len(table), header)
            for header in _list_rater_columns(table, id_column)
        ]

    known_names = {*table.columns, *(rater for _, raters, _ in cells for rater in raters)}
    if unknown_names := [name for name in excluded if name not in known_names]:
        raise InputError(
            f"config key dataset.ratings.exclude: {table.path} has no rater or column "
            f"{format_names(unknown_names)}"
        )
    for ids, raters, column in cells:
        if column in excluded:
            continue
        for row_index, value in enumerate(table.parse_optional_numbers(column)):
            if math.isnan(value):
                continue
            if not ids[row_index] and rater_column and raters[row_index]:
                raise table.create_error(row_index, f"{id_column} is empty", id_column)
            if not raters[row_index] and ids[row_index] in pair_ids:
                raise table.create_error(row_index, "the rater is empty")
            if raters[row_index] not in excluded:
                yield _Rating(ids[row_index], raters[row_index], value, row_index, column)


def _has_header(header: str, names: Sequence[str]) -> bool:
    return normalize_column_name(header) in map(normalize_column_name, names)


def _find_id_column(
    table: InputTable, pair_ids: Collection[str], rater_column: str | None
) -> str | None:
    """Return the column with the most of `pair_ids`. Ties go to a header that names pairs."""
    named_columns = filter(None, map(table.find_column, _PAIR_HEADERS))
    match_counts = {
        header: len({*table.columns[header]}.intersection(pair_ids))
        for header in (*named_columns, *table.columns)
        if header != rater_column
    }
    best_column = max(match_counts, key=match_counts.__getitem__, default=None)
    return best_column if best_column and match_counts[best_column] else None


def _read_raters(table: InputTable, column: str, pair_ids: Collection[str]) -> list[str]:
    """Return each row's rater, in one spelling. Without a column of raters, rows are numbered."""
    if column in pair_ids and not _has_header(column, _RATER_HEADERS):
        return [f"row {number}" for number in table.row_numbers]
    names = table.columns[column]
    spellings: dict[str, str] = {}
    return [spellings.setdefault(normalize_name(name), name) for name in names]


def _list_rater_columns(table: InputTable, id_column: str) -> list[str]:
    """Return the columns that contain a number, other than a manifest's and summary statistics."""
    headers = [
        header
        for header, cells in table.columns.items()
        if header != id_column
        and not _has_header(header, _NON_RATER_HEADERS)
        and not all(math.isnan(parse_number(cell)) for cell in cells)
    ]
    if not headers:
        raise InputError(f"{table.path} has no column of numeric ratings")
    if table.find_column(*_RATING_HEADERS[:4]) or len(headers) == 1:
        raise InputError(
            f"{table.path} needs a column for each of several raters, or the columns id, rater "
            f"and rating; got {format_names(list(table.columns))}"
        )
    return headers


def _check_scale(
    table: InputTable, ratings: Sequence[_Rating], scale: tuple[float, float] | None
) -> None:
    """Reject a rating outside `scale` or, without one, far from the others, such as a code 99."""
    low, high = scale or _infer_scale(sorted({rating.value for rating in ratings}))
    if rating := next((rating for rating in ratings if not low <= rating.value <= high), None):
        extent = "dataset.ratings.scale" if scale else "the other ratings"
        raise table.create_error(
            rating.row_index,
            f"the rating {rating.value:g} is outside the range of {extent}, {low:g} to {high:g}. "
            "Correct it, or set missing_values, exclude or scale under dataset.ratings",
            rating.column,
        )


def _infer_scale(values: list[float]) -> tuple[float, float]:
    """Return the range of the sorted, distinct `values`, less those a whole range away from it."""
    while len(values) > _MIN_SCALE_STEPS:
        gap, index = max((values[i] - values[i - 1], i) for i in range(1, len(values)))
        majority = max(values[:index], values[index:], key=len)
        if len(majority) < _MIN_SCALE_STEPS or gap < majority[-1] - majority[0]:
            break
        values = majority
    return values[0], values[-1]
