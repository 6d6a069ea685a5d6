"""The limits of each defect, and the grade and verdict that follow from them."""

from collections.abc import Iterable, Iterator, Sequence

from stereogaze.comfort.geometry import ViewingGeometry
from stereogaze.comfort.parallax import ParallaxRange
from stereogaze.comfort.report import Defect
from stereogaze.defects.measurements import DefectMeasurements
from stereogaze.defects.view_order import EVIDENCE_THRESHOLD
from stereogaze.defects.window import MAX_VIOLATING_ROW_FRACTION

MIN_MATCHED_DETAIL_FRACTION = 0.2
_PARALLAX_MARGIN = 1.1  # a parallax up to this multiple of the zone's limit is marginal
_PARALLAX_DEFECTS = ("too_near", "too_far")

# A name, a magnitude, the marginal and uncomfortable limits (None if unused), and the unit.
type _Check = tuple[str, float, float | None, float | None, str]


def find_defects(
    parallax: ParallaxRange, measurements: DefectMeasurements, geometry: ViewingGeometry
) -> tuple[Defect, ...]:
    """Return the defects that exceed a limit, worst first, with one entry for each name."""
    checks = list(_list_view_checks(measurements, geometry))
    if measurements.matched_detail_fraction >= MIN_MATCHED_DETAIL_FRACTION:
        checks += _list_scene_checks(parallax, measurements, geometry)
    return rank_defects(apply_limits(*check) for check in checks)


def rank_defects(candidates: Iterable[Defect | None]) -> tuple[Defect, ...]:
    """Return the worst of the `candidates` of each name, worst first."""
    defects = sorted(
        filter(None, candidates),
        key=lambda defect: (defect.severity == "marginal", -defect.value / defect.limit),
    )
    worst_by_name: dict[str, Defect] = {}
    for defect in defects:
        worst_by_name.setdefault(defect.name, defect)
    return tuple(worst_by_name.values())


def compute_grade(defects: Sequence[Defect], matched_detail_fraction: float) -> str:
    """Return the worst severity, `undetermined` or `comfortable`."""
    if any(defect.severity == "uncomfortable" for defect in defects):
        return "uncomfortable"
    if matched_detail_fraction < MIN_MATCHED_DETAIL_FRACTION:
        return "undetermined"
    return "marginal" if defects else "comfortable"


def compose_verdict(defects: Sequence[Defect], grade: str) -> str:
    """Name the uncomfortable parallax; else the marginal parallax and the uncomfortable defects."""
    if grade == "undetermined":
        return grade
    severities = {defect.name: defect.severity for defect in defects}
    names = [name for name in _PARALLAX_DEFECTS if name in severities]
    if all(severities[name] == "marginal" for name in names):
        names += [name for name, severity in severities.items() if severity == "uncomfortable"]
    return " and ".join(name.replace("_", " ") for name in names) or "comfortable"


def _list_view_checks(
    measurements: DefectMeasurements, geometry: ViewingGeometry
) -> Iterator[_Check]:
    """Yield the checks that sparse matches support."""
    vertical_arcmin = geometry.convert_vertical_to_arcmin(measurements.vertical_px)
    yield "vertical_offset", abs(vertical_arcmin), 15, 30, "arcmin"
    yield "rotation", abs(measurements.rotation_deg), 0.5, 1, "deg"
    yield "scale_mismatch", abs(measurements.scale_percent), 1.2, 2.5, "percent"
    yield "color_mismatch", abs(measurements.color.luminance_stops), 0.5, 1, "stop"
    yield "color_mismatch", measurements.color.cast_stops, 0.3, 0.6, "stop"
    yield "sharpness_mismatch", abs(measurements.blur_px), 1, 1.5, "px"


def _list_scene_checks(
    parallax: ParallaxRange, measurements: DefectMeasurements, geometry: ViewingGeometry
) -> Iterator[_Check]:
    """Yield the checks that need the dense map. Parallax is measured from the focal plane."""
    focal_plane_deg = geometry.convert_to_degrees(geometry.focal_plane_px)
    extremes = parallax.nearest_object, parallax.farthest_object
    for name, sign, extreme, zone_limit in zip(
        _PARALLAX_DEFECTS, (-1, 1), extremes, geometry.zone_px, strict=True
    ):
        value, limit = (
            sign * float(geometry.convert_to_degrees(pixels) - focal_plane_deg)
            for pixels in (extreme, zone_limit)
        )
        yield name, value, limit, _PARALLAX_MARGIN * limit, "deg"
    yield "obstruction", measurements.obstruction.percent, 2.5, 4, "percent"
    yield "swapped_views", -measurements.order_evidence, None, EVIDENCE_THRESHOLD, "evidence"
    if geometry.has_window:
        row_percent = 100 * measurements.window.row_fraction
        yield "window_violation", row_percent, 100 * MAX_VIOLATING_ROW_FRACTION, None, "percent"


def apply_limits(
    name: str, value: float, marginal: float | None, uncomfortable: float | None, unit: str
) -> Defect | None:
    """Return the defect with the highest severity whose limit `value` exceeds, if any."""
    for severity, limit in (("uncomfortable", uncomfortable), ("marginal", marginal)):
        if limit is not None and value > limit:
            return Defect(name, severity, round(float(value), 3), round(float(limit), 3), unit)
    return None
