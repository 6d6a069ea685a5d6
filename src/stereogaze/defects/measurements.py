"""All display-independent measurements of a stereo pair."""

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike

from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import check_view_shapes, convert_to_rgb, convert_views_to_uint8
from stereogaze.defects.color import ColorMismatch, measure_color_mismatch
from stereogaze.defects.matching import StereoMatchResult, match_photograph
from stereogaze.defects.names import ASYMMETRY_NAMES
from stereogaze.defects.obstruction import Obstruction, measure_obstruction
from stereogaze.defects.sharpness import estimate_unmatched_blur
from stereogaze.defects.view_order import measure_order_evidence
from stereogaze.defects.window import WindowViolation, measure_window_violation

BLUR_REFERENCE_WIDTH_PX = 960


@dataclass(frozen=True)
class DefectMeasurements:
    """The signed differences of the right view from the left, and the defects of the scene."""

    vertical_px: float  # positive if the right view is lower
    rotation_deg: float  # clockwise
    scale_percent: float  # positive if the right view is larger
    color: ColorMismatch
    blur_px: float  # sigma at `BLUR_REFERENCE_WIDTH_PX`; positive if the right view is blurrier
    obstruction: Obstruction
    window: WindowViolation
    order_evidence: float  # positive for the correct order
    matched_detail_fraction: float


def measure_defects(
    match: StereoMatchResult, pixel_aspect: tuple[int, int] = (1, 1)
) -> DefectMeasurements:
    """Measure every defect. `pixel_aspect` is the displayed (width, height) of a stored pixel."""
    rotation = math.atan(match.plane.slope_x * pixel_aspect[1] / pixel_aspect[0])
    return DefectMeasurements(
        vertical_px=match.vertical_px,
        rotation_deg=math.degrees(rotation),
        scale_percent=100 * ((1 + match.plane.slope_y) * math.cos(rotation) - 1),
        color=match.color,
        blur_px=match.relative_blur * BLUR_REFERENCE_WIDTH_PX / match.shape[1],
        obstruction=measure_obstruction(match),
        window=measure_window_violation(match),
        order_evidence=measure_order_evidence(match),
        matched_detail_fraction=match.matched_detail_fraction,
    )


def measure_asymmetry(left: ArrayLike, right: ArrayLike) -> dict[str, float]:
    """Return the unsigned, finite measurements of two views, by their `ASYMMETRY_NAMES`.

    If the views do not match, colour and sharpness are compared at equal coordinates, all detail
    counts as unmatched, and the geometric measurements are 0.
    """
    left, right = map(convert_to_rgb, convert_views_to_uint8(left, right))
    check_view_shapes(left, right)
    height, width = left.shape[:2]
    try:
        measurements = measure_defects(match_photograph(left, right))
    except InputError:
        color = measure_color_mismatch(*(view[::4, ::4].reshape(-1, 3) for view in (left, right)))
        blur = estimate_unmatched_blur(left, right) * BLUR_REFERENCE_WIDTH_PX / width
        values = (0.0, 0.0, 0.0, color.luminance_stops, color.cast_stops, blur, 0.0, 0.0, 100.0)
    else:
        values = (
            100 * measurements.vertical_px / height,
            measurements.rotation_deg,
            measurements.scale_percent,
            measurements.color.luminance_stops,
            measurements.color.cast_stops,
            measurements.blur_px,
            measurements.obstruction.percent,
            100 * measurements.window.row_fraction,
            100 * (1 - measurements.matched_detail_fraction),
        )
    return {name: abs(float(value)) for name, value in zip(ASYMMETRY_NAMES, values, strict=True)}
