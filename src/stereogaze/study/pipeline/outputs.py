"""The result files of a study, and the removal of those that it no longer produces."""

import contextlib
import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from stereogaze.core.errors import InputError
from stereogaze.plotting.tables import TABLE_SUFFIXES
from stereogaze.study.pipeline.ledger import OutputLedger

FIGURE_SUFFIXES = (".png", ".pdf")
_MAX_LISTED_COUNT = 20


@dataclass(frozen=True)
class StudyOutputs:
    """The result files under a study's `directory`, and one hash of the user's input files."""

    directory: str
    files: Sequence[str]
    inputs_hash: str
    batches: Collection[str] = ()
    """The names of the batches and parts whose intermediate files are still needed."""

    @property
    def relative_files(self) -> list[str]:
        return sorted(os.path.relpath(file, self.directory) for file in self.files)

    @property
    def provenance_file(self) -> str:
        return f"{self.directory}/provenance.json"


def list_table_files(*stems: str) -> list[str]:
    """Return the path of each table in each format."""
    return [f"{stem}{suffix}" for stem in stems for suffix in TABLE_SUFFIXES]


def list_figure_files(*stems: str) -> list[str]:
    """Return the path of each figure in each format."""
    return [f"{stem}{suffix}" for stem in stems for suffix in FIGURE_SUFFIXES]


def check_ownership(ledger: OutputLedger, paths: Iterable[str]) -> None:
    """Raise `InputError` if a file at one of `paths` is not the one that the workflow wrote."""
    if foreign_paths := sorted(filter(ledger.is_foreign, paths)):
        lines = foreign_paths[:_MAX_LISTED_COUNT]
        if (other_count := len(foreign_paths) - len(lines)) > 0:
            lines.append(f"and {other_count} more")
        raise InputError(
            "these output paths hold files that the workflow did not write, or that were edited "
            "since. Move or delete them, or set the config key results to another directory:\n  "
            + "\n  ".join(lines)
        )


def remove_stale_outputs(
    ledger: OutputLedger,
    study: StudyOutputs,
    planned_paths: Collection[str],
    input_paths: Iterable[str],
) -> None:
    """Delete the study's recorded files that are no longer planned, unless they were edited.

    A file that the run reads as an input is kept. So are the intermediate files of a removed
    matcher or model, in case it is added again, but not those of a batch that no longer exists
    or that is now split differently.
    """
    planned_directories = set(map(os.path.dirname, planned_paths))
    stale_paths = [
        path
        for path in ledger.list_paths()
        if path.startswith(f"{study.directory}/")
        and path not in planned_paths
        and not _is_reusable(path, study, ledger, planned_directories)
    ]
    real_input_paths = set(map(os.path.realpath, input_paths if stale_paths else ()))
    for path in stale_paths:
        if os.path.realpath(path) in real_input_paths:
            continue
        if os.path.isfile(path) and not ledger.is_foreign(path):
            os.unlink(path)
            with contextlib.suppress(OSError):
                os.rmdir(os.path.dirname(path))
        ledger.forget_file(path)


def _is_reusable(
    path: str, study: StudyOutputs, ledger: OutputLedger, planned_directories: Collection[str]
) -> bool:
    record, stem = ledger.get_record(path), Path(path).stem
    is_intermediate = path.startswith(f"{study.directory}/work/")
    is_superseded = stem not in study.batches or os.path.dirname(path) in planned_directories
    has_batch = not (stem.startswith("batch-") and is_superseded)
    return bool(is_intermediate and has_batch and record and record.fingerprint)
