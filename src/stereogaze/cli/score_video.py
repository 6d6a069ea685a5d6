"""The report, frame table, depth chart and corrected copy of one stereo video."""

import array
import math
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path

import numpy as np

from stereogaze.cli.score_options import ScoreOptions
from stereogaze.cli.score_report import add_model_fields, compute_model_score
from stereogaze.comfort.correction_search import NoImprovementError
from stereogaze.comfort.formatting import rank_severity
from stereogaze.comfort.sources import Source
from stereogaze.comfort.video.analysis import VideoAnalysis, VideoAnalyzer, open_video
from stereogaze.comfort.video.correction import correct_video
from stereogaze.comfort.video.report import (
    STEREO,
    FrameAssessment,
    ShotAssessment,
    VideoReport,
    get_assessment_fields,
)
from stereogaze.core.text import escape_unprintable
from stereogaze.io.atomic import find_available_path
from stereogaze.io.row_writer import RowWriter
lazy from stereogaze.plotting.timeline import plot_timeline


def score_video(source: Source, options: ScoreOptions, write_row: RowWriter | None) -> VideoReport:
    """Assess `source`, and write what `options` request. `write_row` receives each frame's row."""
    video = open_video(
        source.path,
        source.right_path,
        layout=None if source.from_directory else options.layout,
        default_layout=options.layout,
        projection=options.projection,
        start_s=options.start_s,
        end_s=options.end_s,
    )
    display = options.get_display(video.projection)
    analyzer, series = VideoAnalyzer(video, display), array.array("f")
    file_name = escape_unprintable(source.path)

    def record_frame(frame: FrameAssessment) -> None:
        if write_row:
            write_row((file_name, *astuple(frame)))
        if options.plot_directory:
            values = frame.time_s, frame.near_deg, frame.far_deg, frame.attended_deg
            series.extend(math.nan if value is None else value for value in values)

    scorer = partial(compute_model_score, options.model, display) if options.model else None
    analysis = analyzer.analyze_shots(on_frame=record_frame, scorer=scorer, progress_label="Frames")
    analyzer.check_stereo(analysis)
    shots = analysis.assessments
    worst = _select_worst_shot(shots)
    report = VideoReport(
        file=str(source.path),
        right_file=str(source.right_path) if source.right_path else None,
        layout=video.layout,
        **get_assessment_fields(worst),
        bit_depth=video.track.bit_depth,
        frame_count=shots[-1].end_frame - shots[0].start_frame,
        duration_s=round(shots[-1].end_s - shots[0].start_s, 3),
        damage=analysis.damage,
        shots=tuple(shots),
    )
    if options.model:
        note = worst.model_note or options.model.label_note
        note = note if worst.content == STEREO else f"the worst shot is {worst.content}"
        report = replace(
            add_model_fields(report, options.model), model_score=worst.model_score, model_note=note
        )
    if options.plot_directory:
        path = find_available_path(options.plot_directory, source.path.stem, ".comfort.png")
        rows = np.array(series).reshape(-1, 4)
        plot_timeline(path, source.path.name, analysis.shots, rows, analyzer.geometry)
        report = replace(report, plot=str(path))
    if options.fix_directory:
        report = _add_correction(report, analyzer, analysis, options.fix_directory)
    return report


def _select_worst_shot(shots: list[ShotAssessment]) -> ShotAssessment:
    return max(shots, key=lambda shot: (rank_severity(shot), shot.content == STEREO))


def _add_correction(
    report: VideoReport, analyzer: VideoAnalyzer, analysis: VideoAnalysis, directory: Path
) -> VideoReport:
    try:
        result = correct_video(analyzer, analysis, directory)
    except NoImprovementError as error:
        return replace(report, fixed_note=str(error))
    notes = [correction.describe() for correction in result.corrections]
    return replace(
        report,
        fixed=str(result.path),
        fixed_grade=_select_worst_shot(result.shots).grade,
        fixed_outside_percent=max(shot.outside_percent for shot in result.shots),
        fixed_note="; ".join(f"shot {index}: {note}" for index, note in enumerate(notes) if note),
    )
