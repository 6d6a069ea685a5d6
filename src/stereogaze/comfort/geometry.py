"""The conversion from pixels of an image to visual angles on a display."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from stereogaze.comfort.displays import Screen
from stereogaze.core.display import EYE_SEPARATION_M, WIDTH_LIMITS_M, Display
from stereogaze.core.errors import InputError
from stereogaze.io.stereo.layouts import EQUIRECTANGULAR_180, EQUIRECTANGULAR_360, PROJECTIONS

_SPANS_DEG = {EQUIRECTANGULAR_180: 180, EQUIRECTANGULAR_360: 360}
_HORIZON_TOLERANCE_DEG = 0.25
_MAX_LATITUDE_DEG = 60  # nearer to the poles, a panorama is too stretched to match


@dataclass(frozen=True)
class PlanarGeometry:
    """A flat image on a screen. `image_area` is the part of the display that the image fills."""

    image_area: Display
    width_px: int
    pixel_aspect: tuple[int, int]

    has_window = True
    focal_plane_px = 0.0  # the parallax at which vergence and accommodation agree

    @property
    def image_width_m(self) -> float | None:
        """The width of the image on the screen."""
        return self.image_area.width_m

    @property
    def zone_px(self) -> tuple[float, float]:
        """The near and far limits of the comfort zone."""
        return self.image_area.compute_comfort_zone_px(self.width_px)

    @property
    def divergence_px(self) -> float:
        """The parallax above which the lines of sight diverge."""
        return self.image_area.compute_divergence_px(self.width_px)

    def convert_to_degrees(self, parallax_px: Any) -> Any:
        """Convert parallax to angular disparity from the screen."""
        return self.image_area.degrees(parallax_px, self.width_px)

    def convert_vertical_to_arcmin(self, offset_px: float) -> float:
        """Convert a vertical offset to its visual angle at the centre of the screen."""
        square_px = offset_px * self.pixel_aspect[1] / self.pixel_aspect[0]
        offset_m = self.image_area.compute_parallax_m(square_px, self.width_px)
        return 60 * math.degrees(math.atan(offset_m / self.image_area.distance_m))

    def compute_row_weights(self, row_count: int) -> np.ndarray:
        """Return the visual angle of a pixel of parallax in each row, relative to the middle."""
        return np.ones(row_count, np.float32)


@dataclass(frozen=True)
class EquirectangularGeometry:
    """A panorama around the viewer, in which zero parallax means parallel lines of sight."""

    focal_distance_m: float
    span_deg: float
    vertical_span_deg: float
    shape: tuple[int, int]

    has_window = False
    image_width_m = None

    @property
    def divergence_px(self) -> float:
        """The parallax of infinity, plus a tolerance for calibration and matching."""
        return _HORIZON_TOLERANCE_DEG * self.shape[1] / self.span_deg

    @property
    def focal_plane_px(self) -> float:
        """The parallax at which vergence and accommodation agree."""
        return self._convert_from_dioptres(1 / self.focal_distance_m)

    @property
    def zone_px(self) -> tuple[float, float]:
        """The limits of the comfort zone. The far limit is the horizon, at infinity."""
        display = Display(distance_m=self.focal_distance_m)
        near_conflict = display.compute_conflict_dioptres(display.compute_comfort_zone_px(1)[0], 1)
        near_vergence = 1 / self.focal_distance_m + near_conflict
        return self._convert_from_dioptres(near_vergence), self.divergence_px

    def convert_to_degrees(self, parallax_px: Any) -> Any:
        """Convert parallax at the equator to angular disparity from infinity."""
        return parallax_px * (self.span_deg / self.shape[1])

    def convert_vertical_to_arcmin(self, offset_px: float) -> float:
        """Convert a vertical offset to its difference in latitude."""
        return 60 * offset_px * self.vertical_span_deg / self.shape[0]

    def compute_row_weights(self, row_count: int) -> np.ndarray:
        """Return the cosine of each row's latitude; 0 for the rows that are not assessed."""
        relative_y = (np.arange(row_count, dtype=np.float32) + 0.5) / row_count
        latitudes = self.vertical_span_deg * (relative_y - 0.5)
        return np.cos(np.radians(latitudes)) * (np.abs(latitudes) <= _MAX_LATITUDE_DEG)

    def _convert_from_dioptres(self, vergence: float) -> float:
        angle = 2 * math.degrees(math.atan(EYE_SEPARATION_M * vergence / 2))
        return -angle * self.shape[1] / self.span_deg


type ViewingGeometry = PlanarGeometry | EquirectangularGeometry


def create_geometry(
    display: Display,
    shape: tuple[int, int],
    pixel_aspect: tuple[int, int] = (1, 1),
    projection: str = "planar",
) -> ViewingGeometry:
    """Place a view of `shape` (height, width) on `display`. It is fitted inside a `Screen`."""
    if projection not in PROJECTIONS:
        raise InputError(f"projection must be one of {', '.join(PROJECTIONS)}; got {projection!r}")
    aspect = shape[1] * pixel_aspect[0] / (shape[0] * pixel_aspect[1])
    if span_deg := _SPANS_DEG.get(projection):
        vertical_span_deg = min(180, span_deg / aspect)
        return EquirectangularGeometry(display.distance_m, span_deg, vertical_span_deg, shape)
    width_m = display.width_m
    if isinstance(display, Screen):
        width_m = min(width_m, max(round(display.height_m * aspect, 9), WIDTH_LIMITS_M[0]))
    return PlanarGeometry(Display(width_m, display.distance_m), shape[1], pixel_aspect)
