"""Atomic file writes, and text and JSON files."""

import contextlib
import glob
import itertools
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

_MAX_STEM_BYTES = 180  # file names are limited to 255 bytes


@contextlib.contextmanager
def open_atomic(path: str | Path) -> Iterator[BinaryIO]:
    """Open a hidden temporary file that is synced and renamed to `path` if the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial_path = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    try:
        with partial_path.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # a network file system may report ENOSPC only here
        partial_path.replace(path)
    except OSError as error:
        if error.errno is not None and error.filename in (None, str(partial_path)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        partial_path.unlink(missing_ok=True)


def remove_partial_files(path: str | Path) -> None:
    """Delete the temporary files of killed processes that were writing `path`."""
    path = Path(path)
    for partial_path in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
        partial_path.unlink(missing_ok=True)


def find_available_path(directory: Path, stem: str, suffix: str, *sibling_suffixes: str) -> Path:
    """Return the first of `stem`, `stem-2`, `stem-3`, ... with `suffix` that does not exist.

    The chosen stem is also unused in `directory` with each of `sibling_suffixes`.
    """
    stem = os.fsencode(stem)[:_MAX_STEM_BYTES].decode(errors="replace").replace("\ufffd", "_")
    stems = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(
        directory / f"{name}{suffix}"
        for name in stems
        if not any(os.path.lexists(directory / f"{name}{s}") for s in (suffix, *sibling_suffixes))
    )


def write_text(path: str | Path, text: str) -> None:
    """Write `text` as UTF-8."""
    with open_atomic(path) as file:
        file.write(text.encode())


def read_json(path: str | Path) -> Any:
    """Parse the JSON file at `path`."""
    return json.loads(Path(path).read_bytes())


def write_json(path: str | Path, value: object) -> None:
    """Write `value` as strict, indented JSON."""
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")
