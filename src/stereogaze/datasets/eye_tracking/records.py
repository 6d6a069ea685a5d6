"""Recorded fixations, while they are read and as a result."""

from dataclasses import dataclass
from typing import NamedTuple

type Size = tuple[int, int]
type Point = tuple[float, float]
type Scanpaths = list[list[Point]]
"""The fixations of each viewing of one image, as (x, y) in pixels."""


class Rectangle(NamedTuple):
    """The area of an image in the coordinates of a fixation file."""

    left: float
    top: float
    width: float
    height: float

    def normalize_point(self, x: float, y: float) -> Point:
        """Return a position as fractions of the rectangle's width and height."""
        return (x - self.left) / self.width, (y - self.top) / self.height

    def contains_point(self, x: float, y: float) -> bool:
        return 0 <= x - self.left <= self.width and 0 <= y - self.top <= self.height


class Fixation(NamedTuple):
    """A fixation in the file's coordinates. `x` and `y` are NaN if its position is missing."""

    x: float
    y: float
    duration_ms: float | None


@dataclass
class Viewing:
    """The fixations of one observer in one trial. `rectangle` is set if the file states it."""

    image: str
    observer: str
    fixations: list[Fixation]
    rectangle: Rectangle | None = None


@dataclass(frozen=True)
class Recordings:
    """Fixations by image file name. `durations_ms` and `observers` are parallel to `paths`.

    Without `has_observers`, an image's fixations are pooled in one list. Without `has_order`, the
    order within a list has no meaning. The counts are of dropped fixations: outside their image,
    without a position, and the starting fixations.
    """

    paths: dict[str, Scanpaths]
    durations_ms: dict[str, list[list[float | None]]] | None
    observers: dict[str, list[str]]
    sizes: dict[str, Size]
    has_observers: bool
    has_order: bool
    outside_count: int
    missing_count: int
    starting_count: int
