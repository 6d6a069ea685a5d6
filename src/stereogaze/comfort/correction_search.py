"""The search for a correction whose output is assessed as better than its input."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from stereogaze.comfort.assessment import assess_match
from stereogaze.comfort.correction import Correction, compute_window_masks, estimate_correction
from stereogaze.comfort.geometry import create_geometry
from stereogaze.comfort.pair_validation import match_pair
from stereogaze.comfort.report import GRADES, ComfortAssessment
from stereogaze.core.display import Display
from stereogaze.core.errors import InputError
from stereogaze.defects.matching import StereoMatchResult
from stereogaze.defects.measurements import DefectMeasurements, measure_defects
from stereogaze.io.stereo.containers import StereoViews

_MAX_ITERATIONS = 4
MIN_MISALIGNMENT_PX = 0.5  # a smaller vertical disparity is not worth resampling
MIN_OUTSIDE_REDUCTION_PERCENT = 0.5
_ZONE_MARGIN_FRACTION = 0.02  # of the zone's depth, kept free at each limit against noise
_PARALLAX_DEFECTS = frozenset({"too_near", "too_far"})


@dataclass(frozen=True)
class AssessedPair:
    """A stereo pair with its match, measurements and assessment on one display."""

    views: StereoViews
    match: StereoMatchResult
    measurements: DefectMeasurements
    assessment: ComfortAssessment

    @property
    def misalignment_px(self) -> float:
        """The largest vertical disparity in the image."""
        return float(np.abs(self.match.plane.evaluate_at_corners(self.match.shape)).max())


@dataclass(frozen=True)
class CorrectionResult:
    """A correction, and its output as the file format will return it."""

    correction: Correction
    output: AssessedPair


class NoImprovementError(InputError):
    """Raised if no correction improves a pair. The message gives the reason."""


def assess_views(views: StereoViews, display: Display) -> AssessedPair:
    """Match and assess `views`. Raises `InputError` if they are not a stereo pair."""
    match = match_pair(views)
    measurements = measure_defects(match, views.pixel_aspect)
    assessment = assess_match(match, display, views.pixel_aspect, views.projection, measurements)
    return AssessedPair(views, match, measurements, assessment)


def find_correction(
    pair: AssessedPair,
    display: Display,
    transcode: Callable[[StereoViews], StereoViews] = lambda views: views,
) -> CorrectionResult:
    """Return the best correction that improves `pair`, or raise `NoImprovementError`.

    Each candidate is assessed after `transcode`, which applies the losses of the output format.
    """
    results = list(_CorrectionSearch(pair, display, transcode).generate_results())
    results.sort(key=lambda result: _compute_rank(result.output.assessment))
    regressions = [find_regression(pair.assessment, r.output.assessment) for r in results]
    for result, regression in zip(results, regressions, strict=True):
        if regression is None and _is_improved(pair, result.output):
            return result
    if not results:
        raise NoImprovementError("the corrected views no longer match")
    if None not in regressions:
        raise NoImprovementError(f"the best correction would {regressions[0]}")
    if names := [defect.name.replace("_", " ") for defect in pair.assessment.defects]:
        raise NoImprovementError(f"no correction reduces its defects: {', '.join(names)}")
    raise NoImprovementError("no correction is better than the input")


def find_regression(before: ComfortAssessment, after: ComfortAssessment) -> str | None:
    """Describe how `after` is worse than `before`, or return None."""
    if after.grade == "undetermined":
        return "leave too little matched detail to verify it"
    if GRADES.index(after.grade) > GRADES.index(before.grade):
        return f"change the grade from {before.grade} to {after.grade}"
    if after.outside_percent > before.outside_percent:
        return (
            f"raise the part outside the comfort zone from {before.outside_percent:g}% "
            f"to {after.outside_percent:g}%"
        )
    if names := _list_uncomfortable(after) - _list_uncomfortable(before) - _PARALLAX_DEFECTS:
        return f"add the defect {min(names)}"
    return None


def _list_uncomfortable(assessment: ComfortAssessment) -> set[str]:
    return {defect.name for defect in assessment.defects if defect.severity == "uncomfortable"}


def _count_defects(assessment: ComfortAssessment) -> tuple[int, int, int]:
    """Return the grade's index and the numbers of uncomfortable and of all defects."""
    uncomfortable_count = len(_list_uncomfortable(assessment))
    return GRADES.index(assessment.grade), uncomfortable_count, len(assessment.defects)


def _compute_rank(assessment: ComfortAssessment) -> tuple[int, ...]:
    """Return a sort key that puts the most comfortable output first."""
    grade_index, uncomfortable_count, defect_count = _count_defects(assessment)
    outside_percent, residual_shift = round(assessment.outside_percent), abs(assessment.shift_px)
    return grade_index, outside_percent, uncomfortable_count, defect_count, residual_shift


def _is_improved(original: AssessedPair, output: AssessedPair) -> bool:
    """Return whether a gain exceeds the noise of a repeated measurement."""
    before, after = original.assessment, output.assessment
    return (
        _count_defects(after) < _count_defects(before)
        or bool(_list_uncomfortable(before) - _list_uncomfortable(after))
        or before.outside_percent - after.outside_percent >= MIN_OUTSIDE_REDUCTION_PERCENT
        or abs(after.shift_px) / after.width_px < 0.8 * abs(before.shift_px) / before.width_px
        or original.misalignment_px > max(MIN_MISALIGNMENT_PX, 2 * output.misalignment_px)
    )


@dataclass(frozen=True)
class _CorrectionSearch:
    original: AssessedPair
    display: Display
    transcode: Callable[[StereoViews], StereoViews]

    def generate_results(self) -> Iterator[CorrectionResult]:
        """Yield the full correction, then alternatives until one is safe and inside the zone."""
        ordered, correction = self._estimate_base_correction()
        if results := list(self._balance_shift(correction, ordered.assessment.shift_px)):
            yield from results
            if self._is_final(results[-1]):
                return
        shifts = dict.fromkeys((_minimize_outside_fraction(ordered, self.display), 0))
        for is_similarity in (True, False):
            is_safe = False
            for shift in shifts:
                candidate = replace(correction, shift_px=shift, is_similarity=is_similarity)
                for result in self._evaluate_with_window(candidate):
                    yield result
                    is_safe |= self._is_safe(result)
            if is_safe:
                return

    def _is_safe(self, result: CorrectionResult) -> bool:
        return find_regression(self.original.assessment, result.output.assessment) is None

    def _is_final(self, result: CorrectionResult) -> bool:
        names = {defect.name for defect in result.output.assessment.defects}
        return self._is_safe(result) and not names & {*_PARALLAX_DEFECTS, "window_violation"}

    def _estimate_base_correction(self) -> tuple[AssessedPair, Correction]:
        """Return the pair in its correct order, and the correction of all but its parallax."""
        pair, views = self.original, self.original.views
        swaps_views = "swapped_views" in _list_uncomfortable(pair.assessment)
        if swaps_views:
            swapped = replace(views, left=views.right, right=views.left, is_corrected=True)
            try:
                pair = assess_views(swapped, self.display)
            except InputError as error:
                raise NoImprovementError(f"in the other order, {error}") from None
        has_color_mismatch = any(d.name == "color_mismatch" for d in pair.assessment.defects)
        correction = estimate_correction(pair.views, pair.match, corrects_color=has_color_mismatch)
        if pair.misalignment_px <= MIN_MISALIGNMENT_PX:
            correction = replace(correction, plane=Correction.plane)
        return pair, replace(correction, swaps_views=swaps_views)

    def _balance_shift(self, correction: Correction, shift: int) -> Iterator[CorrectionResult]:
        """Adjust `shift` until the output's best shift is 0; cropping changes its range."""
        step = 0
        for _ in range(_MAX_ITERATIONS):
            results = self._evaluate_with_window(replace(correction, shift_px=shift))
            yield from results
            if not results or (output := results[-1].output).assessment.shift_px == 0:
                return
            scale = self.original.views.pixel_aspect[0] / output.views.pixel_aspect[0]
            residual_shift = round(output.assessment.shift_px / scale)
            step = int(-step / 2) if step * residual_shift < 0 else residual_shift  # bisect
            if step == 0:
                return
            shift += step

    def _evaluate_with_window(self, correction: Correction) -> list[CorrectionResult]:
        """Evaluate `correction`, and add a floating window if that removes a violation."""
        views = correction.apply(self.original.views)
        results = self._evaluate_correction(correction, views)
        if results and (output := results[0].output).assessment.window_violation:
            width = views.left.shape[1]
            masks = compute_window_masks(output.match, output.measurements.window, width)
            correction = replace(correction, mask_px=masks)
            views = replace(views, left=views.left.copy(), right=views.right.copy())
            correction.draw_window(views.left, views.right)
            masked_results = self._evaluate_correction(correction, views)
            results += [r for r in masked_results if not r.output.assessment.window_violation]
        return results

    def _evaluate_correction(
        self, correction: Correction, views: StereoViews
    ) -> list[CorrectionResult]:
        """Assess the `views` that `correction` gave. Return no result if they no longer match."""
        views = self.transcode(views)
        try:
            return [CorrectionResult(correction, assess_views(views, self.display))]
        except InputError:
            return []


def _minimize_outside_fraction(pair: AssessedPair, display: Display) -> int:
    """Return the shift nearest to the balanced one that leaves the fewest pixels outside."""
    views, match, balanced_shift = pair.views, pair.match, pair.assessment.shift_px
    height, width = match.shape
    disparity = np.sort(match.disparity[match.confidence_mask][::10])
    shifts = np.unique(np.linspace(-0.4 * width, 0.4 * width, 801).astype(int))
    outside_fractions = []
    for shift in shifts:
        shape = height, width - abs(shift) * (pair.assessment.image_width_m is not None)
        near, far = create_geometry(display, shape, views.pixel_aspect, views.projection).zone_px
        margin = _ZONE_MARGIN_FRACTION * (far - near)
        start, stop = np.searchsorted(disparity, (near + margin - shift, far - margin - shift))
        outside_fractions.append(1 - (stop - start) / len(disparity))
    shifts = shifts[np.array(outside_fractions) <= min(outside_fractions) + 1e-4]
    return int(shifts[np.abs(shifts - balanced_shift).argmin()])
