"""Depth jumps at cuts, and the shift of each shot that balances them against its comfort."""

import itertools
from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np

from stereogaze.comfort.geometry import ViewingGeometry
from stereogaze.comfort.parallax import classify_parallax, compute_best_shift
from stereogaze.comfort.video.grading import DEPTH_JUMP_LIMITS_DEG, add_defects, check_depth_jump
from stereogaze.comfort.video.report import STEREO
from stereogaze.comfort.video.shots import Shot

_CANDIDATE_COUNT = 121
_MAX_LOAD = 0.95  # of the zone's limits, which leaves a margin for measurement noise
_FREE_JUMP_DEG = DEPTH_JUMP_LIMITS_DEG[0] / 2
_JUMP_COST_PER_DEG, _EXCESS_LOAD_COST = 5, 100  # relative to a cost of 1 for the squared load


def add_depth_jumps(shots: Sequence[Shot], geometry: ViewingGeometry) -> list[Shot]:
    """Add the jump at each cut between two stereo shots to the later one."""
    result = list(shots[:1])
    for previous, shot in itertools.pairwise(shots):
        if previous.attended_px and shot.attended_px:
            jump = float(_compute_jumps(previous.attended_px[1], shot.attended_px[0], geometry))
            assessment = replace(shot.assessment, depth_jump_deg=round(jump, 2))
            result.append(
                replace(shot, assessment=add_defects(assessment, [check_depth_jump(jump)]))
            )
        else:
            result.append(shot)
    return result


def add_shifts(shots: Sequence[Shot], geometry: ViewingGeometry) -> list[Shot]:
    """Set each shot's `shift_px` by `plan_shifts`, and its `verdict_after_shift`."""
    result = []
    for shot, shift in zip(shots, plan_shifts(shots, geometry), strict=True):
        assessment = shot.assessment
        near, far = assessment.nearest_object_px + shift, assessment.farthest_object_px + shift
        verdict = classify_parallax(near, far, geometry.zone_px)
        verdict = "undetermined" if assessment.grade == "undetermined" else verdict
        assessment = replace(assessment, shift_px=shift, verdict_after_shift=verdict)
        result.append(replace(shot, assessment=assessment))
    return result


def plan_shifts(
    shots: Sequence[Shot], geometry: ViewingGeometry, locked_indices: Container[int] = ()
) -> list[int]:
    """Minimise the total cost of zone load and jumps by the Viterbi algorithm.

    The shots in `locked_indices` keep a shift of 0.
    """
    candidates: list[np.ndarray] = []
    predecessors, total_costs = [], np.zeros(1)
    for index, shot in enumerate(shots):
        shifts, costs = _list_candidates(shot, geometry, is_locked=index in locked_indices)
        transitions = np.zeros((len(total_costs), len(shifts)))
        if index and (before := shots[index - 1].attended_px) and (after := shot.attended_px):
            jumps = _compute_jumps(before[1] + candidates[-1][:, None], after[0] + shifts, geometry)
            transitions = _JUMP_COST_PER_DEG * np.maximum(np.abs(jumps) - _FREE_JUMP_DEG, 0)
        transitions += total_costs[:, None]
        candidates.append(shifts)
        predecessors.append(transitions.argmin(axis=0))
        total_costs = transitions.min(axis=0) + costs
    plan, choice = [], int(total_costs.argmin())
    for shifts, choices in zip(candidates[::-1], predecessors[::-1], strict=True):
        plan.append(int(shifts[choice]))
        choice = choices[choice]
    return plan[::-1]


def _compute_jumps(
    before_px: float | np.ndarray, after_px: float | np.ndarray, geometry: ViewingGeometry
) -> np.ndarray:
    return geometry.convert_to_degrees(after_px) - geometry.convert_to_degrees(before_px)


def _list_candidates(
    shot: Shot, geometry: ViewingGeometry, *, is_locked: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return a shot's candidate shifts and their costs. A photograph's best shift costs least."""
    assessment = shot.assessment
    is_needless_title = assessment.content != STEREO and not assessment.defects
    if is_locked or is_needless_title or assessment.grade == "undetermined":
        return np.zeros(1, int), np.zeros(1)
    near, far = assessment.nearest_object_px, assessment.farthest_object_px
    (zone_near, zone_far), focus = geometry.zone_px, geometry.focal_plane_px
    best = compute_best_shift(near, far, geometry.zone_px, assessment.width_px, focus)
    offsets = np.linspace(-0.5, 0.5, _CANDIDATE_COUNT) * (zone_far - zone_near)
    shifts = np.unique(np.append(best + np.rint(offsets).astype(int), 0))
    loads = np.maximum(
        (near + shifts - focus) / (zone_near - focus), (far + shifts - focus) / (zone_far - focus)
    )
    loads = np.maximum(loads, loads[shifts == best])
    costs = loads**2 + _EXCESS_LOAD_COST * np.maximum(loads - _MAX_LOAD, 0)
    return shifts, costs + 1e-6 * np.abs(shifts - best)
