"""Plain-text formatting of a video's shots."""

from stereogaze.comfort.formatting import (
    format_correction,
    format_defect,
    format_display,
    format_files,
    format_model_score,
    format_rows,
    format_verdict,
    rank_severity,
)
from stereogaze.comfort.video.report import STEREO, ShotAssessment, VideoReport
from stereogaze.core.text import escape_unprintable
from stereogaze.io.video.files import format_time


def format_video_report(report: VideoReport) -> str:
    """Format `report` as a summary and a table of its shots, worst first."""
    summary = {
        "Verdict": [format_verdict(report)],
        "Video": [
            f"{report.frame_count} frames in {len(report.shots)} "
            f"shot{'s' * (len(report.shots) > 1)}, {format_time(report.duration_s)}, "
            f"{report.width_px} x {report.height_px}, {report.layout}"
        ],
        "Comfort zone": [
            f"{report.zone_near_px:+.0f} to {report.zone_far_px:+.0f} px {format_display(report)}"
        ],
        "Damage": [report.damage] if report.damage else [],
        "Model score": format_model_score(report),
        "Plot": [report.plot] if report.plot else [],
        "Fixed": format_correction(report),
    }
    lines = [format_files(report), *format_rows(summary), ""]
    header = ["Shot", "Start", "End", "Grade", "Near px", "Far px", "Outside", "Shift px"]
    header += ["Worst frame", *(["Score"] if report.model else [])]
    shots = sorted(enumerate(report.shots), key=lambda item: rank_severity(item[1]), reverse=True)
    rows = [header, *(_list_cells(index, shot)[: len(header)] for index, shot in shots)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row, defects in zip(rows, [(), *(shot.defects for _, shot in shots)], strict=True):
        lines.append("  " + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip())
        lines += [f"{'':{widths[0] + 4}}{format_defect(defect)}" for defect in defects]
    return "\n".join(map(escape_unprintable, lines))


def _list_cells(index: int, shot: ShotAssessment) -> list[str]:
    measurements = [
        f"{shot.near_px:+.1f}",
        f"{shot.far_px:+.1f}",
        f"{shot.outside_percent:.1f}%",
        f"{shot.shift_px:+d}",
    ]
    return [
        str(index),
        format_time(shot.start_s),
        format_time(shot.end_s),
        shot.grade if shot.content == STEREO else f"{shot.grade} ({shot.content})",
        *(measurements if shot.matched_percent else ["-"] * len(measurements)),
        str(shot.worst_frame),
        "-" if shot.model_score is None else f"{shot.model_score:.2f}",
    ]
