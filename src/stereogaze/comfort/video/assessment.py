"""The library's interface to the comfort assessment of stereo video."""

import math
from collections.abc import Iterator
from pathlib import Path

from stereogaze.comfort.displays import select_display
from stereogaze.comfort.video.analysis import VideoAnalyzer, open_video
from stereogaze.comfort.video.report import FrameAssessment, ShotAssessment
from stereogaze.core.display import Display


def assess_video_frames(
    path: str | Path,
    display: Display | str | None = None,
    *,
    right_path: str | Path | None = None,
    layout: str | None = None,
    projection: str | None = None,
    start_s: float = 0.0,
    end_s: float = math.inf,
) -> Iterator[FrameAssessment]:
    """Yield the parallax of each frame of a stereo video while it is decoded.

    Parameters
    ----------
    path
        An MP4, MOV, MKV or WebM file with both views, or with the left view.
    display
        A `Display` or a preset, as for `assess_comfort`.
    right_path
        The file of the right view.
    layout, projection
        Override the file's declarations; see `read_stereo` and `assess_comfort`.
    start_s, end_s
        The time range, in seconds from the first frame. `end_s` is exclusive.

    Yields
    ------
    FrameAssessment
        A row of `stereogaze score --frames`.

    Raises
    ------
    InputError
        If the file is not a stereo video, or after the last intact frame of a damaged file.
    """
    video = open_video(
        path, right_path, layout=layout, projection=projection, start_s=start_s, end_s=end_s
    )
    analyzer = VideoAnalyzer(video, select_display(display, video.projection))
    for _, assessment in analyzer.generate_frames():
        yield assessment
    if analyzer.damage:
        raise analyzer.damage


def assess_video_shots(
    path: str | Path,
    display: Display | str | None = None,
    *,
    right_path: str | Path | None = None,
    layout: str | None = None,
    projection: str | None = None,
    start_s: float = 0.0,
    end_s: float = math.inf,
) -> list[ShotAssessment]:
    """Find the shots of a stereo video, and grade each for a display.

    Parameters
    ----------
    path, display, right_path, layout, projection, start_s, end_s
        As for `assess_video_frames`.

    Returns
    -------
    list of ShotAssessment
        The `shots` of `stereogaze score --json`, in order of time.

    Raises
    ------
    InputError
        If the file is not a stereo video, or is damaged within the range.
    """
    video = open_video(
        path, right_path, layout=layout, projection=projection, start_s=start_s, end_s=end_s
    )
    analyzer = VideoAnalyzer(video, select_display(display, video.projection))
    analysis = analyzer.analyze_shots()
    if analyzer.damage:
        raise analyzer.damage
    analyzer.check_stereo(analysis)
    return analysis.assessments
