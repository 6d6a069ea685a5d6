"""The comfort assessment of a stereo pair on a display."""

import numpy as np
from numpy.typing import ArrayLike

from stereogaze.comfort.displays import select_display
from stereogaze.comfort.geometry import create_geometry
from stereogaze.comfort.grading import compose_verdict, compute_grade, find_defects
from stereogaze.comfort.pair_validation import match_pair
from stereogaze.comfort.parallax import classify_parallax, compute_best_shift, measure_parallax
from stereogaze.comfort.report import ComfortAssessment
from stereogaze.core.display import Display
from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import convert_views_to_uint8
from stereogaze.defects.matching import StereoMatchResult
from stereogaze.defects.measurements import DefectMeasurements, measure_defects
from stereogaze.defects.view_order import classify_view_order
from stereogaze.io.stereo.containers import StereoViews


def assess_comfort(
    left: ArrayLike,
    right: ArrayLike,
    display: Display | str | None = None,
    *,
    projection: str = "planar",
) -> ComfortAssessment:
    """Measure the parallax and the defects of a stereo pair, and grade it for a display.

    Parameters
    ----------
    left, right
        Greyscale (height, width) or RGB (height, width, 3) views of equal size.
    display
        A `Display`, whose width the image fills, or a preset, inside which it is fitted: `phone`,
        `monitor`, `television`, `cinema` or `headset`. The default is `television`, or `headset`
        for a panorama.
    projection
        `planar`, `equirectangular-180` or `equirectangular-360`.

    Returns
    -------
    ComfortAssessment
        The fields of `stereogaze score --json`, among them `grade`, `verdict` and `defects`.

    Raises
    ------
    InputError
        If an argument is invalid, or the views are not a stereo pair.
    """
    display = select_display(display, projection)
    views = StereoViews(*convert_views_to_uint8(left, right), "two arrays")
    return assess_match(match_pair(views), display, projection=projection)


def assess_match(
    match: StereoMatchResult,
    display: Display,
    pixel_aspect: tuple[int, int] = (1, 1),
    projection: str = "planar",
    measurements: DefectMeasurements | None = None,
) -> ComfortAssessment:
    """Grade a matched pair. `measurements` avoids repeating `measure_defects`.

    `pixel_aspect` is the displayed (width, height) of one stored pixel.
    """
    height, width = match.shape
    geometry = create_geometry(display, match.shape, pixel_aspect, projection)
    measurements = measurements or measure_defects(match, pixel_aspect)
    row_weights = geometry.compute_row_weights(len(match.disparity))[:, None]
    disparity_map, mask = match.disparity * row_weights, match.confidence_mask & (row_weights > 0)
    if not mask.any():
        raise InputError("the views match only near the poles of the panorama")
    parallax = measure_parallax(disparity_map, mask, width)
    near, far = parallax.near, parallax.far
    nearest, farthest = parallax.nearest_object, parallax.farthest_object
    near_deg, far_deg = (float(geometry.convert_to_degrees(pixels)) for pixels in (near, far))
    focal_plane_deg = float(geometry.convert_to_degrees(geometry.focal_plane_px))
    zone, disparity = geometry.zone_px, disparity_map[mask]
    too_near, too_far = disparity < zone[0], disparity > zone[1]
    shift = compute_best_shift(nearest, farthest, zone, width, geometry.focal_plane_px)
    # A shift crops planar views, and the cropped views are scaled to the screen again.
    cropped_shape = (height, max(1, width - abs(shift))) if geometry.has_window else match.shape
    cropped_zone = create_geometry(display, cropped_shape, pixel_aspect, projection).zone_px
    defects = find_defects(parallax, measurements, geometry)
    grade = compute_grade(defects, measurements.matched_detail_fraction)
    window = measurements.window
    return ComfortAssessment(
        width_px=width,
        height_px=height,
        display_width_m=display.width_m,
        display_distance_m=display.distance_m,
        matched_percent=_compute_percent(match.confidence_mask),
        near_px=_round_value(near),
        far_px=_round_value(far),
        near_percent=_round_value(100 * near / width),
        far_percent=_round_value(100 * far / width),
        near_deg=_round_value(near_deg),
        far_deg=_round_value(far_deg),
        vertical_px=_round_value(measurements.vertical_px),
        rotation_deg=_round_value(measurements.rotation_deg),
        zone_near_px=_round_value(zone[0]),
        zone_far_px=_round_value(zone[1]),
        too_near_percent=_compute_percent(too_near),
        too_far_percent=_compute_percent(too_far),
        outside_percent=_compute_percent(too_near | too_far),
        divergent_percent=_compute_percent(disparity > geometry.divergence_px),
        diverges=far > geometry.divergence_px,
        window_left_percent=_round_value(100 * window.left.row_fraction * geometry.has_window),
        window_right_percent=_round_value(100 * window.right.row_fraction * geometry.has_window),
        window_violation=geometry.has_window and window.is_violated,
        verdict=compose_verdict(defects, grade),
        within_one_degree=max(focal_plane_deg - near_deg, far_deg - focal_plane_deg) <= 1,
        shift_px=shift,
        verdict_after_shift=grade
        if grade == "undetermined"
        else classify_parallax(nearest + shift, farthest + shift, cropped_zone),
        projection=projection,
        image_width_m=geometry.image_width_m and round(geometry.image_width_m, 4),
        matched_detail_percent=_round_value(100 * measurements.matched_detail_fraction),
        nearest_object_px=_round_value(nearest),
        farthest_object_px=_round_value(farthest),
        scale_percent=_round_value(measurements.scale_percent),
        view_order=classify_view_order(measurements.order_evidence),
        grade=grade,
        defects=defects,
    )


def _compute_percent(mask: np.ndarray) -> float:
    return _round_value(100 * np.count_nonzero(mask) / mask.size)


def _round_value(value: float) -> float:
    return round(float(value), 2) + 0.0  # the addition converts -0.0 to 0.0
