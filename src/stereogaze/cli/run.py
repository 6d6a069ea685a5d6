"""Run the workflow in the working directory, or in the study directory DIR.

Targets (discomfort, fixation) and other options are passed to Snakemake: -n is a dry run, --cores
limits the number of cores, -p prints every job, and --report report.html writes the report.
"""

import argparse
import os
import re
import sys

from stereogaze.core.errors import InputError
from stereogaze.study.project import CONCISE_VARIABLE, RESUME_VARIABLE, ROOT
lazy from stereogaze.study.pipeline.config_files import check_config_files

_CONFIG_FILE = "config/config.yaml"
_CORES_OPTION_PATTERN = re.compile(r"-[cje]|--(cores|jobs|profile|executor)(=|$)")
_CONFIG_OPTION_PATTERN = re.compile(r"-d|--(directory|configfiles?)(=|$)")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    parser.usage = "stereogaze run [-h] [--resume] [DIR] [TARGET ...] [SNAKEMAKE OPTION ...]"
    parser.add_argument(
        "--resume",
        action="store_true",
        help="remove the lock of a killed run and resume it; refused while a run is active",
    )


def run_command(args: argparse.Namespace) -> int:
    """Replace this process with Snakemake."""
    options = list(args.snakemake_arguments)
    if options and os.path.isfile(os.path.join(options[0], _CONFIG_FILE)):
        os.chdir(options.pop(0))
    if not os.path.exists(_CONFIG_FILE) and not any(map(_CONFIG_OPTION_PATTERN.match, options)):
        raise InputError(f"{_CONFIG_FILE} does not exist; create it with: stereogaze init .")
    check_config_files(_list_config_overlays(options))
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
    if not any(map(_CORES_OPTION_PATTERN.match, options)):
        command += ["--cores", "all"]
    command += options
    variables = {CONCISE_VARIABLE: "1", RESUME_VARIABLE: "1" * args.resume}
    os.execve(sys.executable, command, os.environ | variables)


def _list_config_overlays(options: list[str]) -> list[str]:
    """Return the files of --configfile, which Snakemake loads before the workflow starts."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", action="extend", default=[])
    return list(parser.parse_known_args(options)[0].configfile)
