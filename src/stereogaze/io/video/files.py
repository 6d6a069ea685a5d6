"""Video file suffixes and time codes."""

import math
import re
from pathlib import Path

from stereogaze.core.errors import InputError

MATROSKA_SUFFIXES = frozenset({".mkv", ".mk3d", ".webm"})
VIDEO_SUFFIXES = MATROSKA_SUFFIXES | {".mp4", ".m4v", ".mov", ".avi"}
_TIME_PATTERN = re.compile(r"(\d+:){0,2}(\d+\.?\d*|\.\d+)")


def is_video_file(path: Path) -> bool:
    """Return whether `path` has a video suffix and is not a directory."""
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir()


def parse_time(text: str) -> float:
    """Convert `90`, `1:30` or `0:01:30.0` to seconds."""
    if _TIME_PATTERN.fullmatch(text):
        fields = reversed(text.split(":"))
        seconds = sum(float(field) * 60**index for index, field in enumerate(fields))
        if math.isfinite(seconds):
            return seconds
    raise InputError(f"a time must be seconds, M:SS or H:MM:SS; got {text!r}")


def format_time(seconds: float) -> str:
    """Format `seconds` as HH:MM:SS.mmm."""
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02d}:{minutes % 60:02d}:{milliseconds / 1000:06.3f}"
