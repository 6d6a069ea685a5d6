"""The results of a comfort assessment. Field names and order are those of `score --json`."""

from dataclasses import dataclass

GRADES = ("comfortable", "marginal", "undetermined", "uncomfortable")
"""The values of `grade`, from best to worst."""


@dataclass(frozen=True)
class Defect:
    """A measured magnitude `value` that exceeds `limit`, the threshold of its `severity`."""

    name: str
    severity: str  # "marginal" or "uncomfortable"
    value: float
    limit: float
    unit: str


@dataclass(frozen=True, kw_only=True)
class ComfortAssessment:
    """The parallax statistics, defects and grade of a stereo pair on one display.

    Parallax is `x_right - x_left`, negative in front of the screen, and pixels are those of one
    view as stored. docs/photographs.md defines each field.
    """

    width_px: int
    height_px: int
    display_width_m: float
    display_distance_m: float
    matched_percent: float
    near_px: float
    far_px: float
    near_percent: float
    far_percent: float
    near_deg: float
    far_deg: float
    vertical_px: float
    rotation_deg: float
    zone_near_px: float
    zone_far_px: float
    too_near_percent: float
    too_far_percent: float
    outside_percent: float
    divergent_percent: float
    diverges: bool
    window_left_percent: float
    window_right_percent: float
    window_violation: bool
    verdict: str
    within_one_degree: bool
    shift_px: int
    verdict_after_shift: str
    projection: str
    image_width_m: float | None
    matched_detail_percent: float
    nearest_object_px: float
    farthest_object_px: float
    scale_percent: float
    view_order: str
    grade: str
    defects: tuple[Defect, ...]
