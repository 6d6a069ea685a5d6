"""The limits of the defects that only video has, and the grade of a shot."""

from collections.abc import Iterable
from dataclasses import replace

from stereogaze.comfort.grading import apply_limits, compose_verdict, compute_grade, rank_defects
from stereogaze.comfort.report import ComfortAssessment, Defect

DEPTH_JUMP_LIMITS_DEG = 1.0, 1.5  # marginal and uncomfortable
_DEPTH_MOTION_LIMITS_DEG_PER_S = 2.0, 4.0
_TEMPORAL_OFFSET_LIMITS_FRAMES = None, 0.5


def check_depth_jump(jump_deg: float) -> Defect | None:
    """Grade a change of vergence across a cut."""
    return apply_limits("depth_jump", abs(jump_deg), *DEPTH_JUMP_LIMITS_DEG, "deg")


def check_depth_motion(speed_deg_per_s: float) -> Defect | None:
    """Grade a sustained speed in depth."""
    return apply_limits("depth_motion", speed_deg_per_s, *_DEPTH_MOTION_LIMITS_DEG_PER_S, "deg/s")


def check_temporal_offset(offset: int) -> Defect | None:
    """Grade an offset between the views, in frames."""
    return apply_limits("temporal_offset", abs(offset), *_TEMPORAL_OFFSET_LIMITS_FRAMES, "frames")


def add_defects[T: ComfortAssessment](assessment: T, defects: Iterable[Defect | None]) -> T:
    """Return `assessment` with `defects` added, and with the grade and verdict that follow."""
    ranked = rank_defects([*assessment.defects, *defects])
    grade = compute_grade(ranked, float(assessment.grade != "undetermined"))
    return replace(assessment, defects=ranked, grade=grade, verdict=compose_verdict(ranked, grade))
