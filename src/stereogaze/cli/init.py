"""Start a study in a directory, with a commented configuration."""

import argparse
import shlex
from pathlib import Path

from stereogaze.core.errors import InputError
from stereogaze.io.atomic import write_text
from stereogaze.study.project import ROOT

_CONFIG_FILE = "config/config.yaml"
_TEMPLATE_FILES = (_CONFIG_FILE, "profiles/slurm/config.yaml")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    parser.add_argument("directory", metavar="DIR", type=Path, help="created if it does not exist")


def run_command(args: argparse.Namespace) -> int:
    """Copy the template files that the directory lacks, and return the exit status."""
    config_path = args.directory / _CONFIG_FILE
    if config_path.exists():
        raise InputError(f"{config_path} already exists and was not overwritten")
    for name in _TEMPLATE_FILES:
        if not (args.directory / name).exists():
            write_text(args.directory / name, (ROOT / name).read_text("utf-8"))
    print(f"Wrote {config_path}. Edit it as needed, then run:")
    print(f"  cd {shlex.quote(str(args.directory))} && stereogaze run")
    return 0
