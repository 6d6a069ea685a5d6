"""The routing of Snakemake's local script jobs to the fork server."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from snakemake.script import PythonScript

from stereogaze.study.pipeline.fork_server import start_fork_server
from stereogaze.study.pipeline.job import JobArguments

_TEMPORARY_DIRECTORY_VARIABLES = ("TMPDIR", "TMP", "TEMPDIR", "TEMP")


@contextlib.contextmanager
def fork_local_jobs() -> Iterator[None]:
    """Within the block, fork each job that would only start this interpreter again."""
    if sys.platform != "linux":  # macOS's libraries are not safe to use after a fork
        yield
        return
    start_process = PythonScript.execute_script

    def execute_script(script: Any, path: str, edit: bool = False) -> None:
        if _is_forkable(script):
            directory = script.resources.get("tmpdir")
            variables = dict.fromkeys(_TEMPORARY_DIRECTORY_VARIABLES * bool(directory), directory)
            with contextlib.suppress(ConnectionError):
                if exit_code := server.run_script(os.path.abspath(path), variables):
                    raise subprocess.CalledProcessError(exit_code, f"{sys.executable} {path}")
                return
        start_process(script, path, edit)

    with start_fork_server() as server:
        PythonScript.execute_script = execute_script  # type: ignore[method-assign]
        try:
            yield
        finally:
            PythonScript.execute_script = start_process  # type: ignore[method-assign]


def _is_forkable(script: Any) -> bool:
    has_environment = script.conda_env or script.container_img or script.env_modules
    is_own_job = isinstance(script.params.get("arguments"), JobArguments)
    return is_own_job and script.threads == 1 and not (has_environment or script.bench_record)
