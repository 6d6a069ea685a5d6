"""Locating and reading the files of a downloaded data set."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

lazy import scipy.io

from stereogaze.core.errors import InputError

_MAX_SEARCH_DEPTH = 5


def find_entries(source: Path, name: str) -> Iterator[Path]:
    """Yield the files and directories called `name`, in any case, in or below `source`.

    Hidden directories and the `__MACOSX` of archives are skipped.
    """
    for directory, subdirectories, files in source.walk():
        # `walk` lists a link to a directory among the files.
        linked = [entry for entry in files if (directory / entry).is_dir()]
        entries = sorted(subdirectories + files)
        yield from (directory / entry for entry in entries if entry.lower() == name.lower())
        subdirectories[:] = sorted(
            entry
            for entry in subdirectories + linked
            if not entry.startswith((".", "__MACOSX"))
            and len(directory.relative_to(source).parts) < _MAX_SEARCH_DEPTH
        )


def find_unique_entry(source: Path, name: str, dataset_name: str) -> Path:
    """Return the entry `name` directly in `source`, or else the only one below it."""
    paths = {os.path.realpath(path): path for path in find_entries(source, name)}.values()
    candidates = [path for path in paths if path.parent == source] or list(paths)
    if not candidates:
        raise InputError(f"{source} does not contain {dataset_name}: no {name} is in or below it")
    if len(candidates) > 1:
        directories = ", ".join(str(path.parent) for path in candidates)
        raise InputError(f"{name} is in several directories; give one as SOURCE: {directories}")
    return candidates[0]


def read_matlab_variables(path: Path, *names: str) -> list[Any]:
    """Return the variables `names` of a MAT-file, with cells and structures as Python objects."""
    try:
        variables = scipy.io.loadmat(path, simplify_cells=True, variable_names=names)
    except Exception as error:  # SciPy propagates zlib, struct and index errors
        raise InputError(f"{path} is not a readable MAT-file: {error}") from None
    if missing := [name for name in names if name not in variables]:
        raise InputError(f"{path} has no variable {', '.join(missing)}")
    return [variables[name] for name in names]
