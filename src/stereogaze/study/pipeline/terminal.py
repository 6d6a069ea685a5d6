"""What a run prints. Snakemake's own log file keeps every message."""

import contextlib
import logging
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from stereogaze.core.errors import InputError

_PROGRESS_LINE_COUNT = 10
_MAX_FAILURE_COUNT = 5
_FAILURE_LINE_COUNT = 40
_REPEATED_ERROR = re.compile(
    r"RuleException:\nCalledProcessError|Exiting because a job|Trying to restart"
)


@contextlib.contextmanager
def exit_on_input_error() -> Iterator[None]:
    """End the run with one message for invalid input or a failed file operation."""
    try:
        yield
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)


class ConciseFilter(logging.Filter):
    """Replaces Snakemake's messages with a progress line, and one entry per failed job."""

    def __init__(self, *, shows_progress: bool, is_local: bool) -> None:
        super().__init__()
        self._shows_progress, self._is_local = shows_progress, is_local
        self._is_interactive = sys.stderr.isatty()
        self._printed_step = self._total_count = 0
        self._failed_job_ids: set[int] = set()

    def install(self) -> None:
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.filters.insert(0, self)

    def filter(self, record: logging.LogRecord) -> bool:
        fields: dict[str, Any] = vars(record)
        match fields.get("event"):
            case LogEvent.RUN_INFO if "stats" in fields:
                self._total_count = fields["stats"]["total"]
                self._print_progress(0)
            case LogEvent.PROGRESS:
                self._print_progress(fields["done"])
            case LogEvent.JOB_ERROR:
                self._print_failure(fields["jobid"], fields["rule_name"], fields["log"])
            case _ if record.levelno >= logging.WARNING:
                return not _REPEATED_ERROR.match(str(record.msg))
            case _:
                return str(record.msg).startswith(("Nothing to be done", "Complete log", "Report"))
        return False

    def _print_progress(self, done_count: int) -> None:
        total_count = max(self._total_count, done_count, 1)
        step = 1 + _PROGRESS_LINE_COUNT * done_count // total_count
        if self._shows_progress and (self._is_interactive or step > self._printed_step):
            self._printed_step = step
            end = "\r" if self._is_interactive and done_count < total_count else "\n"
            print(f"{done_count} of {total_count} jobs done", end=end, file=sys.stderr, flush=True)

    def _print_failure(self, job_id: int, rule_name: str, log_paths: list[str]) -> None:
        if job_id in self._failed_job_ids or len(self._failed_job_ids) >= _MAX_FAILURE_COUNT:
            return
        self._failed_job_ids.add(job_id)
        lines = [f"A job of rule {rule_name} failed. Log: {', '.join(log_paths)}"]
        if not self._is_local and log_paths:  # a local job has printed its own message
            with contextlib.suppress(OSError):
                lines += Path(log_paths[0]).read_text().splitlines()[-_FAILURE_LINE_COUNT:]
        print(*lines, sep="\n", file=sys.stderr)
