"""The adoption of results that release 0.1.0 wrote, which have no ledger."""

import contextlib
import math
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable
from pathlib import Path

from stereogaze.io.atomic import read_json
from stereogaze.study.pipeline.ledger import OutputLedger

_STUDY_NAMES = ("discomfort", "fixation")
_CLOCK_TOLERANCE_S = 2
_GENERATED_FILE = re.compile(
    r"""provenance\.json
    | builtin/(\.snakemake_timestamp | scene\d+_\d_(left\.png | right\.png | truth\.npy))
    | work/(retired | cleaned | noise\.(npz | arrow) | examples/image-[\w-]+\.(npz | arrow)
        | .+/batch-[0-9a-f]{10}\.(json | arrow | npz)
        | (published | scores | summary | outside_range | noise | distraction | trials)\.json
        | (accuracy | costs | folds | evaluation/[\w-]+)/[\w+-]+\.json)""",
    re.VERBOSE,
)


def adopt_released_results(ledger: OutputLedger, planned_paths: Collection[str]) -> list[str]:
    """Record the files of release 0.1.0 in `ledger`. Return those that a user may have edited.

    That release listed its results but not their content. A result that is newer than the study's
    provenance record, which was written last, cannot be told from a user's file.
    """
    if ledger.path.exists() or not any(ledger.path.parent.glob("[0-9a-f]" * 16)):
        return []
    unverified_paths = []
    for directory in (Path(ledger.results, name) for name in _STUDY_NAMES):
        listed_names, end_time = None, -math.inf
        with contextlib.suppress(OSError, ValueError, TypeError):
            listed_names = set(read_json(directory / "work/published.json"))
            end_time = (directory / "provenance.json").stat().st_mtime + _CLOCK_TOLERANCE_S
        for path in filter(Path.is_file, directory.rglob("*", recurse_symlinks=True)):
            name = path.relative_to(directory).as_posix()
            if _GENERATED_FILE.fullmatch(name):
                ledger.adopt_file(str(path))
            elif str(path) in planned_paths if listed_names is None else name in listed_names:
                ledger.adopt_file(str(path))
                if path.stat().st_mtime > end_time:
                    unverified_paths.append(str(path))
    return unverified_paths


def back_up_files(paths: Iterable[str], results: str) -> str:
    """Copy `paths` to a new directory in `results`, and return that directory."""
    directory = os.path.join(
        results, os.path.basename(tempfile.mkdtemp(prefix="backup-", dir=results))
    )
    for path in paths:
        destination = Path(directory, os.path.relpath(path, results))
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, destination)
    return directory
