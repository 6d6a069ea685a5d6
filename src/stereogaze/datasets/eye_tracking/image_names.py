"""Matching the image names in a fixation file to the files in a directory."""

import functools
import os
import unicodedata
from collections import defaultdict
from pathlib import Path, PurePosixPath

from stereogaze.core.errors import InputError
from stereogaze.io.image_files import list_image_files

_MAX_DEPTH = 4  # of the search, which follows links


class ImageDirectory:
    """Resolves names that lack a suffix, differ in case, or carry another computer's path."""

    def __init__(self, directory: str | Path) -> None:
        self._directory = Path(directory)
        self._prefixes: dict[str, PurePosixPath] = {}

    def resolve_name(self, name: str) -> str:
        """Return the path of the image `name`, relative to the directory if it is inside."""
        path = PurePosixPath(name.replace("\\", "/"))
        if not path.is_absolute() and os.path.isfile(self._directory / path):
            return str(path)
        for start in range(len(path.parts)):  # the longest matching tail decides
            matches = self._files_by_key.get(_normalize_name("/".join(path.parts[start:])), [])
            if len(matches) > 1:
                raise InputError(f"the image {name!r} may be {' or '.join(sorted(matches)[:3])}")
            if matches:
                self._validate_prefix(matches[0], PurePosixPath(*path.parts[:start]))
                return matches[0]
        if path.is_absolute() and os.path.isfile(path):
            return str(path)
        raise InputError(f"the image {name!r} does not exist in {self._directory}")

    def _validate_prefix(self, file_name: str, prefix: PurePosixPath) -> None:
        """Reject `sharp/1.png` beside `blurred/1.png`, which must not both become `1.png`."""
        if not prefix.name:
            return
        if (first := self._prefixes.setdefault(file_name, prefix)).name != prefix.name:
            raise InputError(
                f"the images {first / file_name} and {prefix / file_name} would both be "
                f"{self._directory / file_name}"
            )

    @functools.cached_property
    def _files_by_key(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for directory, subdirectories, _ in self._directory.walk(follow_symlinks=True):
            if len(directory.relative_to(self._directory).parts) >= _MAX_DEPTH:
                subdirectories.clear()
            for path in list_image_files(directory):
                relative = path.relative_to(self._directory)
                for key in (relative, relative.with_suffix("")):
                    files[_normalize_name(key.as_posix())].append(relative.as_posix())
        return files


def _normalize_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
