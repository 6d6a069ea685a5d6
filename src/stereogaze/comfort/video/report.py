"""The results for a video. Field names and order are those of `score --json` and `--frames`."""

from dataclasses import dataclass, fields
from typing import Any

from stereogaze.comfort.report import ComfortAssessment
from stereogaze.comfort.score_report import ScoreReport

STEREO, BLANK, UNMATCHED, TITLE, MONOSCOPIC = "stereo", "blank", "unmatched", "title", "monoscopic"
"""The values of `content`. Only a shot is a title or monoscopic."""


@dataclass(frozen=True)
class FrameAssessment:
    """The parallax of one frame. It is None unless `content` is `stereo`."""

    frame: int
    time_s: float
    shot: int  # an index into `shots`
    content: str
    matched_percent: float
    near_px: float | None = None
    far_px: float | None = None
    near_percent: float | None = None
    far_percent: float | None = None
    near_deg: float | None = None
    far_deg: float | None = None
    attended_deg: float | None = None
    outside_percent: float | None = None


@dataclass(frozen=True, kw_only=True)
class _ShotFields:
    start_frame: int
    end_frame: int  # exclusive
    start_s: float
    end_s: float
    worst_frame: int
    worst_time_s: float
    content: str
    depth_jump_deg: float | None = None  # at the shot's first frame; positive is farther
    depth_motion_deg_per_s: float = 0.0
    temporal_offset_frames: int = 0  # positive if the right view is late


@dataclass(frozen=True, kw_only=True)
class ShotAssessment(ComfortAssessment, _ShotFields):
    """The assessment of a shot's worst frame, with the extremes and defects of the whole shot."""

    model_score: float | None = None
    model_note: str | None = None


@dataclass(frozen=True, kw_only=True)
class VideoReport(ScoreReport):
    """The shots of a video. The fields of a photograph are those of its worst shot."""

    frame_count: int
    duration_s: float
    damage: str | None  # the reason why decoding stopped early
    shots: tuple[ShotAssessment, ...]

    def to_record(self) -> dict[str, Any]:
        """Convert to a JSON object, without the fields of options that were not set."""
        record = super().to_record()
        if self.model is None:
            for shot in record["shots"]:
                del shot["model_score"], shot["model_note"]
        return record


def get_assessment_fields(assessment: ComfortAssessment) -> dict[str, Any]:
    """Return the fields that `assessment` shares with a photograph."""
    return {field.name: getattr(assessment, field.name) for field in fields(ComfortAssessment)}
