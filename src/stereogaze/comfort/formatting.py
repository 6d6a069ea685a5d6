"""Plain-text formatting of comfort assessments."""

from collections import Counter
from collections.abc import Mapping, Sequence

from stereogaze.comfort.correction import Correction
from stereogaze.comfort.report import GRADES, ComfortAssessment, Defect
from stereogaze.comfort.score_report import ScoreReport
from stereogaze.core.text import escape_unprintable
from stereogaze.io.stereo.layouts import PLANAR


def format_verdict(assessment: ComfortAssessment) -> str:
    """Format the grade with the defects that set it, and divergence."""
    if assessment.grade == "undetermined":
        return f"undetermined: only {assessment.matched_detail_percent:.0f}% of the detail matches"
    names = [d.name.replace("_", " ") for d in assessment.defects if d.severity == assessment.grade]
    divergence_note = ", and the eyes must diverge" if assessment.diverges else ""
    return f"{assessment.grade}: {', '.join(names)}{divergence_note}" if names else assessment.grade


def format_defect(defect: Defect) -> str:
    """Format one defect with its value and the limit that it exceeds."""
    return (
        f"{defect.name} {defect.value:.3g} {defect.unit} "
        f"({defect.severity} over {defect.limit:.3g})"
    )


def describe_correction(correction: Correction) -> str:
    """List the steps of `correction` that change the views."""
    steps = {
        "views exchanged": correction.swaps_views,
        "colours matched": any(table is not None for table in correction.tone_tables),
        "aligned": correction.plane != Correction.plane,
        f"shifted by {correction.shift_px:+d} px": correction.shift_px,
        "floating window of {} and {} px".format(*correction.mask_px): any(correction.mask_px),
    }
    return ", ".join(step for step, is_applied in steps.items() if is_applied)


def format_report(report: ScoreReport) -> str:
    """Format `report` as the table that `stereogaze score` prints."""
    defect_lines = [format_defect(defect) for defect in report.defects] or ["none"]
    bit_depth_note = "" if report.bit_depth == 8 else f", {report.bit_depth} bits"
    rows = {
        "Verdict": [format_verdict(report)],
        "Defects": defect_lines,
        "View order": [report.view_order],
        "1 degree rule": ["met" if report.within_one_degree else "broken"],
        "Best shift": [_format_shift(report)],
        "Stored shift": _format_stored_shift(report),
        "Nearest": [
            _format_parallax(
                report.projection, report.near_px, report.near_percent, report.near_deg
            )
        ],
        "Farthest": [
            _format_parallax(report.projection, report.far_px, report.far_percent, report.far_deg)
        ],
        "Comfort zone": [
            f"{report.zone_near_px:+.0f} to {report.zone_far_px:+.0f} px {format_display(report)}"
        ],
        "Outside it": [
            f"{report.outside_percent:.1f}% ({report.too_near_percent:.1f}% too near, "
            f"{report.too_far_percent:.1f}% too far)"
        ],
        "Divergent": [f"{report.divergent_percent:.1f}%"],
        "Stereo window": [_format_window_violation(report)] if report.projection == PLANAR else [],
        "Vertical offset": [
            f"{report.vertical_px:+.1f} px, rotation {report.rotation_deg:+.2f} deg, "
            f"scale {report.scale_percent:+.2f}%"
        ],
        "Views": [
            f"{report.width_px} x {report.height_px}, {report.layout}{bit_depth_note}, "
            f"{report.matched_percent:.0f}% matched"
        ],
        "Model score": format_model_score(report),
        "Plot": [report.plot] if report.plot else [],
        "Fixed": format_correction(report),
    }
    return "\n".join(map(escape_unprintable, [format_files(report), *format_rows(rows)]))


def format_rows(rows: Mapping[str, Sequence[str]]) -> list[str]:
    """Format each label with its lines of text. A label without text is omitted."""
    return [
        f"  {'' if index else label:<17}{text}"
        for label, texts in rows.items()
        for index, text in enumerate(texts)
    ]


def format_summary(reports: Sequence[ScoreReport], rejected_names: Sequence[str]) -> str:
    """Format the counts of each grade, and one line per input, worst first."""
    counts = Counter(report.grade for report in reports)
    totals = [f"{counts[grade]} {grade}" for grade in reversed(GRADES) if counts[grade]]
    totals += [f"{len(rejected_names)} not scored"] if rejected_names else []
    lines = [
        f"Summary: {', '.join(totals)}",
        *(
            f"  {format_files(report)}: {format_verdict(report)}"
            for report in sorted(reports, key=rank_severity, reverse=True)
        ),
        *(f"  {name}: not scored" for name in rejected_names),
    ]
    return "\n".join(map(escape_unprintable, lines))


def rank_severity(assessment: ComfortAssessment) -> tuple[int, float, float]:
    """Return a sort key that increases with the grade, then with the worst defect's excess."""
    excess = max((defect.value / defect.limit for defect in assessment.defects[:1]), default=0)
    return GRADES.index(assessment.grade), excess, assessment.outside_percent


def format_display(assessment: ComfortAssessment) -> str:
    """Format the viewing conditions as a phrase."""
    width_m, distance_m = assessment.display_width_m, assessment.display_distance_m
    if assessment.image_width_m is None:
        return f"as {assessment.projection}, focused at {distance_m:g} m"
    is_narrower = assessment.image_width_m < 0.995 * width_m
    image_note = f" (the image is {assessment.image_width_m:.3g} m wide)" if is_narrower else ""
    return f"on a screen {width_m:g} m wide at {distance_m:g} m{image_note}"


def format_files(report: ScoreReport) -> str:
    """Name the one or two input files."""
    return " and ".join(filter(None, (report.file, report.right_file)))


def _format_stored_shift(report: ScoreReport) -> list[str]:
    if report.stored_shift_px is None:
        return []
    verdict = report.verdict_at_stored_shift
    return [
        f"{report.stored_shift_px:+d} px in the camera's viewer; the parallax is then {verdict}"
    ]


def format_model_score(report: ScoreReport) -> list[str]:
    """Format the lines of `--model`."""
    if report.model_score is None:
        return [f"none: {report.model_note}"] if report.model else []
    origin = "model-labelled" if report.model_labels == "model" else "trained on human scores"
    direction = "higher" if report.model_higher_is_better else "lower"
    return [
        f"{report.model_score:.2f} for {report.model_rated}, {direction} is better "
        f"({report.model}, {origin})",
        f"{report.model_note}",
    ]


def format_correction(report: ScoreReport) -> list[str]:
    """Format the lines of `--fix`."""
    if report.fixed is None:
        return [f"nothing written: {report.fixed_note}"] if report.fixed_note else []
    return [
        " and ".join(filter(None, (report.fixed, report.fixed_right_file))),
        f"{report.fixed_note}",
        f"now {report.fixed_grade}, with {report.fixed_outside_percent:.1f}% outside the zone",
    ]


def _format_parallax(projection: str, pixels: float, percent: float, degrees: float) -> str:
    side = "in front of" if pixels < 0 else "behind"
    reference = "the screen" if projection == PLANAR else "infinity"
    return f"{pixels:+7.1f} px  {percent:+6.2f}% of width  {degrees:+6.2f} deg  {side} {reference}"


def _format_shift(assessment: ComfortAssessment) -> str:
    verdict, shift = assessment.verdict_after_shift, assessment.shift_px
    if verdict == "undetermined":
        return verdict
    is_in_zone = verdict == "comfortable"
    outcome = "inside the zone" if is_in_zone else f"still {verdict}: too deep for this display"
    if shift == 0:
        return "none" if is_in_zone else f"none; {outcome}"
    direction = "back" if shift > 0 else "forward"
    return f"{shift:+d} px (moves the scene {direction}); then {outcome}"


def _format_window_violation(assessment: ComfortAssessment) -> str:
    if not assessment.window_violation:
        return "not violated"
    return (
        f"violated along {assessment.window_left_percent:.0f}% of the left side "
        f"and {assessment.window_right_percent:.0f}% of the right"
    )
