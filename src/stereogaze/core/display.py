"""Stereo display geometry and comfort-zone limits."""

import math
from dataclasses import dataclass
from typing import Any

lazy import numpy as np

from stereogaze.core.errors import InputError

EYE_SEPARATION_M = 0.063
WIDTH_LIMITS_M, DISTANCE_LIMITS_M = (0.01, 100), (0.05, 200)
PAPER_RANGE_PX, PAPER_WIDTH_PX = (-120, 90), 1920


def scale_paper_range(width_px: int) -> tuple[int, int]:
    """Scale the search range of Chen et al. (2016) to `width_px`, rounding outwards."""
    low, high = (bound * width_px / PAPER_WIDTH_PX for bound in PAPER_RANGE_PX)
    return math.floor(low), math.ceil(high)


@dataclass(frozen=True)
class Display:
    """A stereo display whose full width shows the image.

    The defaults are the viewing conditions of Chen et al. (2016). The eye separation is 63 mm.
    Disparity is `x_right - x_left`: negative in front of the screen and positive behind it.

    Parameters
    ----------
    width_m : float, default 1.018
        Screen width in metres, from 0.01 to 100.
    distance_m : float, default 1.70
        Viewing distance in metres, from 0.05 to 200.

    Raises
    ------
    InputError
        If a parameter is outside its range.
    """

    width_m: float = 1.018
    distance_m: float = 1.70

    def __post_init__(self) -> None:
        for name, (low, high) in (("width_m", WIDTH_LIMITS_M), ("distance_m", DISTANCE_LIMITS_M)):
            if not low <= (value := getattr(self, name)) <= high:
                raise InputError(f"a display's {name} must be {low} to {high} metres; got {value}")

    def compute_parallax_m(self, d: Any, width_px: int) -> Any:
        """Convert disparity to screen parallax.

        Parameters
        ----------
        d : float or numpy.ndarray
            Disparity `x_right - x_left` in pixels, of any shape.
        width_px : int
            Image width in pixels.

        Returns
        -------
        float or numpy.ndarray
            Distance on the screen between the two projections of a point, in metres, with the
            shape and sign of `d`.
        """
        return d * (self.width_m / width_px)

    def degrees(self, d: Any, width_px: int) -> Any:
        """Convert disparity to angular disparity.

        Parameters
        ----------
        d : float or numpy.ndarray
            Disparity `x_right - x_left` in pixels, of any shape.
        width_px : int
            Image width in pixels.

        Returns
        -------
        float or numpy.ndarray
            Vergence angle of the screen minus that of the point, in degrees, with the shape and
            sign of `d`.
        """
        point_half_angle = np.arctan(
            (EYE_SEPARATION_M - self.compute_parallax_m(d, width_px)) / (2 * self.distance_m)
        )
        screen_half_angle = math.atan(EYE_SEPARATION_M / (2 * self.distance_m))
        return np.degrees(2 * (screen_half_angle - point_half_angle))

    def compute_conflict_dioptres(self, d: Any, width_px: int) -> Any:
        """Convert disparity to vergence-accommodation conflict.

        Parameters
        ----------
        d : float or numpy.ndarray
            Disparity `x_right - x_left` in pixels, of any shape.
        width_px : int
            Image width in pixels.

        Returns
        -------
        float or numpy.ndarray
            Vergence minus accommodation in dioptres, with the shape of `d`. It is positive in
            front of the screen.
        """
        return self.compute_parallax_m(d, width_px) / (-EYE_SEPARATION_M * self.distance_m)

    def compute_divergence_px(self, width_px: int) -> float:
        """Compute the disparity above which the lines of sight diverge.

        Parameters
        ----------
        width_px : int
            Image width in pixels.

        Returns
        -------
        float
            Disparity in pixels at which the parallax equals the eye separation.
        """
        return EYE_SEPARATION_M * width_px / self.width_m

    def compute_comfort_zone_px(self, width_px: int) -> tuple[float, float]:
        """Compute the disparity limits of the zone of comfort.

        Parameters
        ----------
        width_px : int
            Image width in pixels.

        Returns
        -------
        near, far : float
            Disparity limits in pixels. `far` is capped at the divergence limit.

        References
        ----------
        Shibata, Kim, Hoffman and Banks (2011). The zone of comfort: predicting visual discomfort
        with stereo displays. Journal of Vision 11(8):11. doi:10.1167/11.8.11
        """
        accommodation = 1 / self.distance_m
        near_conflict = (accommodation + 0.6257) / 1.0352 - accommodation
        far_conflict = (accommodation - 0.4420) / 1.1286 - accommodation
        dioptres_per_px = self.compute_conflict_dioptres(1.0, width_px)
        far_px = min(far_conflict / dioptres_per_px, self.compute_divergence_px(width_px))
        return near_conflict / dioptres_per_px, far_px
