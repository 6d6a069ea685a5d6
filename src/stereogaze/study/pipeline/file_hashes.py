"""Hashes and properties of input files, cached so that an unchanged file is read only once."""

import contextlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from stereogaze.core.errors import InputError
from stereogaze.io.atomic import read_json, write_text
from stereogaze.study.pipeline.fingerprints import hash_value
from stereogaze.study.pipeline.verification import (
    PlannedFile,
    hash_file,
    is_settled,
    read_status,
    register_file,
)
from stereogaze.study.project import STATE_DIRECTORY
lazy from stereogaze.io.image_headers import read_image_size

_MAX_MEMO_COUNT = 16


@dataclass
class _CacheEntry:
    status: list[int] | None
    properties: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _Memo:
    value: Any
    hashes: dict[str, str]


class FileHashCache:
    """Hashes and properties of files. Call `save` after the last lookup.

    An entry is valid while the file's size, inode and both time stamps are unchanged. No program
    can set the status-change time, so a file that is replaced by an older one is read again.
    """

    def __init__(self, cache_path: Path = STATE_DIRECTORY / "file_hashes.json") -> None:
        self._cache_path, self._is_modified = cache_path, False
        self._entries: dict[str, _CacheEntry] = {}
        self._memos: dict[str, _Memo] = {}
        self._validated_paths: set[str] = set()
        self._accessed_paths: list[str] = []
        with contextlib.suppress(OSError, ValueError, TypeError, AttributeError, KeyError):
            stored = read_json(cache_path)
            self._entries = {path: _CacheEntry(**e) for path, e in stored["files"].items()}
            self._memos = {key: _Memo(**memo) for key, memo in stored["memos"].items()}

    @property
    def paths(self) -> set[str]:
        """The files that this run has looked up."""
        return self._validated_paths

    def get_hash(self, path: str | Path) -> str:
        """Return the SHA-256 of the file's bytes, against which the jobs verify the file."""
        sha256 = self.get_property(path, "sha256", lambda: hash_file(path))
        register_file(PlannedFile(str(path), sha256, self._entries[str(path)].status))
        return sha256

    def get_image_size(self, path: str | Path) -> tuple[int, int]:
        """Return the displayed width and height. Raises `InputError` for an invalid image."""
        width, height = self.get_property(path, "size", lambda: read_image_size(path))
        return width, height

    def get_property[T](self, path: str | Path, name: str, read: Callable[[], T]) -> T:
        """Return `read()`, cached under `name`. It is JSON data: tuples come back as lists."""
        properties = self._get_entry(str(path)).properties
        if name not in properties:
            properties[name], self._is_modified = read(), True
        return cast(T, properties[name])

    def memoize[T](self, key: object, compute: Callable[[], T]) -> T:
        """Return `compute()` as JSON data, cached by `key` and by the files that it looks up."""
        name = hash_value(key)
        if memo := self._memos.get(name):
            with contextlib.suppress(InputError):
                if all(self.get_hash(path) == sha256 for path, sha256 in memo.hashes.items()):
                    return cast(T, memo.value)
        start = len(self._accessed_paths)
        value: T = json.loads(json.dumps(compute()))
        hashes = {path: self.get_hash(path) for path in self._accessed_paths[start:]}
        self._memos.pop(name, None)
        self._memos[name], self._is_modified = _Memo(value, hashes), True
        return value

    def save(self) -> None:
        """Store the entries for the next run, and for the jobs of this one on a cluster."""
        if self._is_modified:
            memos = dict(list(self._memos.items())[-_MAX_MEMO_COUNT:])
            stored = {"files": self._entries, "memos": memos}
            write_text(self._cache_path, json.dumps(stored, default=vars))

    def _get_entry(self, path: str) -> _CacheEntry:
        self._accessed_paths.append(path)
        if path not in self._validated_paths:
            status = read_status(path)
            if path not in self._entries or self._entries[path].status != status:
                self._entries[path] = _CacheEntry(status if is_settled(status) else None)
            self._validated_paths.add(path)
        return self._entries[path]
