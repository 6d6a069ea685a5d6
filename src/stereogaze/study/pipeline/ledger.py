"""The record of the files that the workflow wrote, kept in the results directory itself.

It decides what the workflow may delete or replace, and which results are current, whatever
Snakemake's own metadata says. The file is a journal, so a killed run loses no entry.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from stereogaze.io.atomic import write_text

_HASHED_BYTE_COUNT = 2**24  # only maps and other arrays are larger


class OutputRecord(NamedTuple):
    """A file of the workflow. Without a `checksum` it is a claim: a job is writing the file."""

    fingerprint: str | None
    """That of the job; None for a file of an earlier release."""
    checksum: str | None = None
    status: list[int] | None = None


class OutputLedger:
    """The records of the files under `results`. Only the holder of the lock may write them."""

    def __init__(self, results: str) -> None:
        self.results = results
        self.path = Path(results, ".state/outputs.jsonl")
        self._records: dict[str, OutputRecord] = {}
        self._is_modified = False
        with contextlib.suppress(FileNotFoundError):
            for line in self.path.read_bytes().splitlines():
                with contextlib.suppress(ValueError, TypeError):  # a line cut short by a kill
                    name, *fields = json.loads(line)
                    self._records[name] = OutputRecord(*fields)

    def get_record(self, path: str) -> OutputRecord | None:
        return self._records.get(self._get_name(path))

    def list_paths(self) -> list[str]:
        """Return the path of every recorded file, present or not."""
        return [os.path.normpath(os.path.join(self.results, name)) for name in self._records]

    def is_current(self, path: str, fingerprint: str) -> bool:
        """Return whether a job with `fingerprint` was the last to write `path`, and finished."""
        record = self.get_record(path)
        return bool(record and record.checksum and record.fingerprint == fingerprint)

    def is_foreign(self, path: str) -> bool:
        """Return whether `path` exists and is not what the workflow wrote there."""
        if not os.path.lexists(path):
            return False
        if not ((record := self.get_record(path)) and os.path.exists(path)):
            return True
        if record.checksum is None or record.status == _read_status(path):
            return False
        return record.checksum != _compute_checksum(path)

    def claim_files(self, paths: Iterable[str], fingerprint: str) -> None:
        """Record that a job is about to write `paths`."""
        self._append_records(dict.fromkeys(paths, OutputRecord(fingerprint)))

    def confirm_files(self, paths: Iterable[str], fingerprint: str) -> None:
        """Record the content that a finished job gave `paths`."""
        self._append_records({p: _create_record(p, fingerprint) for p in paths})

    def adopt_file(self, path: str) -> None:
        """Record `path` as the workflow's own but not current. `save` stores the record."""
        self._records[self._get_name(path)] = _create_record(path, None)
        self._is_modified = True

    def forget_file(self, path: str) -> None:
        """Drop the record of `path`. `save` stores the change."""
        self._is_modified |= self._records.pop(self._get_name(path), None) is not None

    def release_claims(self) -> None:
        """End the claims of jobs that have stopped, so that a later file there is foreign."""
        for path, record in zip(self.list_paths(), list(self._records.values()), strict=True):
            if record.checksum is None:
                (self.adopt_file if os.path.exists(path) else self.forget_file)(path)

    def save(self) -> None:
        """Rewrite the journal with one line per file."""
        if self._is_modified:
            write_text(self.path, _format_lines(self._records))
            self._is_modified = False

    def _get_name(self, path: str) -> str:
        return os.path.normpath(path).removeprefix(f"{self.results}/")

    def _append_records(self, records_by_path: Mapping[str, OutputRecord]) -> None:
        records = {self._get_name(path): record for path, record in records_by_path.items()}
        self._records |= records
        self._is_modified = True
        with self.path.open("ab") as file:
            file.write(f"\n{_format_lines(records)}".encode())
            file.flush()
            os.fsync(file.fileno())


def _format_lines(records: Mapping[str, OutputRecord]) -> str:
    return "\n".join(json.dumps([name, *record]) for name, record in records.items())


def _create_record(path: str, fingerprint: str | None) -> OutputRecord:
    if not os.path.exists(path):  # the job was only submitted, with --immediate-submit
        return OutputRecord(fingerprint)
    return OutputRecord(fingerprint, _compute_checksum(path), _read_status(path))


def _read_status(path: str) -> list[int]:
    stat = os.stat(path)
    return [stat.st_size, stat.st_mtime_ns]


def _compute_checksum(path: str) -> str:
    """Hash the size and the first `_HASHED_BYTE_COUNT` bytes of a file, or a directory's names."""
    if os.path.isdir(path):
        return hashlib.sha256(repr(sorted(os.listdir(path))).encode()).hexdigest()
    with open(path, "rb") as file:
        digest = hashlib.sha256(file.read(_HASHED_BYTE_COUNT)).hexdigest()
    return f"{os.path.getsize(path)}:{digest[:32]}"
