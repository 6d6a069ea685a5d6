"""Convert a public data set, as it is distributed, into a study that is ready to run."""

import argparse
import contextlib
import os
import pkgutil
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

from stereogaze.core.errors import InputError
from stereogaze.datasets.importers.registry import IMPORTERS
from stereogaze.io.atomic import write_text
from stereogaze.study.project import ROOT

_CONFIG_FILE, _PROFILE_FILE = "config/config.yaml", "profiles/slurm/config.yaml"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    formats = "; ".join(f"{name}: {importer.description}" for name, importer in IMPORTERS.items())
    parser.add_argument("format", metavar="FORMAT", choices=IMPORTERS, help=formats)
    parser.add_argument(
        "source", metavar="SOURCE", type=Path, help="the data set's directory, or one above it"
    )
    parser.add_argument(
        "output", metavar="OUTPUT", type=Path, help="the study directory; no file is overwritten"
    )


def run_command(args: argparse.Namespace) -> int:
    """Write the study's data and configuration, and return the exit status."""
    if not args.source.is_dir():
        raise InputError(f"SOURCE must be the directory of the unpacked set; got {args.source}")
    if args.output.exists() and not args.output.is_dir():
        raise InputError(f"OUTPUT must be a directory; {args.output} is a file")
    _check_absent(args.output / _CONFIG_FILE)
    importer = IMPORTERS[args.format]
    convert_dataset = pkgutil.resolve_name(f"stereogaze.datasets.importers.{importer.function}")
    with _stage_files(args.output) as staging_directory:
        dataset = convert_dataset(args.source.resolve(), staging_directory)
        write_text(staging_directory / _CONFIG_FILE, dataset.format_config())
        if not (args.output / _PROFILE_FILE).exists():
            write_text(staging_directory / _PROFILE_FILE, (ROOT / _PROFILE_FILE).read_text("utf-8"))
    print(dataset.summary, dataset.credit, sep="\n")
    print(f"Wrote {args.output / _CONFIG_FILE}. Run the study with:")
    print(f"  stereogaze run {shlex.quote(str(args.output))} {importer.target}")
    return 0


def _check_absent(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} already exists and was not overwritten; choose another OUTPUT")


@contextlib.contextmanager
def _stage_files(output_directory: Path) -> Iterator[Path]:
    """Yield a temporary directory, and move all of its files to `output_directory` or none."""
    with contextlib.ExitStack() as rollback:
        _create_directory(output_directory, rollback)
        with tempfile.TemporaryDirectory(prefix=".import-", dir=output_directory) as name:
            yield (staging_directory := Path(name))
            paths = [path for path in staging_directory.rglob("*") if path.is_file()]
            # The configuration moves last, so a killed import leaves no study that can run.
            for path in sorted(paths, key=lambda path: path == staging_directory / _CONFIG_FILE):
                destination = output_directory / path.relative_to(staging_directory)
                _check_absent(destination)
                _create_directory(destination.parent, rollback)
                rollback.callback(path.rename(destination).unlink)
        rollback.pop_all()


def _create_directory(directory: Path, rollback: contextlib.ExitStack) -> None:
    """Create `directory` and its parents, and register their removal with `rollback`."""
    for path in (*reversed(directory.parents), directory):
        if not path.is_dir():
            path.mkdir()
            rollback.callback(path.rmdir)
