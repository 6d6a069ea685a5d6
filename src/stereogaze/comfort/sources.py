"""Discovery and reading of the stereo pairs in files and directories."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from stereogaze.comfort.diagnosis import diagnose_single_image
from stereogaze.core.errors import InputError
from stereogaze.core.text import escape_unprintable
from stereogaze.io.image_files import STEREO_SUFFIXES, list_image_files
from stereogaze.io.stereo.containers import StereoViews, read_view_files, read_views
from stereogaze.io.stereo.headers import UnknownLayoutError
from stereogaze.io.stereo.layouts import parse_filename_declarations
from stereogaze.io.video.files import is_video_file

_LEFT_TOKEN_PATTERN = re.compile(
    r"(?i:(?<![a-z])(?:left|l|im0(?!\d))(?![a-z]))|(?<=[a-z])Left(?![a-z])"
)
_RIGHT_TOKENS = {"left": "right", "Left": "Right", "LEFT": "RIGHT", "l": "r", "L": "R"}
# KITTI's greyscale and colour cameras. Files with such names are not views.
_RIGHT_DIRECTORY_NAMES = {
    f"image_{zero}{index}": f"image_{zero}{index + 1}" for index in (0, 2) for zero in ("", "0")
}
_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """The file that contains a stereo pair, or the files of its left and right views."""

    path: Path
    right_path: Path | None = None
    from_directory: bool = False

    @property
    def is_video(self) -> bool:
        """Whether the file, or that of the left view, has a video suffix."""
        return is_video_file(self.path)

    def __str__(self) -> str:
        return f"{self.path} and {self.right_path}" if self.right_path else str(self.path)


def find_sources(
    paths: Sequence[str], left_path: Path | None = None, right_path: Path | None = None
) -> list[Source]:
    """Expand directories, remove duplicates, and pair files such as `x_left` and `x_right`.

    `left_path` and `right_path` are two files or two directories. Every directory entry that is
    skipped is logged. A directory without images remains a source, which `read_source` rejects.
    """
    sources, input_paths, right_directories = [], [Path(path) for path in paths], {}
    if left_path and right_path and left_path.is_dir() and right_path.is_dir():
        input_paths = [left_path, right_path, *input_paths]
        right_directories[left_path] = right_path
    elif left_path:
        sources.append(Source(left_path, right_path))
    from_directory: dict[Path, bool] = {}
    for path in dict.fromkeys(input_paths):
        image_paths = _list_directory(path, input_paths) if path.is_dir() else []
        for file_path in image_paths or [path]:
            from_directory.setdefault(file_path, bool(image_paths))
    right_paths = _pair_files(list(from_directory), right_directories)
    paired_paths = set(right_paths.values())
    return sources + [
        Source(path, right_paths.get(path), from_directory[path])
        for path in from_directory
        if path not in paired_paths
    ]


def _list_directory(
    directory: Path, input_paths: list[Path], *, includes_pairs: bool = True
) -> list[Path]:
    """Return the images and videos in `directory` and in its left and right subdirectories."""
    videos = [p for p in directory.iterdir() if is_video_file(p) and not p.name.startswith(".")]
    image_paths = sorted(list_image_files(directory) + videos)
    other_paths = sorted(set(directory.iterdir()) - set(image_paths))
    view_directories = {
        *(path, right_directory)
        for path in other_paths
        for right_directory in _generate_right_directories(path)
        if includes_pairs and path.is_dir() and right_directory.is_dir()
    }
    for path in other_paths:
        if path in view_directories:
            image_paths += _list_directory(path, input_paths, includes_pairs=False)
        elif path not in input_paths:
            reason = "hidden" if path.name.startswith(".") else "not an image file"
            reason = "a subdirectory" if path.is_dir() else reason
            _logger.warning("skipped %s: %s", escape_unprintable(path), reason)
    return image_paths


def _pair_files(paths: list[Path], right_directories: dict[Path, Path]) -> dict[Path, Path]:
    """Map each left view in `paths` to its right view. A file belongs to at most one pair."""
    unpaired = {(path.parent, path.stem, path.suffix.lower()): path for path in paths}
    right_paths = {}
    for key, path in list(unpaired.items()):
        directory, stem, suffix = key
        if key not in unpaired or suffix in STEREO_SUFFIXES or parse_filename_declarations(path):
            continue
        right_stems = list(_generate_right_names(stem))
        if directory in right_directories:
            directories = [right_directories[directory]]
        else:
            directories = list(_generate_right_directories(directory))
        candidates = [
            *((other, name, suffix) for other in directories for name in (*right_stems, stem)),
            *((directory, name, suffix) for name in right_stems),
        ]
        if right_key := next((c for c in candidates if c in unpaired and c != key), None):
            right_paths[unpaired.pop(key)] = unpaired.pop(right_key)
    return right_paths


def _generate_right_directories(directory: Path) -> Iterator[Path]:
    """Yield the candidate siblings of a directory of left views."""
    if directory.name in _RIGHT_DIRECTORY_NAMES:
        yield directory.with_name(_RIGHT_DIRECTORY_NAMES[directory.name])
    yield from map(directory.with_name, _generate_right_names(directory.name))


def _generate_right_names(name: str) -> Iterator[str]:
    """Yield `name` with each token that denotes the left view replaced in turn."""
    for token in _LEFT_TOKEN_PATTERN.finditer(name):
        default = token[0].replace("0", "1") if token[0].endswith("0") else "right"
        yield name[: token.start()] + _RIGHT_TOKENS.get(token[0], default) + name[token.end() :]


def read_source(source: Source, layout: str | None = None) -> StereoViews:
    """Read the views of `source`.

    `layout` overrides the layout that a file declares, except for a file found in a directory.
    """
    if source.right_path:
        return read_view_files(source.path, source.right_path)
    if source.path.is_dir():
        raise InputError(f"{source} is a directory without image files")
    try:
        return read_views(
            source.path, None if source.from_directory else layout, default_layout=layout
        )
    except UnknownLayoutError as error:
        diagnosis = diagnose_single_image(source.path, error.frame_note)
        raise InputError(f"{source} {diagnosis}") from None
