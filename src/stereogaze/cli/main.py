"""Stereo discomfort and fixations under compression."""

import argparse
import atexit
import contextlib
import gc
import logging
import os
import sys
from collections.abc import Iterator, Sequence

from stereogaze import __version__
from stereogaze.cli import import_dataset, init, run, scanpath, score
from stereogaze.core.errors import InputError
lazy from stereogaze.compute.allocator import retain_freed_memory

_COMMANDS = {
    "score": score,
    "scanpath": scanpath,
    "init": init,
    "import": import_dataset,
    "run": run,
}
_logger = logging.getLogger(__name__)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand and return its exit status."""
    args = _parse_arguments(argv)
    retain_freed_memory()
    atexit.register(gc.freeze)  # the final collections are a tenth of a short command's time
    with _log_to_stderr():
        try:
            return _COMMANDS[args.command].run_command(args)
        except BrokenPipeError:
            # Prevent a second error when the interpreter flushes stdout at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        except (InputError, OSError) as error:
            _logger.error("%s", error)
            return 1
        except KeyboardInterrupt:
            return 130


def _parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="stereogaze", description=__doc__)
    parser.add_argument("--version", action="version", version=f"stereogaze {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, module in _COMMANDS.items():
        description = module.__doc__ or ""
        subparser = subparsers.add_parser(
            name, help=description.partition("\n")[0], description=description, allow_abbrev=False
        )
        module.add_arguments(subparser)
    args, unknown_arguments = parser.parse_known_args(argv)
    if args.command == "run":
        args.snakemake_arguments = unknown_arguments
    elif unknown_arguments:
        subparser = subparsers.choices[args.command]
        subparser.error(f"unrecognized arguments: {' '.join(unknown_arguments)}")
    return args


class _MessageFormatter(logging.Formatter):
    """Prefixes warnings and errors with the program name."""

    def format(self, record: logging.LogRecord) -> str:
        prefix = "stereogaze: " if record.levelno >= logging.WARNING else ""
        return prefix + super().format(record)


@contextlib.contextmanager
def _log_to_stderr() -> Iterator[None]:
    """Send the commands' messages, and the library's warnings, to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(_MessageFormatter())
    logging.getLogger("stereogaze.cli").setLevel(logging.INFO)
    package_logger = logging.getLogger("stereogaze")
    package_logger.addHandler(handler)
    try:
        yield
    finally:
        package_logger.removeHandler(handler)
